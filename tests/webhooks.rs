//! Subscribers hear of every change that they chose, signed as Standard Webhooks.

mod example;
mod failures;
mod isolation;
mod pruning;
pub mod receiver;

use std::collections::{BTreeMap, BTreeSet};

use self::receiver::{Manner, Receiver};
use crate::support::*;

/// Retries often, and for longer than a test lasts.
fn persistent(roles: &[Role]) -> ShopBuilder {
    Shop::with(roles).set("RETRY_LADDER", &["200ms"; 1000].join(","))
}

/// Waits until every change so far is published, and has its deliveries.
async fn relayed(shop: &Shop) {
    eventually_eq(async || shop.number("SELECT COUNT(*) FROM outbox").await, 0).await;
}

/// Waits until no delivery is left, dead or alive.
async fn drained(shop: &Shop) {
    relayed(shop).await;
    eventually_eq(async || shop.number("SELECT COUNT(*) FROM deliveries").await, 0).await;
}

async fn pay(shop: &Shop, sn: &str) {
    shop.service().post(&format!("/orders/{sn}/payments"), json!({"payment_id": sn, "amount": 100})).await.ok();
}

async fn refund_and_confirm(shop: &Shop, sn: &str) {
    let refund = shop.admin().post(&format!("/orders/{sn}/refunds"), json!({})).await.expect(201);
    let confirm = format!("/refunds/{}/confirm", refund["id"].as_str().unwrap());
    shop.service().post(&confirm, json!({"provider_id": "bank-1"})).await.ok();
}

#[tokio::test]
async fn a_subscriber_gets_the_types_that_it_chose_exactly_as_kafka_has_them() {
    let shop = Shop::with(&[Api]).start().await;
    let all = Receiver::subscribe(&shop, json!(null)).await;
    let money = Receiver::subscribe(&shop, json!(["order.paid", "refund.due"])).await;
    let goods = shop.goods(json!({"name": "龙井 🍵", "limit_per_buyer": null})).await;
    let (gone, quick) = (shop.goods(json!({"stock": 1})).await, shop.goods(json!({"pay_within_seconds": 1})).await);
    let ann = shop.buyer("ann");
    ann.buy(gone).await.accepted();
    shop.restock(gone, -1).await;
    shop.add(Serve).await;

    let closed = ann.bought(quick).await;
    ann.cancel(&ann.bought(goods).await).await.ok();
    let sn = ann.bought(goods).await;
    shop.service().patch(&format!("/orders/{sn}"), json!({"shop_metadata": "gift"})).await.ok();
    pay(&shop, &sn).await;
    refund_and_confirm(&shop, &sn).await;
    eventually_eq(async || ann.stored(&closed).await["state"].take(), "closed").await;
    drained(&shop).await;

    let published = [shop.messages(ORDER_EVENTS).await, shop.messages(GOODS_EVENTS).await].concat();
    let by_id = |message: Message| (message.json["id"].as_str().unwrap().to_owned(), message.json);
    assert_eq!(all.events(), published.into_iter().map(by_id).collect::<BTreeMap<_, _>>());
    let every_type = "goods.changed order.cancelled order.closed order.created order.failed order.paid \
                      order.refunded order.refunding order.updated refund.completed refund.due";
    assert_eq!(all.types().join(" "), every_type);
    assert_eq!(money.types(), ["order.paid", "refund.due"]);
    assert_ne!(all.secret, money.secret);
    shop.balanced().await;
}

#[tokio::test]
async fn a_subscriber_hears_of_changes_from_the_moment_that_it_was_added() {
    let shop = Shop::with(&[Api, Consumer]).start().await;
    let goods = shop.goods(json!({"limit_per_buyer": null})).await;
    let ann = shop.buyer("ann");
    ann.bought(goods).await;
    let first = Receiver::subscribe(&shop, json!(null)).await;
    let mut expected = vec![(first, ann.bought(goods).await)];
    shop.add(Worker).await;

    for _ in 0..5 {
        let receiver = Receiver::subscribe(&shop, json!(null)).await;
        expected.push((receiver, ann.bought(goods).await));
    }

    drained(&shop).await;
    for (number, (receiver, _)) in expected.iter().enumerate() {
        let heard: Vec<_> = receiver.events().into_values().map(|mut event| event["data"]["sn"].take()).collect();
        assert_eq!(heard, expected[number..].iter().map(|(_, sn)| json!(sn)).collect::<Vec<_>>());
    }
    shop.balanced().await;
}

#[tokio::test]
async fn a_test_event_goes_to_that_subscriber_alone_whatever_types_it_chose() {
    let shop = Shop::start().await;
    let tested = Receiver::subscribe(&shop, json!(["order.paid"])).await;
    let other = Receiver::subscribe(&shop, json!(null)).await;

    tested.send_test(&shop).await;
    tested.send_test(&shop).await;

    drained(&shop).await;
    assert_eq!((tested.events().len(), tested.types()), (2, vec!["webhook.test".into()]));
    assert_eq!(other.attempts().len() + shop.messages(ORDER_EVENTS).await.len(), 0);
    shop.admin().post("/webhooks/999/test", json!({})).await.refused(404, "not_found");
    shop.balanced().await;
}

#[tokio::test]
async fn a_subscription_needs_a_web_address_and_known_types_and_its_secret_is_shown_once() {
    let shop = Shop::start().await;
    let receiver = Receiver::subscribe(&shop, json!(["order.paid"])).await;
    let url = &receiver.url;
    let guarded = json!({"url": url.replace("//", "//shop:hunter2@"), "events": ["order.failed"]});
    shop.admin().post("/webhooks", guarded).await.expect(201);

    for (body, field) in [
        (json!({"url": "points"}), "url"),
        (json!({"url": url.replace("http", "ftp")}), "url"),
        (json!({"url": format!("{url}?{}", "x".repeat(2000))}), "url"),
        (json!({"url": url, "events": ["order.shipped"]}), "events[0]"),
    ] {
        assert_eq!(shop.admin().post("/webhooks", body).await.refused(422, "invalid_request")["field"], field);
    }

    receiver.send_test(&shop).await;
    drained(&shop).await;
    let list = shop.admin().get("/webhooks").await;
    assert_eq!(list["data"].as_array().unwrap().len(), 2);
    assert!(!list.text.contains("hunter2"), "{list:?}");
    assert_eq!([&list["data"][1]["url"], &list["data"][1]["events"]], [&json!(url), &json!(["order.paid"])]);
    let key = receiver.secret.strip_prefix("whsec_").unwrap();
    assert!(!list.text.contains(key) && !shop.node(Worker).log().contains(key));
    shop.balanced().await;
}

#[tokio::test]
async fn approving_editing_and_withdrawing_goods_are_announced_with_rising_versions() {
    let shop = Shop::start().await;
    let goods = shop.goods(json!({"approved": false})).await;
    let receiver = Receiver::subscribe(&shop, json!(["goods.changed"])).await;

    for change in [json!({"approved": true}), json!({"name": "Coffee"}), json!({"approved": false})] {
        shop.edit(goods, change.clone()).await;
        shop.edit(goods, change).await;
    }

    drained(&shop).await;
    let summary = |data: &Value| json!([data["version"], data["name"], data["approved"]]);
    let heard: Value = receiver.events().values().map(|event| summary(&event["data"])).collect();
    assert_eq!(heard, json!([[2, "Tea", true], [3, "Coffee", true], [4, "Coffee", false]]));
    let keys: BTreeSet<_> = shop.messages(GOODS_EVENTS).await.into_iter().map(|message| message.key).collect();
    assert_eq!(keys, [goods.to_string()].into());
    shop.balanced().await;
}
