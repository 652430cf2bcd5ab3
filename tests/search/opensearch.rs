//! A real OpenSearch from conda-forge, shared by the tests that run at the same time.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Weak};

use flashsale::local::{Installer, Probe, Process, Server, free_port};
use tempfile::TempDir;
use tokio::sync::Mutex;

use crate::support::*;

const PACKAGES: &[&str] = &["opensearch=3.5", "openjdk=21"];
/// The package's own options write logs into its folder. Compiling less makes the start quicker.
const JVM_OPTIONS: &str = "-Xms512m\n-Xmx512m\n-XX:TieredStopAtLevel=1\n-javaagent:agent/opensearch-agent.jar\n";

pub struct OpenSearch {
    pub url: String,
    _server: Server,
    _dir: TempDir,
}

impl OpenSearch {
    pub async fn shared() -> Arc<Self> {
        static RUNNING: Mutex<Weak<OpenSearch>> = Mutex::const_new(Weak::new());
        let mut running = RUNNING.lock().await;
        if let Some(server) = running.upgrade() {
            return server;
        }
        let server = Arc::new(Self::start().await);
        *running = Arc::downgrade(&server);
        server
    }

    async fn start() -> Self {
        let mut prefix = Installer::for_user().unwrap().conda(PACKAGES).await.unwrap();
        fs::create_dir_all(prefix.join("libexec/opensearch/plugins")).unwrap();
        let dir = tempfile::Builder::new().prefix("flashsale-opensearch-").tempdir().unwrap();
        let (own, config) = (dir.path().join("own"), dir.path().join("own/config"));
        fs::create_dir(&own).unwrap();
        shell(r#"cp -R "$1/libexec/opensearch/config" "$2""#, &prefix, &config).await;
        fs::write(config.join("jvm.options"), JVM_OPTIONS).unwrap();

        let mut command = Command::new("env");
        // OpenSearch refuses to run as root, and nobody else can read root's cache.
        if rustix::process::geteuid().is_root() {
            let copy = r#"cp -al "$1" "$2/programs" || cp -a "$1/." "$2/programs""#;
            shell(&format!(r#"({copy}) && chmod 755 "$2" && chown -R 65534 "$2/own""#), &prefix, dir.path()).await;
            prefix = dir.path().join("programs");
            command.args(["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]);
        }
        let port = free_port().unwrap();
        command.arg(prefix.join("libexec/opensearch/bin/opensearch")).current_dir(&own);
        command.env("OPENSEARCH_JAVA_HOME", prefix.join("lib/jvm")).env("OPENSEARCH_PATH_CONF", &config);
        command.env("OPENSEARCH_TMPDIR", &own).args([
            "-Ediscovery.type=single-node",
            "-Enetwork.host=127.0.0.1",
            "-Ecluster.routing.allocation.disk.threshold_enabled=false",
            &format!("-Ehttp.port={port}"),
            &format!("-Etransport.port={}", free_port().unwrap()),
            &format!("-Epath.data={}/data", own.display()),
            &format!("-Epath.logs={}/logs", own.display()),
        ]);
        let process = Process::spawn("OpenSearch", command, dir.path().join("server.log")).unwrap();
        let url = format!("http://127.0.0.1:{port}");
        let server = Server::when_ready(process, Probe::Http(format!("{url}/_cluster/health"))).await.unwrap();
        Self { url, _server: server, _dir: dir }
    }

    pub fn client(&self) -> Client {
        Client::at(&self.url)
    }
}

async fn shell(script: &str, first: &Path, second: &Path) {
    let mut command = Command::new("sh");
    command.args(["-c", script, "sh"]).args([first, second]);
    run(command).await.succeeded();
}
