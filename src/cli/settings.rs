//! Every setting. Each is a flag, and an environment variable of the same name; `flags.rs` adds the variables, and a
//! `_FILE` form for each secret. The comments here are `--help` and `docs/settings.md`.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use axum::http::HeaderValue;
use clap::builder::RangedU64ValueParser;
use clap::{Args, ValueEnum};
use secrecy::SecretString;

use crate::model::Ladder;
use crate::wechat;

pub const LISTEN: &str = "127.0.0.1:8080";
pub const ADMIN_LISTEN: &str = "127.0.0.1:8081";

#[derive(Args)]
pub struct Settings {
    #[command(flatten)]
    pub servers: ServerSettings,
    #[command(flatten)]
    pub signing: SigningSettings,
    #[command(flatten)]
    pub access: AccessSettings,
    #[command(flatten)]
    pub http: HttpSettings,
    #[command(flatten)]
    pub work: WorkSettings,
    #[command(flatten)]
    pub logs: LogSettings,
    #[command(flatten)]
    pub wechat: wechat::Settings,
}

#[derive(Args)]
#[command(next_help_heading = "Servers")]
pub struct ServerSettings {
    /// `mysql://USER:PASSWORD@HOST:PORT/DATABASE`. Add `?ssl-mode=VERIFY_IDENTITY&ssl-ca=PATH` to verify the server
    #[arg(long, hide_env_values = true)]
    pub mysql_url: Option<SecretString>,
    /// `redis://[USER:PASSWORD@]HOST:PORT`, `rediss://` for TLS, or `redis+sentinel://[USER:PASSWORD@]HOST:PORT,…/NAME`
    #[arg(long, hide_env_values = true)]
    pub redis_url: Option<SecretString>,
    /// A PEM file of certificates to trust for Redis, in place of the system's
    #[arg(long)]
    pub redis_ca_file: Option<PathBuf>,
    /// The password of the sentinels themselves, if they have one
    #[arg(long, hide_env_values = true)]
    pub redis_sentinel_password: Option<SecretString>,
    /// `HOST:PORT,…`
    #[arg(long)]
    pub kafka_brokers: Option<String>,
    /// A file of librdkafka properties, for TLS and SASL
    #[arg(long)]
    pub kafka_config: Option<PathBuf>,
    /// Prefixes Redis keys, topics and the consumer group. Fixed at the first start
    #[arg(long, value_parser = namespace)]
    pub namespace: Option<String>,
    /// Fixed at the first start
    #[arg(long, default_value = "CNY", value_parser = currency)]
    pub currency: String,
    /// Of the intake topic, and so the most consumers that can work. Raising it grows the topic
    #[arg(long, default_value = "12", value_parser = between(1, 1000))]
    pub partitions: usize,
}

#[derive(Args)]
#[command(next_help_heading = "Tokens")]
pub struct SigningSettings {
    /// Signs and checks buyers' HS256 tokens. At least 32 bytes
    #[arg(long, hide_env_values = true)]
    pub jwt_secret: Option<SecretString>,
    /// How long the tokens of `flashsale token` and of WeChat login last
    #[arg(long, default_value = "24h", value_parser = duration)]
    pub token_ttl: Duration,
}

#[derive(Args)]
#[command(next_help_heading = "Tokens")]
pub struct AccessSettings {
    /// Accepted as well, while the secret is being changed
    #[arg(long, hide_env_values = true)]
    pub jwt_secret_also: Option<SecretString>,
    /// The keys of your own login service, for RS256 and ES256 tokens: a JWKS, or PEM public keys
    #[arg(long)]
    pub jwt_public_keys_file: Option<PathBuf>,
    /// The `iss` that those tokens must have
    #[arg(long)]
    pub jwt_issuer: Option<String>,
    /// The `aud` that those tokens must have
    #[arg(long)]
    pub jwt_audience: Option<String>,
    /// For the admin API and the console. At least 32 bytes
    #[arg(long, hide_env_values = true)]
    pub admin_token: Option<SecretString>,
    /// Accepted as well, while the token is being changed
    #[arg(long, hide_env_values = true)]
    pub admin_token_also: Option<SecretString>,
    /// For the shop's backend: reading and amending orders, reporting payments, confirming refunds. At least 32 bytes
    #[arg(long, hide_env_values = true)]
    pub service_token: Option<SecretString>,
    /// Accepted as well, while the token is being changed
    #[arg(long, hide_env_values = true)]
    pub service_token_also: Option<SecretString>,
}

#[derive(Args)]
#[command(next_help_heading = "HTTP")]
pub struct HttpSettings {
    /// For buyers
    #[arg(long, default_value = LISTEN, value_parser = address)]
    pub listen: SocketAddr,
    /// For the admin API and the console; in every role, for `/healthz`, `/readyz` and `/metrics`
    #[arg(long, default_value = ADMIN_LISTEN, value_parser = address)]
    pub admin_listen: SocketAddr,
    /// Requests a second for each buyer in each process; 0 for no limit
    #[arg(long, default_value = "50")]
    pub rate_limit: u32,
    /// On each port
    #[arg(long, default_value = "20000", value_parser = between(1, 10_000_000))]
    pub max_connections: usize,
    /// In each process
    #[arg(long, default_value = "10000", value_parser = between(0, 10_000_000))]
    pub max_waiting_polls: usize,
    /// To send a request's head, and again for its body. An idle connection is closed after it too
    #[arg(long, default_value = "30s", value_parser = duration)]
    pub request_timeout: Duration,
    /// The web pages that may call the buyers' port, as `https://HOST,…`
    #[arg(long, value_delimiter = ',', value_parser = origin)]
    pub cors_origins: Vec<HeaderValue>,
}

#[derive(Args)]
#[command(next_help_heading = "Orders and deliveries")]
pub struct WorkSettings {
    /// Whether to create or update the schema and the topics, where they need it
    #[arg(long, default_value = "true", action = clap::ArgAction::Set, value_parser = clap::builder::BoolishValueParser::new())]
    pub migrate: bool,
    /// The life of a status key at 1. After it, a poll reads the hold
    #[arg(long, default_value = "60s", value_parser = duration)]
    pub pending_ttl: Duration,
    /// The life of a status key at 2 or 3. After it, a poll reads MySQL
    #[arg(long, default_value = "30m", value_parser = duration)]
    pub result_ttl: Duration,
    /// The most orders that a consumer settles in one transaction
    #[arg(long, default_value = "2000", value_parser = between(1, 5000))]
    pub batch_size: usize,
    /// How old a hold must be before its message is taken to be lost
    #[arg(long, default_value = "5s", value_parser = duration)]
    pub resend_after: Duration,
    /// How long past `pay_by` an order waits for WeChat's word on its trade
    #[arg(long, default_value = "2m", value_parser = duration)]
    pub pay_grace: Duration,
    /// How long a trade or a refund is left before WeChat is asked about it
    #[arg(long, default_value = "15s", value_parser = duration)]
    pub trade_check: Duration,
    /// The waits between a delivery's attempts. After the last, it is a dead letter
    #[arg(long, default_value = "1s,5s,10s,30s,1m,2m,3m,4m,5m,6m,7m,8m,9m,10m,20m,30m,1h,2h")]
    pub retry_ladder: Ladder,
    /// For a subscriber to answer
    #[arg(long, default_value = "10s", value_parser = duration)]
    pub webhook_timeout: Duration,
    /// Those of refunds and trades are kept for ever
    #[arg(long, default_value = "30d", value_parser = duration)]
    pub keep_dead_letters: Duration,
    /// The `Idempotency-Key`s of creating goods and adjusting stock
    #[arg(long, default_value = "24h", value_parser = duration)]
    pub keep_request_keys: Duration,
    /// OpenSearch or Elasticsearch, as `http(s)://[USER:PASSWORD@]HOST:PORT`. Without it, MySQL searches
    #[arg(long, hide_env_values = true)]
    pub search_url: Option<SecretString>,
}

#[derive(Args)]
#[command(next_help_heading = "Logs")]
pub struct LogSettings {
    /// A level, or a filter such as `warn,flashsale=debug`
    #[arg(long, default_value = "info")]
    pub log: String,
    /// `text`, or `json` for one object a line
    #[arg(long, default_value = "text", ignore_case = true, hide_possible_values = true)]
    pub log_format: LogFormat,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

type Parsed<T> = Result<T, &'static str>;

fn between(least: u64, most: u64) -> RangedU64ValueParser<usize> {
    (least..=most).into()
}

fn duration(text: &str) -> Parsed<Duration> {
    let sane = Duration::from_millis(1)..=Duration::from_secs(3650 * 86_400);
    let duration = humantime::parse_duration(text.trim()).ok().filter(|duration| sane.contains(duration));
    duration.ok_or("expected a length of time above zero, with its unit, such as 500ms, 30s, 5m or 2h")
}

fn address(text: &str) -> Parsed<SocketAddr> {
    text.trim()
        .replace("localhost", "127.0.0.1")
        .parse()
        .map_err(|_| "expected an IP address and a port, such as 0.0.0.0:8080")
}

fn namespace(text: &str) -> Parsed<String> {
    let allowed = text.len() <= 64 && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    allowed.then(|| text.to_owned()).ok_or("expected up to 64 letters, digits, _ and -")
}

fn currency(text: &str) -> Parsed<String> {
    let code = text.trim().to_uppercase();
    Some(code)
        .filter(|code| code.len() == 3 && code.bytes().all(|byte| byte.is_ascii_uppercase()))
        .ok_or("expected three letters, such as CNY")
}

fn origin(text: &str) -> Parsed<HeaderValue> {
    let url = url::Url::parse(text.trim()).ok().filter(|url| url.origin().is_tuple() && url.path() == "/");
    let origin = url.map(|url| url.origin().ascii_serialization()).filter(|origin| !origin.contains('*'));
    origin.and_then(|origin| origin.parse().ok()).ok_or("expected origins by name, such as https://shop.example.com")
}
