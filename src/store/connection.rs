//! The connections to MySQL, in pools that keep one kind of work from starving another.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use sqlx::mysql::{MySqlConnectOptions, MySqlPoolOptions, MySqlSslMode};
use sqlx::{ConnectOptions, Connection, Executor, MySqlPool};
use url::Url;

use super::Session;
use crate::runtime::Health;

/// The short timeouts free the locks of a process that is frozen or cut off. MariaDB would turn a long `IN` list into
/// a join, and so lock its rows in another order.
const SESSION: &str = "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED; \
    SET SESSION autocommit = 1, wait_timeout = 8, net_write_timeout = 8, innodb_lock_wait_timeout = 5 \
    /*M!, in_predicate_conversion_threshold = 0 */";
const MAX_IDLE: Duration = Duration::from_secs(3);
/// After a failover behind one name, no connection stays with the old primary for longer.
const MAX_AGE: Duration = Duration::from_secs(60);
const MAX_WAIT: Duration = Duration::from_secs(3);
const PARAMETERS: [&str; 6] = ["ssl-mode", "ssl-ca", "ssl-cert", "ssl-key", "tls-sni-servername", "socket"];

#[derive(Clone, Copy)]
pub enum Pool {
    /// Settling, changing and polling orders, and the worker's loops. All of these run one batch at a time.
    Core,
    /// Buyers' lists.
    Browse,
    /// Searches, which read the whole catalogue.
    Search,
    /// Operators.
    Office,
    Deliveries,
    Probe,
}

const SIZES: [u32; 6] = [16, 3, 1, 8, 4, 1];

pub struct Store {
    pub health: Health,
    pub(super) currency: Arc<str>,
    pub(super) options: MySqlConnectOptions,
    pub(super) pools: [MySqlPool; 6],
    /// A connection from before then may lead to a former primary, which still answers reads with old rows.
    last_outage: Arc<Mutex<Instant>>,
}

impl Store {
    /// Connects only when it is first used.
    pub fn new(url: &str, currency: &str) -> Result<Self> {
        let (options, last_outage) = (options(url)?, Arc::new(Mutex::new(Instant::now())));
        let pools = SIZES.map(|size| pool(size, last_outage.clone()).connect_lazy_with(options.clone()));
        Ok(Self { health: Health::new("MySQL"), currency: currency.into(), options, pools, last_outage })
    }

    /// Outside a transaction: each statement stands alone.
    pub fn session(&self, pool: Pool) -> Session<'_> {
        Session::new(self, pool)
    }

    pub fn begin(&self, pool: Pool) -> Session<'_> {
        self.session(pool).begin()
    }

    /// Whether MySQL answers and takes writes.
    pub async fn probe(&self) -> Result<()> {
        if !self.health.is_up() {
            *self.last_outage.lock().expect("never poisoned") = Instant::now();
        }
        let mut connection = self.pools[Pool::Probe as usize].acquire().await.context("cannot connect")?;
        let check = async {
            let rows =
                sqlx::raw_sql("SELECT 1 FROM DUAL WHERE @@read_only IN ('0', 'OFF')").fetch_all(&mut *connection);
            ensure!(!tokio::time::timeout(MAX_WAIT, rows).await.context("no answer")??.is_empty(), "it is read-only");
            Ok(())
        };
        check.await.inspect_err(|_| drop(connection.detach()))
    }
}

/// No error quotes the URL, since it holds the password.
fn options(url: &str) -> Result<MySqlConnectOptions> {
    let expected = "expected mysql://USER:PASSWORD@HOST:PORT/DATABASE";
    let url = Url::parse(url).context(expected)?;
    ensure!(matches!(url.scheme(), "mysql" | "mariadb") && url.path().len() > 1, expected);
    // sqlx would ignore a misspelt `ssl-mode`, and so not verify the server.
    if let Some((name, _)) = url.query_pairs().find(|(name, _)| !PARAMETERS.contains(&&**name)) {
        bail!("the parameter {name:?} is not one of {}", PARAMETERS.join(", "));
    }
    let options = MySqlConnectOptions::from_url(&url)?;
    let verifies = matches!(options.get_ssl_mode(), MySqlSslMode::VerifyCa | MySqlSslMode::VerifyIdentity);
    let has_authority = url.query_pairs().any(|(name, _)| name == "ssl-ca");
    ensure!(verifies || !has_authority, "ssl-ca is only used with ssl-mode=VERIFY_IDENTITY or VERIFY_CA");
    Ok(options.disable_statement_logging())
}

fn pool(size: u32, last_outage: Arc<Mutex<Instant>>) -> MySqlPoolOptions {
    MySqlPoolOptions::new()
        .max_connections(size)
        .acquire_timeout(MAX_WAIT)
        .acquire_slow_threshold(Duration::MAX)
        .idle_timeout(MAX_IDLE)
        .max_lifetime(MAX_AGE)
        .after_connect(|connection, _| Box::pin(async { connection.execute(SESSION).await.map(drop) }))
        // A connection that has just been used needs no round trip to show that it is alive.
        .test_before_acquire(false)
        .before_acquire(move |connection, about| {
            let is_current = about.age <= last_outage.lock().expect("never poisoned").elapsed();
            let is_warm = about.idle_for < Duration::from_millis(500);
            Box::pin(async move { Ok(is_current && (is_warm || connection.ping().await.is_ok())) })
        })
}
