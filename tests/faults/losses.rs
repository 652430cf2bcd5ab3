//! Redis or Kafka loses data, and the other one still has every accepted order.

use super::Fault::{FlushRedis, FlushRedisAndKillConsumers, RollBackRedis, TruncateIntake};
use super::*;

#[tokio::test]
async fn a_sale_outlasts_a_flushed_redis_and_one_restarted_from_an_older_snapshot() {
    let shop = Shop::with(ROLES).redis(Own("")).start().await;
    let load = Load::on(&shop).await;
    for fault in [FlushRedis, RollBackRedis, FlushRedis] {
        fault.strike(&shop, 0, load.rush.advance(100)).await;
    }
    load.ends_whole_after_a_loss_of_redis().await;
}

#[tokio::test]
#[ignore = "slow: waits for a consumer's session to end"]
async fn a_backlog_outlasts_the_loss_of_redis_and_of_its_consumer_together() {
    let shop = Shop::with(ROLES).proxies().start().await;
    let load = Load::on(&shop).await;
    FlushRedisAndKillConsumers.strike(&shop, 0, load.rush.advance(300)).await;
    load.ends_whole_after_a_loss_of_redis().await;
}

#[tokio::test]
async fn an_older_snapshot_brings_back_no_sold_unit_and_forgets_no_returned_one() {
    let shop = Shop::with(&[Serve]).redis(Own("")).start().await;
    let (tea, cup) = (shop.goods(json!({"stock": 1})).await, shop.goods(json!({"stock": 1})).await);
    let (ann, bob) = (shop.buyer("ann"), shop.buyer("bob"));
    let (cancelled, mut sold) = (ann.bought(cup).await, String::new());

    let meanwhile = async {
        sold = ann.buy(tea).key("k").await.accepted();
        ann.stored(&sold).await;
        ann.cancel(&cancelled).await.ok();
        eventually_eq(async || shop.number("SELECT COUNT(*) FROM outbox").await, 0).await;
    };
    RollBackRedis.strike(&shop, 0, meanwhile).await;

    bob.buy(tea).insist().await.refused(409, "sold_out");
    assert_eq!(ann.buy(tea).key("k").insist().await.expect(202).json, json!({"sn": sold, "status": 2}));
    ann.bought(cup).await;
    eventually_eq(async || ann.stored(&cancelled).await["state"].take(), "cancelled").await;
    shop.balanced().await;
}

#[tokio::test]
async fn orders_appear_though_kafka_deleted_their_messages_unread() {
    let shop = Shop::with(&[Api]).start().await;
    let goods = shop.goods(json!({"stock": 300})).await;
    let sale = shop.crowd(goods, 200).await;

    delete_intake_messages(&shop).await;
    let load = Load::on(&shop).await;
    tokio::join!(shop.add(Consumer), shop.add(Worker));

    sale.all_stored(&shop).await;
    assert_eq!(shop.stock(goods).await, [100, 200, 0]);
    load.ends_whole().await;
}

#[tokio::test]
#[ignore = "slow: starts Kafka twice"]
async fn a_sale_outlasts_a_kafka_that_comes_back_with_shorter_logs() {
    let shop = Shop::with(&[Api, Consumer, Consumer, Worker]).proxies().kafka(Own("")).start().await;
    let load = Load::on(&shop).await;
    working_consumers(&shop, 2).await;
    TruncateIntake.strike(&shop, 0, load.rush.advance(400)).await;
    load.ends_whole().await;
}

#[tokio::test]
async fn a_backlog_is_not_resent_while_it_waits_for_a_consumer() {
    let shop = Shop::with(&[Api, Worker, Worker]).set("RESEND_AFTER", "100ms").start().await;
    let load = Load::on(&shop).await;
    load.rush.advance(400).await;
    let sale = load.rush.stop().await;

    assert_eq!(shop.messages(INTAKE).await.len(), sale.accepted.len());
    shop.add(Consumer).await;
    sale.all_stored(&shop).await;
    shop.balanced().await;
}
