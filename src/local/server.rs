//! One running server: a process, and a way to tell when it serves clients.

use std::net::Ipv4Addr;
use std::ops::Deref;
use std::time::Duration;

use anyhow::{Result, ensure};
use rdkafka::ClientConfig;
use rdkafka::producer::{BaseProducer, Producer};
use sqlx::{Connection, MySqlConnection};
use tokio::net::TcpStream;
use tokio::time::{Instant, sleep, timeout};

use super::Process;

/// Long enough for crash recovery after a large sale, on a busy machine.
const START_DEADLINE: Duration = Duration::from_secs(300);
const PROBE_TIMEOUT: Duration = Duration::from_secs(10);
const PROBE_INTERVAL: Duration = Duration::from_millis(100);

/// What a server must do to count as ready. An open port is too little: servers listen while they still load their data.
pub enum Probe {
    /// Lets a client log in at this URL.
    MySql(String),
    /// Answers `PING` at this URL.
    Redis(String),
    /// Lists a live broker at this address.
    Kafka(String),
    /// Answers a `GET` of this URL with success.
    Http(String),
    /// Accepts connections on this port, for a server that the other probes cannot talk to.
    Port(u16),
}

/// Killing, freezing and the log come from its [`Process`].
pub struct Server {
    process: Process,
    probe: Probe,
}

impl Server {
    /// Waits until a process that was just spawned passes `probe`.
    pub async fn when_ready(process: Process, probe: Probe) -> Result<Self> {
        let server = Self { process, probe };
        server.ready().await?;
        Ok(server)
    }

    /// What a client is configured with: a URL with the password, or `host:port`.
    pub fn address(&self) -> String {
        match &self.probe {
            Probe::MySql(address) | Probe::Redis(address) | Probe::Kafka(address) | Probe::Http(address) => {
                address.clone()
            }
            Probe::Port(port) => format!("127.0.0.1:{port}"),
        }
    }

    /// Starts again on the same port and data, after a `kill -9` if the server is still running.
    pub async fn restart(&self) -> Result<()> {
        self.process.respawn()?;
        self.ready().await
    }

    async fn ready(&self) -> Result<()> {
        tokio::select! {
            death = self.process.died() => Err(death),
            passed = self.probe.passed() => {
                passed.map_err(|error| self.process.failure(&format!("did not become ready ({error})")))
            }
        }
    }
}

impl Deref for Server {
    type Target = Process;

    fn deref(&self) -> &Process {
        &self.process
    }
}

impl Probe {
    async fn passed(&self) -> Result<()> {
        let deadline = Instant::now() + START_DEADLINE;
        loop {
            let outcome = timeout(PROBE_TIMEOUT, self.check()).await.unwrap_or_else(|late| Err(late.into()));
            if outcome.is_ok() || Instant::now() > deadline {
                return outcome;
            }
            sleep(PROBE_INTERVAL).await;
        }
    }

    async fn check(&self) -> Result<()> {
        match self {
            Self::MySql(url) => MySqlConnection::connect(url).await?.close().await?,
            Self::Redis(url) => {
                let mut connection = redis::Client::open(url.as_str())?.get_multiplexed_async_connection().await?;
                redis::cmd("PING").exec_async(&mut connection).await?;
            }
            Self::Kafka(address) => {
                // librdkafka would log every refused connection.
                TcpStream::connect(address).await?;
                let address = address.clone();
                tokio::task::spawn_blocking(move || lists_a_broker(&address)).await??;
            }
            Self::Http(url) => {
                reqwest::Client::builder().no_proxy().build()?.get(url).send().await?.error_for_status()?;
            }
            Self::Port(port) => drop(TcpStream::connect((Ipv4Addr::LOCALHOST, *port)).await?),
        }
        Ok(())
    }
}

fn lists_a_broker(address: &str) -> Result<()> {
    let client: BaseProducer = ClientConfig::new().set("bootstrap.servers", address).create()?;
    let metadata = client.client().fetch_metadata(None, Duration::from_secs(2))?;
    ensure!(!metadata.brokers().is_empty(), "no broker has joined the cluster");
    Ok(())
}
