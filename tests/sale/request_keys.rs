//! A repeated request changes nothing and finds its first result.

use std::collections::BTreeSet;

use futures_util::future::join_all;

use super::without_consumer;
use crate::support::*;

#[tokio::test]
async fn a_replay_gets_its_order_and_present_status_also_after_the_sale_is_over() {
    let shop = without_consumer().await;
    let goods = shop.goods(json!({"stock": 1})).await;
    let ann = shop.buyer("ann");
    let sn = ann.buy(goods).key("k").await.accepted();
    let replay = async || ann.buy(goods).key("k").await.expect(202).json;

    assert_eq!(replay().await, json!({"sn": sn, "status": 1}));
    shop.add(Consumer).await;
    ann.stored(&sn).await;
    shop.buyer("bob").buy(goods).key("k").await.refused(409, "sold_out");
    assert_eq!(replay().await, json!({"sn": sn, "status": 2}));

    for change in [json!({"ends_at": in_seconds(-1)}), json!({"paused": true}), json!({"approved": false})] {
        shop.edit(goods, change).await;
        assert_eq!(replay().await, json!({"sn": sn, "status": 2}));
    }
    shop.balanced().await;
}

#[tokio::test]
async fn a_replay_finds_its_order_although_the_expected_total_no_longer_holds() {
    let shop = Shop::start().await;
    let goods = shop.goods(json!({"price": 100})).await;
    let request = shop.buyer("ann").order(json!({"items": [{"goods_id": goods}], "expected_total": 100})).key("k");
    let sn = request.clone().await.accepted();

    shop.edit(goods, json!({"price": 200})).await;

    assert_eq!(request.await.accepted(), sn);
    shop.balanced().await;
}

#[tokio::test]
async fn one_key_sent_many_times_at_once_makes_one_order() {
    let shop = Shop::with(&[Serve, Api]).start().await;
    let goods = shop.goods(json!({"limit_per_buyer": null})).await;
    let ann = shop.buyer("ann");

    let replies = join_all(["k", "\"k\""].repeat(20).into_iter().map(|key| ann.buy(goods).key(key).insist())).await;

    assert_eq!(replies.into_iter().map(Reply::accepted).collect::<BTreeSet<_>>().len(), 1);
    shop.balanced().await;
    assert_eq!(shop.stock(goods).await, [9, 1, 0]);
}

#[tokio::test]
async fn a_key_belongs_to_one_buyer_and_one_body() {
    let shop = Shop::start().await;
    let (tea, cup) = (shop.goods(json!({"limit_per_buyer": 5})).await, shop.goods(json!({})).await);
    let ann = shop.buyer("ann");
    let sn = ann.buy(tea).key("k").await.accepted();

    for other in [items(&[(tea, 2)]), items(&[(cup, 1)]), json!({"items": [{"goods_id": tea}], "metadata": 1})] {
        ann.order(other).key("k").await.refused(422, "idempotency_key_reused");
    }
    assert_ne!(ann.buy(tea).key("K").await.accepted(), sn);
    assert_ne!(shop.buyer("bob").buy(tea).key("k").await.accepted(), sn);

    shop.balanced().await;
    assert_eq!(shop.stock(tea).await, [7, 3, 0]);
}

#[tokio::test]
async fn a_refusal_is_not_remembered_under_its_key() {
    let shop = Shop::start().await;
    let goods = shop.goods(json!({"stock": 0})).await;
    let ann = shop.buyer("ann");
    ann.buy(goods).key("k").await.refused(409, "sold_out");

    shop.restock(goods, 1).await;

    ann.stored(&ann.buy(goods).key("k").await.accepted()).await;
    shop.balanced().await;
}

#[tokio::test]
async fn an_operators_repeated_request_creates_and_restocks_once() {
    let shop = Shop::start().await;
    let create =
        |stock: i64| shop.admin().post("/goods", json!({"name": "Tea", "price": 1, "stock": stock})).key("new");
    let created = join_all((0..8).map(|_| create(5).insist())).await;
    let ids: BTreeSet<_> = created.into_iter().map(|reply| reply.expect(201)["id"].as_i64().unwrap()).collect();
    assert_eq!((ids.len(), shop.admin().list("/goods").await.len()), (1, 1));
    create(6).await.refused(422, "idempotency_key_reused");

    let goods = *ids.first().unwrap();
    let restock = |delta: i64| shop.admin().post(&format!("/goods/{goods}/stock"), json!({"delta": delta})).key("more");
    for reply in join_all((0..8).map(|_| restock(3).insist())).await {
        reply.ok();
    }
    restock(4).await.refused(422, "idempotency_key_reused");

    assert_eq!(shop.stock(goods).await, [8, 0, 0]);
    shop.balanced().await;
}
