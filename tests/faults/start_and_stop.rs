//! Processes start and stop well, whatever state their servers are in.

use futures_util::future::join_all;
use tokio::time::Instant;

use super::Fault::{Cut, Hang};
use super::Server::{Kafka, MySql, Redis};
use super::*;

async fn start_up_waits_for(shop: ShopBuilder, server: Server) {
    let shop = shop.proxies().start().await;
    let meanwhile = async {
        let node = shop.spawn(Serve, &[]);
        let is_waiting = async || node.log().to_lowercase().contains(&format!("{server:?} is down").to_lowercase());
        eventually("the process says what it waits for", is_waiting).await;
        node.admin_port().get("/healthz").await.expect(200);
        let servers = node.admin_port().get("/readyz").await.expect(503).json["servers"].take();
        // Kafka is not asked before MySQL has answered.
        assert!(
            servers[format!("{server:?}").to_lowercase()] == false && (server == Redis || servers["kafka"] == false)
        );
    };
    Cut(server).strike(&shop, 0, meanwhile).await;
    shop.node(Serve).ready().await;
    Load::on(&shop).await.ends_whole().await;
}

#[tokio::test]
async fn start_up_waits_for_mysql() {
    start_up_waits_for(Shop::with(&[]), MySql).await;
}

#[tokio::test]
async fn start_up_waits_for_redis() {
    start_up_waits_for(Shop::with(&[]), Redis).await;
}

#[tokio::test]
#[ignore = "slow: starts Kafka"]
async fn start_up_waits_for_kafka() {
    start_up_waits_for(Shop::with(&[]).kafka(Own("")), Kafka).await;
}

/// Ten seconds is what a service manager allows before it kills.
async fn all_stop_in_time(shop: &Shop) {
    let (nodes, start) = (shop.nodes(), Instant::now());
    for (status, node) in join_all(nodes.iter().map(|node| node.stop())).await.iter().zip(&nodes) {
        assert!(status.success(), "{}", node.failure(&format!("ended with {status}")));
    }
    assert!(start.elapsed() < Duration::from_secs(10), "stopping took {:?}", start.elapsed());
}

async fn sigterm_ends_every_role_during(shop: ShopBuilder, faults: &[Fault]) {
    let shop = shop.proxies().start().await;
    let load = Load::on(&shop).await;
    for fault in faults {
        fault.strike(&shop, 0, all_stop_in_time(&shop)).await;
        join_all(shop.nodes().iter().map(|node| node.restart())).await;
        load.rush.advance(100).await;
    }
    load.ends_whole().await;
}

#[tokio::test]
async fn sigterm_ends_every_role_in_time_while_mysql_hangs() {
    sigterm_ends_every_role_during(Shop::with(ROLES), &[Hang(MySql)]).await;
}

#[tokio::test]
#[ignore = "slow: starts Kafka, and waits out three shutdowns"]
async fn sigterm_ends_every_role_in_time_while_redis_or_kafka_is_away() {
    sigterm_ends_every_role_during(Shop::with(ROLES).kafka(Own("")), &[Hang(Redis), Hang(Kafka), Cut(Kafka)]).await;
}

/// With no API to ask again and no worker, nothing else could finish what the API has admitted.
#[tokio::test]
async fn sigterm_lets_the_requests_in_hand_finish() {
    let shop = Shop::with(&[Api]).proxies().start().await;
    let load = Load::on(&shop).await;
    shop.redis.proxy().delay(Duration::from_millis(100));
    load.rush.advance(50).await;

    all_stop_in_time(&shop).await;
    shop.redis.proxy().restore();
    shop.add(Consumer).await;
    eventually_eq(async || shop.pending().await, 0).await;

    shop.node(Api).restart().await;
    load.ends_whole().await;
}
