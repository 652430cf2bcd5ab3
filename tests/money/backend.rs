//! What the shop's own backend may do: its token, the amount due and its notes.

use reqwest::Method;

use super::*;

#[tokio::test]
async fn the_service_token_opens_the_backends_routes_and_no_other() {
    let (shop, goods, sn) = unpaid_order().await;
    let reference = shop.node(Api).admin_port().get("/openapi.json").await.ok();
    let mut open = BTreeSet::new();

    for (route, methods) in reference["paths"].as_object().unwrap() {
        let Some(route) = route.strip_prefix("/admin/v1") else { continue };
        for method in methods.as_object().unwrap().keys().map(|method| method.to_uppercase()) {
            let path = route.replace("{sn}", &sn).replace("{id}", &goods.to_string());
            let reply = shop.service().request(Method::from_bytes(method.as_bytes()).unwrap(), &path).body("{}").await;
            if reply.status == 403 {
                reply.refused(403, "forbidden");
            } else {
                assert_ne!(reply.status, 401, "{reply:?}");
                open.insert(format!("{method} {route}"));
            }
        }
    }

    let expected = [
        "GET /orders",
        "GET /orders/{sn}",
        "GET /payments",
        "GET /refunds",
        "PATCH /orders/{sn}",
        "POST /orders/{sn}/payments",
        "POST /refunds/{id}/confirm",
    ];
    assert_eq!(Vec::from_iter(open), expected);
    shop.stranger().with_token(SERVICE_TOKEN).poll(&sn).await.refused(401, "token_invalid");
    assert_eq!(state(&shop, &sn).await, "unpaid");
    shop.balanced().await;
}

#[tokio::test]
async fn the_amount_due_is_what_must_be_paid_and_is_then_fixed() {
    let (shop, _, sn) = unpaid_order().await;
    let version = order(&shop, &sn).await["version"].take();
    let coupon = amend(&shop, &sn, json!({"version": version, "amount_due": 80}));

    let amended = coupon.clone().await.ok();

    assert_eq!(pick(&amended, &["total", "amount_due"]), json!([100, 80]));
    assert_eq!(shop.buyer("ann").stored(&sn).await, amended);
    assert_eq!(coupon.await.ok(), amended);
    amend(&shop, &sn, json!({"version": version, "amount_due": 70})).await.refused(409, "version_conflict");
    assert_eq!(pay(&shop, &sn, "total", 100).await.ok()["reason"], "wrong_amount");
    assert_eq!(pay(&shop, &sn, "due", 80).await.ok()["outcome"], "paid");
    assert_eq!(amend(&shop, &sn, json!({"amount_due": 70})).await.refused(409, "illegal_transition")["state"], "paid");
    assert_eq!(refund(&shop, &sn, json!({})).await.expect(201)["amount"], 80);
    shop.balanced().await;
}

#[tokio::test]
async fn an_order_that_a_coupon_made_free_is_paid_with_nothing_and_refunded_at_once() {
    let (shop, goods, sn) = unpaid_order().await;
    amend(&shop, &sn, json!({"amount_due": 0})).await.ok();

    assert_eq!(pay(&shop, &sn, "coupon-7", 0).await.ok()["outcome"], "paid");
    assert_eq!(refund(&shop, &sn, json!({"restock": true})).await.expect(201)["state"], "completed");

    assert_eq!(state(&shop, &sn).await, "refunded");
    assert_eq!(shop.stock(goods).await, [1, 0, 0]);
    shop.balanced().await;
}

#[tokio::test]
async fn the_shops_notes_can_be_replaced_and_cleared_after_payment() {
    let (shop, _, sn) = paid_order().await;

    for notes in [json!({"address": "杭州市 \"西湖\" 🍵"}), json!({"parcel": "SF123"}), json!(null)] {
        amend(&shop, &sn, json!({"shop_metadata": notes})).await.ok();
        assert_eq!(amend(&shop, &sn, json!({})).await.ok()["shop_metadata"], notes);
        assert_eq!(shop.buyer("ann").stored(&sn).await["shop_metadata"], notes);
    }

    assert_eq!(announced(&shop, &sn).await[2..], ["order.updated"; 3]);
    shop.balanced().await;
}

#[tokio::test]
async fn a_bad_field_is_named_and_changes_nothing() {
    let (shop, _, sn) = paid_order().await;
    let before = order(&shop, &sn).await;

    for (request, field) in [
        (pay(&shop, &sn, " ", 100), "payment_id"),
        (pay(&shop, &sn, &"x".repeat(129), 100), "payment_id"),
        (pay(&shop, &sn, "second", -1), "amount"),
        (pay(&shop, &sn, "second", i64::MAX), "amount"),
        (amend(&shop, &sn, json!({"amount_due": -1})), "amount_due"),
        (amend(&shop, &sn, json!({"shop_metadata": "x".repeat(1024)})), "shop_metadata"),
        (amend(&shop, &sn, json!({"state": "refunded"})), "state"),
        (refund(&shop, &sn, json!({"amount": 0})), "amount"),
        (refund(&shop, &sn, json!({"amount": 0.5})), "amount"),
        (refund(&shop, &sn, json!({"amount": 50, "restock": true})), "restock"),
        (refund(&shop, &sn, json!({"reason": "长".repeat(501)})), "reason"),
        (operator_cancel(&shop, &sn, &"长".repeat(501)), "reason"),
        (confirm(&shop, &json!("1"), ""), "provider_id"),
    ] {
        assert_eq!(request.await.refused(422, "invalid_request")["field"], field);
    }

    assert_eq!(order(&shop, &sn).await, before);
    assert_eq!(listed(&shop, "/payments", &["payment_id"]).await, json!([["first"]]));
    shop.balanced().await;
}

#[tokio::test]
async fn ids_and_reasons_come_back_with_every_character() {
    let (shop, _, sn) = unpaid_order().await;
    let odd = "O'Brien \"{}\" \\ \0 \u{1a} %_?;\r\n退款🍵\\";

    let payment = pay(&shop, &sn, odd, 100).await.ok();
    let due = refund(&shop, &sn, json!({"reason": odd})).await.expect(201);
    confirm(&shop, &due["id"], odd).await.ok();

    assert_eq!(pay(&shop, &sn, odd, 100).await.ok(), payment);
    assert_eq!(pay(&shop, &sn, &odd.to_uppercase(), 100).await.ok()["reason"], "already_paid");
    let kept = listed(&shop, "/refunds?state=completed", &["payment_id", "reason", "provider_id"]).await;
    assert_eq!(kept, json!([[odd, odd, odd]]));
    shop.balanced().await;
}
