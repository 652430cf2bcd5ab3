//! Refunds of a paid order: whole or in parts, and never more than was paid.

use futures_util::future::join_all;

use super::*;

#[tokio::test]
async fn a_whole_refund_keeps_the_unit_sold_and_ends_when_it_is_confirmed() {
    let (shop, goods, sn) = paid_order().await;
    let request = refund(&shop, &sn, json!({"reason": "破损"}));

    let due = request.clone().await.expect(201).json;

    assert_eq!(pick(&due, &["amount", "reason", "state", "payment_id"]), json!([100, "破损", "due", "first"]));
    assert_eq!(request.await.expect(201).json, due);
    assert_eq!(shop.service().list("/refunds?state=due").await, std::slice::from_ref(&due));
    assert_eq!(shop.buyer("ann").stored(&sn).await["state"], "refunding");

    let completed = confirm(&shop, &due["id"], "bank-1").await.ok();

    assert_eq!(pick(&completed, &["state", "provider_id"]), json!(["completed", "bank-1"]));
    assert_eq!(confirm(&shop, &due["id"], "bank-1").await.ok(), completed);
    confirm(&shop, &due["id"], "bank-2").await.refused(409, "illegal_transition");
    confirm(&shop, &json!(sn), "bank-1").await.refused(404, "not_found");
    assert_eq!(refund(&shop, &sn, json!({"amount": 1})).await.refused(409, "illegal_transition")["state"], "refunded");
    assert_eq!(shop.buyer("ann").stored(&sn).await["state"], "refunded");
    assert_eq!(shop.stock(goods).await, [0, 0, 1]);
    shop.buyer("bob").buy(goods).await.refused(409, "sold_out");
    assert_eq!(
        announced(&shop, &sn).await[2..],
        ["order.refunding", "refund.due", "refund.completed", "order.refunded"]
    );
    shop.balanced().await;
}

#[tokio::test]
async fn a_restock_puts_the_unit_on_sale_once_and_returns_it_to_the_limit() {
    let (shop, goods, sn) = paid_order().await;
    let request = refund(&shop, &sn, json!({"restock": true}));

    let due = request.clone().await.expect(201);

    let again = shop.buyer("ann").bought(goods).await;
    assert_eq!(request.await.expect(201)["id"], due["id"]);
    confirm(&shop, &due["id"], "bank-1").await.ok();
    assert_eq!(shop.stock(goods).await, [0, 1, 0]);
    assert_eq!(refund(&shop, &again, json!({})).await.refused(409, "illegal_transition")["state"], "unpaid");
    shop.balanced().await;
}

#[tokio::test]
async fn parts_leave_the_order_paid_until_nothing_is_left() {
    let (shop, goods, sn) = paid_order().await;
    let progress = async || pick(&shop.buyer("ann").stored(&sn).await, &["state", "amount_refunded"]);
    let freight = refund(&shop, &sn, json!({"amount": 30})).key("freight");

    let part = freight.clone().await.expect(201);
    assert_eq!(freight.clone().await.expect(201).json, part.json);
    refund(&shop, &sn, json!({"amount": 31})).key("freight").await.refused(422, "idempotency_key_reused");
    refund(&shop, &sn, json!({"amount": 71})).await.refused(409, "refund_too_large");
    assert_eq!(progress().await, json!(["paid", 30]));

    let rest = refund(&shop, &sn, json!({"restock": true})).await.expect(201);
    assert_eq!(rest["amount"], 70);
    assert_eq!(freight.await.expect(201)["id"], part["id"]);
    confirm(&shop, &rest["id"], "bank-1").await.ok();
    assert_eq!(progress().await, json!(["refunding", 100]));

    confirm(&shop, &part["id"], "bank-2").await.ok();
    assert_eq!(progress().await, json!(["refunded", 100]));
    assert_eq!(shop.stock(goods).await, [1, 0, 0]);
    shop.balanced().await;
}

#[tokio::test]
async fn refunds_at_several_apis_at_once_never_add_up_to_more_than_was_paid() {
    let (shop, _, sn) = paid_order().await;
    shop.add(Api).await;
    let part = |n: i32| refund(&shop, &sn, json!({"amount": 30})).key(&format!("part-{}", n / 2)).insist();

    let replies = join_all((0..20).map(part)).await;

    assert_eq!(replies.iter().filter(|reply| reply.status == 201).count(), 6, "{replies:?}");
    assert_eq!(replies.iter().filter(|reply| reply.code() == "refund_too_large").count(), 14, "{replies:?}");
    assert_eq!(listed(&shop, "/refunds", &["amount"]).await, json!([[30], [30], [30]]));
    assert_eq!(order(&shop, &sn).await["amount_refunded"], 90);
    shop.balanced().await;
}

#[tokio::test]
async fn finance_filters_payments_and_refunds_by_state_order_and_time() {
    let (shop, _, sn) = paid_order().await;
    let mut times = Vec::new();
    for (sn, id) in [(sn.as_str(), "second"), ("12345", "third"), ("12345", "fourth")] {
        let now = in_seconds(0);
        eventually("the clock moves on", async || in_seconds(0) > now).await;
        times.push(in_seconds(0));
        pay(&shop, sn, id, 100).await.ok();
    }
    confirm(&shop, &shop.admin().list("/refunds").await[0]["id"], "bank-1").await.ok();
    let between = format!("from={}&to={}", times[1], times[2]);

    for (path, expected) in [
        ("/payments?limit=1", &["fourth", "third", "second", "first"][..]),
        ("/payments?outcome=paid", &["first"]),
        ("/payments?state=refund_due&limit=2", &["fourth", "third", "second"]),
        (&format!("/payments?sn={sn}"), &["second", "first"]),
        (&format!("/payments?{between}"), &["third"]),
        ("/refunds?limit=1", &["fourth", "third", "second"]),
        ("/refunds?state=completed", &["fourth"]),
        ("/refunds?state=due&sn=12345", &["third"]),
        (&format!("/refunds?{between}"), &["third"]),
    ] {
        let expected: Value = expected.iter().map(|id| json!([id])).collect();
        assert_eq!(listed(&shop, path, &["payment_id"]).await, expected, "{path}");
    }
    shop.balanced().await;
}

#[tokio::test]
async fn a_stray_payment_of_nothing_does_not_complete_the_orders_own_refund() {
    let (shop, _, sn) = paid_order().await;
    refund(&shop, &sn, json!({})).await.expect(201);

    let stray = json!({"payment_id": "stray", "amount": 0});
    assert_eq!(shop.service().post(&format!("/orders/{sn}/payments"), stray).await.ok()["outcome"], "refund_due");

    assert_eq!(shop.buyer("ann").stored(&sn).await["state"], "refunding");
    shop.balanced().await;
}
