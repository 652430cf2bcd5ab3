//! The MySQL, Redis and Kafka that a run uses: given ones, or private ones. Each deployment gets a database and a
//! namespace of one name, and only what has such a name is ever removed.

use std::cell::RefCell;
use std::fs;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use flashsale::local::Servers;
use rdkafka::admin::{AdminClient, AdminOptions};
use rdkafka::client::DefaultClientContext;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::{ClientConfig, Offset, TopicPartitionList};
use redis::aio::MultiplexedConnection;
use redis::{AsyncConnectionConfig, InfoDict};
use sqlx::{AssertSqlSafe, Connection, MySqlConnection};
use tempfile::TempDir;
use url::Url;

use crate::usage::Watched;

const TOPICS: [&str; 3] = ["ORDER-CREATE-TOPIC", ORDER_EVENTS, "GOODS-EVENT-TOPIC"];
const ORDER_EVENTS: &str = "ORDER-EVENT-TOPIC";
const KAFKA_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Servers (all three, or private ones are started)")]
#[group(requires_all = ["mysql_url", "redis_url", "kafka_brokers"])]
pub struct Given {
    /// As a user who may create databases
    #[arg(long, value_name = "URL", env = "FLASHSALE_MYSQL_URL", hide_env_values = true, required = false)]
    mysql_url: Url,
    #[arg(long, value_name = "URL", env = "FLASHSALE_REDIS_URL", hide_env_values = true, required = false)]
    redis_url: String,
    #[arg(long, value_name = "HOST:PORT", env = "FLASHSALE_KAFKA_BROKERS", required = false)]
    kafka_brokers: String,
}

pub struct Backends {
    pub logs: PathBuf,
    addresses: Given,
    kafka: Arc<BaseConsumer>,
    given_pids: Vec<Watched>,
    deployments: RefCell<Vec<String>>,
    /// In this order, so that the servers are gone before their folder is.
    private: Option<(Servers, TempDir)>,
}

impl Backends {
    pub async fn open(given: Option<Given>) -> Result<Self> {
        let logs = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("bench");
        fs::create_dir_all(&logs)?;
        let (addresses, private) = match given {
            Some(given) => (given, None),
            None => {
                // Not in the system's temporary folder, which may be memory and would flatter every commit.
                let dir = TempDir::with_prefix_in("servers-", &logs)?;
                let servers = Servers::start(dir.path()).await?;
                let (mysql_url, redis_url) = (servers.mysql_url().parse()?, servers.redis_url());
                (Given { mysql_url, redis_url, kafka_brokers: servers.kafka_brokers() }, Some((servers, dir)))
            }
        };
        let kafka = Arc::new(addresses.kafka().create()?);
        let given_pids = addresses.local_pids().await?;
        Ok(Self { logs, addresses, kafka, given_pids, deployments: RefCell::default(), private })
    }

    /// The servers, if they are this run's own to kill.
    pub fn private(&self) -> Option<&Servers> {
        self.private.as_ref().map(|(servers, _)| servers)
    }

    pub fn pids(&self) -> Vec<Watched> {
        match self.private() {
            Some(own) => vec![("MySQL", own.mysql.pid()), ("Redis", own.redis.pid()), ("Kafka", own.kafka.pid())],
            None => self.given_pids.clone(),
        }
    }

    /// Creates a database, and returns its name, which is also the namespace.
    pub async fn new_deployment(&self) -> Result<String> {
        let name = format!("bench_{:08x}", fastrand::u32(..));
        self.addresses.execute(format!("CREATE DATABASE {name}")).await?;
        self.deployments.borrow_mut().push(name.clone());
        Ok(name)
    }

    pub fn settings(&self, name: &str) -> [(&'static str, String); 4] {
        [
            ("FLASHSALE_MYSQL_URL", self.database_url(name).into()),
            ("FLASHSALE_REDIS_URL", self.addresses.redis_url.clone()),
            ("FLASHSALE_KAFKA_BROKERS", self.addresses.kafka_brokers.clone()),
            ("FLASHSALE_NAMESPACE", name.to_owned()),
        ]
    }

    fn database_url(&self, name: &str) -> Url {
        let mut url = self.addresses.mysql_url.clone();
        url.set_path(name);
        url
    }

    pub fn mysql_address(&self) -> Result<SocketAddr> {
        self.addresses.mysql_url.socket_addrs(|| Some(3306))?.pop().context("MySQL's host has no address")
    }

    pub fn mysql_url_through(&self, proxy: SocketAddr, name: &str) -> Result<Url> {
        let mut url = self.database_url(name);
        url.set_ip_host(proxy.ip()).and(url.set_port(Some(proxy.port()))).ok().context("MySQL's URL has no host")?;
        Ok(url)
    }

    pub async fn redis_bytes(&self) -> Result<f64> {
        self.addresses.redis_info().await?.get("used_memory").context("Redis does not tell its memory")
    }

    /// How many order events a deployment has published.
    pub async fn events(&self, name: &str) -> Result<usize> {
        let (kafka, topic) = (self.kafka.clone(), format!("{name}.{ORDER_EVENTS}"));
        tokio::task::spawn_blocking(move || messages(&kafka, &topic)).await?
    }

    /// To a deployment, this is Redis losing all its data.
    pub async fn remove_keys(&self, name: &str) -> Result<()> {
        let (mut redis, mut cursor) = (self.addresses.redis().await?, 0);
        loop {
            let mut scan = redis::cmd("SCAN");
            scan.arg(cursor).arg("MATCH").arg(format!("{name}:*")).arg("COUNT").arg(5000);
            let (next, keys): (u64, Vec<Vec<u8>>) = scan.query_async(&mut redis).await?;
            if !keys.is_empty() {
                redis::cmd("DEL").arg(keys).exec_async(&mut redis).await?;
            }
            if next == 0 {
                return Ok(());
            }
            cursor = next;
        }
    }

    /// Removes the databases, keys and topics of every deployment so far. Their processes must be gone.
    pub async fn clean_up(&self) -> Result<()> {
        let admin: AdminClient<DefaultClientContext> = self.addresses.kafka().create()?;
        for name in self.deployments.take() {
            self.addresses.execute(format!("DROP DATABASE {name}")).await?;
            self.remove_keys(&name).await?;
            let topics = TOPICS.map(|topic| format!("{name}.{topic}"));
            admin.delete_topics(&topics.each_ref().map(String::as_str), &AdminOptions::new()).await?;
        }
        Ok(())
    }
}

/// Each call connects anew, since a scenario may have restarted the server.
impl Given {
    async fn mysql(&self) -> Result<MySqlConnection> {
        MySqlConnection::connect(self.mysql_url.as_str()).await.context("connecting to MySQL")
    }

    async fn execute(&self, sql: String) -> Result<()> {
        let mut mysql = self.mysql().await?;
        sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut mysql).await?;
        Ok(mysql.close().await?)
    }

    async fn redis(&self) -> Result<MultiplexedConnection> {
        let patient = AsyncConnectionConfig::new().set_response_timeout(None).set_connection_timeout(None);
        let client = redis::Client::open(self.redis_url.as_str())?;
        client.get_multiplexed_async_connection_with_config(&patient).await.context("connecting to Redis")
    }

    async fn redis_info(&self) -> Result<InfoDict> {
        Ok(redis::cmd("INFO").query_async(&mut self.redis().await?).await?)
    }

    fn kafka(&self) -> ClientConfig {
        let mut config = ClientConfig::new();
        config.set("bootstrap.servers", &self.kafka_brokers).set("allow.auto.create.topics", "false");
        config
    }

    /// The process ids that MySQL and Redis give, if those are theirs on this machine. Kafka gives none.
    async fn local_pids(&self) -> Result<Vec<Watched>> {
        let pid_file: String = sqlx::query_scalar("SELECT @@pid_file").fetch_one(&mut self.mysql().await?).await?;
        let mysql = fs::read_to_string(pid_file).ok().and_then(|pid| pid.trim().parse().ok());
        let redis = self.redis_info().await?.get("process_id");
        let runs = |pid: &u32, programs: [&str; 2]| {
            let program = fs::read_to_string(format!("/proc/{pid}/comm"));
            program.is_ok_and(|program| programs.contains(&program.trim()))
        };
        let mysql = mysql.filter(|pid| runs(pid, ["mysqld", "mariadbd"])).map(|pid| ("MySQL", pid));
        let redis = redis.filter(|pid| runs(pid, ["redis-server", "valkey-server"])).map(|pid| ("Redis", pid));
        Ok(mysql.into_iter().chain(redis).collect())
    }
}

fn messages(kafka: &BaseConsumer, topic: &str) -> Result<usize> {
    let metadata = kafka.fetch_metadata(Some(topic), KAFKA_TIMEOUT)?;
    let mut ends = TopicPartitionList::new();
    for partition in metadata.topics().iter().flat_map(|topic| topic.partitions()) {
        ends.add_partition_offset(topic, partition.id(), Offset::End)?;
    }
    let ends = kafka.offsets_for_times(ends, KAFKA_TIMEOUT).with_context(|| format!("reading the end of {topic}"))?;
    let total: i64 = ends.elements().iter().filter_map(|end| end.offset().to_raw()).map(|end| end.max(0)).sum();
    Ok(total.try_into()?)
}
