//! Starts Redis with a password, an append-only file and no eviction.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use super::files::private_dir;
use super::{Installer, Probe, Process, Server, free_port, tools, write_private};
use crate::runtime::secret;

pub struct Redis {
    pub dir: PathBuf,
    pub port: u16,
    pub password: String,
    /// Lines of `redis.conf`, which override the launcher's.
    pub config: String,
    /// Runs a Sentinel, which `config` tells what to monitor.
    pub sentinel: bool,
}

impl Redis {
    /// On a free port, with a new password.
    pub fn new(dir: impl Into<PathBuf>) -> Result<Self> {
        Ok(Self::at(dir.into(), free_port()?, secret()))
    }

    pub(super) fn at(dir: PathBuf, port: u16, password: String) -> Self {
        Self { dir, port, password, config: String::new(), sentinel: false }
    }

    pub async fn start(&self) -> Result<Server> {
        let program = Installer::for_user()?.program(&tools::REDIS).await?;
        let dir = private_dir(&self.dir)?;
        write_private(dir.join("redis.conf"), self.redis_conf())?;

        let mut command = Command::new(program);
        command.current_dir(&dir).arg("redis.conf").args(self.sentinel.then_some("--sentinel"));
        let process = Process::spawn("Redis", command, dir.join("server.log"))?;
        let url = format!("redis://:{}@127.0.0.1:{}", self.password, self.port);
        Server::when_ready(process, Probe::Redis(url)).await
    }

    fn redis_conf(&self) -> String {
        let Self { port, password, config, .. } = self;
        format!(
            "bind 127.0.0.1\n\
             port {port}\n\
             requirepass \"{password}\"\n\
             appendonly yes\n\
             save \"\"\n\
             maxmemory-policy noeviction\n\
             {config}\n"
        )
    }
}
