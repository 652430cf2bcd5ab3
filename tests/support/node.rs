//! One process of a shop.

use std::fs;
use std::ops::Deref;
use std::path::Path;
use std::process::Command;

use flashsale::local::{Process, free_port};

use super::Client;
use super::wait::Pace;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Serve,
    Api,
    Consumer,
    Worker,
}

/// `kill`, `freeze`, `resume`, `stop` (SIGTERM) and `exited` come from its [`Process`].
pub struct Node {
    pub role: Role,
    /// `http://127.0.0.1:PORT` for buyers, which only an API listens on.
    pub url: String,
    pub admin_url: String,
    process: Process,
}

impl Node {
    /// `command` has the shop's settings, and no arguments yet.
    pub(super) fn spawn(role: Role, number: usize, mut command: Command, dir: &Path) -> Self {
        let subcommand = format!("{role:?}").to_lowercase();
        let [listen, admin_listen] = [(); 2].map(|()| format!("127.0.0.1:{}", free_port().unwrap()));
        command.arg(&subcommand).env("FLASHSALE_LISTEN", &listen).env("FLASHSALE_ADMIN_LISTEN", &admin_listen);
        let name = format!("{subcommand}-{number}");
        let process = Process::spawn(&name, command, dir.join(format!("{name}.log"))).unwrap();
        Self { role, url: format!("http://{listen}"), admin_url: format!("http://{admin_listen}"), process }
    }

    /// Whether it does that role's work, as `serve` does everybody's.
    pub fn acts_as(&self, role: Role) -> bool {
        self.role == role || self.role == Role::Serve
    }

    /// A client with no token for `/healthz`, `/readyz` and `/metrics`.
    pub fn admin_port(&self) -> Client {
        Client::at(&self.admin_url)
    }

    pub async fn is_ready(&self) -> bool {
        self.admin_port().get("/readyz").try_send().await.is_ok_and(|reply| reply.status == 200)
    }

    pub async fn ready(&self) {
        let mut pace = Pace::new();
        while !self.is_ready().await {
            assert!(self.exit_status().is_none() && pace.again().await, "{}", self.failure("did not become ready"));
        }
    }

    /// It must end with exit code 1 before it is ever ready, having printed each of `words`.
    pub async fn refused_to_start(&self, words: &[&str]) {
        let mut pace = Pace::new();
        while self.exit_status().is_none() {
            assert!(!self.is_ready().await && pace.again().await, "{}", self.failure(&format!("accepted {words:?}")));
        }
        let log = self.log();
        assert_eq!(self.exited().await.code(), Some(1), "{log}");
        assert!(words.iter().all(|word| log.contains(word)), "not all of {words:?} are in: {log}");
    }

    /// Starts again on the same ports, after a `kill -9` if it still runs, and waits until it is ready.
    pub async fn restart(&self) {
        self.respawn().unwrap();
        self.ready().await;
    }

    /// All that it has printed, across restarts.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.log_path()).unwrap()).into_owned()
    }

    /// The sum of a metric's series that have all of `labels`: `metric("requests_total", &[("outcome", "ok")])`.
    pub async fn metric(&self, name: &str, labels: &[(&str, &str)]) -> f64 {
        let name = format!("flashsale_{name}");
        let page = self.admin_port().get("/metrics").await.expect(200).text;
        let series = page.lines().filter(|line| line.split(['{', ' ']).next() == Some(&name));
        series
            .filter(|line| labels.iter().all(|(label, value)| line.contains(&format!("{label}=\"{value}\""))))
            .map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap())
            .sum()
    }
}

impl Deref for Node {
    type Target = Process;

    fn deref(&self) -> &Process {
        &self.process
    }
}
