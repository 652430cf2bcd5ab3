//! A moment before which something should not be done again.

use std::sync::Mutex;
use std::time::Duration;

use tokio::time::{Instant, sleep_until};

#[derive(Default)]
pub struct Pace(Mutex<Option<Instant>>);

impl Pace {
    pub fn rest(&self, length: Duration) {
        *self.0.lock().expect("never poisoned") = Some(Instant::now() + length);
    }

    pub fn is_resting(&self) -> bool {
        self.end().is_some()
    }

    pub async fn rested(&self) {
        if let Some(end) = self.end() {
            sleep_until(end).await;
        }
    }

    fn end(&self) -> Option<Instant> {
        self.0.lock().expect("never poisoned").filter(|end| *end > Instant::now())
    }
}
