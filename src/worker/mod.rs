//! The worker role: the timed loops. Any number of workers can run them all.
//!
//! A round that fails is simply followed by the next. Its cause is in the log, unless it only lost a race.

mod gauges;
mod lanes;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use futures_util::TryFutureExt;

use crate::runtime::Tasks;
use crate::service::Shop;

/// With fewer events in a turn the relay pauses, so that it takes larger batches and less of the machine.
const BUSY_RELAY: usize = 1000;

pub fn start(shop: &'static Shop, tasks: &Tasks) {
    let ms = Duration::from_millis;
    tasks.repeat("relay", ms(100), || shop.relay().map_ok(|events| events >= BUSY_RELAY));
    tasks.repeat("closer", ms(250), || shop.close_overdue());
    tasks.repeat("resender", ms(1000), || shop.resend_round());
    tasks.repeat("pruner", ms(5000), || shop.prune());
    tasks.repeat("gauges", ms(2000), move || async move { gauges::set(&shop.status().await) });
    let first: &AtomicBool = Box::leak(Box::new(AtomicBool::new(true)));
    tasks.repeat("search index", ms(1000), move || {
        shop.fill_index(first.load(Relaxed)).map_ok(|()| first.store(false, Relaxed))
    });
    lanes::start(shop, tasks);
}
