//! An order's life after status 2, in a shop that takes payment through its own service.

mod audit;
mod backend;
mod cancelling;
mod closing;
mod exports;
mod history;
mod paying;
mod races;
mod refunds;

use std::collections::BTreeSet;

use crate::support::*;

/// A shop, goods with one unit at a price of 100, and the number of Ann's order for it.
async fn unpaid_order() -> (Shop, i64, String) {
    let shop = Shop::start().await;
    let goods = shop.goods(json!({"stock": 1})).await;
    let sn = shop.buyer("ann").bought(goods).await;
    (shop, goods, sn)
}

async fn paid_order() -> (Shop, i64, String) {
    let (shop, goods, sn) = unpaid_order().await;
    assert_eq!(pay(&shop, &sn, "first", 100).await.ok()["outcome"], "paid");
    (shop, goods, sn)
}

fn pay(shop: &Shop, sn: &str, payment_id: &str, amount: i64) -> Request {
    shop.service().post(&format!("/orders/{sn}/payments"), json!({"payment_id": payment_id, "amount": amount}))
}

fn amend(shop: &Shop, sn: &str, body: Value) -> Request {
    shop.service().patch(&format!("/orders/{sn}"), body)
}

fn operator_cancel(shop: &Shop, sn: &str, reason: &str) -> Request {
    shop.admin().post(&format!("/orders/{sn}/cancel"), json!({"reason": reason}))
}

fn refund(shop: &Shop, sn: &str, body: Value) -> Request {
    shop.admin().post(&format!("/orders/{sn}/refunds"), body)
}

fn confirm(shop: &Shop, refund_id: &Value, provider_id: &str) -> Request {
    let id = refund_id.as_str().expect("a refund's id is a string");
    shop.service().post(&format!("/refunds/{id}/confirm"), json!({"provider_id": provider_id}))
}

async fn order(shop: &Shop, sn: &str) -> Value {
    shop.service().get(&format!("/orders/{sn}")).await.ok()
}

async fn state(shop: &Shop, sn: &str) -> Value {
    order(shop, sn).await["state"].take()
}

/// So many fields of an object, to compare at once.
fn pick(object: &Value, fields: &[&str]) -> Value {
    fields.iter().map(|field| object[field].clone()).collect()
}

/// Those fields of each entry of an admin list.
async fn listed(shop: &Shop, path: &str, fields: &[&str]) -> Value {
    shop.admin().list(path).await.iter().map(|entry| pick(entry, fields)).collect()
}

/// The first copy of every order event, once all are published.
async fn events(shop: &Shop) -> Vec<Message> {
    eventually_eq(async || shop.number("SELECT COUNT(*) FROM outbox").await, 0).await;
    let (mut messages, mut seen) = (shop.messages(ORDER_EVENTS).await, BTreeSet::new());
    messages.retain(|message| seen.insert(message.json["id"].to_string()));
    messages
}

/// The types of one order's events.
async fn announced(shop: &Shop, sn: &str) -> Vec<String> {
    let own = events(shop).await.into_iter().filter(|message| message.key == sn);
    own.map(|message| message.headers["type"].clone()).collect()
}

async fn count_announced(shop: &Shop, kind: &str) -> usize {
    events(shop).await.iter().filter(|message| message.json["type"] == kind).count()
}
