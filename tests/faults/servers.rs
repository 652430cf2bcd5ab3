//! Each server is killed, cut off and hung, and replies are lost. No data is, so every accepted order succeeds.

use super::Fault::{Crash, Cut, Hang, LoseReplies};
use super::Server::{Kafka, MySql, Redis};
use super::*;

/// Each fault lasts until the consumer has noticed it. No process is restarted.
async fn a_sale_outlasts(shop: ShopBuilder, faults: &[Fault]) {
    let shop = shop.proxies().start().await;
    let (load, consumer) = (Load::on(&shop).await, shop.node(Consumer));
    for fault in faults {
        fault.strike(&shop, 0, until_unready(&consumer)).await;
        consumer.ready().await;
        load.rush.advance(100).await;
    }
    load.ends_whole().await;
}

#[tokio::test]
async fn a_sale_outlasts_a_cut_and_a_hung_link_to_mysql() {
    a_sale_outlasts(Shop::with(ROLES), &[Cut(MySql), Hang(MySql)]).await;
}

#[tokio::test]
async fn a_sale_outlasts_a_killed_redis_and_a_cut_and_a_hung_link_to_it() {
    a_sale_outlasts(Shop::with(ROLES).redis(Own(LOSSLESS_REDIS)), &[Crash(Redis), Cut(Redis), Hang(Redis)]).await;
}

#[tokio::test]
#[ignore = "slow: starts MySQL twice"]
async fn a_sale_outlasts_a_killed_mysql() {
    a_sale_outlasts(Shop::with(ROLES).mysql(Own("")), &[Crash(MySql)]).await;
}

#[tokio::test]
#[ignore = "slow: starts Kafka twice"]
async fn a_sale_outlasts_a_killed_kafka_and_a_cut_and_a_hung_link_to_it() {
    a_sale_outlasts(Shop::with(ROLES).kafka(Own("")), &[Crash(Kafka), Cut(Kafka), Hang(Kafka)]).await;
}

#[tokio::test]
#[ignore = "slow: starts Kafka"]
async fn a_sale_outlasts_a_frozen_kafka_and_lost_acknowledgements() {
    let shop = Shop::with(ROLES).proxies().kafka(Own("")).start().await;
    let load = Load::on(&shop).await;

    LoseReplies(Kafka).strike(&shop, 0, load.rush.advance(50)).await;
    shop.kafka.server().freeze();
    let tea = shop.goods(json!({"stock": 1})).await;
    let request = shop.buyer("ann").buy(tea).key("k");
    request.clone().await.refused(503, "unavailable");
    until_unready(&shop.node(Api)).await;
    shop.kafka.server().resume();

    shop.buyer("ann").stored(&request.insist().await.accepted()).await;
    load.ends_whole().await;
}

/// Takes the one broker out of a reply to `Metadata`: after its length, id, tags and throttle time come the brokers.
fn list_no_brokers(reply: &mut Vec<u8>) {
    const LIST: usize = 13;
    const BROKER_BYTES: usize = 20;
    if reply.get(LIST) == Some(&2) && reply.get(LIST + 5..LIST + 15) == Some(b"\x0a127.0.0.1") {
        reply.splice(LIST..=LIST + BROKER_BYTES, [1]);
        let length = u32::from_be_bytes(reply[..4].try_into().unwrap()) - BROKER_BYTES as u32;
        reply[..4].copy_from_slice(&length.to_be_bytes());
    }
}

/// A lone broker answers so for a moment after a long pause. A client survives some such answers, so there are many.
#[tokio::test]
#[ignore = "slow: starts Kafka"]
async fn a_sale_outlasts_a_kafka_that_says_it_has_no_brokers() {
    let shop = Shop::with(ROLES).proxies().kafka(Own("")).start().await;
    let load = Load::on(&shop).await;

    for _ in 0..20 {
        shop.kafka.proxy().alter_replies(list_no_brokers);
        tokio::time::sleep(Duration::from_millis(600)).await;
        shop.kafka.proxy().restore();
        tokio::time::sleep(Duration::from_millis(400)).await;
    }

    load.ends_whole().await;
    eventually("the lag is known", async || shop.admin().get("/status").await.ok()["partitions"].is_array()).await;
}

/// There is no worker, so the commits are the consumer's, and nothing is resent.
#[tokio::test]
async fn a_sale_outlasts_replies_lost_after_redis_ran_a_script_and_after_mysql_committed() {
    let shop = Shop::with(&[Api, Consumer]).proxies().start().await;
    let load = Load::on(&shop).await;
    for server in [Redis, MySql] {
        LoseReplies(server).strike(&shop, 0, load.rush.advance(50)).await;
    }
    load.ends_whole().await;
}

#[tokio::test]
async fn a_request_whose_admission_went_unanswered_finds_its_order_after_the_sell_out() {
    let shop = Shop::with(&[Api]).proxies().start().await;
    let goods = shop.goods(json!({"stock": 2})).await;
    shop.buyer("bob").buy(goods).await.accepted();
    let request = shop.buyer("unlucky").buy(goods).key("k");

    shop.redis.proxy().lose_reply_to("unlucky");
    request.clone().await.refused(503, "unavailable");
    assert_eq!(shop.pending().await, 2);
    shop.buyer("cat").buy(goods).insist().await.refused(409, "sold_out");

    let sn = request.insist().await.accepted();
    shop.add(Consumer).await;
    shop.buyer("unlucky").stored(&sn).await;
    assert_eq!(shop.stock(goods).await, [0, 2, 0]);
    shop.balanced().await;
}

/// There is no worker, whose relay would tell Redis in the end.
#[tokio::test]
async fn a_cancel_whose_commit_went_unanswered_binds_buyers_once_it_is_repeated() {
    let shop = Shop::with(&[Api, Consumer]).proxies().start().await;
    let (goods, ann) = (shop.goods(json!({"stock": 1})).await, shop.buyer("ann"));
    let sn = ann.bought(goods).await;

    shop.mysql.proxy().lose_reply_to("COMMIT;");
    assert_eq!(ann.cancel(&sn).insist().await.ok()["order"]["state"], "cancelled");
    assert_eq!(shop.mysql.proxy().lost_replies(), 1);

    assert_eq!(ann.stored(&sn).await["state"], "cancelled");
    ann.bought(goods).await;
    shop.buyer("bob").buy(goods).await.refused(409, "sold_out");
    balanced_and_announced(&shop).await;
}
