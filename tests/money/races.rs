//! Payments, cancels, deadlines and settles that land together.

use std::collections::BTreeMap;

use futures_util::future::join_all;
use futures_util::{StreamExt, stream};

use super::*;

#[tokio::test]
async fn orders_whose_payment_cancel_and_deadline_land_together_end_paid_or_refunded_and_are_resold() {
    let shop = Shop::with(&[Api, Api, Consumer]).set("BATCH_SIZE", "100").start().await;
    let goods = shop.goods(json!({"stock": 2000, "pay_within_seconds": 1})).await;
    let sale = shop.crowd(goods, 2000).await;
    sale.all_stored(&shop).await;
    shop.edit(goods, json!({"pay_within_seconds": 3600})).await;
    let mut orders: Vec<_> = sale.accepted.iter().collect();
    fastrand::shuffle(&mut orders);
    // On any machine, the workers get at the deadlines after the first payments and before the last.
    let mut db = shop.db().await;
    sqlx::raw_sql("BEGIN; SELECT * FROM deadlines FOR UPDATE").execute(&mut db).await.unwrap();
    tokio::join!(shop.add(Worker), shop.add(Worker));

    let resale = shop.crowd(goods, 2000).per_second(1000).start();
    let mut told = pay_and_cancel(&shop, &orders[..300]).await;
    sqlx::raw_sql("ROLLBACK").execute(&mut db).await.unwrap();
    told.append(&mut pay_and_cancel(&shop, &orders[300..1950]).await);
    eventually_eq(async || state(&shop, orders[1999].0).await, "closed").await;
    told.append(&mut pay_and_cancel(&shop, &orders[1950..]).await);

    let stored = shop.admin().list("/orders?limit=200").await;
    for order in stored.iter().filter(|order| sale.accepted.contains_key(order["sn"].as_str().unwrap())) {
        assert_eq!(order["state"], told[order["sn"].as_str().unwrap()], "{order}");
    }
    let ended = |state: &str| told.values().filter(|told| *told == state).count();
    let (paid, cancelled, closed) = (ended("paid"), ended("cancelled"), ended("closed"));
    assert!(paid > 0 && cancelled > 0 && closed > 0, "{paid} paid, {cancelled} cancelled, {closed} closed");
    assert_eq!(paid + cancelled + closed, 2000);
    let refunds = shop.admin().list("/refunds?state=due&limit=200").await;
    let mut owed: Vec<_> = refunds.iter().map(|refund| refund["sn"].as_str().unwrap()).collect();
    owed.sort_unstable();
    assert!(owed.into_iter().eq(told.keys().filter(|sn| told[*sn] != "paid")), "the wrong orders are due a refund");
    assert_eq!(count_announced(&shop, "refund.due").await, 2000 - paid);

    let (during, after) = (resale.finish().await, shop.crowd(goods, 2000).await);
    assert_eq!(during.accepted.len() + after.accepted.len(), 2000 - paid);
    tokio::join!(during.all_stored(&shop), after.all_stored(&shop));
    assert_eq!(shop.stock(goods).await, [0, 2000 - paid as i64, paid as i64]);
    shop.balanced().await;
}

/// Sends each order's payment and cancel at once, and returns the state that the two answers agree on.
async fn pay_and_cancel(shop: &Shop, orders: &[(&String, &String)]) -> BTreeMap<String, Value> {
    let race = async |&(sn, buyer): &(&String, &String)| {
        let (payment, cancel) = (pay(shop, sn, sn, 100).insist(), shop.buyer(buyer).cancel(sn).insist());
        let (payment, cancel) = tokio::join!(payment, cancel);
        let state = match cancel.status {
            200 => cancel["order"]["state"].clone(),
            _ => cancel.refused(409, "illegal_transition")["state"].take(),
        };
        assert_eq!(payment.ok()["outcome"], if state == "paid" { "paid" } else { "refund_due" }, "order {sn}");
        (sn.clone(), state)
    };
    stream::iter(orders.iter().map(race)).buffer_unordered(64).collect().await
}

#[tokio::test]
async fn cancels_and_payments_that_race_the_settle_move_stock_once() {
    let shop = Shop::with(&[Serve, Serve]).start().await;
    let (fickle, keen) = (shop.goods(json!({"stock": 20})).await, shop.goods(json!({"stock": 200})).await);
    let buys_and_cancels = async |number: i32| {
        let buyer = shop.buyer(&format!("fickle-{number}"));
        for _ in 0..10 {
            let sn = buyer.buy(fickle).insist().await.accepted();
            let cancel = async || buyer.cancel(&sn).insist().await;
            let cancelled = async || {
                let (first, second) = tokio::join!(cancel(), cancel());
                assert!([first.code(), second.code()].iter().all(|code| ["", "order_pending"].contains(code)));
                first.status == 200
            };
            eventually("the cancel is accepted", cancelled).await;
            assert_eq!(buyer.poll(&sn).await["order"]["state"], "cancelled");
        }
    };
    let buys_and_pays = async |number: i32| {
        for turn in 0..10 {
            let buyer = shop.buyer(&format!("keen-{number}-{turn}"));
            let sn = buyer.buy(keen).insist().await.accepted();
            assert_eq!(pay(&shop, &sn, &sn, 100).insist().await.ok()["outcome"], "paid");
            assert_eq!(buyer.poll(&sn).await["order"]["state"], "paid");
        }
    };

    tokio::join!(join_all((0..20).map(buys_and_cancels)), join_all((0..20).map(buys_and_pays)));

    assert_eq!([shop.stock(fickle).await, shop.stock(keen).await], [[20, 0, 0], [0, 0, 200]]);
    assert_eq!(count_announced(&shop, "order.created").await, 400);
    assert_eq!(shop.crowd(fickle, 30).await.accepted.len(), 20);
    shop.balanced().await;
}
