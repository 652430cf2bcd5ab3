//! The programs that the servers need: how to find them on `PATH`, and how the system's package manager installs them
//! on a machine without a conda client.

use std::env;
use std::io::{IsTerminal, stderr, stdin};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use rustix::fs::{Access, access};

pub(super) struct Tool {
    pub name: &'static str,
    /// The first is conda-forge's name for it.
    pub programs: &'static [&'static str],
    pub conda: &'static str,
    /// Whether conda-forge's version is preferred to whatever is on `PATH`.
    pub pinned: bool,
    apt: &'static str,
    brew: &'static str,
    usable: fn(&Path) -> bool,
}

pub(super) const MYSQL: Tool = Tool {
    name: "MySQL or MariaDB",
    programs: &["mysqld", "mariadbd"],
    conda: "mysql-server=8.4.2",
    pinned: true,
    apt: "mariadb-server",
    brew: "mysql@8.4",
    usable: is_executable,
};

pub(super) const REDIS: Tool = Tool {
    name: "Redis",
    programs: &["redis-server", "valkey-server"],
    conda: "redis-server=8.8.0",
    pinned: true,
    apt: "redis-server",
    brew: "redis",
    usable: is_executable,
};

pub(super) const JAVA: Tool = Tool {
    name: "Java 17 or later",
    programs: &["java"],
    conda: "openjdk=21",
    pinned: false,
    apt: "default-jre-headless",
    brew: "openjdk",
    usable: is_recent_java,
};

pub(super) const MAVEN: Tool = Tool {
    name: "Maven",
    programs: &["mvn"],
    conda: "maven=3.9",
    pinned: false,
    apt: "maven",
    brew: "maven",
    usable: is_executable,
};

/// Where apt and Homebrew put these programs without adding them to every user's `PATH`.
const BESIDE_PATH: &[&str] = &[
    "/usr/sbin",
    "/opt/homebrew/opt/mysql@8.4/bin",
    "/opt/homebrew/opt/openjdk/bin",
    "/usr/local/opt/mysql@8.4/bin",
    "/usr/local/opt/openjdk/bin",
];

impl Tool {
    pub fn on_path(&self) -> Option<PathBuf> {
        which(self.programs, self.usable)
    }
}

pub(super) fn conda_client() -> Option<PathBuf> {
    which(&["micromamba", "mamba", "conda"], is_executable)
}

pub(super) fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

/// Installs the tools with one command, if the user agrees. Root without a terminal is a container or a CI job, where
/// there is nobody to ask.
pub(super) async fn install_system_packages(tools: &[&Tool]) -> Result<()> {
    let names = tools.iter().map(|tool| tool.name).collect::<Vec<_>>().join(", ");
    let missing =
        format!("Not installed: {names}. With micromamba, mamba or conda on PATH, flashsale installs its own");
    let command = install_command(tools).with_context(|| format!("{missing}."))?;
    let offer = format!("{missing}. Or install from the system's packages:\n\n    {command}\n");

    if stdin().is_terminal() {
        eprint!("{offer}\nRun this now? [y/N] ");
        let answer = tokio::task::spawn_blocking(|| stdin().lines().next()).await?.transpose()?.unwrap_or_default();
        ensure!(matches!(answer.trim(), "y" | "Y" | "yes"), "not installed: {names}");
    } else {
        ensure!(is_root(), offer);
        eprintln!("Installing {names}: {command}");
    }
    let mut shell = tokio::process::Command::new("/bin/sh");
    let status =
        shell.args(["-c", &command]).env("DEBIAN_FRONTEND", "noninteractive").stdout(stderr()).status().await?;
    ensure!(status.success(), "`{command}` failed ({status})");
    Ok(())
}

fn install_command(tools: &[&Tool]) -> Option<String> {
    let packages = |name: fn(&Tool) -> &'static str| tools.iter().map(|tool| name(tool)).collect::<Vec<_>>().join(" ");
    if which(&["apt-get"], is_executable).is_some() {
        let sudo = if is_root() { "" } else { "sudo " };
        Some(format!("{sudo}apt-get update && {sudo}apt-get install -y {}", packages(|tool| tool.apt)))
    } else {
        which(&["brew"], is_executable).map(|_| format!("brew install {}", packages(|tool| tool.brew)))
    }
}

fn which(programs: &[&str], usable: fn(&Path) -> bool) -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    // Servers run in folders of their own, where a relative entry would mean something else.
    let dirs = env::split_paths(&path).filter(|dir| dir.is_absolute()).chain(BESIDE_PATH.iter().map(PathBuf::from));
    dirs.flat_map(|dir| programs.iter().map(move |program| dir.join(program))).find(|program| usable(program))
}

fn is_executable(path: &Path) -> bool {
    path.is_file() && access(path, Access::EXEC_OK).is_ok()
}

/// The first line is like `openjdk 17.0.15 2025-04-15`. Java 8 does not know the option, and prints nothing there.
fn is_recent_java(java: &Path) -> bool {
    let major = || -> Option<u32> {
        let version = String::from_utf8(Command::new(java).arg("--version").output().ok()?.stdout).ok()?;
        version.split_whitespace().nth(1)?.split(['.', '-']).next()?.parse().ok()
    };
    major().is_some_and(|major| major >= 17)
}
