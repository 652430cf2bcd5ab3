//! One process under test, on ports of its own. It is killed when dropped.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use flashsale::local::{Process, free_port};

use crate::http::{Connection, OK, Request};
use crate::wait::until;

pub struct Node {
    pub role: &'static str,
    pub buyer_address: SocketAddr,
    pub admin_address: SocketAddr,
    pub process: Process,
}

impl Node {
    pub fn spawn(role: &'static str, mut command: Command, log: PathBuf) -> Result<Self> {
        let [buyer_address, admin_address] =
            [free_port()?, free_port()?].map(|port| SocketAddr::from((Ipv4Addr::LOCALHOST, port)));
        command.env("FLASHSALE_LISTEN", buyer_address.to_string());
        command.env("FLASHSALE_ADMIN_LISTEN", admin_address.to_string());
        Ok(Self { role, buyer_address, admin_address, process: Process::spawn(role, command, log)? })
    }

    pub async fn ready(&self) -> Result<()> {
        let probe = Request::get("/readyz", "");
        let answers = async || {
            let Ok(mut connection) = Connection::open(self.admin_address).await else { return Ok(false) };
            Ok(connection.ask(&probe).await.is_ok_and(|answer| answer.is(OK)))
        };
        tokio::select! {
            death = self.process.died() => Err(death),
            ready = until("/readyz", answers) => ready,
        }
    }

    /// `kill -9`, then the same command on the same ports.
    pub async fn restart(&self) -> Result<()> {
        self.process.respawn()?;
        self.ready().await
    }
}
