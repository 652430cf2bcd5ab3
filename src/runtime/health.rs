//! Whether a server is up. An outage is logged when it starts and when it ends, and not once per request.

use std::fmt::Display;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering::Relaxed};
use std::time::Duration;

use crate::model::{Error, Time};

const QUIET_MS: i64 = 10_000;

/// Trouble with a server that waiting will not cure. It names the setting at fault.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Misconfigured(pub String);

pub struct Health {
    server: &'static str,
    up: AtomicBool,
    checked: AtomicBool,
    last_complaint_ms: AtomicI64,
}

impl Health {
    pub fn new(server: &'static str) -> Self {
        Self { server, up: true.into(), checked: false.into(), last_complaint_ms: 0.into() }
    }

    pub fn is_up(&self) -> bool {
        self.up.load(Relaxed)
    }

    /// Unlike [`Self::is_up`], this does not hope for the best before the first check.
    pub fn has_answered(&self) -> bool {
        self.checked.load(Relaxed) && self.is_up()
    }

    pub fn report<T>(&self, check: &Result<T, impl Display>) {
        match check {
            Ok(_) if self.set(true) => tracing::info!("{} is back", self.server),
            Err(cause) if self.set(false) => tracing::warn!("{} is down: {cause:#}", self.server),
            _ => {}
        }
    }

    /// For start-up: tries until the server is there, unless it is [`Misconfigured`].
    pub async fn wait_for<T, F: Future<Output = anyhow::Result<T>>>(
        &self,
        attempt: impl Fn() -> F,
    ) -> anyhow::Result<T> {
        loop {
            let result = attempt().await;
            if result.as_ref().is_err_and(|error| error.is::<Misconfigured>()) {
                return result;
            }
            self.report(&result);
            if result.is_ok() {
                return result;
            }
            tokio::time::sleep(Duration::from_millis(250)).await;
        }
    }

    /// Fails at once while the server is known to be down.
    pub fn require(&self) -> Result<(), Error> {
        if self.is_up() { Ok(()) } else { Err(self.unavailable()) }
    }

    /// For a call that failed. Callers are told which server it was, and only the log is told why.
    pub fn failed(&self, cause: impl Display) -> Error {
        self.complain(format_args!("a call to {} failed: {cause:#}", self.server));
        self.unavailable()
    }

    /// Logs it, unless the server is known to be down or there has just been a complaint.
    pub fn complain(&self, complaint: impl Display) {
        let now = Time::now().0;
        let due = |last: i64| ((now - last).abs() >= QUIET_MS).then_some(now);
        if self.is_up() && self.last_complaint_ms.fetch_update(Relaxed, Relaxed, due).is_ok() {
            tracing::warn!("{complaint}");
        }
    }

    pub fn unavailable(&self) -> Error {
        Error::unavailable(format!("{} is unavailable", self.server))
    }

    /// Whether that was a change.
    fn set(&self, up: bool) -> bool {
        metrics::gauge!("flashsale_server_up", "server" => self.server.to_lowercase()).set(u8::from(up));
        let was_up = self.up.swap(up, Relaxed);
        self.checked.store(true, Relaxed);
        was_up != up
    }
}
