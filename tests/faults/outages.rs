//! What buyers and operators see while a server is away.

use futures_util::future::join_all;

use super::Fault::{Cut, Hang};
use super::Server::{Kafka, MySql, Redis};
use super::*;

/// Waits until each process says which server is away, and whether it can work all the same.
async fn readiness_shows(shop: &Shop, away: &str, ready: &[Role]) {
    for node in shop.nodes() {
        let is_ready = ready.contains(&node.role);
        let mut servers = json!({"mysql": true, "redis": true, "kafka": true});
        servers[away] = json!(false);
        let roles = json!({format!("{:?}", node.role).to_lowercase(): is_ready});
        let expected =
            (if is_ready { 200 } else { 503 }, json!({"ready": is_ready, "roles": roles, "servers": servers}));
        let read = async || {
            let reply = node.admin_port().get("/readyz").await;
            (reply.status, reply.json)
        };
        eventually_eq(read, expected).await;
        node.admin_port().get("/healthz").await.expect(200);
    }
}

async fn the_outage_was_logged_once(shop: &Shop, server: &str) {
    for node in shop.nodes() {
        eventually("the end of the outage is logged", async || node.log().contains(&format!("{server} is back"))).await;
        let log = node.log();
        let lines = ["is down", "is back"].map(|what| log.matches(&format!("{server} {what}")).count());
        assert_eq!(lines, [1, 1], "{log}");
        assert!(log.lines().count() < 25, "{log}");
    }
}

async fn all_are_told_to_come_back(shop: &Shop, goods: i64, buyers: usize) {
    for reply in join_all((0..buyers).map(|n| shop.buyer(&format!("early-{n}")).buy(goods).into_future())).await {
        reply.refused(503, "unavailable");
    }
}

#[tokio::test]
async fn without_mysql_orders_are_accepted_and_wait() {
    let shop = Shop::with(ROLES).proxies().start().await;
    let (load, tea) = (Load::on(&shop).await, shop.goods(json!({"stock": 1})).await);
    let (ann, mut sn) = (shop.buyer("ann"), String::new());

    let meanwhile = async {
        readiness_shows(&shop, "mysql", &[Api]).await;
        load.rush.advance(200).await;
        sn = ann.buy(tea).await.accepted();
        shop.buyer("bob").buy(tea).await.refused(409, "sold_out");
        assert_eq!(ann.poll(&sn).await.ok()["status"], 1);
        ann.get("/v1/orders").await.refused(503, "unavailable");
        let payment = json!({"payment_id": "p", "amount": 100});
        shop.service().post(&format!("/orders/{sn}/payments"), payment).await.refused(503, "unavailable");
    };
    Cut(MySql).strike(&shop, 0, meanwhile).await;

    ann.stored(&sn).await;
    the_outage_was_logged_once(&shop, "MySQL").await;
    load.ends_whole().await;
}

#[tokio::test]
async fn without_redis_buyers_are_told_to_come_back() {
    let shop = Shop::with(ROLES).proxies().start().await;
    let load = Load::on(&shop).await;

    let meanwhile = async {
        all_are_told_to_come_back(&shop, load.goods, 100).await;
        readiness_shows(&shop, "redis", &[]).await;
    };
    Cut(Redis).strike(&shop, 0, meanwhile).await;

    the_outage_was_logged_once(&shop, "Redis").await;
    load.ends_whole().await;
}

#[tokio::test]
#[ignore = "slow: starts Kafka"]
async fn without_kafka_buyers_are_told_to_come_back_and_no_unit_is_held_for_them() {
    let shop = Shop::with(ROLES).proxies().kafka(Own("")).start().await;
    let (load, tea) = (Load::on(&shop).await, shop.goods(json!({"stock": 100})).await);
    let sn = shop.buyer("ann").bought(tea).await;

    let meanwhile = async {
        readiness_shows(&shop, "kafka", &[]).await;
        all_are_told_to_come_back(&shop, tea, 100).await;
        shop.buyer("ann").cancel(&sn).await.ok();
    };
    Cut(Kafka).strike(&shop, 0, meanwhile).await;

    the_outage_was_logged_once(&shop, "Kafka").await;
    load.ends_whole().await;
    assert_eq!(shop.stock(tea).await, [100, 0, 0]);
}

#[tokio::test]
async fn requests_do_not_pile_up_behind_a_hung_redis() {
    let shop = Shop::with(&[Serve]).proxies().start().await;
    let goods = shop.goods(json!({"stock": 1000})).await;

    Hang(Redis).strike(&shop, 0, all_are_told_to_come_back(&shop, goods, 300)).await;

    shop.node(Api).ready().await;
    shop.buyer("ann").bought(goods).await;
    shop.balanced().await;
}

#[tokio::test]
async fn buyers_beyond_what_the_api_can_hold_are_told_to_come_back() {
    let shop = Shop::with(&[Serve]).proxies().set("MAX_CONNECTIONS", "20").start().await;
    let goods = shop.goods(json!({"stock": 1000})).await;

    shop.redis.proxy().delay(Duration::from_millis(200));
    let replies = join_all((0..200).map(|n| shop.buyer(&format!("buyer-{n}")).buy(goods).into_future())).await;
    shop.redis.proxy().restore();

    let (accepted, turned_away): (Vec<_>, Vec<_>) = replies.into_iter().partition(|reply| reply.status == 202);
    assert!(!accepted.is_empty() && !turned_away.is_empty(), "{} were accepted", accepted.len());
    turned_away.into_iter().for_each(|reply| drop(reply.refused(503, "unavailable")));
    shop.balanced().await;
    assert_eq!(shop.stock(goods).await[1], accepted.len() as i64);
}
