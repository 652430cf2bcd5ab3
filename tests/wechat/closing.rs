//! An order that ends unpaid takes its trade with it, unless the buyer was quicker.

use super::{Merchant, NO_QUERIES, Winner};
use crate::support::*;
use crate::wechat_stand_in::{Call, Failure, Link};

/// Long enough for a busy machine to open the trade in time.
async fn winner_in_a_hurry(shop: &Merchant) -> Winner {
    shop.winner_of(json!({"stock": 1, "pay_within_seconds": 5})).await
}

async fn trade_is_closed(shop: &Merchant, winner: &Winner) {
    eventually_eq(async || shop.wechat.trade(&winner.sn).unwrap().state, "CLOSED").await;
}

#[tokio::test]
async fn cancelling_closes_the_trade() {
    let shop = Merchant::start(&[NO_QUERIES]).await;
    let (ann, again) = (shop.winner().await, shop.winner().await);
    let sheets = [ann.sheet().await, again.sheet().await];

    assert_eq!(ann.buyer.cancel(&ann.sn).await.ok()["order"]["state"], "cancelled");
    shop.admin().post(&format!("/orders/{}/cancel", again.sn), json!({"reason": "test"})).await.ok();

    for sheet in sheets {
        assert_eq!(shop.wechat.pay(&sheet).unwrap_err(), Failure::ORDER_CLOSED);
    }
    assert_eq!(shop.stock(ann.goods).await, [1, 0, 0]);
    ann.ask_to_pay("mini_program").await.refused(409, "illegal_transition");
    shop.finish().await;
}

#[tokio::test]
async fn cancelling_a_whole_sale_closes_its_trades() {
    let shop = Merchant::start(&[NO_QUERIES]).await;
    let ann = shop.winner().await;
    ann.sheet().await;

    shop.admin().post(&format!("/goods/{}/cancel-unpaid", ann.goods), json!({})).await.ok();
    trade_is_closed(&shop, &ann).await;
    eventually_eq(async || ann.state().await, "cancelled").await;
    shop.finish().await;
}

#[tokio::test]
async fn an_overdue_order_closes_once_its_trade_has() {
    let shop = Merchant::start(&[NO_QUERIES, ("PAY_GRACE", "1h")]).await;
    let ann = winner_in_a_hurry(&shop).await;
    shop.wechat.refuse(Call::Close, Failure::SYSTEM_ERROR);
    let sheet = ann.sheet().await;

    eventually("a close has failed", async || shop.wechat.count(Call::Close) >= 2).await;
    assert_eq!(shop.stock(ann.goods).await, [0, 1, 0]);
    ann.ask_to_pay("mini_program").await.refused(409, "payment_expired");

    shop.wechat.stop_refusing();
    eventually_eq(async || ann.state().await, "closed").await;
    assert_eq!(shop.wechat.pay(&sheet).unwrap_err(), Failure::ORDER_CLOSED);
    assert_eq!(shop.stock(ann.goods).await, [1, 0, 0]);
    shop.finish().await;
}

#[tokio::test]
async fn a_buyer_who_paid_in_the_last_second_keeps_the_order() {
    let shop = Merchant::start(&[NO_QUERIES, ("PAY_GRACE", "1h")]).await;
    let ann = winner_in_a_hurry(&shop).await;
    shop.pay_quietly(&ann).await;

    eventually("the order has left `unpaid`", async || ann.state().await != "unpaid").await;
    assert_eq!(ann.state().await, "paid");
    assert_eq!(shop.stock(ann.goods).await, [0, 0, 1]);
    assert_eq!(shop.admin().list("/refunds").await.len(), 0);
    shop.finish().await;
}

#[tokio::test]
async fn a_cancel_that_comes_after_the_payment_leaves_the_order_paid() {
    let shop = Merchant::start(&[NO_QUERIES]).await;
    let ann = shop.winner().await;
    shop.pay_quietly(&ann).await;

    assert_eq!(ann.buyer.cancel(&ann.sn).await.refused(409, "illegal_transition")["state"], "paid");
    assert_eq!(shop.stock(ann.goods).await, [0, 0, 1]);
    shop.finish().await;
}

#[tokio::test]
async fn an_order_whose_prepay_never_arrived_still_closes() {
    let shop = Merchant::start(&[("PAY_GRACE", "1h")]).await;
    let ann = winner_in_a_hurry(&shop).await;

    shop.wechat.set_link(Link::Down);
    ann.ask_to_pay("mini_program").await.refused(503, "unavailable");
    shop.wechat.set_link(Link::Up);

    eventually_eq(async || ann.state().await, "closed").await;
    shop.finish().await;
}

#[tokio::test]
async fn without_wechat_stock_is_freed_after_the_grace_and_a_late_payment_is_refunded() {
    let shop = Merchant::start(&[("PAY_GRACE", "2s")]).await;
    let (notified, unnotified) = tokio::join!(winner_in_a_hurry(&shop), winner_in_a_hurry(&shop));
    let sheets = [notified.sheet().await, unnotified.sheet().await];
    shop.wechat.set_link(Link::Down);

    for winner in [&notified, &unnotified] {
        eventually_eq(async || winner.state().await, "closed").await;
        let pay_by = time(&winner.buyer.stored(&winner.sn).await["pay_by"]);
        let history = shop.admin().list(&format!("/orders/{}/history", winner.sn)).await;
        assert!(time(&history.last().unwrap()["at"]) >= pay_by + Duration::from_secs(2), "{history:?}");
        shop.buyer("bob").bought(winner.goods).await;
    }

    let [trade, _] = sheets.map(|sheet| shop.wechat.pay(&sheet).unwrap());
    shop.announce(&trade).await;
    shop.wechat.set_link(Link::Up);
    for refund in shop.complete_refunds(2).await {
        assert_eq!(refund["amount"], 100);
    }
    assert_eq!([notified.state().await, unnotified.state().await], ["closed"; 2]);
    shop.finish().await;
}

#[tokio::test]
async fn orders_that_never_asked_to_pay_cause_no_call() {
    let shop = Merchant::start(&[]).await;
    let (overdue, cancelled, paid_elsewhere) =
        (shop.winner_of(json!({"pay_within_seconds": 1})).await, shop.winner().await, shop.winner().await);

    cancelled.buyer.cancel(&cancelled.sn).await.ok();
    let order = format!("/orders/{}", paid_elsewhere.sn);
    shop.service().post(&format!("{order}/payments"), json!({"payment_id": "cash", "amount": 100})).await.ok();
    shop.admin().post(&format!("{order}/refunds"), json!({})).await.expect(201);
    eventually_eq(async || overdue.state().await, "closed").await;

    shop.finish().await;
    assert_eq!(shop.number("SELECT COUNT(*) FROM deliveries").await, 0);
    assert_eq!(shop.wechat.calls(), [Call::Login; 3]);
}
