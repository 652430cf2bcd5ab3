//! When goods are on sale, and on what terms. A change binds at every API by the time it is answered.

use crate::support::*;

/// A shop whose buyers are at one API and whose operator is at another.
struct Apart {
    shop: Shop,
}

impl Apart {
    async fn start() -> Self {
        Self { shop: Shop::with(&[Serve, Api]).start().await }
    }

    fn buyer(&self, name: &str) -> Client {
        self.shop.buyer(name).via(&self.shop.nodes()[1].url)
    }

    async fn edit(&self, goods: i64, fields: Value) {
        let operator = self.shop.admin().via(&self.shop.nodes()[0].admin_url);
        operator.patch(&format!("/admin/v1/goods/{goods}"), fields).await.ok();
    }
}

#[tokio::test]
async fn requests_before_the_opening_take_nothing() {
    let shop = Shop::start().await;
    let goods = shop.goods(json!({"stock": 100, "starts_at": in_seconds(3600)})).await;

    assert_eq!(shop.crowd(goods, 100).named("early").await.refusals("not_started"), 100);
    assert_eq!(shop.stock(goods).await, [100, 0, 0]);
    shop.edit(goods, json!({"starts_at": null})).await;

    let sale = shop.crowd(goods, 100).named("early").await;
    assert_eq!(sale.accepted.len(), 100);
    sale.all_stored(&shop).await;
    shop.balanced().await;
}

#[tokio::test]
async fn a_sale_opens_and_ends_by_the_clock() {
    let shop = Shop::start().await;
    let moment = json!(in_seconds(2));
    let opening = shop.goods(json!({"starts_at": moment})).await;
    let ending = shop.goods(json!({"ends_at": moment, "stock": 10_000, "limit_per_buyer": null})).await;
    let ann = shop.buyer("ann");

    for (goods, awaited) in [(opening, ""), (ending, "ended")] {
        eventually_eq(async || ann.buy(goods).await.code().to_owned(), awaited).await;
        assert!(jiff::Timestamp::now() >= time(&moment), "too early");
    }
    shop.balanced().await;
}

#[tokio::test]
async fn times_go_in_with_any_offset_and_come_out_in_utc() {
    let shop = Shop::start().await;
    let goods =
        shop.goods(json!({"starts_at": "2020-01-01T08:00:00+08:00", "ends_at": "2020-01-02T00:00:00.5Z"})).await;

    let seen = shop.stranger().get(&format!("/v1/goods/{goods}")).await.ok();

    assert_eq!([&seen["starts_at"], &seen["ends_at"]], ["2020-01-01T00:00:00.000Z", "2020-01-02T00:00:00.500Z"]);
    shop.buyer("ann").buy(goods).await.refused(409, "ended");
    shop.balanced().await;
}

#[tokio::test]
async fn every_change_that_stops_a_sale_binds_at_once_and_so_does_undoing_it() {
    let apart = Apart::start().await;
    let goods = apart.shop.goods(json!({"limit_per_buyer": null})).await;
    let ann = apart.buyer("ann");
    ann.bought(goods).await;

    for (field, stopping, undoing, status, code) in [
        ("paused", json!(true), json!(false), 409, "paused"),
        ("approved", json!(false), json!(true), 404, "goods_not_found"),
        ("starts_at", json!(in_seconds(3600)), json!(null), 409, "not_started"),
        ("ends_at", json!(in_seconds(-1)), json!(null), 409, "ended"),
        ("requires", json!("raffle"), json!(null), 403, "grant_required"),
        ("limit_per_buyer", json!(1), json!(100), 409, "limit_reached"),
    ] {
        apart.edit(goods, json!({field: stopping})).await;
        ann.buy(goods).await.refused(status, code);
        apart.edit(goods, json!({field: undoing})).await;
        ann.bought(goods).await;
    }
    assert_eq!(apart.shop.stock(goods).await, [3, 7, 0]);
    apart.shop.balanced().await;
}

#[tokio::test]
async fn a_new_price_binds_at_once_and_expected_total_refuses_the_old_one() {
    let apart = Apart::start().await;
    let goods = apart.shop.goods(json!({"price": 100, "limit_per_buyer": null})).await;
    let ann = apart.buyer("ann");
    let two_for =
        |total: i64| ann.order(json!({"items": [{"goods_id": goods, "quantity": 2}], "expected_total": total}));
    assert_eq!(ann.stored(&two_for(200).await.accepted()).await["total"], 200);

    apart.edit(goods, json!({"price": 150})).await;
    two_for(200).await.refused(409, "price_changed");
    apart.edit(goods, json!({"price": 70})).await;
    assert_eq!(ann.stored(&two_for(140).await.accepted()).await["total"], 140);
    apart.edit(goods, json!({"price": 90})).await;
    assert_eq!(ann.stored(&ann.buy(goods).await.accepted()).await["total"], 90);
    apart.shop.balanced().await;
}

#[tokio::test]
async fn new_goods_are_invisible_until_approved_and_paused_ones_stay_visible() {
    let shop = Shop::start().await;
    let created = shop.admin().post("/goods", json!({"name": "Tea", "price": 100, "stock": 5})).await.expect(201);
    let goods = created["id"].as_i64().unwrap();
    let (ann, page) = (shop.buyer("ann"), format!("/v1/goods/{goods}"));

    ann.buy(goods).await.refused(404, "goods_not_found");
    ann.get(&page).await.refused(404, "goods_not_found");
    assert!(ann.list("/v1/goods").await.is_empty());

    shop.edit(goods, json!({"approved": true, "paused": true})).await;
    ann.buy(goods).await.refused(409, "paused");
    eventually("the page shows them", async || ann.get(&page).await["paused"] == true).await;
    eventually("the list shows them", async || ann.list("/v1/goods").await.len() == 1).await;
    shop.balanced().await;
}

#[tokio::test]
async fn goods_can_be_bought_at_once_although_their_id_was_just_unknown() {
    let shop = Shop::with(&[Serve, Api]).start().await;
    let next = shop.goods(json!({})).await + 1;
    let anns: Vec<_> = shop.nodes().iter().map(|node| shop.buyer("ann").via(&node.url)).collect();
    for ann in &anns {
        ann.buy(next).await.refused(404, "goods_not_found");
    }

    assert_eq!(shop.goods(json!({"limit_per_buyer": 2})).await, next);

    for ann in &anns {
        ann.bought(next).await;
    }
    shop.balanced().await;
}

#[tokio::test]
async fn added_units_sell_at_once_and_locked_ones_cannot_be_removed() {
    let shop = Shop::start().await;
    let goods = shop.goods(json!({"stock": 1})).await;
    shop.buyer("ann").bought(goods).await;
    let bob = shop.buyer("bob");
    bob.buy(goods).await.refused(409, "sold_out");

    shop.restock(goods, 3).await;
    bob.bought(goods).await;
    shop.admin().post(&format!("/goods/{goods}/stock"), json!({"delta": -3})).await.refused(409, "insufficient_stock");
    shop.restock(goods, -2).await;

    shop.buyer("cat").buy(goods).await.refused(409, "sold_out");
    assert_eq!(shop.stock(goods).await, [0, 2, 0]);
    shop.balanced().await;
}

#[tokio::test]
async fn an_edit_of_an_older_version_is_refused() {
    let shop = Shop::start().await;
    let goods = shop.goods(json!({})).await;
    let path = format!("/goods/{goods}");
    let version = shop.admin().get(&path).await.ok()["version"].clone();

    shop.edit(goods, json!({"price": 1, "version": version})).await;
    shop.admin().patch(&path, json!({"price": 2, "version": version})).await.refused(409, "version_conflict");

    assert_eq!(shop.admin().get(&path).await["price"], 1);
    shop.balanced().await;
}
