//! What happened to an order or to stock: when, why, and who did it.

use super::*;

async fn history(shop: &Shop, sn: &str) -> Value {
    listed(shop, &format!("/orders/{sn}/history"), &["type", "actor", "reason", "amount"]).await
}

#[tokio::test]
async fn an_orders_history_is_in_order_whichever_process_wrote_it_and_has_no_repeats() {
    let (shop, _, sn) = unpaid_order().await;
    // As after a restore, the numbers of the next process run ahead of the clock.
    shop.execute("UPDATE number_spans SET until_ms = (UNIX_TIMESTAMP() + 600) * 1000 WHERE until_ms = 0").await;
    let ahead = shop.add(Api).await;
    let twice = async |request: Request| {
        request.clone().await;
        request.await.json
    };

    twice(shop.service().via(&ahead.admin_url).patch(&format!("/admin/v1/orders/{sn}"), json!({"amount_due": 80})))
        .await;
    ahead.stop().await;
    twice(pay(&shop, &sn, "first", 80)).await;
    twice(operator_cancel(&shop, &sn, "refused")).await;
    let due = twice(refund(&shop, &sn, json!({"reason": "broken"}))).await;
    twice(confirm(&shop, &due["id"], "bank-1")).await;

    let expected = json!([
        ["order.updated", "service", null, 80],
        ["order.paid", "service", null, 80],
        ["refund.due", "operator", "broken", 80],
        ["refund.completed", "service", null, 80],
    ]);
    let steps = history(&shop, &sn).await;
    assert_eq!([&steps[0][0], &steps[0][1]], ["order.created", "buyer"]);
    assert_eq!(json!(steps.as_array().unwrap()[1..]), expected);
    let steps = shop.admin().list(&format!("/orders/{sn}/history")).await;
    assert!(steps.is_sorted_by_key(|step| time(&step["at"])), "{steps:?}");
    shop.admin().get("/orders/12345/history").await.refused(404, "order_not_found");
    shop.balanced().await;
}

#[tokio::test]
async fn the_history_says_who_ended_an_order_and_why() {
    let shop = Shop::start().await;
    let goods = shop.goods(json!({"limit_per_buyer": null})).await;
    let quick = shop.goods(json!({"pay_within_seconds": 1})).await;
    let ann = shop.buyer("ann");
    let overdue = ann.bought(quick).await;
    let (own, single, swept) = (ann.bought(goods).await, ann.bought(goods).await, ann.bought(goods).await);

    ann.cancel(&own).await.ok();
    operator_cancel(&shop, &single, " 电话取消 ").await.ok();
    shop.admin().post(&format!("/goods/{goods}/cancel-unpaid"), json!({"reason": "wrong price"})).await.ok();
    eventually_eq(async || state(&shop, &overdue).await, "closed").await;

    assert_eq!(history(&shop, &own).await[1], json!(["order.cancelled", "buyer", null, null]));
    assert_eq!(history(&shop, &single).await[1], json!(["order.cancelled", "operator", "电话取消", null]));
    assert_eq!(history(&shop, &swept).await[1], json!(["order.cancelled", "operator", "wrong price", null]));
    assert_eq!(history(&shop, &overdue).await[1], json!(["order.closed", "timer", "not paid in time", null]));
    shop.balanced().await;
}

#[tokio::test]
async fn every_stock_adjustment_is_kept_with_its_time_reason_and_actor() {
    let shop = Shop::start().await;
    let began = time(&json!(in_seconds(0)));
    let (goods, _other) = (shop.goods(json!({"stock": {"east": 5}})).await, shop.goods(json!({})).await);
    let adjust = |body| shop.admin().post(&format!("/goods/{goods}/stock"), body);

    for _ in 0..2 {
        adjust(json!({"delta": 7, "warehouse": "西仓", "reason": "补货"})).key("lorry").await.ok();
    }
    adjust(json!({"delta": -2, "warehouse": "east"})).await.ok();
    adjust(json!({"delta": -9, "warehouse": "east"})).await.refused(409, "insufficient_stock");

    let path = format!("/goods/{goods}/stock-adjustments?limit=1");
    let kept = listed(&shop, &path, &["warehouse", "delta", "actor"]).await;
    assert_eq!(kept, json!([["east", -2, "operator"], ["西仓", 7, "operator"], ["east", 5, "operator"]]));
    let lorry = shop.admin().list(&path).await.remove(1);
    assert_eq!(lorry["reason"], "补货");
    assert!((began..=time(&json!(in_seconds(0)))).contains(&time(&lorry["at"])), "{lorry}");
    shop.balanced().await;
}
