//! Orders that are not paid in time close by themselves.

use futures_util::{StreamExt, stream};
use rdkafka::producer::{FutureProducer, FutureRecord};

use super::*;

#[tokio::test]
async fn an_unpaid_order_closes_at_the_earliest_deadline_of_its_goods_and_no_other_does() {
    let shop = Shop::start().await;
    let quick = shop.goods(json!({"stock": 1, "pay_within_seconds": 2})).await;
    let slow = shop.goods(json!({})).await;
    let (ann, bob) = (shop.buyer("ann"), shop.buyer("bob"));
    let patient = bob.bought(slow).await;
    let sn = ann.order(items(&[(quick, 1), (slow, 1)])).await.accepted();
    shop.edit(quick, json!({"pay_within_seconds": 600})).await;

    eventually_eq(async || ann.stored(&sn).await["state"].take(), "closed").await;

    let closed = shop.admin().list(&format!("/orders/{sn}/history")).await.remove(1);
    assert!(time(&closed["at"]) >= time(&order(&shop, &sn).await["pay_by"]), "closed early: {closed}");
    assert_eq!(ann.cancel(&sn).await.refused(409, "illegal_transition")["state"], "closed");
    assert_eq!(state(&shop, &patient).await, "unpaid");
    ann.stored(&ann.order(items(&[(quick, 1), (slow, 1)])).await.accepted()).await;
    assert_eq!(announced(&shop, &sn).await, ["order.created", "order.closed"]);
    shop.balanced().await;
}

#[tokio::test]
async fn a_payment_after_the_close_and_the_resale_is_due_a_refund() {
    let shop = Shop::start().await;
    let goods = shop.goods(json!({"stock": 1, "pay_within_seconds": 1})).await;
    let sn = shop.buyer("ann").bought(goods).await;
    shop.edit(goods, json!({"pay_within_seconds": 600})).await;
    eventually_eq(async || shop.buyer("bob").buy(goods).await.status, 202).await;
    eventually_eq(async || shop.stock(goods).await, [0, 1, 0]).await;

    let payment = pay(&shop, &sn, "late", 100).await.ok();

    assert_eq!(pick(&payment, &["outcome", "reason"]), json!(["refund_due", "late"]));
    assert_eq!(announced(&shop, &sn).await, ["order.created", "order.closed", "refund.due"]);
    let due = events(&shop).await.into_iter().find(|event| event.json["type"] == "refund.due").unwrap().json;
    assert_eq!(pick(&due["data"], &["id", "payment_id", "amount"]), json!([payment["refund_id"], "late", 100]));
    confirm(&shop, &payment["refund_id"], "back").await.ok();
    assert_eq!(state(&shop, &sn).await, "closed");
    assert_eq!(shop.stock(goods).await, [0, 1, 0]);
    shop.balanced().await;
}

/// So many orders that are overdue while no worker runs. All but one are copies that are put straight on the queue.
async fn overdue(shop: &Shop, orders: i64) -> i64 {
    let goods = shop.goods(json!({"stock": orders, "pay_within_seconds": 1})).await;
    let first: i64 = shop.buyer("ann").bought(goods).await.parse().unwrap();
    let original = shop.messages(INTAKE).await.remove(0).json.to_string();
    let (producer, topic) = (shop.kafka_client().create::<FutureProducer>().unwrap(), shop.topic_name(INTAKE));
    let copy = async |sn: i64| {
        let sn = sn.to_string();
        let message = original.replace(&first.to_string(), &sn).replace("\"ann\"", &format!("\"{sn}\""));
        producer.send(FutureRecord::to(&topic).key(&sn).payload(&message), PATIENCE).await.unwrap();
    };
    stream::iter(first - orders + 1..first).for_each_concurrent(10_000, copy).await;
    eventually_eq(async || shop.stock(goods).await, [0, orders, 0]).await;
    let last = shop.number("SELECT MAX(pay_by_ms) FROM orders").await;
    eventually("all are overdue", async || jiff::Timestamp::now().as_millisecond() > last).await;
    goods
}

#[tokio::test]
async fn several_workers_close_each_order_once_although_one_is_killed_at_it() {
    let shop = Shop::with(&[Api, Consumer]).set("BATCH_SIZE", "50").start().await;
    let goods = overdue(&shop, 1000).await;
    // The lock stops the first worker in the middle of its transaction.
    let mut db = shop.db().await;
    sqlx::raw_sql("BEGIN; SELECT * FROM stock FOR UPDATE").execute(&mut db).await.unwrap();
    let doomed = shop.add(Worker).await;
    let waiting = "SELECT COUNT(*) FROM information_schema.processlist \
                   WHERE db = DATABASE() AND id <> CONNECTION_ID() AND info LIKE '%stock%' AND time > 0";
    eventually("the worker waits for the row", async || shop.number(waiting).await > 0).await;

    doomed.kill();
    tokio::join!(shop.add(Worker), shop.add(Worker), shop.add(Worker));
    sqlx::raw_sql("ROLLBACK").execute(&mut db).await.unwrap();

    eventually_eq(async || shop.stock(goods).await, [1000, 0, 0]).await;
    assert_eq!(count_announced(&shop, "order.closed").await, 1000);
    assert_eq!(shop.number("SELECT COUNT(*) FROM order_history").await, 1000);
    eventually_eq(async || shop.number("SELECT COUNT(*) FROM deadlines").await, 0).await;
    shop.balanced().await;
}

#[tokio::test]
#[ignore = "slow: 100,000 orders"]
async fn a_hundred_thousand_orders_that_fall_due_together_close_in_large_batches() {
    let shop = Shop::with(&[Api, Consumer]).start().await;
    let goods = overdue(&shop, 100_000).await;

    tokio::join!(shop.add(Worker), shop.add(Worker));

    eventually_eq(async || shop.stock(goods).await, [100_000, 0, 0]).await;
    // The orders of one transaction share their time.
    let batches = shop.number("SELECT COUNT(DISTINCT at_ms) FROM order_history").await;
    assert!(batches <= 250, "it took {batches} transactions");
    shop.balanced().await;
}
