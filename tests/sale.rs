//! A sale from create to status 2. Here are the crowds; the modules have the rules, one at a time.

mod backlog;
mod deployment;
mod gate;
mod goods;
mod limits;
mod lines;
mod reading;
mod request_keys;

use std::collections::BTreeSet;

use crate::support::*;

const CLUSTER: &[Role] = &[Api, Api, Consumer, Consumer, Consumer, Worker];

/// A shop that accepts orders and settles none, until the test adds a consumer.
async fn without_consumer() -> Shop {
    Shop::with(&[Api]).start().await
}

/// Two APIs and three consumers, once each of those has partitions to work on.
async fn cluster() -> Shop {
    let shop = Shop::with(CLUSTER).set("PARTITIONS", "6").start().await;
    let working = async || {
        let status = shop.admin().get("/status").insist().await.ok();
        status["consumers"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(|member| member["partitions"][0].is_number())
            .count()
    };
    eventually_eq(working, 3).await;
    shop
}

/// The orders in MySQL must be exactly those that were accepted, each for the buyer who was told so.
async fn assert_stored_as_accepted(shop: &Shop, sale: &Sale) {
    sale.all_stored(shop).await;
    let accepted: Vec<_> = sale.accepted.iter().map(|(sn, buyer)| format!("{sn} {buyer}")).collect();
    let stored = shop.column("SELECT CONCAT(sn, ' ', buyer) FROM orders ORDER BY sn").await;
    assert!(stored == accepted, "{} orders are stored for {} accepted", stored.len(), accepted.len());
}

#[tokio::test]
async fn ten_thousand_buyers_tapping_twice_for_a_thousand_units_get_a_thousand_orders_one_each() {
    let shop = cluster().await;
    let goods = shop.goods(json!({"stock": 1000})).await;

    let sale = shop.crowd(goods, 10_000).taps(2).await;

    assert_eq!(sale.accepted.len(), 1000);
    assert_eq!(sale.accepted.values().collect::<BTreeSet<_>>().len(), 1000);
    assert_eq!(sale.refusals("sold_out") + sale.refusals("limit_reached"), 19_000, "{:?}", sale.refused);
    assert_stored_as_accepted(&shop, &sale).await;
    assert_eq!(shop.stock(goods).await, [0, 1000, 0]);
    shop.balanced().await;
}

#[tokio::test]
async fn five_thousand_buyers_for_five_thousand_units_all_get_one() {
    let shop = cluster().await;
    let goods = shop.goods(json!({"stock": 5000})).await;

    let sale = shop.crowd(goods, 5000).await;

    assert_eq!(sale.accepted.len(), 5000, "{:?}", sale.refused);
    assert_stored_as_accepted(&shop, &sale).await;
    assert_eq!(shop.stock(goods).await, [0, 5000, 0]);
    shop.buyer("late").buy(goods).await.refused(409, "sold_out");
    shop.balanced().await;
}

#[tokio::test]
async fn consumers_that_compete_for_one_stock_row_lose_no_order() {
    let shop = cluster().await;
    let goods = shop.goods(json!({"stock": 50})).await;
    // While the row is locked every consumer reads the same version, so all but one must then meet a conflict.
    let mut db = shop.db().await;
    sqlx::raw_sql("BEGIN; SELECT * FROM stock FOR UPDATE").execute(&mut db).await.unwrap();

    let sale = shop.crowd(goods, 50).await;
    let waiting = "SELECT COUNT(*) FROM information_schema.processlist \
                   WHERE db = DATABASE() AND id <> CONNECTION_ID() AND info LIKE '%FROM stock%FOR UPDATE%'";
    eventually("two consumers wait for the row", async || shop.number(waiting).await >= 2).await;
    sqlx::raw_sql("ROLLBACK").execute(&mut db).await.unwrap();

    assert_eq!(sale.accepted.len(), 50);
    assert_stored_as_accepted(&shop, &sale).await;
    assert_eq!(shop.stock(goods).await, [0, 50, 0]);
    shop.balanced().await;
}

#[tokio::test]
async fn crowds_that_want_overlapping_goods_get_every_unit_of_the_one_they_share() {
    let shop = cluster().await;
    let shared = shop.goods(json!({"stock": 500})).await;
    let (cup, pot) = (shop.goods(json!({"stock": 500})).await, shop.goods(json!({"stock": 500})).await);

    let with_cup = shop.crowd(shared, 400).ordering(items(&[(shared, 1), (cup, 1)])).start();
    let with_pot = shop.crowd(shared, 400).ordering(items(&[(pot, 1), (shared, 1)])).start();
    let (with_cup, with_pot) = (with_cup.finish().await, with_pot.finish().await);

    assert_eq!(with_cup.accepted.len() + with_pot.accepted.len(), 500);
    for (sale, goods) in [(with_cup, cup), (with_pot, pot)] {
        sale.all_stored(&shop).await;
        let ordered = sale.accepted.len() as i64;
        assert_eq!(shop.stock(goods).await, [500 - ordered, ordered, 0]);
    }
    assert_eq!(shop.stock(shared).await, [0, 500, 0]);
    shop.balanced().await;
}
