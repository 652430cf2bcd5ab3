//! An operator's mistakes.

use super::{MAX_MONEY, assert_invalid, assert_untouched, shop_and_goods};
use crate::support::*;

#[tokio::test]
async fn a_bad_field_of_goods_is_named_and_nothing_is_created_or_edited() {
    let (shop, goods) = shop_and_goods().await;
    let admin = shop.admin();
    let before = admin.list("/goods").await;

    for (field, value) in [
        ("name", json!(" ")),
        ("name", json!("茶".repeat(201))),
        ("price", json!(-1)),
        ("price", json!(19.99)),
        ("price", json!("100")),
        ("price", json!(MAX_MONEY + 1)),
        ("stock", json!(-1)),
        ("stock", json!(1_000_000_000_001_i64)),
        ("stock", json!({})),
        ("stock", json!({"east": -1})),
        ("stock", json!({"": 1})),
        ("stock", (0..101).map(|number| (format!("w{number}"), 1)).collect()),
        ("limit_per_buyer", json!(0)),
        ("pay_within_seconds", json!(0)),
        ("starts_at", json!("2030-01-01 10:00")),
        ("ends_at", json!("2030-02-30T00:00:00Z")),
        ("sku", json!("x".repeat(65))),
        ("approved", json!("yes")),
        ("colour", json!("red")),
    ] {
        let mut body = json!({"name": "Tea", "price": 100, "stock": 10});
        body[field] = value.clone();
        assert_invalid(admin.post("/goods", body).await, field);
        assert_invalid(admin.patch(&format!("/goods/{goods}"), json!({"brand": "New", field: value})).await, field);
    }

    assert_eq!(admin.list("/goods").await, before);
    assert_untouched(&shop, goods).await;
}

#[tokio::test]
async fn goods_must_be_complete_and_consistent() {
    let (shop, goods) = shop_and_goods().await;
    let (admin, path) = (shop.admin(), format!("/goods/{goods}"));
    shop.edit(goods, json!({"starts_at": in_seconds(-60)})).await;

    assert_invalid(admin.post("/goods", json!({"price": 1, "stock": 1})).await, "name");
    assert_invalid(admin.post("/goods", json!({"name": "Tea", "stock": 1})).await, "price");
    assert_invalid(admin.post("/goods", json!({"name": "Tea", "price": 1})).await, "stock");
    assert_invalid(admin.patch(&path, json!({"ends_at": in_seconds(-120)})).await, "ends_at");
    assert_invalid(admin.patch(&path, json!({"limit_group": "late"})).await, "limit_group");
    assert_invalid(admin.patch(&path, json!({"stock": 5})).await, "stock");

    assert_untouched(&shop, goods).await;
}

#[tokio::test]
async fn a_stock_adjustment_must_be_possible_and_say_where() {
    let (shop, goods) = shop_and_goods().await;
    let spread = shop.goods(json!({"stock": {"east": 1, "west": 5}})).await;
    let adjust = |goods: i64, body| shop.admin().post(&format!("/goods/{goods}/stock"), body);

    for body in [json!({}), json!({"delta": 1.5}), json!({"delta": i64::MAX}), json!({"delta": i64::MIN})] {
        assert_invalid(adjust(goods, body).await, "delta");
    }
    adjust(goods, json!({"delta": -11})).await.refused(409, "insufficient_stock");
    adjust(spread, json!({"delta": -2, "warehouse": "east"})).await.refused(409, "insufficient_stock");
    assert_invalid(adjust(spread, json!({"delta": 1})).await, "warehouse");
    adjust(spread + 1, json!({"delta": 1})).await.refused(404, "goods_not_found");

    assert_eq!(shop.stock(spread).await, [6, 0, 0]);
    assert_untouched(&shop, goods).await;
}
