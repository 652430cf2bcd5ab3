//! The one connection to Redis, and which *run* of the server is at its other end.
//!
//! A restart or a failover may have rolled Redis back, so what was loaded or cached under another run does not count.
//! That is why only [`Link::check`] ever reconnects. Nothing is sent twice either: a script may have run.

use std::sync::{Arc, RwLock};
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use redis::aio::MultiplexedConnection;
use redis::{AsyncConnectionConfig, Client, ConnectionAddr, ErrorKind, InfoDict, RedisError};

use super::Source;
use crate::model::Result;
use crate::runtime::{Health, Misconfigured};

pub(super) const RUN_BYTES: usize = 8;
const TIMEOUT: Duration = Duration::from_secs(2);

pub struct Link {
    pub health: Health,
    source: Source,
    current: RwLock<Option<Connection>>,
}

#[derive(Clone)]
pub(super) struct Connection {
    pub redis: MultiplexedConnection,
    pub run: Arc<str>,
    address: Arc<ConnectionAddr>,
}

impl Link {
    pub fn new(source: Source) -> Self {
        Self { health: Health::new("Redis"), source, current: RwLock::default() }
    }

    pub(super) fn connection(&self) -> Result<Connection> {
        self.current.read().expect("never poisoned").clone().ok_or_else(|| self.health.unavailable())
    }

    /// Makes sure of a connection to a primary that is fit to use, or leaves none so that calls fail at once.
    pub async fn check(&self) -> anyhow::Result<()> {
        let checked = self.checked_connection().await;
        *self.current.write().expect("never poisoned") = checked.as_ref().ok().cloned();
        checked.map(drop)
    }

    async fn checked_connection(&self) -> anyhow::Result<Connection> {
        let moved = |current: &Connection, primary: &Client| *current.address != *primary.get_connection_info().addr();
        let (mut redis, address) = match (self.connection().ok(), self.source.primary().await) {
            (Some(current), Ok(primary)) if moved(&current, &primary) => connect(&primary).await?,
            // The primary serves on while its sentinels are away.
            (Some(current), _) => (current.redis, current.address),
            (None, primary) => connect(&primary.map_err(explained)?).await?,
        };
        let info: InfoDict = redis::cmd("INFO").query_async(&mut redis).await.map_err(explained)?;
        let field = |name| info.get::<String>(name);
        if let Some(policy) = field("maxmemory_policy").filter(|policy| policy != "noeviction") {
            bail!(Misconfigured(format!(
                "FLASHSALE_REDIS_URL: its maxmemory-policy is {policy}, which can evict holds; it must be noeviction"
            )));
        }
        ensure!(field("role").is_none_or(|role| role == "master"), "it is a replica");
        ensure!(field("loading").is_none_or(|loading| loading == "0"), "it is loading its data");
        // Unlike `run_id`, this also changes when a primary has been a replica in between.
        let id = field("master_replid").or(field("run_id"));
        let run = id.as_deref().and_then(|id| id.get(..RUN_BYTES)).context("its INFO does not say which run it is")?;
        Ok(Connection { redis, run: run.into(), address })
    }
}

async fn connect(primary: &Client) -> anyhow::Result<(MultiplexedConnection, Arc<ConnectionAddr>)> {
    let config = AsyncConnectionConfig::new().set_connection_timeout(Some(TIMEOUT)).set_response_timeout(Some(TIMEOUT));
    let redis = primary.get_multiplexed_async_connection_with_config(&config).await.map_err(explained)?;
    Ok((redis, primary.get_connection_info().addr().clone().into()))
}

fn explained(error: RedisError) -> anyhow::Error {
    let refused = error.kind() == ErrorKind::AuthenticationFailed
        || matches!(error.code(), Some("NOAUTH" | "WRONGPASS" | "NOPERM"))
        || error.to_string().contains("certificate");
    if refused { Misconfigured(format!("FLASHSALE_REDIS_URL: {error}")).into() } else { anyhow::anyhow!("{error}") }
}
