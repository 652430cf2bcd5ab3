//! Waiting for a condition instead of sleeping, and the times that tests send and read.

use std::fmt::Debug;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;
use tokio::time::{Instant, sleep};

/// How long anything may take before its test fails. Only a failing test waits this long, so it suits a busy machine.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// Repeats `check` until it holds.
pub async fn eventually(what: &str, mut check: impl AsyncFnMut() -> bool) {
    let mut pace = Pace::new();
    while !check().await {
        assert!(pace.again().await, "waited in vain until {what}");
    }
}

/// Repeats `read` until it gives `expected`.
pub async fn eventually_eq<T: PartialEq<E> + Debug, E: Debug>(mut read: impl AsyncFnMut() -> T, expected: E) {
    let mut pace = Pace::new();
    loop {
        let seen = read().await;
        if seen == expected {
            return;
        }
        assert!(pace.again().await, "waited in vain for {expected:?}, and last saw {seen:?}");
    }
}

/// Pauses that grow, so that a short wait ends promptly and a long one leaves the cores to the shop.
pub(super) struct Pace {
    deadline: Instant,
    pause: Duration,
}

impl Pace {
    pub fn new() -> Self {
        Self { deadline: Instant::now() + PATIENCE, pause: Duration::from_millis(10) }
    }

    /// Pauses, and says whether there is patience left.
    pub async fn again(&mut self) -> bool {
        sleep(self.pause).await;
        self.pause = self.pause.mul_f64(1.5).min(Duration::from_millis(300));
        Instant::now() < self.deadline
    }
}

/// The time so many seconds from now, or ago, as the API takes it.
pub fn in_seconds(seconds: i64) -> String {
    format!("{:.3}", Timestamp::now() + SignedDuration::from_secs(seconds))
}

/// Reads a time from an answer.
#[track_caller]
pub fn time(value: &Value) -> Timestamp {
    value.as_str().and_then(|text| text.parse().ok()).unwrap_or_else(|| panic!("{value} is not a time"))
}
