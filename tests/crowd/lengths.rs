//! Each stated size is taken in full and comes back whole, and one more is refused by name.

use crate::support::*;

/// Four bytes in UTF-8, so that a column which counts bytes would show.
const WIDE: &str = "🍵";

#[track_caller]
fn assert_too_long(reply: Reply, field: &str) {
    assert_eq!(reply.refused(422, "invalid_request")["field"], field);
}

#[tokio::test]
async fn the_texts_of_goods_have_their_stated_lengths() {
    let shop = Shop::start().await;
    let labels = ["sku", "brand", "category", "limit_group", "requires"].map(|field| (field, 64));
    let fields = [&labels[..], &[("name", 200), ("image_url", 2000), ("description", 10_000)]].concat();
    let longest: Value = fields.iter().map(|&(field, chars)| (field, WIDE.repeat(chars))).collect();

    let goods = shop.goods(longest.clone()).await;

    let stored = shop.admin().get(&format!("/goods/{goods}")).await.ok();
    for (field, chars) in fields {
        assert_eq!(stored[field], longest[field], "{field}");
        let mut body = json!({"name": "Tea", "price": 1, "stock": 1});
        body[field] = "x".repeat(chars + 1).into();
        assert_too_long(shop.admin().post("/goods", body).await, field);
    }
    shop.stranger().get("/v1/goods").query("q", &WIDE.repeat(200)).await.ok();
    assert_too_long(shop.stranger().get("/v1/goods").query("q", &"x".repeat(201)).await, "q");
    shop.balanced().await;
}

#[tokio::test]
async fn the_largest_order_is_stored_paid_and_refunded() {
    let shop = Shop::start().await;
    // One line over every warehouse is one item for each.
    let stock: Value = (0..100).map(|number| (format!("{}{number:02}", WIDE.repeat(62)), 1)).collect();
    let fields = json!({"name": WIDE.repeat(200), "sku": WIDE.repeat(64), "stock": stock, "limit_per_buyer": null});
    let mut lines = Vec::new();
    for _ in 0..20 {
        lines.push((shop.goods(fields.clone()).await, 100));
    }
    let (buyer, metadata) = (shop.buyer(&WIDE.repeat(16)), json!("m".repeat(1022)));
    let body = json!({"items": items(&lines)["items"], "metadata": metadata});

    let sn = buyer.order(body).key(&"k".repeat(128)).await.accepted();

    let order = buyer.stored(&sn).await;
    assert_eq!((order["items"].as_array().unwrap().len(), &order["metadata"]), (2000, &metadata));
    let post = |action, body| shop.admin().post(&format!("/orders/{sn}/{action}"), body);
    let pay = |bytes| post("payments", json!({"payment_id": "p".repeat(bytes), "amount": order["total"]}));
    assert_too_long(pay(129).await, "payment_id");
    assert_eq!(pay(128).await.ok()["outcome"], "paid");
    let refund = |chars| post("refunds", json!({"reason": WIDE.repeat(chars), "restock": true}));
    assert_too_long(refund(501).await, "reason");
    assert_eq!(refund(500).await.expect(201)["reason"], WIDE.repeat(500));
    eventually_eq(async || shop.number("SELECT COUNT(*) FROM outbox").await, 0).await;
    shop.balanced().await;
}

#[tokio::test]
async fn a_page_has_50_entries_unless_up_to_200_are_asked_for() {
    let shop = Shop::start().await;
    let goods = shop.goods(json!({"stock": 201, "limit_per_buyer": null})).await;
    shop.crowd(goods, 1).named("ann").taps(201).await.all_stored(&shop).await;

    for (client, path) in [(shop.buyer("ann-0"), "/v1/orders"), (shop.admin(), "/orders")] {
        for (request, entries) in [(client.get(path), 50), (client.get(path).query("limit", "200"), 200)] {
            assert_eq!(request.await.ok()["data"].as_array().unwrap().len(), entries);
        }
    }
    assert_too_long(shop.stranger().get("/v1/goods?limit=201").await, "limit");
    for list in ["goods", "orders", "payments", "refunds", "dead-letters"] {
        assert_too_long(shop.admin().get(&format!("/{list}?limit=201")).await, "limit");
    }
    shop.balanced().await;
}

#[tokio::test]
async fn there_is_room_for_100_webhooks_with_urls_of_2000_characters() {
    // With no worker, nothing is ever sent to them.
    let shop = Shop::with(&[Api]).start().await;
    let url = |chars| format!("{:x<chars$}", format!("{}/", shop.node(Api).url));
    let add = |chars| shop.admin().post("/webhooks", json!({"url": url(chars)}));

    assert_too_long(add(2001).await, "url");
    for _ in 0..100 {
        add(2000).await.expect(201);
    }
    add(100).await.refused(409, "too_many_webhooks");
    assert_eq!(shop.admin().list("/webhooks").await.len(), 100);
    shop.balanced().await;
}
