//! Gives each lane that has something due a task of its own, so that a slow subscriber delays no other.

use std::collections::HashSet;
use std::time::Duration;

use tokio::task::JoinSet;

use crate::runtime::Tasks;
use crate::service::Shop;

const TICK: Duration = Duration::from_millis(100);

pub fn start(shop: &'static Shop, tasks: &Tasks) {
    let stop = tasks.clone();
    tasks.spawn_draining("deliveries", async move {
        let (mut running, mut busy) = (JoinSet::new(), HashSet::new());
        while tokio::time::timeout(TICK, stop.stopped()).await.is_err() {
            while let Some(lane) = running.try_join_next() {
                busy.remove(&lane?);
            }
            for lane in shop.due_lanes().await.unwrap_or_default().into_iter().filter(|lane| busy.insert(*lane)) {
                let stop = stop.clone();
                running.spawn(async move {
                    while !stop.is_stopping() && shop.deliver(lane).await.unwrap_or(false) {}
                    lane
                });
            }
        }
        running.join_all().await;
        Ok(())
    });
}
