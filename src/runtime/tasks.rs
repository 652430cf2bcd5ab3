//! The long-lived tasks of a process. One that dies takes the process down, so that none is ever silently missing.

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Result, anyhow};
use futures_util::FutureExt;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::Health;

#[derive(Clone, Default)]
pub struct Tasks {
    stopping: CancellationToken,
    draining: TaskTracker,
    death: Arc<OnceLock<String>>,
}

/// How a round of a repeated task ended.
pub trait Round {
    fn has_more(self) -> bool;
}

impl Round for () {
    fn has_more(self) -> bool {
        false
    }
}

impl Round for bool {
    fn has_more(self) -> bool {
        self
    }
}

impl<T: Round, E> Round for Result<T, E> {
    fn has_more(self) -> bool {
        self.is_ok_and(T::has_more)
    }
}

impl Tasks {
    /// For a task that serves the others, and so runs until the process exits.
    pub fn spawn(&self, name: &'static str, task: impl Future<Output = ()> + Send + 'static) {
        tokio::spawn(self.clone().supervise(name, task.map(Ok)));
    }

    /// For a task that watches [`Self::stopped`], and that the process waits for before it exits.
    pub fn spawn_draining(&self, name: &'static str, task: impl Future<Output = Result<()>> + Send + 'static) {
        self.draining.spawn(self.clone().supervise(name, task));
    }

    /// For a short task, such as a connection, that the process waits for before it exits. It is told when to stop.
    pub fn spawn_brief<F: Future<Output = ()> + Send + 'static>(&self, task: impl FnOnce(CancellationToken) -> F) {
        self.draining.spawn(task(self.stopping.child_token()));
    }

    /// Runs `round` until the process stops, with a pause after each round unless it says that there is more to do.
    pub fn repeat<F>(&self, name: &'static str, pause: Duration, mut round: impl FnMut() -> F + Send + 'static)
    where
        F: Future<Output: Round> + Send,
    {
        let stopping = self.stopping.clone();
        self.spawn(name, async move {
            while !stopping.is_cancelled() {
                if !round().await.has_more() {
                    tokio::time::sleep(pause).await;
                }
            }
        });
    }

    /// Keeps `health` up to date. It goes on while the process drains, which needs the servers too.
    pub fn watch<T, F>(&self, health: &'static Health, check: impl Fn() -> F + Send + 'static)
    where
        F: Future<Output = Result<T>> + Send,
    {
        self.spawn("health", async move {
            loop {
                tokio::time::sleep(Duration::from_millis(if health.is_up() { 500 } else { 200 })).await;
                health.report(&check().await);
            }
        });
    }

    async fn supervise(self, name: &'static str, task: impl Future<Output = Result<()>>) {
        let cause = match AssertUnwindSafe(task).catch_unwind().await {
            Ok(Ok(())) if self.is_stopping() => return,
            Ok(Ok(())) => "it ended".into(),
            Ok(Err(error)) => format!("{error:#}"),
            Err(_) => "it panicked".into(),
        };
        self.death.get_or_init(|| format!("the {name} task died: {cause}"));
        self.stop();
    }

    pub fn stop(&self) {
        self.stopping.cancel();
    }

    pub fn is_stopping(&self) -> bool {
        self.stopping.is_cancelled()
    }

    pub async fn stopped(&self) {
        self.stopping.cancelled().await;
    }

    /// Waits, but no longer than `deadline`, for work in hand. Fails if a task died.
    pub async fn drain(&self, deadline: Duration) -> Result<()> {
        self.stop();
        self.draining.close();
        if tokio::time::timeout(deadline, self.draining.wait()).await.is_err() {
            tracing::warn!("stopping with work in hand, which another process will take up");
        }
        self.death.get().map_or(Ok(()), |death| Err(anyhow!("{death}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_task_that_panics_or_ends_stops_the_process_with_its_name() {
        for (panics, cause) in [(true, "the relay task died: it panicked"), (false, "the relay task died: it ended")] {
            let tasks = Tasks::default();
            tasks.spawn("relay", async move { assert!(!panics) });
            tasks.stopped().await;
            assert_eq!(tasks.drain(Duration::from_secs(1)).await.unwrap_err().to_string(), cause);
        }
    }
}
