//! Waiting for a condition without taking much CPU from what is being measured.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

const PATIENCE: Duration = Duration::from_secs(120);

/// Waits until `count` gives at least `target`, and returns what it gave. Fails if the count stands still for long.
pub async fn until_count(what: &str, target: usize, mut count: impl AsyncFnMut() -> Result<usize>) -> Result<usize> {
    let (mut last, mut moved) = (0, Instant::now());
    loop {
        let asked = Instant::now();
        let now = count().await.with_context(|| format!("waiting for {what}"))?;
        if now >= target {
            return Ok(now);
        }
        if now != last {
            (last, moved) = (now, asked);
        }
        ensure!(moved.elapsed() < PATIENCE, "waiting for {what}: {now} of {target}, and no change for {PATIENCE:?}");
        tokio::time::sleep((asked.elapsed() * 4).clamp(Duration::from_millis(10), Duration::from_millis(100))).await;
    }
}

pub async fn until(what: &str, mut holds: impl AsyncFnMut() -> Result<bool>) -> Result<()> {
    until_count(what, 1, async || holds().await.map(usize::from)).await.map(drop)
}
