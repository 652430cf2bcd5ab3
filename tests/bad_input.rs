//! Bad input gets problem JSON that names the cause, and changes nothing.

mod admin;
mod settings;
mod tokens;

use reqwest::Method;

use crate::support::*;

const MAX_MONEY: i64 = (1 << 53) - 1;

/// A shop with ten units of one goods, and no limit that could hide a fault.
async fn shop_and_goods() -> (Shop, i64) {
    let shop = Shop::start().await;
    let goods = shop.goods(json!({"stock": 10, "limit_per_buyer": null})).await;
    (shop, goods)
}

/// No order was queued, and all ten units can still be bought.
async fn assert_untouched(shop: &Shop, goods: i64) {
    assert!(shop.messages(INTAKE).await.is_empty());
    let buyer = shop.buyer("honest");
    assert_eq!(buyer.stored(&buyer.order(items(&[(goods, 10)])).await.accepted()).await["total"], 1000);
    assert_eq!(shop.stock(goods).await, [0, 10, 0]);
    shop.balanced().await;
}

#[track_caller]
fn assert_invalid(reply: Reply, field: &str) {
    assert_eq!(reply["field"], field, "{reply:?}");
    reply.refused(422, "invalid_request");
}

#[tokio::test]
async fn a_body_that_is_not_json_is_malformed() {
    let (shop, goods) = shop_and_goods().await;
    let valid = items(&[(goods, 1)]).to_string();
    let trailing = format!("{valid} x");

    for body in [&b""[..], b"items=1", &valid.as_bytes()[..valid.len() - 1], trailing.as_bytes(), b"{\"\xff\xfe\": 1}"]
    {
        shop.buyer("ann").buy(goods).body(body).await.refused(400, "malformed_request");
    }
    assert_untouched(&shop, goods).await;
}

#[tokio::test]
async fn an_oversized_body_or_header_is_refused() {
    let (shop, goods) = shop_and_goods().await;
    let ann = shop.buyer("ann");
    let padded = format!("{}{}", items(&[(goods, 1)]), " ".repeat(64 * 1024));

    ann.buy(goods).body(padded.clone()).await.refused(413, "body_too_large");
    shop.admin().post("/goods", json!({})).body(padded).await.refused(413, "body_too_large");
    ann.buy(goods).header("x-padding", &"x".repeat(17 * 1024)).await.refused(431, "headers_too_large");

    assert_untouched(&shop, goods).await;
}

#[tokio::test]
async fn a_quantity_must_be_a_whole_number_from_one_to_a_million() {
    let (shop, goods) = shop_and_goods().await;
    let ann = shop.buyer("ann");

    for quantity in
        ["0", "-1", "1000001", "4294967297", "9223372036854775807", "18446744073709551617", "1.5", "\"1\"", "true"]
    {
        let body =
            format!(r#"{{"items": [{{"goods_id": {goods}}}, {{"goods_id": {goods}, "quantity": {quantity}}}]}}"#);
        assert_invalid(ann.buy(goods).body(body).await, "items[1].quantity");
    }
    ann.order(items(&[(goods, 1_000_000)])).await.refused(409, "sold_out");
    assert_untouched(&shop, goods).await;
}

#[tokio::test]
async fn an_order_of_the_wrong_shape_is_refused_with_the_field_at_fault() {
    let (shop, goods) = shop_and_goods().await;
    let line = json!({"goods_id": goods});

    for (body, field) in [
        (json!({}), "items"),
        (json!({"items": []}), "items"),
        (json!({"items": line}), "items"),
        (json!({"items": vec![&line; 21]}), "items"),
        (json!({"items": [{"quantity": 1}]}), "items[0].goods_id"),
        (json!({"items": [{"goods_id": goods.to_string()}]}), "items[0].goods_id"),
        (json!({"items": [{"goods_id": -1}]}), "items[0].goods_id"),
        (json!({"items": [{"goods_id": goods, "price": 1}]}), "items[0].price"),
        (json!({"items": [line], "buyer": "bob"}), "buyer"),
        (json!({"items": [line], "expected_total": -100}), "expected_total"),
        (json!({"items": [line], "expected_total": 99.5}), "expected_total"),
        (json!({"items": [line], "metadata": "x".repeat(1024)}), "metadata"),
    ] {
        assert_invalid(shop.buyer("ann").order(body).await, field);
    }
    assert_untouched(&shop, goods).await;
}

#[tokio::test]
async fn a_total_that_overflows_is_refused() {
    let (shop, goods) = shop_and_goods().await;
    let dear = shop.goods(json!({"price": MAX_MONEY, "stock": 1_000_000, "limit_per_buyer": null})).await;

    // The first two are beyond what JavaScript holds, and the third wraps around to a small number in 64 bits.
    for lines in [&[(dear, 2)][..], &[(dear, 1), (goods, 1)], &[(dear, 2048), (goods, 21)], &[(dear, 1_000_000)]] {
        assert_invalid(shop.buyer("ann").order(items(lines)).await, "items");
    }
    assert_untouched(&shop, goods).await;
}

#[tokio::test]
async fn a_request_key_must_have_1_to_128_bytes() {
    let (shop, goods) = shop_and_goods().await;

    for key in ["", "\"\"", &"k".repeat(129)] {
        assert_invalid(shop.buyer("ann").buy(goods).key(key).await, "Idempotency-Key");
    }
    assert_untouched(&shop, goods).await;
}

#[tokio::test]
async fn a_bad_query_is_refused_with_the_parameter_at_fault() {
    let shop = Shop::start().await;
    let ann = shop.buyer("ann");
    let poll = format!("/v1/orders/{}", ann.bought(shop.goods(json!({})).await).await);

    for (client, path, parameter, values) in [
        (&ann, &*poll, "wait", &["31", "-1", "soon"][..]),
        (&ann, "/v1/orders", "limit", &["0", "201", "ten"]),
        (&ann, "/v1/orders", "cursor", &["1 OR 1=1"]),
        (&ann, "/v1/goods", "on_sale", &["perhaps"]),
        (&ann, "/v1/orders", "state", &["paid"]),
        (&ann, "/v1/goods", "brnad", &["x"]),
        (&shop.admin(), "/refunds", "status", &["due"]),
        (&shop.admin(), "/orders", "next_cursor", &["0_1"]),
        (&shop.admin(), "/orders", "state", &["lost"]),
        (&shop.admin(), "/orders", "goods_id", &["tea"]),
        (&shop.admin(), "/orders", "created_from", &["yesterday"]),
    ] {
        for value in values {
            assert_invalid(client.get(path).query(parameter, value).await, parameter);
        }
    }
    shop.balanced().await;
}

#[tokio::test]
async fn what_does_not_exist_is_a_problem_too() {
    let (shop, goods) = shop_and_goods().await;
    let (ann, admin) = (shop.buyer("ann"), shop.admin());

    ann.get("/v1/nothing").await.refused(404, "not_found");
    admin.get("/nothing").await.refused(404, "not_found");
    ann.request(Method::PUT, "/v1/orders").await.refused(405, "method_not_allowed");
    ann.buy(goods + 1).await.refused(404, "goods_not_found");
    for id in ["0", "999", "tea", "-1", "99999999999999999999999"] {
        ann.poll(id).await.refused(404, "order_not_found");
        admin.get(&format!("/orders/{id}")).await.refused(404, "order_not_found");
        ann.get(&format!("/v1/goods/{id}")).await.refused(404, "goods_not_found");
        admin.patch(&format!("/goods/{id}"), json!({"price": 1})).await.refused(404, "goods_not_found");
    }
    assert_untouched(&shop, goods).await;
}

#[tokio::test]
async fn another_buyers_order_does_not_exist_whether_pending_cached_or_only_stored() {
    let shop = Shop::with(&[Api]).start().await;
    let (ann, bob) = (shop.buyer("ann"), shop.buyer("bob"));
    let sn = ann.buy(shop.goods(json!({})).await).await.accepted();
    let status_key = shop.key(&format!("s:{sn}")).await;
    // With the status key, and then without it.
    let assert_hidden = async || {
        for _ in 0..2 {
            bob.poll(&sn).await.refused(404, "order_not_found");
            bob.poll(&sn).query("wait", "30").await.refused(404, "order_not_found");
            bob.cancel(&sn).await.refused(404, "order_not_found");
            shop.redis::<()>(&["DEL", &status_key]).await;
        }
    };

    assert_hidden().await;
    shop.add(Consumer).await;
    ann.stored(&sn).await;
    assert_hidden().await;

    assert!(bob.list("/v1/orders").await.is_empty());
    assert_eq!(ann.stored(&sn).await["state"], "unpaid");
    shop.balanced().await;
}
