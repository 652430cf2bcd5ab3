//! Polls, `my-order` and lists.

use super::without_consumer;
use crate::support::*;

fn each(entries: &[Value], field: &str) -> Value {
    entries.iter().map(|entry| entry[field].clone()).collect()
}

#[tokio::test]
async fn a_waiting_poll_stays_open_until_the_order_settles_in_another_process() {
    let shop = Shop::with(&[Api, Consumer]).start().await;
    let goods = shop.goods(json!({})).await;
    let ann = shop.buyer("ann");
    shop.node(Consumer).freeze();
    let sn = ann.buy(goods).await.accepted();

    let patient = tokio::spawn(ann.poll(&sn).query("wait", "30").into_future());
    assert_eq!(ann.poll(&sn).query("wait", "1").await.ok(), json!({"sn": sn, "status": 1}));
    assert!(!patient.is_finished());
    shop.node(Consumer).resume();

    assert_eq!(patient.await.unwrap().ok()["status"], 2);
    shop.balanced().await;
}

#[tokio::test]
async fn my_order_finds_the_buyers_latest_order_of_those_goods_pending_or_not() {
    let shop = without_consumer().await;
    let (tea, cup) = (shop.goods(json!({"limit_per_buyer": 2})).await, shop.goods(json!({})).await);
    let my_order = |name, goods: i64| shop.buyer(name).get(&format!("/v1/goods/{goods}/my-order"));
    let ann = shop.buyer("ann");

    let first = ann.buy(tea).await.accepted();
    assert_eq!(my_order("ann", tea).await.ok(), json!({"sn": first, "status": 1}));
    my_order("ann", cup).await.refused(404, "order_not_found");
    my_order("bob", tea).await.refused(404, "order_not_found");

    let second = ann.buy(tea).await.accepted();
    shop.add(Consumer).await;
    let result = ann.result(&second).await;
    assert_eq!(my_order("ann", tea).await.ok(), result);
    shop.balanced().await;
}

#[tokio::test]
async fn an_order_number_survives_a_json_parser_that_has_only_doubles() {
    fn through_doubles(value: &Value) -> Value {
        match value {
            Value::Number(number) => json!(number.as_f64().unwrap() as i64),
            Value::Array(values) => values.iter().map(through_doubles).collect(),
            Value::Object(fields) => fields.iter().map(|(name, value)| (name, through_doubles(value))).collect(),
            other => other.clone(),
        }
    }
    let shop = Shop::start().await;
    let goods = shop.goods(json!({})).await;
    let ann = shop.buyer("ann");

    let accepted = through_doubles(&ann.buy(goods).await.expect(202).json);
    let sn = accepted["sn"].as_str().unwrap();

    assert!(sn.parse::<u64>().unwrap() > 1 << 53, "{sn} is too small to show anything");
    let result = ann.result(sn).await;
    assert_eq!(result["order"]["sn"], sn);
    for answer in
        [result, ann.buy(goods).await.json, ann.get("/v1/orders").await.ok(), shop.admin().get("/orders").await.ok()]
    {
        assert_eq!(through_doubles(&answer), answer);
    }
    shop.balanced().await;
}

#[tokio::test]
async fn a_buyers_orders_come_newest_first_in_pages_that_new_orders_do_not_shift() {
    let shop = Shop::start().await;
    let goods = shop.goods(json!({"limit_per_buyer": null})).await;
    let ann = shop.buyer("ann");
    let mut sns = Vec::new();
    for _ in 0..4 {
        sns.insert(0, ann.bought(goods).await);
    }
    shop.buyer("bob").bought(goods).await;

    assert_eq!(each(&ann.list("/v1/orders?limit=2").await, "sn"), json!(sns));

    let first_page = ann.get("/v1/orders?limit=3").await.ok();
    ann.bought(goods).await;
    let last_page =
        ann.get("/v1/orders?limit=3").query("cursor", first_page["next_cursor"].as_str().unwrap()).await.ok();
    assert_eq!(each(last_page["data"].as_array().unwrap(), "sn"), json!([sns[3]]));
    assert_eq!(last_page["next_cursor"], json!(null));
    shop.balanced().await;
}

#[tokio::test]
async fn an_operator_filters_orders_by_goods_buyer_state_and_time() {
    let shop = Shop::start().await;
    let (tea, cup) = (shop.goods(json!({})).await, shop.goods(json!({})).await);
    let anns_tea = shop.buyer("ann").bought(tea).await;
    let anns_cup = shop.buyer("ann").bought(cup).await;
    let bobs_tea = shop.buyer("bob").bought(tea).await;
    let second = shop.admin().get(&format!("/orders/{anns_cup}")).await.ok()["created_at"].as_str().unwrap().to_owned();

    for (filter, expected) in [
        ("state=unpaid".to_owned(), json!([bobs_tea, anns_cup, anns_tea])),
        ("state=paid".to_owned(), json!([])),
        ("buyer=ann".to_owned(), json!([anns_cup, anns_tea])),
        (format!("goods_id={tea}"), json!([bobs_tea, anns_tea])),
        (format!("goods_id={tea}&buyer=ann"), json!([anns_tea])),
        (format!("created_from={second}"), json!([bobs_tea, anns_cup])),
        (format!("created_to={second}"), json!([anns_tea])),
    ] {
        assert_eq!(each(&shop.admin().list(&format!("/orders?limit=1&{filter}")).await, "sn"), expected, "{filter}");
    }
    shop.balanced().await;
}

#[tokio::test]
async fn anybody_pages_through_approved_goods_and_sees_what_is_left() {
    let shop = Shop::start().await;
    let mut approved = Vec::new();
    for _ in 0..5 {
        approved.insert(0, shop.goods(json!({"stock": 3})).await);
    }
    let hidden = shop.goods(json!({"approved": false})).await;
    shop.buyer("ann").bought(approved[0]).await;
    let stranger = shop.stranger();

    assert_eq!(each(&stranger.list("/v1/goods?limit=2").await, "id"), json!(approved));
    assert_eq!(shop.admin().list("/goods?limit=2").await.len(), 6);
    assert_eq!(each(&shop.admin().list("/goods?approved=false").await, "id"), json!([hidden]));

    let page = async || stranger.get(&format!("/v1/goods/{}", approved[0])).await.ok();
    eventually_eq(async || page().await["locked"].clone(), 1).await;
    let (before, page) = (time(&json!(in_seconds(-2))), page().await);
    assert_eq!(page["available"], 2);
    assert!((before..=jiff::Timestamp::now()).contains(&time(&page["server_time"])), "{page}");
    shop.balanced().await;
}
