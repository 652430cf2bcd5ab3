//! Starts MySQL, or MariaDB in its place, with the database `flashsale` and an account that may do anything.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::files::{empty_dir, private_dir};
use super::{Installer, Probe, Process, Server, free_port, tools, write_private};
use crate::runtime::secret;

pub struct MySql {
    pub dir: PathBuf,
    pub port: u16,
    pub password: String,
    /// Lines of `my.cnf`, which override the launcher's.
    pub config: String,
    /// A `mysqld` or `mariadbd` to run instead of the one that the launcher installs.
    pub program: Option<PathBuf>,
}

impl MySql {
    /// On a free port, with a new password.
    pub fn new(dir: impl Into<PathBuf>) -> Result<Self> {
        Ok(Self::at(dir.into(), free_port()?, secret()))
    }

    pub(super) fn at(dir: PathBuf, port: u16, password: String) -> Self {
        Self { dir, port, password, config: String::new(), program: None }
    }

    pub async fn start(&self) -> Result<Server> {
        let program = match &self.program {
            Some(program) => program.clone(),
            None => Installer::for_user()?.program(&tools::MYSQL).await?,
        };
        let flavour = Flavour::of(&program)?;
        let dir = private_dir(&self.dir)?;
        if !dir.join("data").exists() {
            initialize(flavour, &program, &dir).await?;
        }
        flavour.check_data(&dir.join("data"))?;
        write_private(dir.join("my.cnf"), self.my_cnf(flavour))?;
        write_private(dir.join("init.sql"), self.init_sql())?;

        let mut command = Command::new(program);
        command.arg(path_option("--defaults-file=", &dir.join("my.cnf")));
        command.arg(path_option("--datadir=", &dir.join("data")));
        command.arg(path_option("--init-file=", &dir.join("init.sql")));
        command.arg(path_option("--pid-file=", &dir.join("pid")));
        command.args(allow_root());
        let process = Process::spawn(flavour.name(), command, dir.join("server.log"))?;
        let url = format!("mysql://flashsale:{}@127.0.0.1:{}/flashsale", self.password, self.port);
        Server::when_ready(process, Probe::MySql(url)).await
    }

    /// Durability is left at the defaults. The buffer pool keeps a large sale in memory, and is only taken as
    /// it is used. There is no Unix socket, because its path may have only about a hundred bytes.
    fn my_cnf(&self, flavour: Flavour) -> String {
        let Self { port, config, .. } = self;
        let particular = match flavour {
            Flavour::MySql => "innodb-redo-log-capacity=1G\ncollation-server=utf8mb4_0900_ai_ci\nmysqlx=OFF",
            Flavour::MariaDb => "innodb-log-file-size=1G",
        };
        format!(
            "[mysqld]\n\
             bind-address=127.0.0.1\n\
             port={port}\n\
             socket=\n\
             skip-name-resolve\n\
             character-set-server=utf8mb4\n\
             max-connections=1000\n\
             performance-schema=OFF\n\
             innodb-buffer-pool-size=1G\n\
             {particular}\n\
             {config}\n"
        )
    }

    /// Runs at every start, before the first client is let in.
    fn init_sql(&self) -> String {
        let password = &self.password;
        format!(
            "ALTER USER 'root'@'localhost' IDENTIFIED BY '{password}';\n\
             CREATE USER IF NOT EXISTS 'flashsale'@'127.0.0.1' IDENTIFIED BY '{password}';\n\
             ALTER USER 'flashsale'@'127.0.0.1' IDENTIFIED BY '{password}';\n\
             GRANT ALL ON *.* TO 'flashsale'@'127.0.0.1' WITH GRANT OPTION;\n\
             CREATE DATABASE IF NOT EXISTS flashsale;\n"
        )
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Flavour {
    MySql,
    MariaDb,
}

impl Flavour {
    /// MariaDB also installs itself as `mysqld`, so the name tells nothing.
    fn of(program: &Path) -> Result<Self> {
        let version = Command::new(program).args(["--no-defaults", "--version"]).output();
        let version = version.with_context(|| format!("cannot run {}", program.display()))?;
        Ok(if String::from_utf8_lossy(&version.stdout).contains("MariaDB") { Self::MariaDb } else { Self::MySql })
    }

    /// Each takes the other's files for damaged ones. They meet when a conda client is on `PATH` in only some shells.
    fn check_data(self, data: &Path) -> Result<()> {
        let owner = if data.join("aria_log_control").exists() { Self::MariaDb } else { Self::MySql };
        let (data, owner_name, name) = (data.display(), owner.name(), self.name());
        ensure!(
            owner == self,
            "{data} is {owner_name}'s, and this PATH leads to {name}: choose another folder or PATH"
        );
        Ok(())
    }

    fn name(self) -> &'static str {
        match self {
            Self::MySql => "MySQL",
            Self::MariaDb => "MariaDB",
        }
    }
}

/// Builds the system tables under another name first, so that `data` is either complete or absent.
async fn initialize(flavour: Flavour, program: &Path, dir: &Path) -> Result<()> {
    let draft = dir.join("data.new");
    empty_dir(&draft)?;
    let (program, options): (_, &[&str]) = match flavour {
        Flavour::MySql => (program.to_owned(), &["--initialize-insecure"]),
        Flavour::MariaDb => (mariadb_install_db(program)?, &["--skip-test-db", "--skip-name-resolve"]),
    };
    let mut command = Command::new(program);
    // MariaDB's script would split an absolute path at its spaces.
    command.current_dir(dir).args(["--no-defaults", "--datadir=./data.new"]).args(options).args(allow_root());
    Process::spawn(format!("{}'s set-up", flavour.name()), command, dir.join("server.log"))?.succeeded().await?;
    fs::rename(&draft, dir.join("data")).with_context(|| format!("cannot rename {}", draft.display()))
}

/// It is in `bin`, also where the server is in `sbin`.
fn mariadb_install_db(server: &Path) -> Result<PathBuf> {
    let script = server.canonicalize()?.with_file_name("../bin/mariadb-install-db");
    script.canonicalize().with_context(|| format!("cannot find {}", script.display()))
}

fn path_option(option: &str, path: &Path) -> OsString {
    OsString::from_iter([option.as_ref(), path.as_os_str()])
}

fn allow_root() -> Option<&'static str> {
    tools::is_root().then_some("--user=root")
}
