//! After the last fault, some buyers come back with their keys, and fresh ones come for whatever is left.

use futures_util::{StreamExt, stream};
use jiff::Timestamp;

use super::books;
use super::history::{Visit, Wave};
use super::traffic::Traffic;
use super::visit::Visitor;
use crate::support::*;

pub async fn run(shop: &Shop, traffic: &Traffic, waves: &mut [Wave]) {
    if traffic.has_stalled() {
        return calm(shop, traffic).await;
    }
    let visits = waves.iter_mut().flat_map(|wave| &mut wave.visits);
    let returning = visits.filter(|visit| visit.numbers().next().is_some()).step_by(20);
    stream::iter(returning).for_each_concurrent(256, |visit| buy(traffic, visit)).await;
    calm(shop, traffic).await;

    // With no worker, nothing is closed, so no unit comes back while the rest is sold.
    let workers: Vec<_> = shop.nodes().into_iter().filter(|node| node.role == Worker).collect();
    for worker in &workers {
        worker.stop().await;
    }
    let stock = books::stock(shop).await;
    for wave in waves.iter_mut() {
        wave.left = wave.stock.iter().map(|cap| (cap.goods[0], stock[&cap.goods[0]][0])).collect();
    }
    stream::iter(waves).for_each_concurrent(256, |wave| sell_out(traffic, wave)).await;
    workers.iter().for_each(|worker| worker.respawn().unwrap());
    calm(shop, traffic).await;
}

/// Waits until no order is pending or soon to be closed, and every event is published.
async fn calm(shop: &Shop, traffic: &Traffic) {
    let soon = Timestamp::now().as_millisecond() + 60_000;
    let closing = format!("SELECT COUNT(*) FROM orders WHERE state = 1 AND pay_by_ms < {soon}");
    let is_calm = async || {
        let work = shop.pending().await as i64 + shop.number(&closing).await;
        (work + shop.number("SELECT COUNT(*) FROM outbox").await == 0).then_some(())
    };
    traffic.until(is_calm).await;
}

/// Buyers come for exactly the units that are left, two each, and after them one more buyer for one.
async fn sell_out(traffic: &Traffic, wave: &mut Wave) {
    for (&goods, &left) in &wave.left {
        let quantities = (0..left).step_by(2).map(|sold| (left - sold).min(2)).chain([1]);
        let visit = |(number, quantity)| Visit {
            buyer: format!("fresh-{goods}-{number}"),
            key: "only".into(),
            lines: vec![(goods, quantity)],
            began: Timestamp::now(),
            ..Visit::default()
        };
        let mut visits: Vec<_> = quantities.enumerate().map(visit).collect();
        let (one_too_many, others) = visits.split_last_mut().unwrap();
        stream::iter(others).for_each_concurrent(32, |visit| buy(traffic, visit)).await;
        buy(traffic, one_too_many).await;
        wave.fresh.append(&mut visits);
    }
}

async fn buy(traffic: &Traffic, visit: &mut Visit) {
    Visitor::new(traffic, visit).buy().await;
}
