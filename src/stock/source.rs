//! Where the Redis primary is: at the URL's address, or wherever its sentinels say.

use anyhow::{Context, Result, bail};
use redis::io::tcp::TcpSettings;
use redis::sentinel::{SentinelClient, SentinelClientBuilder, SentinelServerType};
use redis::{Client, ConnectionAddr, ConnectionInfo, IntoConnectionInfo, RedisResult, TlsCertificates, TlsMode};
use tokio::sync::Mutex;

const EXPECTED: &str = "expected redis://[USER:PASSWORD@]HOST:PORT, rediss:// for TLS, or \
    redis+sentinel://[USER:PASSWORD@]HOST:PORT,HOST:PORT/NAME";

pub enum Source {
    Address(Box<Client>),
    Sentinels(Box<Mutex<SentinelClient>>),
}

impl Source {
    /// `ca` is PEM, to trust in place of the system's roots. No error quotes the URL.
    pub fn new(url: &str, ca: Option<Vec<u8>>, sentinel_password: Option<&str>) -> Result<Self> {
        let (scheme, rest) = url.split_once("://").context(EXPECTED)?;
        let scheme = scheme.to_lowercase();
        if ca.is_some() && !scheme.starts_with("rediss") {
            bail!("a CA file is given, so expected rediss://");
        }
        let certificates = ca.map(|ca| TlsCertificates { client_tls: None, root_cert: Some(ca) });
        match (scheme.strip_suffix("+sentinel"), certificates) {
            (Some(scheme), certificates) => sentinels(scheme, rest, certificates, sentinel_password),
            (None, Some(certificates)) => Ok(Self::Address(Client::build_with_tls(info(url)?, certificates)?.into())),
            (None, None) => Ok(Self::Address(Client::open(info(url)?)?.into())),
        }
    }

    pub(super) async fn primary(&self) -> RedisResult<Client> {
        match self {
            Self::Address(client) => Ok(Client::clone(client)),
            Self::Sentinels(sentinels) => sentinels.lock().await.async_get_client().await,
        }
    }
}

fn tcp() -> TcpSettings {
    TcpSettings::default().set_nodelay(true)
}

fn info(url: &str) -> Result<ConnectionInfo> {
    Ok(url.into_connection_info().ok().context(EXPECTED)?.set_tcp_settings(tcp()))
}

fn sentinels(scheme: &str, rest: &str, ca: Option<TlsCertificates>, password: Option<&str>) -> Result<Source> {
    let (account, rest) = rest.split_at(rest.rfind('@').map_or(0, |at| at + 1));
    let (hosts, path) = rest.split_once('/').context(EXPECTED)?;
    let (name, db) = path.split_once('/').unwrap_or((path, "0"));
    let each = hosts.split(',').map(|host| info(&format!("{scheme}://{account}{}/{db}", host.trim())));
    let each: Vec<_> = each.collect::<Result<_>>()?;
    let primary = each[0].redis_settings();

    let addresses = each.iter().map(|sentinel| sentinel.addr().clone());
    let mut builder = SentinelClientBuilder::new(addresses, name, SentinelServerType::Master)?
        .set_client_to_redis_db(primary.db())
        .set_client_to_redis_tcp_settings(tcp());
    if let Some(username) = primary.username() {
        builder = builder.set_client_to_redis_username(username);
    }
    if let Some(password) = primary.password() {
        builder = builder.set_client_to_redis_password(password);
    }
    if let Some(password) = password {
        builder = builder.set_client_to_sentinel_password(password);
    }
    if matches!(each[0].addr(), ConnectionAddr::TcpTls { .. }) {
        builder =
            builder.set_client_to_redis_tls_mode(TlsMode::Secure).set_client_to_sentinel_tls_mode(TlsMode::Secure);
    }
    if let Some(ca) = ca {
        builder = builder.set_client_to_redis_certificates(ca.clone()).set_client_to_sentinel_certificates(ca);
    }
    Ok(Source::Sentinels(Box::new(Mutex::new(builder.build()?))))
}
