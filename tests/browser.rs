//! The console, the API reference and the demo shop in Chromium, on `flashsale dev`. The tests are in `browser/`.
//!
//! They need `npm ci`, and Chromium on the `PATH` or named by `CHROMIUM`.

use std::path::Path;
use std::process::Command;

use flashsale::local::{Process, free_port};

use crate::support::*;

#[tokio::test]
#[ignore = "slow: needs Chromium"]
async fn an_operator_runs_a_sale_from_the_browser() {
    let scratch = Scratch::new().await;
    let dir = scratch.join("dev");
    let dev = start_dev(&dir, &scratch.join("dev.log")).await;

    let mut node = Command::new("node");
    node.args(["--test", "--test-concurrency=1", "--test-reporter=spec"]).envs(read_env(&dir));
    node.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/browser"));
    let node = Process::spawn("node", node, scratch.join("node.log")).unwrap();
    let passed = node.exited().await.success();
    println!("{}", node.log_tail(400));

    let stopped = dev.stop().await;
    assert!(passed, "the browser tests failed");
    assert!(stopped.success(), "{}", dev.failure("did not stop cleanly"));
}

async fn start_dev(dir: &Path, log: &Path) -> Process {
    let mut command = flashsale(&["dev", "--dir", dir.to_str().unwrap()]);
    for setting in ["FLASHSALE_LISTEN", "FLASHSALE_ADMIN_LISTEN"] {
        command.env(setting, format!("127.0.0.1:{}", free_port().unwrap()));
    }
    // A failing webhook becomes a dead letter at its second attempt.
    command.env("FLASHSALE_RETRY_LADDER", "100ms");
    let dev = Process::spawn("flashsale dev", command, log).unwrap();
    tokio::select! {
        () = eventually("dev is ready", async || dev.log_tail(100).contains("flashsale is ready")) => dev,
        error = dev.died() => panic!("{error}"),
    }
}
