//! A MySQL that comes back from a backup, beside a Redis and a Kafka that have moved on.

mod upgrade;

use std::collections::BTreeMap;
use std::process::Command;

use flashsale::local::Installer;
use rdkafka::admin::AdminOptions;
use url::Url;

use crate::support::*;

/// The manual's backup. Without a conda client the server is the system's, and so is this program.
async fn dump(shop: &Shop) -> String {
    let installed = Installer::for_user().unwrap().conda(&["mysql-client=8.4.2"]).await;
    let mut command = Command::new(installed.map_or("mysqldump".into(), |dir| dir.join("bin/mysqldump")));
    let url = Url::parse(&shop.mysql.address).unwrap();
    command.args(["--no-defaults", "--single-transaction", "--hex-blob", "--skip-comments"]);
    command.args(["-h127.0.0.1", "-P", &url.port().unwrap().to_string(), "-u", url.username(), &shop.namespace]);
    command.env("MYSQL_PWD", url.password().unwrap());
    run(command).await.succeeded()
}

async fn restore(shop: &Shop, dump: &str) {
    for node in shop.nodes() {
        node.stop().await;
    }
    shop.execute(&format!("DROP DATABASE {0}; CREATE DATABASE {0}; USE {0}; {dump}", shop.namespace)).await;
    shop.run(&["migrate", "--restored"]).await.succeeded();
}

async fn pay(shop: &Shop, sn: &str) -> Value {
    let payment = json!({"payment_id": format!("paid-{sn}"), "amount": 100});
    shop.service().post(&format!("/orders/{sn}/payments"), payment).await.ok()["outcome"].take()
}

async fn all_announced(shop: &Shop) {
    eventually_eq(async || shop.number("SELECT COUNT(*) FROM outbox").await, 0).await;
}

#[tokio::test]
async fn a_restore_loses_what_was_stored_after_the_backup_and_nothing_else() {
    let shop = Shop::with(&[Api, Consumer, Worker]).start().await;
    let goods = shop.goods(json!({"stock": 20})).await;
    let [ann, bob, cat, dan] = ["ann", "bob", "cat", "dan"].map(|name| shop.buyer(name));
    let kept = ann.buy(goods).key("k").await.accepted();
    ann.stored(&kept).await;
    let backup = dump(&shop).await;

    pay(&shop, &kept).await;
    let lost_version = ann.stored(&kept).await["version"].as_i64().unwrap();
    let lost = bob.bought(goods).await;
    shop.restock(goods, 5).await;
    shop.edit(goods, json!({"name": "Green tea"})).await;
    shop.crowd(goods, 10).await.all_stored(&shop).await;
    let lost_goods = shop.goods(json!({})).await;
    shop.node(Consumer).stop().await;
    let (queued, orphan) = (cat.buy(goods).await.accepted(), dan.buy(lost_goods).await.accepted());
    all_announced(&shop).await;

    restore(&shop, &backup).await;
    shop.add(Serve).await;

    assert_eq!(ann.buy(goods).key("k").insist().await.accepted(), kept);
    assert_eq!(ann.stored(&kept).await["state"], "unpaid");
    cat.stored(&queued).await;
    assert_eq!(dan.result(&orphan).await["status"], 3);
    assert_eq!(shop.number(&format!("SELECT COUNT(*) FROM orders WHERE sn = {lost}")).await, 0);
    assert_eq!(shop.stranger().get(&format!("/v1/goods/{goods}")).await.ok()["name"], "Tea");

    // The shop reports its payments again, and no money is kept for an order that is gone.
    assert_eq!([pay(&shop, &kept).await, pay(&shop, &lost).await], ["paid", "refund_due"]);
    // No id, number or version is given out a second time.
    assert!(ann.stored(&kept).await["version"].as_i64().unwrap() > lost_version);
    assert!(shop.goods(json!({})).await > lost_goods);
    assert!(bob.bought(goods).await > orphan);
    // Redis had counted 13 of 25 units, and MySQL knows of 3 of 20.
    let sale = shop.crowd(goods, 30).await;
    sale.all_stored(&shop).await;
    assert_eq!((sale.accepted.len(), shop.stock(goods).await), (17, [0, 19, 1]));

    all_announced(&shop).await;
    let mut events = BTreeMap::new();
    for event in shop.messages(ORDER_EVENTS).await.into_iter().chain(shop.messages(GOODS_EVENTS).await) {
        let first = events.entry(event.json["id"].to_string()).or_insert(event.json.clone());
        assert_eq!(*first, event.json, "two events have one id");
    }
    shop.balanced().await;
}

#[tokio::test]
async fn orders_that_kafka_still_has_come_back_unpaid_when_the_group_starts_over() {
    let shop = Shop::start().await;
    let goods = shop.goods(json!({"stock": 30})).await;
    shop.crowd(goods, 10).await.all_stored(&shop).await;
    let backup = dump(&shop).await;
    let later = shop.crowd(goods, 10).await;
    later.all_stored(&shop).await;
    let paid = later.accepted.keys().next().unwrap();
    pay(&shop, paid).await;

    restore(&shop, &backup).await;
    let group = shop.topic_name("flashsale-orders");
    shop.kafka_admin().delete_groups(&[&group], &AdminOptions::new()).await.unwrap().remove(0).unwrap();
    shop.add(Serve).await;

    later.all_stored(&shop).await;
    assert_eq!(shop.stock(goods).await, [10, 20, 0]);
    assert_eq!(pay(&shop, paid).await, "paid");
    assert_eq!(shop.crowd(goods, 15).await.accepted.len(), 10);
    shop.balanced().await;
}
