//! The product's own processes die, freeze, come and go, and its clients hang up.

use std::collections::BTreeSet;

use sqlx::{AssertSqlSafe, Connection, MySqlConnection};
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;

use super::*;

#[tokio::test]
async fn an_order_appears_though_its_api_died_between_the_gate_and_the_queue() {
    let shop = Shop::with(&[Api]).proxies().start().await;
    let (api, load) = (shop.node(Api), Load::on(&shop).await);
    let queued = async || shop.messages(INTAKE).await.into_iter().map(|message| message.key).collect::<BTreeSet<_>>();

    // The script that is on its way at the kill still runs.
    shop.redis.proxy().delay(Duration::from_millis(50));
    let stranded = async || {
        api.restart().await;
        load.rush.advance(10).await;
        api.kill();
        queued().await.len() < shop.pending().await
    };
    eventually("the API dies with an order that only Redis has", stranded).await;
    shop.redis.proxy().restore();

    // No buyer can repeat a request, so it is up to the worker.
    let (_, worker) = tokio::join!(shop.add(Consumer), shop.add(Worker));
    eventually_eq(async || shop.pending().await, 0).await;
    assert!(worker.metric("holds_resent_total", &[]).await > 0.0);
    api.restart().await;
    load.ends_whole().await;
}

/// Holds the stock row until a consumer waits for it, with its batch inserted and not committed.
async fn catch_a_consumer_in_mid_batch(shop: &Shop, goods: i64) -> MySqlConnection {
    let mut lock = shop.db().await;
    let hold = format!("BEGIN; SELECT 1 FROM stock WHERE goods_id = {goods} FOR UPDATE");
    sqlx::raw_sql(AssertSqlSafe(hold)).execute(&mut lock).await.unwrap();
    let waiting = "SELECT COUNT(*) FROM information_schema.processlist
                   WHERE db = DATABASE() AND id <> CONNECTION_ID() AND info LIKE 'SELECT%FROM stock%FOR UPDATE%'";
    eventually("a consumer waits for the stock row", async || shop.number(waiting).await > 0).await;
    lock
}

/// There is no worker, whose resender would make up for an offset that was stored too early.
#[tokio::test]
async fn every_order_appears_though_its_consumer_died_before_the_commit() {
    let shop = Shop::with(&[Api, Consumer]).start().await;
    let load = Load::on(&shop).await;

    let lock = catch_a_consumer_in_mid_batch(&shop, load.goods).await;
    // Long enough for offsets to be committed, had they been stored.
    load.rush.advance(300).await;
    shop.node(Consumer).restart().await;
    lock.close().await.unwrap();

    load.ends_whole().await;
}

#[tokio::test]
async fn no_order_appears_twice_though_its_consumer_died_after_the_commit() {
    let shop = Shop::with(&[Api, Consumer]).proxies().start().await;
    let load = Load::on(&shop).await;
    let stored = async || shop.number("SELECT COUNT(*) FROM orders").await;

    let lock = catch_a_consumer_in_mid_batch(&shop, load.goods).await;
    let before = stored().await;
    shop.redis.proxy().cut();
    lock.close().await.unwrap();
    eventually("the batch is committed", async || stored().await > before).await;
    shop.node(Consumer).respawn().unwrap();
    shop.redis.proxy().restore();

    load.ends_whole().await;
}

#[tokio::test]
async fn a_consumer_frozen_with_its_locks_is_replaced_and_does_no_harm_when_it_wakes() {
    let shop = Shop::with(&[Api, Consumer]).start().await;
    let (frozen, load) = (shop.node(Consumer), Load::on(&shop).await);

    let lock = catch_a_consumer_in_mid_batch(&shop, load.goods).await;
    frozen.freeze();
    lock.close().await.unwrap();
    shop.add(Consumer).await;
    // Enough buyers to meet every partition.
    shop.crowd(shop.goods(json!({"stock": 40})).await, 40).await.all_stored(&shop).await;
    frozen.resume();

    working_consumers(&shop, 2).await;
    load.ends_whole().await;
}

#[tokio::test]
async fn consumers_join_and_leave_and_partitions_are_added_in_mid_sale() {
    let shop = Shop::with(&[Api, Consumer]).start().await;
    let load = Load::on(&shop).await;

    let (second, _) = tokio::join!(shop.add(Consumer), shop.add(Consumer));
    working_consumers(&shop, 3).await;
    for leaver in [shop.node(Consumer), second] {
        assert!(leaver.stop().await.success());
    }
    let mut migrate = shop.command(&["migrate"]);
    migrate.env("FLASHSALE_PARTITIONS", "6");
    run(migrate).await.succeeded();
    // A new API knows of them at once, and the consumer has yet to.
    shop.add(Api).await;
    let is_used = async || shop.messages(INTAKE).await.iter().any(|message| message.partition == 5);
    eventually("a new partition is used", is_used).await;

    load.ends_whole().await;
}

#[tokio::test]
async fn events_stay_in_order_and_keep_their_ids_though_workers_are_killed() {
    let shop = Shop::with(&[Api, Consumer, Worker, Worker]).start().await;
    let (load, tea) = (Load::on(&shop).await, shop.goods(json!({})).await);

    for round in 0..4 {
        let buyer = shop.buyer(&format!("ann-{round}"));
        let sn = buyer.bought(tea).await;
        buyer.cancel(&sn).await.ok();
        shop.edit(tea, json!({"price": round + 1})).await;
        Fault::Kill(Worker).strike(&shop, round % 2, load.rush.advance(20)).await;
    }

    // A relay that dies after it has published leaves its rows to be published again.
    shop.execute(
        "CREATE TRIGGER keep BEFORE DELETE ON outbox FOR EACH ROW SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = 1114",
    )
    .await;
    let has_copies = async || {
        let ids = shop.map_messages(ORDER_EVENTS, |message| message.json["id"].to_string()).await;
        ids.iter().collect::<BTreeSet<_>>().len() < ids.len()
    };
    eventually("an event is published twice", has_copies).await;
    shop.execute("DROP TRIGGER keep").await;

    load.ends_whole().await;
    for (topic, key) in [(ORDER_EVENTS, "sn"), (GOODS_EVENTS, "id")] {
        for Message { key: seen, headers, json, .. } in shop.messages(topic).await {
            assert_eq!(json["type"], headers["type"]);
            assert_eq!(seen, json["data"][key].to_string().trim_matches('"'));
        }
    }
}

/// There is no worker, so the API must finish what it has begun.
#[tokio::test]
async fn clients_that_hang_up_strand_no_units() {
    let shop = Shop::with(&[Api, Consumer]).proxies().start().await;
    let (load, tea) = (Load::on(&shop).await, shop.goods(json!({"stock": 1000})).await);
    let (address, body) = (shop.node(Api).url.replace("http://", ""), items(&[(tea, 1)]).to_string());
    let send = async |buyer: &str, unsent: usize| {
        let (token, length) = (buyer_token(buyer), body.len());
        let request = format!(
            "POST /v1/orders HTTP/1.1\r\nhost: shop\r\nauthorization: Bearer {token}\r\n\
             content-type: application/json\r\ncontent-length: {length}\r\n\r\n{body}"
        );
        let mut stream = TcpStream::connect(&address).await.unwrap();
        stream.write_all(&request.as_bytes()[..request.len() - unsent]).await.unwrap();
        stream
    };

    for unsent in [1, 10, 100] {
        drop(send("unfinished", unsent).await);
    }
    // Each hangs up when its admission is on the way to Redis.
    shop.redis.proxy().delay(Duration::from_millis(100));
    for buyer in ["hasty-1", "hasty-2", "hasty-3"] {
        let (admission, _connection) = (shop.redis.proxy().notice(buyer), send(buyer, 0).await);
        tokio::time::timeout(PATIENCE, admission).await.unwrap().unwrap();
    }
    shop.redis.proxy().restore();

    let stored = format!("SELECT buyer FROM orders JOIN order_lines USING (sn) WHERE goods_id = {tea} ORDER BY 1");
    eventually_eq(async || shop.column(&stored).await, ["hasty-1", "hasty-2", "hasty-3"]).await;
    load.ends_whole().await;
}
