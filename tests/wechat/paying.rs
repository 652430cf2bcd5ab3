//! Opening a trade, and learning that it was paid.

use super::{Merchant, NO_QUERIES, Winner};
use crate::support::*;
use crate::wechat_stand_in::{Call, Failure, Link, TRADE_PREFIX};

#[tokio::test]
async fn a_buyer_logs_in_buys_pays_and_is_refunded() {
    let shop = Merchant::start(&[]).await;
    let ann =
        shop.winner_of(json!({"name": format!("👟 {}", "限量跑鞋".repeat(30)), "price": 19_900, "stock": 1})).await;

    let trade = shop.pay_quietly(&ann).await;
    shop.announce(&trade).await;
    assert_eq!(trade.prepay.amount.total, 19_900);
    assert!(trade.prepay.description.starts_with("限量跑鞋"));
    assert_eq!(ann.state().await, "paid");
    assert_eq!(shop.stock(ann.goods).await, [0, 0, 1]);

    // The shop needs these to report shipment.
    let payment = &shop.admin().list("/payments").await[0];
    assert_eq!(payment["trade_no"], format!("{TRADE_PREFIX}{}", ann.sn));
    assert_eq!(payment["payment_id"], trade.transaction_id);
    assert_eq!(payment["openid"], "o-ann");

    let refund = json!({"reason": format!("😞 {}", "尺码不合".repeat(30)), "restock": true});
    shop.admin().post(&format!("/orders/{}/refunds", ann.sn), refund).await.expect(201);
    let completed = shop.complete_refunds(1).await;
    assert_eq!(completed[0]["provider_id"], shop.wechat.refunds()[0].id);
    assert_eq!(shop.wechat.refunds()[0].request.amount.refund, 19_900);
    eventually_eq(async || ann.state().await, "refunded").await;
    assert_eq!(shop.stock(ann.goods).await, [1, 0, 0]);
    shop.finish().await;
}

#[tokio::test]
async fn an_app_pays_without_an_openid_and_a_mini_program_cannot() {
    let shop = Merchant::start(&[NO_QUERIES]).await;
    let (goods, buyer) = (shop.goods(json!({})).await, shop.buyer("ann"));
    let ann = Winner { sn: buyer.bought(goods).await, buyer, goods };

    ann.ask_to_pay("mini_program").await.refused(403, "openid_required");
    let answer = ann.ask_to_pay("app").await.ok();
    assert_eq!(answer["provider"], "wechat");
    shop.announce(&shop.wechat.pay(&answer["params"]).unwrap()).await;
    assert_eq!(ann.state().await, "paid");
    shop.finish().await;
}

#[tokio::test]
async fn asking_to_pay_again_repeats_the_first_prepay_exactly() {
    let shop = Merchant::start(&[NO_QUERIES]).await;
    let ann = shop.winner().await;
    let reprice = async |amount_due| {
        let version = ann.buyer.stored(&ann.sn).await["version"].take();
        shop.admin().patch(&format!("/orders/{}", ann.sn), json!({"version": version, "amount_due": amount_due})).await
    };
    reprice(80).await.ok();

    shop.wechat.set_link(Link::LosesSuccesses);
    ann.ask_to_pay("mini_program").await.refused(503, "unavailable");
    shop.wechat.set_link(Link::Up);
    shop.edit(ann.goods, json!({"name": "Renamed", "price": 500, "pay_within_seconds": 60})).await;
    reprice(70).await.refused(409, "payment_begun");
    ann.ask_to_pay("app").await.refused(409, "payment_begun");

    let trade = shop.pay_quietly(&ann).await;
    assert_eq!((shop.wechat.count(Call::Prepay), trade.prepay.amount.total), (2, 80));
    let pay_by = time(&ann.buyer.stored(&ann.sn).await["pay_by"]);
    assert_eq!(trade.prepay.expires_at().as_second(), pay_by.as_second());
    shop.finish().await;
}

#[tokio::test]
async fn a_prepay_that_fails_can_be_tried_again() {
    let shop = Merchant::start(&[]).await;
    let ann = shop.winner().await;

    shop.wechat.set_link(Link::Probes);
    ann.ask_to_pay("mini_program").await.refused(503, "unavailable");
    shop.wechat.set_link(Link::Up);
    for (failure, status, code) in [
        (Failure::SYSTEM_ERROR, 503, "unavailable"),
        (Failure::FREQUENCY_LIMITED, 429, "rate_limited"),
        (Failure::NO_AUTH, 502, "provider_refused"),
    ] {
        shop.wechat.refuse(Call::Prepay, failure);
        ann.ask_to_pay("mini_program").await.refused(status, code);
    }

    shop.wechat.stop_refusing();
    shop.announce(&shop.pay_quietly(&ann).await).await;
    assert_eq!(ann.state().await, "paid");
    shop.finish().await;
}

#[tokio::test]
async fn only_its_buyer_can_pay_an_order_and_only_while_it_is_unpaid() {
    let shop = Merchant::start(&[NO_QUERIES]).await;
    let ann = shop.paid_winner().await;
    let bob = Winner { buyer: shop.log_in("o-bob").await, goods: ann.goods, sn: ann.sn.clone() };

    bob.ask_to_pay("mini_program").await.refused(404, "order_not_found");
    ann.ask_to_pay("mini_program").await.refused(409, "illegal_transition");
    assert_eq!(shop.wechat.count(Call::Prepay), 1);
    shop.finish().await;
}

#[tokio::test]
async fn a_payment_whose_notification_is_lost_is_found_by_query_even_after_a_crash() {
    let shop = Merchant::start(&[]).await;
    let ann = shop.winner().await;
    let sheet = ann.sheet().await;

    shop.node(Serve).kill();
    let trade = shop.wechat.pay(&sheet).unwrap();
    shop.node(Serve).restart().await;
    eventually_eq(async || ann.state().await, "paid").await;

    shop.announce(&trade).await;
    assert_eq!(shop.admin().list("/payments").await.len(), 1);
    shop.finish().await;
}

#[tokio::test]
async fn a_query_answered_with_a_bad_signature_pays_nothing() {
    let shop = Merchant::start(&[]).await;
    let ann = shop.winner().await;
    let sheet = ann.sheet().await;

    shop.wechat.set_link(Link::Probes);
    shop.wechat.pay(&sheet).unwrap();
    let queries = shop.wechat.count(Call::Query);
    eventually("a reply was ignored", async || shop.wechat.count(Call::Query) >= queries + 2).await;
    assert_eq!(ann.state().await, "unpaid");

    shop.wechat.set_link(Link::Up);
    eventually_eq(async || ann.state().await, "paid").await;
    shop.finish().await;
}
