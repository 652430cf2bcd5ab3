//! MySQL, Redis and Kafka together in one folder, which keeps their data, ports and passwords from run to run.

use std::path::Path;
use std::{fs, io};

use anyhow::{Context, Error, Result};
use serde::{Deserialize, Serialize};

use super::files::{FolderLock, private_dir};
use super::{Installer, Kafka, MySql, Redis, Server, free_port, ports, write_private};
use crate::runtime::secret;

/// Dropping it kills the servers; [`Servers::stop`] lets them shut down, which makes the next start faster.
pub struct Servers {
    pub mysql: Server,
    pub redis: Server,
    pub kafka: Server,
    _lock: FolderLock,
}

impl Servers {
    /// Installs what is missing, and returns when all three serve clients. MySQL has the database `flashsale`.
    pub async fn start(dir: &Path) -> Result<Self> {
        let dir = private_dir(dir)?;
        let lock = FolderLock::try_take(&dir)?.with_context(|| {
            format!(
                "{} is in use by servers that are already running: stop them, or choose another folder",
                dir.display()
            )
        })?;
        Installer::for_user()?.install_servers().await?;

        let saved = Saved::refresh(&dir.join("servers.json"))?;
        let mysql = MySql::at(dir.join("mysql"), saved.mysql_port, saved.mysql_password);
        let redis = Redis::at(dir.join("redis"), saved.redis_port, saved.redis_password);
        let kafka = Kafka::at(dir.join("kafka"), saved.kafka_port, saved.kafka_controller_port);
        let (mysql, redis, kafka) = tokio::try_join!(mysql.start(), redis.start(), kafka.start())?;
        Ok(Self { mysql, redis, kafka, _lock: lock })
    }

    pub fn mysql_url(&self) -> String {
        self.mysql.address()
    }

    pub fn redis_url(&self) -> String {
        self.redis.address()
    }

    pub fn kafka_brokers(&self) -> String {
        self.kafka.address()
    }

    /// Waits until one of the servers ends, and says which, with its log.
    pub async fn died(&self) -> Error {
        tokio::select! {
            death = self.mysql.died() => death,
            death = self.redis.died() => death,
            death = self.kafka.died() => death,
        }
    }

    pub async fn stop(self) {
        tokio::join!(self.mysql.stop(), self.redis.stop(), self.kafka.stop());
    }
}

/// What stays the same between runs, so that clients' settings do too.
#[derive(Serialize, Deserialize)]
struct Saved {
    mysql_port: u16,
    mysql_password: String,
    redis_port: u16,
    redis_password: String,
    kafka_port: u16,
    kafka_controller_port: u16,
}

impl Saved {
    /// Reads the file or draws its first contents, replaces ports that are taken, and writes it back.
    fn refresh(path: &Path) -> Result<Self> {
        let mut saved: Self = match fs::read(path) {
            Ok(json) => serde_json::from_slice(&json)
                .with_context(|| format!("{} is damaged: delete it to get new ports and passwords", path.display()))?,
            Err(error) if error.kind() == io::ErrorKind::NotFound => Self::draw()?,
            Err(error) => return Err(error).with_context(|| format!("cannot read {}", path.display())),
        };
        ports::move_taken([
            &mut saved.mysql_port,
            &mut saved.redis_port,
            &mut saved.kafka_port,
            &mut saved.kafka_controller_port,
        ])?;
        write_private(path, serde_json::to_vec_pretty(&saved)?)?;
        Ok(saved)
    }

    fn draw() -> Result<Self> {
        Ok(Self {
            mysql_port: free_port()?,
            mysql_password: secret(),
            redis_port: free_port()?,
            redis_password: secret(),
            kafka_port: free_port()?,
            kafka_controller_port: free_port()?,
        })
    }
}
