//! Runs the program under test to its end.

use std::env;
use std::process::{Command, Stdio};

use tokio::time::timeout;

use super::PATIENCE;

/// The real binary, with none of the settings of the shell that runs the tests.
pub fn flashsale(args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_flashsale"));
    for (name, _) in env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"FLASHSALE_")) {
        command.env_remove(name);
    }
    command.args(args);
    command
}

#[derive(Debug)]
pub struct Output {
    /// `None` if a signal ended the process.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    /// Standard output, if the exit code was 0.
    #[track_caller]
    pub fn succeeded(self) -> String {
        assert_eq!(self.code, Some(0), "{}\n{}", self.stdout, self.stderr);
        self.stdout
    }
}

pub async fn run(command: Command) -> Output {
    let what = format!("{:?} {:?}", command.get_program(), command.get_args().collect::<Vec<_>>());
    let mut command = tokio::process::Command::from(command);
    let output = timeout(PATIENCE, command.stdin(Stdio::null()).kill_on_drop(true).output()).await;
    let output = output.unwrap_or_else(|_| panic!("{what} did not end"));
    let output = output.unwrap_or_else(|error| panic!("cannot run {what}: {error}"));
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Output { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
}
