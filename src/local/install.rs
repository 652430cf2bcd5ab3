//! Installs programs into a cache folder: from conda-forge, and Kafka's jars from Maven Central.
//!
//! An installation counts only once it is marked complete, so an interrupted one is simply done again.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use tokio::time::{Instant, sleep, timeout};

use super::Process;
use super::files::{FolderLock, empty_dir};
use super::tools::{self, Tool};

const KAFKA_VERSION: &str = "4.3.1";
const COPY_JARS: &str = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies";
const SYSTEM_TRUST_STORE: &str = "/etc/ssl/certs/java/cacerts";
const COMPLETE: &str = ".complete";
const TICK: Duration = Duration::from_millis(120);

pub struct Installer {
    cache: PathBuf,
}

impl Installer {
    /// Installs into `flashsale` in the user's cache folder.
    pub fn for_user() -> Result<Self> {
        let cache = dirs::cache_dir().context("there is no cache folder to install servers into: set HOME")?;
        Ok(Self::at(cache.join("flashsale")))
    }

    pub fn at(cache: impl Into<PathBuf>) -> Self {
        Self { cache: cache.into() }
    }

    /// Everything that the three servers need.
    pub async fn install_servers(&self) -> Result<()> {
        let mut needed = vec![&tools::MYSQL, &tools::REDIS, &tools::JAVA];
        if !is_complete(&self.kafka_dir()) {
            needed.push(&tools::MAVEN);
        }
        self.install_missing(&needed).await?;
        self.kafka_jars().await.map(drop)
    }

    /// Installs conda-forge packages, such as `openjdk=21`, together. Their programs are in `bin` of the returned folder.
    pub async fn conda(&self, packages: &[&str]) -> Result<PathBuf> {
        let (prefix, what) = (self.conda_prefix(packages), packages.join(" "));
        self.install_once(&what, &prefix, || {
            let client = tools::conda_client().context("micromamba, mamba or conda must be on PATH")?;
            // Clients refuse a folder that exists and is not yet theirs.
            fs::remove_dir(&prefix)?;
            let mut command = Command::new(client);
            command.args(["create", "--yes", "--override-channels", "--channel", "conda-forge", "--prefix"]);
            command.arg(&prefix).args(packages);
            Ok(command)
        })
        .await?;
        Ok(prefix)
    }

    /// The folder of Kafka's jars.
    pub async fn kafka_jars(&self) -> Result<PathBuf> {
        let dir = self.kafka_dir();
        if !is_complete(&dir) {
            let (java, maven) = (self.program(&tools::JAVA).await?, self.program(&tools::MAVEN).await?);
            self.install_once(&format!("Apache Kafka {KAFKA_VERSION}"), &dir, || {
                fs::write(dir.join("pom.xml"), include_str!("pom.xml"))?;
                self.copy_jars_command(&maven, &java, &dir)
            })
            .await?;
        }
        Ok(dir.join("libs"))
    }

    fn copy_jars_command(&self, maven: &Path, java: &Path, dir: &Path) -> Result<Command> {
        let mut command = Command::new(maven);
        command.current_dir(dir).args(["--batch-mode", COPY_JARS, "-DoutputDirectory=libs"]);
        command.arg(format!("-Dkafka.version={KAFKA_VERSION}"));
        if java.starts_with(&self.cache) {
            command.env("JAVA_HOME", java.canonicalize()?.ancestors().nth(2).context("Java has no home folder")?);
            // conda-forge's Java ignores the system's certificates, which a company's proxy needs.
            if Path::new(SYSTEM_TRUST_STORE).exists() {
                command.arg(format!("-Djavax.net.ssl.trustStore={SYSTEM_TRUST_STORE}"));
            }
        }
        Ok(command)
    }

    /// The path of a tool's program, after installing it if need be.
    pub(super) async fn program(&self, tool: &Tool) -> Result<PathBuf> {
        if let Some(program) = self.find(tool) {
            return Ok(program);
        }
        self.install_missing(&[tool]).await?;
        self.find(tool).with_context(|| format!("{} was installed, but is not on PATH", tool.name))
    }

    fn find(&self, tool: &Tool) -> Option<PathBuf> {
        let prefix = self.conda_prefix(&[tool.conda]);
        if is_complete(&prefix) {
            Some(prefix.join("bin").join(tool.programs[0]))
        } else if tool.pinned && tools::conda_client().is_some() {
            None
        } else {
            tool.on_path()
        }
    }

    async fn install_missing(&self, needed: &[&Tool]) -> Result<()> {
        let missing: Vec<&Tool> = needed.iter().copied().filter(|tool| self.find(tool).is_none()).collect();
        if !missing.is_empty() && tools::conda_client().is_none() {
            let _lock = self.lock().await?;
            return tools::install_system_packages(&missing).await;
        }
        for tool in missing {
            self.conda(&[tool.conda]).await?;
        }
        Ok(())
    }

    /// Unless `dir` is complete, empties it and fills it by running the command that `prepare` returns.
    async fn install_once(&self, what: &str, dir: &Path, prepare: impl FnOnce() -> Result<Command>) -> Result<()> {
        if is_complete(dir) {
            return Ok(());
        }
        let _lock = self.lock().await?;
        // Whoever held the lock may have installed the same.
        if is_complete(dir) {
            return Ok(());
        }
        eprintln!("Installing {what} into {}", dir.display());
        let started = Instant::now();
        empty_dir(dir)?;
        let log = dir.with_added_extension("log");
        fs::write(&log, "")?;
        let command = prepare().with_context(|| format!("cannot install {what}"))?;
        show_progress(&Process::spawn(format!("Installing {what}"), command, log)?).await?;
        fs::write(dir.join(COMPLETE), "")?;
        eprintln!("Installed {what} in {} s", started.elapsed().as_secs());
        Ok(())
    }

    /// One installation at a time, because they share the package managers' own caches.
    async fn lock(&self) -> Result<FolderLock> {
        fs::create_dir_all(&self.cache).with_context(|| format!("cannot create {}", self.cache.display()))?;
        if let Some(lock) = FolderLock::try_take(&self.cache)? {
            return Ok(lock);
        }
        eprintln!("Waiting for another installation into {}", self.cache.display());
        loop {
            sleep(TICK).await;
            if let Some(lock) = FolderLock::try_take(&self.cache)? {
                return Ok(lock);
            }
        }
    }

    fn conda_prefix(&self, packages: &[&str]) -> PathBuf {
        self.cache.join(packages.join("_").replace(|c: char| !c.is_ascii_alphanumeric() && !"._".contains(c), "-"))
    }

    fn kafka_dir(&self) -> PathBuf {
        self.cache.join(format!("kafka-{KAFKA_VERSION}"))
    }
}

fn is_complete(dir: &Path) -> bool {
    dir.join(COMPLETE).exists()
}

/// Shows the installer's latest line of output, if there is a terminal, until it ends.
async fn show_progress(installer: &Process) -> Result<()> {
    let spinner =
        ProgressBar::new_spinner().with_style(ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}")?);
    while timeout(TICK, installer.exited()).await.is_err() {
        spinner.set_message(installer.log_tail(1));
        spinner.tick();
    }
    spinner.finish_and_clear();
    installer.succeeded().await
}
