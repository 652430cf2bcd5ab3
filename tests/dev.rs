//! `flashsale dev`, with the servers that it starts for itself.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use flashsale::local::{Process, free_port};
use flashsale::runtime::secret;
use rustix::process::{Pid, Signal, kill_process};

use crate::support::*;

struct Dev {
    process: Process,
    dir: PathBuf,
}

/// `dev` in a folder with a space in its name, run outside the checkout's root, on the default ports.
fn dev_command(scratch: &Path) -> Command {
    let mut command = flashsale(&["dev", "--dir", "my shop"]);
    command.current_dir(scratch);
    command
}

impl Dev {
    /// On ports that no other test wants.
    async fn start(scratch: &Path) -> Self {
        let mut command = dev_command(scratch);
        command.envs(
            ["FLASHSALE_LISTEN", "FLASHSALE_ADMIN_LISTEN"]
                .map(|name| (name, format!("127.0.0.1:{}", free_port().unwrap()))),
        );
        Self::run(command, scratch).await
    }

    async fn run(command: Command, scratch: &Path) -> Self {
        let process = Process::spawn("dev", command, scratch.join(format!("dev-{}.log", secret()))).unwrap();
        let dev = Self { process, dir: scratch.join("my shop") };
        eventually("dev has printed its two lines", async || {
            assert!(dev.process.exit_status().is_none(), "{}", dev.process.failure("stopped"));
            dev.curl_lines().len() == 2
        })
        .await;
        dev
    }

    fn output(&self) -> String {
        self.process.log_tail(usize::MAX)
    }

    fn curl_lines(&self) -> Vec<String> {
        let is_command = |line: &&str| line.starts_with("SN=$(curl") || line.starts_with("curl");
        self.output().lines().map(str::trim).filter(is_command).map(str::to_owned).collect()
    }

    fn setting(&self, name: &str) -> String {
        read_env(&self.dir)[&format!("FLASHSALE_{name}")].clone()
    }

    fn admin(&self) -> Client {
        Client::at(&format!("http://{}/admin/v1", self.setting("ADMIN_LISTEN")))
            .with_token(&self.setting("ADMIN_TOKEN"))
    }

    /// Runs a script as a user would, who has the program on `PATH`.
    async fn shell(&self, script: &str) -> String {
        let mut shell = Command::new("sh");
        let script = format!("flashsale() {{ \"$0\" \"$@\"; }}\n{script}");
        shell.args(["-ec", &script, env!("CARGO_BIN_EXE_flashsale")]).current_dir(&self.dir).env("no_proxy", "*");
        run(shell).await.succeeded()
    }

    /// Runs the two printed lines, and returns the order that the second shows.
    async fn first_order(&self) -> Value {
        let printed = self.shell(&self.curl_lines().join("\n")).await;
        let mut result: Value = serde_json::from_str(&printed).unwrap_or_else(|_| panic!("not JSON: {printed}"));
        assert_eq!(result["status"], 2, "{result}");
        result["order"].take()
    }

    /// The addresses of MySQL, Redis and Kafka.
    fn servers(&self) -> [String; 3] {
        let address = |url: String| url.rsplit('@').next().unwrap().split('/').next().unwrap().to_owned();
        ["MYSQL_URL", "REDIS_URL", "KAFKA_BROKERS"].map(|name| address(self.setting(name)))
    }

    fn listening_servers(&self) -> usize {
        self.servers().iter().filter(|address| TcpStream::connect(address).is_ok()).count()
    }

    async fn exit_code(&self) -> Option<i32> {
        eventually("dev ends", async || self.process.exit_status().is_some()).await;
        self.process.exited().await.code()
    }

    async fn interrupt(&self) {
        self.process.signal(Signal::INT);
        assert_eq!(self.exit_code().await, Some(0), "{}", self.output());
    }
}

#[tokio::test]
async fn the_printed_lines_make_an_order_and_the_env_file_serves_the_other_commands() {
    let scratch = Scratch::new().await;
    let dev = Dev::start(&scratch).await;

    let order = dev.first_order().await;

    assert!(dev.output().contains("flashsale is ready"));
    assert_eq!(dev.admin().list("/orders").await, [order]);
    dev.shell(". ./env; flashsale audit; flashsale token ann").await;
    assert!(dev.servers().iter().all(|address| address.starts_with("127.0.0.1:")));
    for private in [dev.dir.clone(), dev.dir.join("env"), dev.dir.join("servers.json")] {
        assert_eq!(private.metadata().unwrap().permissions().mode() & 0o077, 0, "{}", private.display());
    }
}

#[tokio::test]
async fn ctrl_c_leaves_no_server_and_the_next_start_has_the_same_data_and_secrets() {
    let scratch = Scratch::new().await;
    let dev = Dev::start(&scratch).await;
    let order = dev.first_order().await;
    let lasting = |dev: &Dev| ["MYSQL_URL", "REDIS_URL", "JWT_SECRET", "ADMIN_TOKEN"].map(|name| dev.setting(name));
    let (settings, goods) = (lasting(&dev), dev.admin().list("/goods").await.len());
    assert_eq!(dev.listening_servers(), 3);

    dev.interrupt().await;
    assert_eq!(dev.listening_servers(), 0);

    let dev = Dev::start(&scratch).await;
    assert_eq!(lasting(&dev), settings);
    assert_eq!(dev.admin().list("/goods").await.len(), goods);
    let next = dev.first_order().await;
    assert_eq!(dev.admin().list("/orders").await, [next, order]);
}

#[tokio::test]
async fn kill_9_leaves_no_server_and_the_next_start_has_the_data_even_if_its_ports_are_taken() {
    let scratch = Scratch::new().await;
    let dev = Dev::start(&scratch).await;
    let order = dev.first_order().await;

    dev.process.kill();
    eventually_eq(async || dev.listening_servers(), 0).await;

    let _occupants = dev.servers().map(|address| TcpListener::bind(address).unwrap());
    // If this fails, the default port is taken already, which serves as well.
    let _default = TcpListener::bind("127.0.0.1:8080");
    let dev = Dev::run(dev_command(&scratch), &scratch).await;
    assert_ne!(dev.setting("LISTEN"), "127.0.0.1:8080");
    let next = dev.first_order().await;
    assert_eq!(dev.admin().list("/orders").await, [next, order]);
    dev.shell(". ./env; flashsale audit").await;
}

#[tokio::test]
async fn a_second_dev_on_one_folder_says_so_and_disturbs_nothing() {
    let scratch = Scratch::new().await;
    let dev = Dev::start(&scratch).await;
    let settings = read_env(&dev.dir);

    let second = run(dev_command(&scratch)).await;

    assert_eq!(second.code, Some(1));
    assert!(second.stderr.contains("my shop is in use"), "{second:?}");
    assert_eq!(read_env(&dev.dir), settings);
    dev.first_order().await;
}

#[tokio::test]
async fn a_port_that_was_asked_for_and_is_taken_is_named() {
    let scratch = Scratch::new().await;
    let occupant = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = occupant.local_addr().unwrap().to_string();
    let mut command = dev_command(&scratch);
    command.env("FLASHSALE_LISTEN", &address);

    let output = run(command).await;

    assert_eq!(output.code, Some(1));
    assert!(output.stderr.contains(&address) && output.stderr.contains("FLASHSALE_LISTEN"), "{output:?}");
}

#[tokio::test]
async fn a_server_that_dies_ends_dev_with_its_name_and_log() {
    let scratch = Scratch::new().await;
    let dev = Dev::start(&scratch).await;
    let mysql = fs::read_to_string(dev.dir.join("mysql/pid")).unwrap().trim().parse().unwrap();

    kill_process(Pid::from_raw(mysql).unwrap(), Signal::KILL).unwrap();

    assert_eq!(dev.exit_code().await, Some(1));
    assert!(
        dev.output().contains(" stopped (signal: 9") && dev.output().contains("mysql/server.log"),
        "{}",
        dev.output()
    );
    eventually_eq(async || dev.listening_servers(), 0).await;
}
