//! The servers that shops run on, and the folders that tests write to.
//!
//! The first shop starts one set of servers for the whole run; they die with this process, however it ends. With
//! `FLASHSALE_TEST_SERVERS=DIR`, the run uses those of a `flashsale dev --dir DIR` that is already running.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Weak};
use std::{env, fs, process, thread};

use flashsale::local::{Server, Servers};
use rustix::process::{Pid, test_kill_process};
use tempfile::TempDir;
use tokio::sync::{OnceCell, Semaphore, SemaphorePermit};

use super::Proxy;

/// More would only make each other slow, whatever `--test-threads` says.
const TESTS_AT_ONCE: usize = 4;

/// Where a shop finds one of its three servers.
#[derive(Default)]
pub enum Source {
    #[default]
    Shared,
    /// Starts a server that the test may kill, freeze and restart, with these extra lines of configuration.
    Own(&'static str),
    /// A server that the test has started itself: its URL, or Kafka's brokers.
    At(String),
}

/// One of a shop's three servers.
pub struct Backend {
    /// The way to the shop's data that bypasses the proxy: a URL, or Kafka's brokers.
    pub address: String,
    pub(super) own: Option<Server>,
    pub(super) proxy: Option<Proxy>,
    pub(super) shared: bool,
}

impl Backend {
    /// `setting` names the shared server, and `start` starts a private one.
    pub(super) async fn open(
        source: &Source,
        setting: &str,
        start: impl AsyncFnOnce(&str) -> anyhow::Result<Server>,
    ) -> Self {
        let (address, own) = match source {
            Source::Shared => (shared().await[setting].clone(), None),
            Source::At(address) => (address.clone(), None),
            Source::Own(config) => {
                let server = start(config).await.unwrap();
                (server.address(), Some(server))
            }
        };
        Self { address, own, proxy: None, shared: matches!(source, Source::Shared) }
    }

    #[track_caller]
    pub fn server(&self) -> &Server {
        self.own.as_ref().expect("only a shop's `Own` server may be disturbed")
    }

    #[track_caller]
    pub fn proxy(&self) -> &Proxy {
        self.proxy
            .as_ref()
            .expect("only MySQL, Redis and an `Own` Kafka have proxies, in a shop built with `.proxies()`")
    }
}

type Settings = BTreeMap<String, String>;

async fn shared() -> &'static Settings {
    static SHARED: OnceCell<(Settings, Option<Servers>)> = OnceCell::const_new();
    let start = async || {
        if let Some(dir) = env::var_os("FLASHSALE_TEST_SERVERS") {
            return (read_env(Path::new(&dir)), None);
        }
        let servers = Servers::start(&RUN_DIR.join("servers")).await.unwrap();
        let settings = Settings::from([
            ("FLASHSALE_MYSQL_URL".into(), servers.mysql_url()),
            ("FLASHSALE_REDIS_URL".into(), servers.redis_url()),
            ("FLASHSALE_KAFKA_BROKERS".into(), servers.kafka_brokers()),
        ]);
        (settings, Some(servers))
    };
    &SHARED.get_or_init(start).await.0
}

/// The settings that `flashsale dev` has written to its folder.
pub fn read_env(dir: &Path) -> Settings {
    let path = dir.join("env");
    let text = fs::read_to_string(&path).unwrap_or_else(|error| panic!("cannot read {}: {error}", path.display()));
    let pairs = text.lines().filter_map(|line| line.strip_prefix("export ")?.split_once('='));
    pairs.map(|(name, value)| (name.to_owned(), value.trim_matches('\'').to_owned())).collect()
}

/// Writes a new file in `dir`, and returns its path as a setting takes it.
pub fn write_file(dir: &Path, text: &str) -> String {
    let path = dir.join(format!("file-{:x}", fastrand::u64(..)));
    fs::write(&path, text).unwrap();
    path.display().to_string()
}

/// `target/tmp/runs/PID`. A run cannot tidy up after its last test, so it removes what finished runs have left.
static RUN_DIR: LazyLock<PathBuf> = LazyLock::new(|| {
    let runs = Path::new(env!("CARGO_TARGET_TMPDIR")).join("runs");
    for run in fs::read_dir(&runs).into_iter().flatten().flatten() {
        let pid = run.file_name().to_str().and_then(|name| Pid::from_raw(name.parse().ok()?));
        if pid.is_none_or(|pid| pid == rustix::process::getpid() || test_kill_process(pid).is_err()) {
            let _ = fs::remove_dir_all(run.path());
        }
    }
    let dir = runs.join(process::id().to_string());
    fs::create_dir_all(&dir).unwrap();
    dir
});

/// A folder for one test, and with it the test's turn to run. If the test fails, the folder stays until the next run.
pub struct Scratch {
    dir: TempDir,
    _turn: Arc<SemaphorePermit<'static>>,
}

impl Scratch {
    pub async fn new() -> Self {
        let turn = take_turn().await;
        Self { dir: tempfile::Builder::new().prefix("test-").tempdir_in(&*RUN_DIR).unwrap(), _turn: turn }
    }
}

impl Deref for Scratch {
    type Target = Path;

    fn deref(&self) -> &Path {
        self.dir.path()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        self.dir.disable_cleanup(thread::panicking());
    }
}

/// A test has one thread and needs one turn: tests that each waited for a second would wait for each other.
async fn take_turn() -> Arc<SemaphorePermit<'static>> {
    static TURNS: Semaphore = Semaphore::const_new(TESTS_AT_ONCE);
    thread_local!(static TAKEN: RefCell<Weak<SemaphorePermit<'static>>> = const { RefCell::new(Weak::new()) });

    if let Some(turn) = TAKEN.with_borrow(Weak::upgrade) {
        return turn;
    }
    let turn = Arc::new(TURNS.acquire().await.unwrap());
    TAKEN.set(Arc::downgrade(&turn));
    turn
}
