//! A child process that cannot outlive this one, with its output in a log file.
//!
//! It belongs to no async runtime and is controlled through `&self`, so tasks and tests can share it.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use anyhow::{Context, Error, Result, anyhow};
use rustix::process::{Pid, Signal, kill_process};
use tokio::time::{sleep, timeout};

const EXIT_CHECK_INTERVAL: Duration = Duration::from_millis(50);
const STOP_DEADLINE: Duration = Duration::from_secs(30);
const TAIL_BYTES: u64 = 64 * 1024;

/// Dropping it kills the process and whatever that has started.
pub struct Process {
    name: String,
    command: Command,
    log: PathBuf,
    child: Mutex<Child>,
}

impl Process {
    /// Runs `command` with its arguments, folder and changes to the environment, appending its output to `log`.
    pub fn spawn(name: impl Into<String>, command: Command, log: impl Into<PathBuf>) -> Result<Self> {
        let (name, log) = (name.into(), log.into());
        let child = spawn_tethered(&command, &log).with_context(|| format!("cannot start {name}"))?;
        Ok(Self { name, command, log, child: Mutex::new(child) })
    }

    /// Runs the same command again, after killing the process if it is still there.
    pub fn respawn(&self) -> Result<()> {
        self.kill();
        *self.child() =
            spawn_tethered(&self.command, &self.log).with_context(|| format!("cannot start {}", self.name))?;
        Ok(())
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn pid(&self) -> u32 {
        self.child().id()
    }

    pub fn log_path(&self) -> &Path {
        &self.log
    }

    /// `kill -9`. The process is gone when this returns.
    pub fn kill(&self) {
        let mut child = self.child();
        // Both fail only if the process is gone already.
        let _ = child.kill();
        let _ = child.wait();
    }

    /// Asks the process to stop, as a service manager does, and kills it if that takes too long.
    pub async fn stop(&self) -> ExitStatus {
        self.signal(Signal::TERM);
        self.resume();
        if timeout(STOP_DEADLINE, self.exited()).await.is_err() {
            self.kill();
        }
        self.exited().await
    }

    /// Suspends the process: its connections stay open, and nothing answers.
    pub fn freeze(&self) {
        self.signal(Signal::STOP);
    }

    pub fn resume(&self) {
        self.signal(Signal::CONT);
    }

    pub fn signal(&self, signal: Signal) {
        let mut child = self.child();
        // Once the exit status is collected, the id may be another process's.
        if let Ok(None) = child.try_wait() {
            let _ = kill_process(Pid::from_child(&child), signal);
        }
    }

    /// `None` while the process runs.
    pub fn exit_status(&self) -> Option<ExitStatus> {
        self.child().try_wait().expect("a process can wait for its own child")
    }

    pub async fn exited(&self) -> ExitStatus {
        loop {
            match self.exit_status() {
                Some(status) => return status,
                None => sleep(EXIT_CHECK_INTERVAL).await,
            }
        }
    }

    /// Waits for the end of a process that should keep running, and describes it.
    pub async fn died(&self) -> Error {
        let status = self.exited().await;
        self.failure(&format!("stopped ({status})"))
    }

    /// Waits for the end of a process that should succeed.
    pub async fn succeeded(&self) -> Result<()> {
        let status = self.exited().await;
        if status.success() { Ok(()) } else { Err(self.failure(&format!("failed ({status})"))) }
    }

    /// An error that names the process, says `what` it did and shows the end of its log.
    pub fn failure(&self, what: &str) -> Error {
        anyhow!("{} {what}. Its log is {}, which ends:\n{}", self.name, self.log.display(), self.log_tail(15))
    }

    pub fn log_tail(&self, lines: usize) -> String {
        let text = read_end(&self.log).unwrap_or_else(|error| format!("(unreadable: {error})"));
        let all: Vec<&str> = text.lines().collect();
        all[all.len().saturating_sub(lines)..].join("\n")
    }

    fn child(&self) -> MutexGuard<'_, Child> {
        self.child.lock().expect("nothing panics under this lock")
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

fn spawn_tethered(command: &Command, log: &Path) -> Result<Child> {
    let log = File::options().create(true).append(true).open(log).with_context(|| log.display().to_string())?;
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", include_str!("tether.sh"), "sh"]).arg(command.get_program()).args(command.get_args());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => shell.env(name, value),
            None => shell.env_remove(name),
        };
    }
    if let Some(dir) = command.get_current_dir() {
        shell.current_dir(dir);
    }
    // A group of its own is what the tether kills. It also keeps Ctrl-C from stopping a server before its clients.
    Ok(shell.process_group(0).stdin(Stdio::piped()).stdout(log.try_clone()?).stderr(log).spawn()?)
}

fn read_end(path: &Path) -> std::io::Result<String> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(TAIL_BYTES)))?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
