//! The gate is rebuilt from MySQL whenever Redis has lost it.

use super::without_consumer;
use crate::support::*;

#[tokio::test]
async fn a_rebuilt_gate_knows_the_stock_the_buyers_and_their_request_keys() {
    let shop = Shop::start().await;
    let goods = shop.goods(json!({"stock": 2})).await;
    let ann = shop.buyer("ann");
    let sn = ann.buy(goods).key("k").await.accepted();
    let order = ann.stored(&sn).await;

    shop.flush_redis().await;

    assert_eq!(ann.buy(goods).key("k").insist().await.expect(202).json, json!({"sn": sn, "status": 2}));
    assert_eq!(ann.buy(goods).await.refused(409, "limit_reached")["sn"], sn);
    assert_eq!(ann.get(&format!("/v1/goods/{goods}/my-order")).await.ok()["order"], order);
    shop.buyer("bob").bought(goods).await;
    shop.buyer("cat").buy(goods).await.refused(409, "sold_out");
    shop.balanced().await;
}

#[tokio::test]
async fn a_crowd_that_meets_a_missing_gate_gets_exactly_what_is_left() {
    let shop = Shop::with(&[Serve, Api]).start().await;
    let goods = shop.goods(json!({"stock": 400})).await;
    shop.crowd(goods, 250).await.all_stored(&shop).await;

    shop.flush_redis().await;
    let sale = shop.crowd(goods, 300).await;

    assert_eq!((sale.accepted.len(), sale.refusals("sold_out")), (150, 150));
    sale.all_stored(&shop).await;
    shop.balanced().await;
}

#[tokio::test]
async fn orders_that_were_queued_when_redis_lost_them_are_never_oversold() {
    let shop = without_consumer().await;
    let goods = shop.goods(json!({"stock": 10})).await;
    let before = shop.crowd(goods, 10).await;
    shop.flush_redis().await;
    let after = shop.crowd(goods, 10).await;

    shop.add(Consumer).await;

    let results = [before.results(&shop).await, after.results(&shop).await].concat();
    assert_eq!(results.iter().filter(|result| result["status"] == 2).count(), 10);
    shop.buyer("late").buy(goods).await.refused(409, "sold_out");
    shop.restock(goods, 1).await;
    shop.buyer("late").bought(goods).await;
    assert_eq!(shop.stock(goods).await, [0, 11, 0]);
    shop.balanced().await;
}

#[tokio::test]
async fn a_request_key_that_got_a_second_number_fails_as_a_duplicate_of_the_first() {
    let shop = without_consumer().await;
    let goods = shop.goods(json!({"limit_per_buyer": null})).await;
    let ann = shop.buyer("ann");
    let first = ann.buy(goods).key("k").await.accepted();
    shop.flush_redis().await;
    shop.admin().get(&format!("/orders/{first}")).await.refused(409, "order_pending");
    let second = ann.buy(goods).key("k").insist().await.accepted();

    shop.add(Consumer).await;

    assert_eq!(ann.result(&second).await, json!({"sn": second, "status": 3, "reason": "duplicate", "first_sn": first}));
    ann.stored(&first).await;
    assert_eq!(ann.buy(goods).key("k").await.accepted(), first);
    assert_eq!(shop.stock(goods).await, [9, 1, 0]);
    shop.balanced().await;
}

#[tokio::test]
async fn a_request_key_that_was_reused_after_a_loss_still_belongs_to_its_first_request() {
    let shop = without_consumer().await;
    let goods = shop.goods(json!({"limit_per_buyer": null})).await;
    let ann = shop.buyer("ann");
    let first = ann.buy(goods).key("k").await.accepted();
    shop.flush_redis().await;
    let other = ann.order(items(&[(goods, 2)])).key("k");
    let second = other.clone().insist().await.accepted();

    // One at a time, so that Redis hears of the duplicate last.
    shop.spawn(Consumer, &[("BATCH_SIZE", "1")]);

    assert_eq!(ann.result(&second).await["first_sn"], first);
    assert_eq!(ann.buy(goods).key("k").await.accepted(), first);
    other.await.refused(422, "idempotency_key_reused");
    shop.balanced().await;
}

#[tokio::test]
async fn losers_reach_neither_kafka_nor_mysql() {
    let shop = Shop::with(&[Api]).proxies().start().await;
    let goods = shop.goods(json!({"stock": 1})).await;
    shop.buyer("ann").buy(goods).await.accepted();

    shop.mysql.proxy().cut();
    assert_eq!(shop.crowd(goods, 200).await.refusals("sold_out"), 200);
    shop.buyer("bob").get(&format!("/v1/goods/{goods}/my-order")).await.refused(404, "order_not_found");
    shop.mysql.proxy().restore();

    assert_eq!(shop.messages(INTAKE).await.len(), 1);
    shop.add(Consumer).await;
    shop.balanced().await;
}

#[tokio::test]
async fn a_stored_order_can_be_cancelled_although_redis_has_gone_back_to_holding_it() {
    let shop = Shop::with(&[Api, Consumer]).start().await;
    let (ann, goods) = (shop.buyer("ann"), shop.goods(json!({})).await);
    let sn = ann.bought(goods).await;
    let hold = shop.messages(INTAKE).await.remove(0).json.to_string();
    shop.redis::<()>(&["HSET", &shop.key("holds").await, &sn, &hold]).await;
    shop.redis::<()>(&["DEL", &shop.key(&format!("s:{sn}")).await]).await;
    assert_eq!(ann.poll(&sn).await.ok()["status"], 1);

    assert_eq!(ann.cancel(&sn).await.ok()["order"]["state"], "cancelled");
    assert_eq!(shop.stock(goods).await, [10, 0, 0]);
    shop.balanced().await;
}
