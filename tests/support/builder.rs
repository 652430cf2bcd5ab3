//! Sets a shop up: its servers, its database and namespace on them, its settings and its processes.

use std::collections::BTreeMap;
use std::path::Path;

use flashsale::local::{Kafka, MySql, Redis, free_port};
use url::Url;

use super::inspect::execute_at;
use super::{ADMIN_TOKEN, Backend, JWT_SECRET, Proxy, Role, SERVICE_TOKEN, Scratch, Shop, Source};

/// Secrets, timings short enough to wait for, and few partitions, because each costs the broker a folder.
const SETTINGS: &[(&str, &str)] = &[
    ("JWT_SECRET", JWT_SECRET),
    ("ADMIN_TOKEN", ADMIN_TOKEN),
    ("SERVICE_TOKEN", SERVICE_TOKEN),
    ("PARTITIONS", "4"),
    ("RATE_LIMIT", "0"),
    ("RESEND_AFTER", "1s"),
    ("RETRY_LADDER", "100ms,200ms,400ms,800ms"),
    ("PAY_GRACE", "3s"),
    ("TRADE_CHECK", "500ms"),
];

pub const SMALL_MYSQL: &str = "innodb-buffer-pool-size=256M\nloose-innodb-redo-log-capacity=128M";
/// A broker that was killed cannot rejoin before its old session has ended.
const QUICK_KAFKA: &str = "broker.session.timeout.ms=5000";

#[must_use]
pub struct ShopBuilder {
    roles: Vec<Role>,
    settings: BTreeMap<String, String>,
    proxies: bool,
    mysql: Source,
    redis: Source,
    kafka: Source,
}

impl Shop {
    /// One `flashsale serve` on the shared servers.
    pub async fn start() -> Self {
        Self::with(&[Role::Serve]).start().await
    }

    /// A shop with one process for each of `roles`, which may be none.
    pub fn with(roles: &[Role]) -> ShopBuilder {
        let [mysql, redis, kafka] = Default::default();
        let builder =
            ShopBuilder { roles: roles.into(), settings: BTreeMap::new(), proxies: false, mysql, redis, kafka };
        SETTINGS.iter().fold(builder, |builder, (name, value)| builder.set(name, value))
    }
}

impl ShopBuilder {
    /// Sets `FLASHSALE_NAME`. An empty value leaves the setting out, so that the product's default holds.
    pub fn set(self, name: &str, value: &str) -> Self {
        self.env(&format!("FLASHSALE_{name}"), value)
    }

    /// Sets any environment variable.
    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.settings.insert(name.to_owned(), value.to_owned());
        self
    }

    /// Puts a [`Proxy`] before MySQL, before Redis, and before Kafka if that is the shop's `Own`.
    pub fn proxies(self) -> Self {
        Self { proxies: true, ..self }
    }

    pub fn mysql(self, mysql: Source) -> Self {
        Self { mysql, ..self }
    }

    pub fn redis(self, redis: Source) -> Self {
        Self { redis, ..self }
    }

    pub fn kafka(self, kafka: Source) -> Self {
        Self { kafka, ..self }
    }

    /// Returns when every process is ready.
    pub async fn start(self) -> Shop {
        let dir = Scratch::new().await;
        let namespace = format!("t{:012x}", fastrand::u64(..1 << 48));
        let (mut mysql, mut redis, kafka) = self.open_servers(&dir).await;
        let brokers = kafka.proxy.as_ref().map_or(kafka.address.clone(), |proxy| format!("127.0.0.1:{}", proxy.port));
        mysql.address = create_database(&mysql.address, &namespace).await;

        let (mut mysql_url, mut redis_url) = (mysql.address.clone(), redis.address.clone());
        if self.proxies {
            mysql_url = add_proxy(&plain_text_account(&mysql_url, &namespace).await, &mut mysql).await;
            redis_url = add_proxy(&redis_url, &mut redis).await;
        }
        let mut settings = BTreeMap::from([
            ("FLASHSALE_NAMESPACE".to_owned(), namespace.clone()),
            ("FLASHSALE_MYSQL_URL".to_owned(), mysql_url),
            ("FLASHSALE_REDIS_URL".to_owned(), redis_url),
            ("FLASHSALE_KAFKA_BROKERS".to_owned(), brokers),
        ]);
        settings.extend(self.settings);
        settings.retain(|_, value| !value.is_empty());

        let shop = Shop::new(namespace, settings, [mysql, redis, kafka], dir);
        for node in self.roles.into_iter().map(|role| shop.spawn(role, &[])).collect::<Vec<_>>() {
            node.ready().await;
        }
        shop
    }

    async fn open_servers(&self, dir: &Path) -> (Backend, Backend, Backend) {
        let mut kafka_proxy = None;
        let (mysql, redis, kafka) = tokio::join!(
            Backend::open(&self.mysql, "FLASHSALE_MYSQL_URL", async |config| {
                MySql { config: format!("{SMALL_MYSQL}\n{config}"), ..MySql::new(dir.join("mysql"))? }.start().await
            }),
            Backend::open(&self.redis, "FLASHSALE_REDIS_URL", async |config| {
                Redis { config: config.to_owned(), ..Redis::new(dir.join("redis"))? }.start().await
            }),
            Backend::open(&self.kafka, "FLASHSALE_KAFKA_BROKERS", async |config| {
                let mut kafka = Kafka { config: format!("{QUICK_KAFKA}\n{config}"), ..Kafka::new(dir.join("kafka"))? };
                if self.proxies {
                    kafka_proxy = Some(add_proxied_listener(&mut kafka).await);
                }
                kafka.start().await
            }),
        );
        (mysql, redis, Backend { proxy: kafka_proxy, ..kafka })
    }
}

/// Clients go to the address that a broker advertises, so the proxy needs a listener that advertises it.
async fn add_proxied_listener(kafka: &mut Kafka) -> Proxy {
    let [direct, controller, hidden] =
        [kafka.port, kafka.controller_port, free_port().unwrap()].map(|port| format!("127.0.0.1:{port}"));
    let proxy = Proxy::to(&hidden).await;
    kafka.config += &format!(
        "\nlisteners=PLAINTEXT://{direct},PROXIED://{hidden},CONTROLLER://{controller}\n\
         advertised.listeners=PLAINTEXT://{direct},PROXIED://127.0.0.1:{}\n\
         listener.security.protocol.map=PLAINTEXT:PLAINTEXT,PROXIED:PLAINTEXT,CONTROLLER:PLAINTEXT",
        proxy.port
    );
    proxy
}

async fn create_database(server_url: &str, name: &str) -> String {
    execute_at(server_url, &format!("CREATE DATABASE {name}")).await;
    let mut url = Url::parse(server_url).unwrap();
    url.set_path(name);
    url.into()
}

/// A proxy can only recognise a request without TLS, and MySQL only takes a password with it. So this account has no
/// password, and no rights outside the shop's database.
async fn plain_text_account(database_url: &str, name: &str) -> String {
    let account = format!("{name}@'127.0.0.1'");
    execute_at(database_url, &format!("CREATE USER {account}; GRANT ALL ON {name}.* TO {account}")).await;
    format!("mysql://{name}@{}/{name}?ssl-mode=DISABLED", host_and_port(database_url))
}

/// Returns `url` by way of the new proxy.
async fn add_proxy(url: &str, backend: &mut Backend) -> String {
    let proxy = backend.proxy.insert(Proxy::to(&host_and_port(url)).await);
    url.replace(&host_and_port(url), &format!("127.0.0.1:{}", proxy.port))
}

fn host_and_port(url: &str) -> String {
    Url::parse(url).unwrap()[url::Position::BeforeHost..url::Position::AfterPort].to_owned()
}
