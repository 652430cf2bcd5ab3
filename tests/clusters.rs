//! The servers that shops really have: replicated, encrypted, locked down, and changing leaders in the middle of a sale.

mod kafka;
mod mysql;
mod privileges;
mod redis;
mod sentinel;
mod tour;

use std::collections::BTreeSet;

use crate::support::*;

const ROLES: &[Role] = &[Api, Consumer, Worker];
const LOOPBACK: &str = "IP:127.0.0.1";
const PLENTY: i64 = 1_000_000;
const LAST_UNITS: usize = 50;

/// A crowd keeps buying while `faults` runs. Afterwards every accepted order is stored and announced, the last units
/// sell exactly, and no process has ended.
async fn assert_sale_outlasts(shop: &mut Shop, faults: impl AsyncFnOnce(&mut Shop, &Rush)) {
    let goods = shop.goods(json!({"stock": PLENTY})).await;
    let rush = shop.crowd(goods, PLENTY as usize).per_second(200).start();
    rush.advance(100).await;
    faults(shop, &rush).await;
    rush.advance(200).await;
    let sale = rush.stop().await;
    assert_eq!(sale.refused, [].into());
    sale.all_stored(shop).await;

    eventually_eq(async || shop.pending().await, 0).await;
    let [available, locked, _] = shop.stock(goods).await;
    assert_eq!(locked, sale.accepted.len() as i64);
    let take_away =
        shop.admin().post(&format!("/goods/{goods}/stock"), json!({"delta": LAST_UNITS as i64 - available}));
    take_away.key("last units").insist().await.ok();
    let last = shop.crowd(goods, 2 * LAST_UNITS).await;
    assert_eq!((last.accepted.len(), last.refusals("sold_out")), (LAST_UNITS, LAST_UNITS));
    last.all_stored(shop).await;

    let unannounced = async || {
        let events = shop.messages(ORDER_EVENTS).await.into_iter();
        let created: BTreeSet<_> =
            events.filter(|event| event.json["type"] == "order.created").map(|event| event.key).collect();
        sale.accepted.keys().chain(last.accepted.keys()).filter(|sn| !created.contains(*sn)).count()
    };
    eventually_eq(unannounced, 0).await;
    for node in shop.nodes() {
        assert!(node.exit_status().is_none(), "{}", node.failure("has ended"));
    }
    shop.balanced().await;
}

/// A process with these settings says `why` in its log, and takes no orders.
async fn assert_never_serves(shop: &Shop, changes: &[(&str, &str)], why: &str) {
    let node = shop.spawn(Serve, changes);
    eventually(&format!("the log says {why}"), async || {
        assert!(!node.is_ready().await, "it serves with {changes:?}");
        node.log().to_lowercase().contains(&why.to_lowercase())
    })
    .await;
    assert!(!node.is_ready().await, "it serves with {changes:?}");
    node.kill();
}

/// Waits for a request to be answered `503`, which shows that a fault has reached the product.
async fn until_unavailable(request: Request) {
    eventually("the fault is noticed", async || request.clone().await.code() == "unavailable").await;
}
