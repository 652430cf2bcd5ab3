//! Starts Apache Kafka from its jars, as one node that is both broker and controller.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

use super::files::private_dir;
use super::{Installer, Probe, Process, Server, free_port, tools, write_private};
use crate::runtime::random_bytes;

/// The broker shares a few cores with everything else. Without the parallel collector it leaves more of them.
const JVM_OPTIONS: &[&str] = &[
    "-Xms256m",
    "-Xmx1g",
    "-XX:+UseSerialGC",
    // Without the optimising compiler it starts sooner, which suits tests, and runs slower, which suits no benchmark.
    if cfg!(debug_assertions) { "-XX:TieredStopAtLevel=1" } else { "-XX:TieredStopAtLevel=4" },
    "-XX:-UsePerfData",
    "-XX:+ExitOnOutOfMemoryError",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    "-Dorg.slf4j.simpleLogger.showDateTime=true",
    "-Dorg.slf4j.simpleLogger.dateTimeFormat=yyyy-MM-dd'T'HH:mm:ss.SSSXXX",
];

/// The nodes of a cluster share a `cluster_id`, set `node.id` and `controller.quorum.voters` in `config`, and are
/// started at the same time, since none is ready without a quorum.
pub struct Kafka {
    pub dir: PathBuf,
    /// A plaintext listener. If `config` sets `listeners`, it must keep this one, which tells when the node is ready.
    pub port: u16,
    pub controller_port: u16,
    /// Used at the first start only.
    pub cluster_id: String,
    /// Lines of `server.properties`, which override the launcher's.
    pub config: String,
    /// More arguments for formatting the storage at the first start, such as `--add-scram`.
    pub format_args: Vec<String>,
}

impl Kafka {
    /// On free ports, as a cluster of its own.
    pub fn new(dir: impl Into<PathBuf>) -> Result<Self> {
        Ok(Self::at(dir.into(), free_port()?, free_port()?))
    }

    pub(super) fn at(dir: PathBuf, port: u16, controller_port: u16) -> Self {
        let cluster_id = URL_SAFE_NO_PAD.encode(random_bytes::<16>());
        Self { dir, port, controller_port, cluster_id, config: String::new(), format_args: Vec::new() }
    }

    pub async fn start(&self) -> Result<Server> {
        let installer = Installer::for_user()?;
        let (java, jars) = (installer.program(&tools::JAVA).await?, installer.kafka_jars().await?);
        let dir = private_dir(&self.dir)?;
        let log = dir.join("server.log");
        write_private(dir.join("server.properties"), self.server_properties())?;

        // Formatting writes this file last.
        if !dir.join("data/meta.properties").exists() {
            let mut format = java_command(&java, &jars, &dir);
            format.args(["kafka.tools.StorageTool", "format", "--config=server.properties"]);
            format.arg(format!("--cluster-id={}", self.cluster_id)).args(&self.format_args);
            Process::spawn("Kafka's set-up", format, &log)?.succeeded().await?;
        }

        let mut broker = java_command(&java, &jars, &dir);
        broker.args(["kafka.Kafka", "server.properties"]);
        let process = Process::spawn("Kafka", broker, log)?;
        Server::when_ready(process, Probe::Kafka(format!("127.0.0.1:{}", self.port))).await
    }

    /// A node becomes ready on one of its heartbeats, so short ones make it start sooner.
    fn server_properties(&self) -> String {
        let Self { port, controller_port, config, .. } = self;
        format!(
            "process.roles=broker,controller\n\
             node.id=1\n\
             controller.quorum.voters=1@127.0.0.1:{controller_port}\n\
             controller.listener.names=CONTROLLER\n\
             listeners=PLAINTEXT://127.0.0.1:{port},CONTROLLER://127.0.0.1:{controller_port}\n\
             log.dirs=data\n\
             log.cleaner.dedupe.buffer.size=16777216\n\
             auto.create.topics.enable=false\n\
             offsets.topic.replication.factor=1\n\
             offsets.topic.num.partitions=1\n\
             group.initial.rebalance.delay.ms=0\n\
             group.min.session.timeout.ms=1000\n\
             broker.heartbeat.interval.ms=500\n\
             {config}\n"
        )
    }
}

fn java_command(java: &Path, jars: &Path, dir: &Path) -> Command {
    let mut command = Command::new(java);
    command.current_dir(dir).args(JVM_OPTIONS).arg("-cp").arg(jars.join("*"));
    command
}
