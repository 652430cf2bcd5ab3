//! What an earlier release left in MySQL, Redis and Kafka must open and settle. See `tests/fixtures/upgrade/README.md`.

use std::path::Path;
use std::{env, fs};

use super::{dump, pay};
use crate::support::*;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/upgrade");
const FILES: [&str; 3] = ["dump.sql", "hold.json", "message.json"];

/// Leaves a shop in the middle of its work. With no worker, its events are unsent and an overdue order is unclosed.
async fn leave_behind(dir: &Path) {
    let shop = Shop::with(&[Api, Consumer]).start().await;
    let fields = json!({"name": "龙井 Tea", "sku": "T-1", "stock": {"east": 2, "west": 8}, "limit_group": "tea"});
    let goods = shop.goods(fields).await;
    for buyer in ["paid", "refunded"] {
        let sn = shop.buyer(buyer).bought(goods).await;
        pay(&shop, &sn).await;
        if buyer == "refunded" {
            shop.admin().post(&format!("/orders/{sn}/refunds"), json!({"restock": true})).await.expect(201);
        }
    }
    shop.edit(goods, json!({"pay_within_seconds": 1})).await;
    shop.buyer("overdue").bought(goods).await;
    shop.edit(goods, json!({"pay_within_seconds": 1800})).await;

    shop.node(Consumer).stop().await;
    let body = json!({"items": [{"goods_id": goods}], "metadata": {"address": 7}});
    let held = shop.buyer("held").order(body.clone()).key("k").await.accepted();
    shop.buyer("queued").order(body).key("k").await.accepted();
    let hold: Vec<u8> = shop.redis(&["HGET", &shop.key("holds").await, &held]).await;
    let message = shop.messages(INTAKE).await.into_iter().find(|message| message.key == "queued").unwrap();
    // Without MySQL's own collation, it loads into MariaDB too.
    let dump = dump(&shop).await.replace(" COLLATE=utf8mb4_0900_ai_ci", "");

    fs::create_dir(dir).unwrap();
    for (name, bytes) in FILES.into_iter().zip([dump.into_bytes(), hold, message.value]) {
        fs::write(dir.join(name), bytes).unwrap();
    }
}

async fn assert_opens_and_settles(dir: &Path) {
    let [dump, hold, message] = FILES.map(|name| fs::read_to_string(dir.join(name)).unwrap());
    let sn = |intake: &str| serde_json::from_str::<Value>(intake).unwrap()["sn"].as_str().unwrap().to_owned();
    let shop = Shop::with(&[]).start().await;
    shop.execute(&format!("{dump} UPDATE deployment SET namespace = '{}'", shop.namespace)).await;
    shop.redis::<()>(&["HSET", &shop.key("holds").await, &sn(&hold), &hold]).await;
    shop.run(&["migrate"]).await.succeeded();
    shop.produce(INTAKE, "queued", &[("sn", &sn(&message))], message.as_bytes()).await;

    shop.add(Serve).await;

    let orders = async |buyer| shop.buyer(buyer).list("/v1/orders").await;
    let states =
        [("paid", "paid"), ("refunded", "refunding"), ("overdue", "closed"), ("held", "unpaid"), ("queued", "unpaid")];
    for (buyer, state) in states {
        eventually_eq(
            async || orders(buyer).await.into_iter().map(|mut order| order["state"].take()).collect::<Vec<_>>(),
            [state],
        )
        .await;
    }
    let order = shop.buyer("held").stored(&sn(&hold)).await;
    assert_eq!((&order["items"][0]["name"], &order["metadata"]), (&json!("龙井 Tea"), &json!({"address": 7})));
    assert_eq!(pay(&shop, &sn(&message)).await, "paid");
    let refund = shop.admin().list("/refunds?state=due").await.remove(0);
    let confirm = format!("/refunds/{}/confirm", refund["id"].as_str().unwrap());
    shop.service().post(&confirm, json!({"provider_id": "r"})).await.ok();

    let goods = order["items"][0]["goods_id"].as_i64().unwrap();
    shop.buyer("paid").buy(goods).insist().await.refused(409, "limit_reached");
    assert_eq!(shop.crowd(goods, 10).await.accepted.len(), 7);
    let announced =
        async || shop.messages(ORDER_EVENTS).await.iter().any(|event| event.json["type"] == "order.refunding");
    eventually("the old outbox is published", announced).await;
    shop.balanced().await;
}

#[tokio::test]
async fn what_earlier_releases_left_behind_opens_and_settles() {
    let entries = fs::read_dir(FIXTURES).unwrap().map(|entry| entry.unwrap().path());
    let releases: Vec<_> = entries.filter(|path| path.is_dir()).collect();
    assert!(!releases.is_empty());
    for release in releases {
        assert_opens_and_settles(&release).await;
    }
}

#[tokio::test]
#[ignore = "slow: also makes the fixtures, when UPGRADE_FIXTURE names their folder"]
async fn what_this_release_leaves_behind_opens_and_settles() {
    let scratch = Scratch::new().await;
    let dir = env::var_os("UPGRADE_FIXTURE").map_or(scratch.join("left"), |name| Path::new(FIXTURES).join(name));
    leave_behind(&dir).await;
    assert_opens_and_settles(&dir).await;
}
