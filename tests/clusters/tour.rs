//! One pass over all that a shop does, for servers and accounts on which every statement and command must work.

use crate::support::*;
use crate::webhooks::receiver::{Manner, Receiver};

pub async fn everything(shop: &Shop) {
    let goods = catalogue(shop).await;
    let sns = sale(shop, goods).await;
    money(shop, goods, &sns).await;
    lists(shop, goods).await;
    closing(shop).await;
    webhooks(shop).await;
    faulty_message(shop).await;

    let status = shop.admin().get("/status").await.ok();
    assert!(status["consumers"][0].is_object() && status["partitions"][0].is_object(), "{status}");
    assert_eq!(shop.admin().get("/audit").await.ok()["balanced"], true);
}

async fn catalogue(shop: &Shop) -> i64 {
    let admin = shop.admin();
    let body = json!({"name": "龙井 Tea 🍵", "price": 100, "stock": {"east": 100, "west": 50}, "approved": true,
        "brand": "Hill", "category": "Drinks", "limit_group": "tea", "limit_per_buyer": 2, "ends_at": in_seconds(3600)});
    let create = admin.post("/goods", body).key("create");
    let goods = create.clone().await.expect(201)["id"].as_i64().unwrap();
    assert_eq!(create.await["id"], goods);
    shop.goods(json!({"name": "Cup", "limit_group": "tea"})).await;
    assert_eq!(shop.edit(goods, json!({"description": "100% leaf"})).await["name"], "龙井 Tea 🍵");

    let adjust =
        admin.post(&format!("/goods/{goods}/stock"), json!({"delta": 50, "warehouse": "west", "reason": "补货"}));
    adjust.clone().key("adjust").await.ok();
    adjust.key("adjust").await.ok();
    assert_eq!(admin.list(&format!("/goods/{goods}/stock-adjustments?limit=1")).await[0]["reason"], "补货");
    assert_eq!(shop.stock(goods).await, [200, 0, 0]);
    goods
}

/// Returns the winners' order numbers, with their buyers.
async fn sale(shop: &Shop, goods: i64) -> Vec<(String, String)> {
    let crowd = || shop.crowd(goods, 300).named("fan");
    let sale = crowd().await;
    sale.all_stored(shop).await;
    assert_eq!((sale.accepted.len(), sale.refusals("sold_out")), (200, 100));

    shop.flush_redis().await;
    assert_eq!(crowd().await.accepted, sale.accepted);
    let (sn, buyer) = sale.accepted.first_key_value().unwrap();
    assert_eq!(shop.buyer(buyer).get(&format!("/v1/goods/{goods}/my-order")).await.ok()["sn"], **sn);
    assert_eq!(shop.buyer(buyer).list("/v1/orders").await[0]["items"][0]["name"], "龙井 Tea 🍵");
    sale.accepted.into_iter().collect()
}

/// The first order is paid twice and refunded in two parts, the second paid, and the rest cancelled.
async fn money(shop: &Shop, goods: i64, sns: &[(String, String)]) {
    let (admin, path) = (shop.admin(), |order: usize, action| format!("/orders/{}{action}", sns[order].0));
    let pay = async |order, id, amount| {
        admin.post(&path(order, "/payments"), json!({"payment_id": id, "amount": amount})).await.ok()["outcome"].take()
    };
    admin.patch(&path(0, ""), json!({"amount_due": 90, "shop_metadata": {"城市": "杭州"}})).await.ok();
    // Ids that differ only in letter case are two payments.
    let outcomes = [pay(0, "a", 90).await, pay(0, "a", 90).await, pay(0, "A", 90).await, pay(1, "b", 100).await];
    assert_eq!(outcomes, ["paid", "paid", "refund_due", "paid"]);
    admin.post(&path(0, "/refunds"), json!({"amount": 10})).key("part").await.expect(201);
    admin.post(&path(0, "/refunds"), json!({"restock": true, "reason": "退货"})).await.expect(201);
    for refund in admin.list("/refunds?state=due&limit=2").await {
        let id = refund["id"].as_str().unwrap();
        admin.post(&format!("/refunds/{id}/confirm"), json!({"provider_id": id})).await.ok();
    }
    let order = admin.get(&path(0, "")).await.ok();
    assert_eq!((&order["state"], &order["shop_metadata"]["城市"]), (&json!("refunded"), &json!("杭州")));
    assert!(admin.list(&path(0, "/history")).await.iter().any(|step| step["reason"] == "退货"));

    shop.buyer(&sns[2].1).cancel(&sns[2].0).await.ok();
    admin.post(&path(3, "/cancel"), json!({"reason": "asked"})).await.ok();
    let rest = admin.post(&format!("/goods/{goods}/cancel-unpaid"), json!({"reason": "wrong price"})).await.ok();
    assert_eq!(rest["cancelled"], 196);
    assert_eq!(shop.stock(goods).await, [199, 0, 1]);
}

async fn lists(shop: &Shop, goods: i64) {
    let (admin, past, future) = (shop.admin(), in_seconds(-3600), in_seconds(3600));
    let paid = admin.list("/orders?state=paid").await.remove(0);
    let (sn, buyer) = (paid["sn"].as_str().unwrap(), paid["buyer"].as_str().unwrap());

    for (path, rows) in [
        ("/orders?limit=70".to_owned(), 200),
        (format!("/orders?goods_id={goods}&state=cancelled"), 198),
        (format!("/orders?buyer={buyer}"), 1),
        (format!("/orders?created_from={past}&created_to={future}"), 200),
        (format!("/orders?paid_from={past}&paid_to={future}&limit=1"), 2),
        (format!("/payments?from={past}&to={future}&limit=1"), 3),
        ("/payments?outcome=refund_due".to_owned(), 1),
        (format!("/payments?sn={sn}"), 1),
        (format!("/refunds?from={past}&to={future}&state=completed&limit=1"), 3),
        (format!("/refunds?sn={sn}"), 0),
    ] {
        assert_eq!(admin.list(&path).await.len(), rows, "{path}");
        let export = admin.get(&path).header("accept", "text/csv").await.expect(200);
        assert_eq!(export.text.lines().count(), 1 + rows, "{path}");
    }
    for (query, rows) in [
        ("limit=1", 2),
        ("q=龙井+TEA", 1),
        ("q=%25", 1),
        ("brand=hill&category=drinks", 1),
        ("limit_group=tea&on_sale=true", 2),
    ] {
        assert_eq!(admin.list(&format!("/goods?{query}")).await.len(), rows, "{query}");
        eventually_eq(async || shop.stranger().list(&format!("/v1/goods?{query}")).await.len(), rows).await;
    }
}

async fn closing(shop: &Shop) {
    let goods = shop.goods(json!({"pay_within_seconds": 1})).await;
    let sn = shop.buyer("late").bought(goods).await;
    eventually_eq(async || shop.buyer("late").stored(&sn).await["state"].take(), "closed").await;
}

/// A delivery dies, is resent and arrives.
async fn webhooks(shop: &Shop) {
    let (admin, receiver) = (shop.admin(), Receiver::subscribe(shop, json!(["order.created"])).await);
    receiver.behave(Manner::Answers(500));
    receiver.send_test(shop).await;
    shop.buyer("heard").bought(shop.goods(json!({})).await).await;
    eventually_eq(async || receiver.listed(shop).await["dead"].take(), 2).await;

    receiver.behave(Manner::Answers(204));
    let first = receiver.dead_letters(shop).await.remove(0);
    admin.post(&format!("/dead-letters/{}/resend", first["id"]), json!({})).await.expect(202);
    assert_eq!(admin.post("/dead-letters/resend?kind=webhook", json!({})).await.expect(202)["resent"], 1);
    eventually_eq(async || receiver.count(), 2).await;
    admin.delete(&format!("/webhooks/{}", receiver.id)).await.expect(204);
}

async fn faulty_message(shop: &Shop) {
    let dead = async || shop.admin().list("/dead-letters?kind=intake").await;
    shop.produce(INTAKE, "nobody", &[], b"\xff garbage").await;
    eventually_eq(async || dead().await.len(), 1).await;
    shop.admin().delete(&format!("/dead-letters/{}", dead().await[0]["id"])).await.expect(204);
}
