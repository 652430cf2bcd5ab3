//! What may happen between the `202` and the settle.

use super::without_consumer;
use crate::support::*;

#[tokio::test]
async fn a_second_tap_before_the_first_is_stored_takes_no_second_unit() {
    let shop = without_consumer().await;
    let goods = shop.goods(json!({"stock": 2})).await;
    let ann = shop.buyer("ann");

    let sn = ann.buy(goods).await.accepted();
    assert_eq!(ann.buy(goods).await.refused(409, "limit_reached")["sn"], sn);

    shop.add(Consumer).await;
    ann.stored(&sn).await;
    assert_eq!(shop.stock(goods).await, [1, 1, 0]);
    shop.buyer("bob").bought(goods).await;
    shop.balanced().await;
}

#[tokio::test]
async fn orders_outlast_a_passing_sql_failure() {
    let shop = Shop::start().await;
    let goods = shop.goods(json!({"stock": 20})).await;
    // MyISAM keeps the count of failures through the rollbacks.
    shop.execute(
        "CREATE TABLE failures (one INT) ENGINE = MyISAM;
         CREATE TRIGGER disk_full BEFORE INSERT ON order_lines FOR EACH ROW BEGIN
             INSERT INTO failures VALUES (1);
             SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = 1114, MESSAGE_TEXT = 'The table is full';
         END",
    )
    .await;

    let sale = shop.crowd(goods, 20).await;
    eventually("the write has failed often", async || shop.number("SELECT COUNT(*) FROM failures").await >= 4).await;
    assert_eq!(shop.number("SELECT COUNT(*) FROM orders").await, 0);
    shop.execute("DROP TRIGGER disk_full").await;

    sale.all_stored(&shop).await;
    assert_eq!(shop.stock(goods).await, [0, 20, 0]);
    shop.balanced().await;
}

#[tokio::test]
async fn when_a_batch_asks_for_more_than_is_left_only_the_excess_fails() {
    let shop = without_consumer().await;
    let goods = shop.goods(json!({"stock": 10})).await;
    let sale = shop.crowd(goods, 10).await;
    shop.restock(goods, -4).await;

    shop.add(Consumer).await;

    let results = sale.results(&shop).await;
    assert_eq!(results.iter().filter(|result| result["status"] == 2).count(), 6);
    assert_eq!(results.iter().filter(|result| result["status"] == 3 && result["reason"] == "sold_out").count(), 4);
    assert_eq!(shop.stock(goods).await, [0, 6, 0]);
    shop.balanced().await;
}

#[tokio::test]
async fn a_failed_order_stays_failed_when_stock_returns_and_its_buyer_may_try_again() {
    let shop = Shop::with(&[Api]).set("PARTITIONS", "1").start().await;
    let goods = shop.goods(json!({"stock": 1})).await;
    let ann = shop.buyer("ann");
    let failed = ann.buy(goods).await.accepted();
    shop.restock(goods, -1).await;
    shop.add(Consumer).await;
    assert_eq!(ann.result(&failed).await["status"], 3);

    shop.restock(goods, 1).await;
    let message = shop.messages(INTAKE).await.remove(0);
    shop.produce(INTAKE, "ann", &[("sn", &failed)], message.json.to_string().as_bytes()).await;

    // This order is behind the redelivered one, in the one partition.
    let sn = ann.bought(goods).await;
    assert_eq!(ann.poll(&failed).await.ok(), json!({"sn": failed, "status": 3, "reason": "sold_out"}));
    assert_eq!(ann.list("/v1/orders").await.iter().map(|order| &order["sn"]).collect::<Vec<_>>(), [&json!(sn)]);
    shop.balanced().await;
}

#[tokio::test]
async fn a_backlog_longer_than_the_status_keys_life_polls_as_pending_and_then_as_done() {
    let shop = Shop::with(&[Api]).set("PENDING_TTL", "1s").set("RESULT_TTL", "1s").start().await;
    let goods = shop.goods(json!({})).await;
    let ann = shop.buyer("ann");
    let sn = ann.buy(goods).await.accepted();
    let status_key = shop.key(&format!("s:{sn}")).await;
    let expired = async || !shop.redis::<bool>(&["EXISTS", &status_key]).await;

    eventually("the pending status expires", expired).await;
    assert_eq!(ann.poll(&sn).await.ok(), json!({"sn": sn, "status": 1}));

    shop.add(Consumer).await;
    let order = ann.stored(&sn).await;
    eventually("the result expires", expired).await;
    assert_eq!(ann.poll(&sn).await.ok(), json!({"sn": sn, "status": 2, "order": order}));
    shop.balanced().await;
}

#[tokio::test]
async fn an_accepted_order_keeps_its_terms_whatever_happens_to_the_goods() {
    let shop = without_consumer().await;
    let goods = shop.goods(json!({"name": "Tea", "price": 100, "limit_per_buyer": 3})).await;
    let ann = shop.buyer("ann");
    let sn = ann.order(items(&[(goods, 3)])).await.accepted();

    let changes = json!({
        "name": "Coffee", "price": 900, "limit_per_buyer": 1, "paused": true, "approved": false, "ends_at": in_seconds(-1),
    });
    shop.edit(goods, changes).await;
    shop.add(Consumer).await;

    let order = ann.stored(&sn).await;
    assert_eq!(order["items"][0]["name"], "Tea");
    assert_eq!(order["total"], 300);
    shop.balanced().await;
}

#[tokio::test]
async fn the_time_to_pay_starts_when_the_order_is_stored() {
    let shop = without_consumer().await;
    let goods = shop.goods(json!({"pay_within_seconds": 600})).await;
    let ann = shop.buyer("ann");
    let sn = ann.buy(goods).await.accepted();
    assert_eq!(ann.poll(&sn).query("wait", "1").await.ok()["status"], 1);

    let earliest = in_seconds(600);
    shop.add(Consumer).await;

    let pay_by = time(&ann.stored(&sn).await["pay_by"]);
    assert!((time(&json!(earliest))..=time(&json!(in_seconds(600)))).contains(&pay_by), "{pay_by}");
    shop.balanced().await;
}

#[tokio::test]
async fn an_order_that_has_waited_for_hours_is_still_pending_to_an_operator() {
    let shop = without_consumer().await;
    let goods = shop.goods(json!({})).await;
    let sn = shop.buyer("ann").buy(goods).await.accepted();
    let (holds, old) = (shop.key("holds").await, (sn.parse::<i64>().unwrap() - ((3 * 3_600_000) << 22)).to_string());
    let hold: String = shop.redis(&["HGET", &holds, &sn]).await;
    let cancel = shop.admin().post(&format!("/orders/{old}/cancel"), json!({}));

    shop.redis::<()>(&["HSET", &holds, &old, &hold.replace(&sn, &old)]).await;
    cancel.clone().await.refused(409, "order_pending");
    shop.redis::<()>(&["HDEL", &holds, &old]).await;
    cancel.await.refused(404, "order_not_found");

    shop.add(Consumer).await;
    shop.balanced().await;
}

#[tokio::test]
async fn the_list_of_goods_offers_no_unit_that_a_pending_order_holds() {
    let shop = without_consumer().await;
    let goods = shop.goods(json!({"stock": 10})).await;
    shop.buyer("ann").buy(goods).await.accepted();

    assert_eq!(shop.stranger().list("/v1/goods").await[0]["available"], 9);

    shop.add(Consumer).await;
    shop.balanced().await;
}
