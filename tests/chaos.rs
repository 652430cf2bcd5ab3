//! Faults at random in the middle of endless small sales. Clients record every answer, and a checker that shares no
//! code with the product then holds that history, MySQL and the event topics against the promises.
//!
//! `CHAOS_FAULTS` and `CHAOS_ORDERS` set the size of the run. `CHAOS_SEED` repeats its faults and its buyers' wishes,
//! though not their timing.

pub mod books;
pub mod check;
mod ending;
mod history;
mod schedule;
mod traffic;
mod visit;

use std::env;
use std::sync::Arc;
use std::time::Instant;

use self::books::Books;
use self::history::History;
use self::traffic::Traffic;
use crate::faults::LOSSLESS_REDIS;
use crate::support::*;

/// The run that is part of `cargo test` is always the same. A longer one draws its own.
const SHORT_RUN_SEED: u64 = 3_628_635_173;

fn setting(name: &str) -> Option<u64> {
    env::var(name).ok().map(|text| text.parse().unwrap_or_else(|_| panic!("{name} must be a whole number")))
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn the_promises_hold_through_random_faults() {
    let faults = setting("CHAOS_FAULTS").unwrap_or(6).max(1) as usize;
    let orders = setting("CHAOS_ORDERS").unwrap_or(2000) as usize;
    let seed =
        setting("CHAOS_SEED").unwrap_or(setting("CHAOS_FAULTS").map_or(SHORT_RUN_SEED, |_| fastrand::u32(..).into()));
    println!("CHAOS_SEED={seed} CHAOS_FAULTS={faults} CHAOS_ORDERS={orders}");
    let (mut dice, start) = (fastrand::Rng::with_seed(seed), Instant::now());

    let shop = Shop::with(&[Api, Api, Consumer, Consumer, Worker, Worker]).proxies();
    let shop = shop.mysql(Own("")).redis(Own(LOSSLESS_REDIS)).kafka(Own("")).start().await;
    let traffic = Arc::new(Traffic::new(&shop));

    // Fast enough for each fault's share of the orders to arrive in about two seconds.
    let buyers = tokio::spawn(traffic.clone().run(dice.fork(), (orders / faults / 2).max(300)));
    let redis_losses = schedule::run(&shop, &traffic, dice, faults, orders).await;
    traffic.stop();
    let mut waves = buyers.await.unwrap();
    ending::run(&shop, &traffic, &mut waves).await;

    let (history, books) = (History { waves, redis_losses }, Books::read(&shop).await);
    println!("{:.0?}: {}\n{}", start.elapsed(), history.summary(), books.summary());
    check::all(&history, &books).assert_none();
    assert!(!traffic.has_stalled(), "the shop stopped answering");
    shop.balanced().await;
    println!("no violation with CHAOS_SEED={seed}");
}
