//! A refund is followed until the buyer has the money, or until a person is needed.

use super::{Merchant, Winner};
use crate::support::*;
use crate::wechat_stand_in::{Call, Failure, Link};

const SHORT_LADDER: (&str, &str) = ("RETRY_LADDER", "100ms,100ms");

async fn refund(shop: &Merchant, winner: &Winner, body: Value) -> Value {
    shop.admin().post(&format!("/orders/{}/refunds", winner.sn), body).await.expect(201).json
}

/// Waits for the one dead refund, checks that it says why and cannot be discarded, and returns its path.
async fn dead_refund(shop: &Merchant, why: &str) -> String {
    let dead = async || shop.admin().list("/dead-letters?kind=refund").await;
    eventually_eq(async || dead().await.len(), 1).await;
    let letter = dead().await.remove(0);
    assert!(letter["last_error"].as_str().unwrap().contains(why), "{letter}");
    let path = format!("/dead-letters/{}", letter["id"].to_string().trim_matches('"'));
    shop.admin().delete(&path).await.refused(409, "not_discardable");
    path
}

#[tokio::test]
async fn a_slow_refund_is_followed_for_longer_than_the_retry_ladder() {
    let shop = Merchant::start(&[SHORT_LADDER, ("TRADE_CHECK", "100ms")]).await;
    let ann = shop.paid_winner().await;
    refund(&shop, &ann, json!({})).await;

    eventually("it was looked at often", async || shop.wechat.count(Call::RefundQuery) > 5).await;
    assert_eq!(ann.state().await, "refunding");
    shop.complete_refunds(1).await;
    eventually_eq(async || ann.state().await, "refunded").await;
    assert_eq!(shop.wechat.count(Call::Refund), 1);
    shop.finish().await;
}

#[tokio::test]
async fn partial_refunds_add_up_and_none_is_paid_twice_when_replies_are_lost() {
    let shop = Merchant::start(&[]).await;
    let ann = shop.paid_winner().await;

    shop.wechat.set_link(Link::LosesSuccesses);
    refund(&shop, &ann, json!({"amount": 30})).await;
    refund(&shop, &ann, json!({})).await;
    eventually_eq(async || shop.wechat.refunds().len(), 2).await;
    shop.wechat.set_link(Link::Up);

    shop.complete_refunds(2).await;
    let mut amounts: Vec<_> = shop.wechat.refunds().iter().map(|refund| refund.request.amount.refund).collect();
    amounts.sort_unstable();
    assert_eq!(amounts, [30, 70]);
    eventually_eq(async || ann.state().await, "refunded").await;
    shop.finish().await;
}

#[tokio::test]
async fn a_refund_that_wechat_keeps_refusing_waits_as_a_dead_letter_until_it_is_resent() {
    let shop = Merchant::start(&[SHORT_LADDER]).await;
    let ann = shop.paid_winner().await;
    shop.wechat.refuse(Call::Refund, Failure::NOT_ENOUGH);
    refund(&shop, &ann, json!({})).await;

    let letter = dead_refund(&shop, "NOT_ENOUGH").await;
    assert_eq!(shop.wechat.count(Call::Refund), 3);

    shop.wechat.stop_refusing();
    shop.admin().post(&format!("{letter}/resend"), json!({})).await.expect(202);
    shop.complete_refunds(1).await;
    eventually_eq(async || ann.state().await, "refunded").await;
    shop.finish().await;
}

#[tokio::test]
#[ignore = "slow: waits for two calls to time out"]
async fn a_refund_that_gets_no_answer_climbs_the_ladder_although_another_worker_is_idle() {
    let settings = [("RETRY_LADDER", "100ms"), ("WEBHOOK_TIMEOUT", "1s")];
    let shop = Merchant::start_from(Shop::with(&[Serve, Worker]), &settings).await;
    let ann = shop.paid_winner().await;
    shop.wechat.set_link(Link::Hangs);
    refund(&shop, &ann, json!({})).await;

    let letter = dead_refund(&shop, "timed out").await;

    shop.wechat.set_link(Link::Up);
    shop.admin().post(&format!("{letter}/resend"), json!({})).await.expect(202);
    shop.complete_refunds(1).await;
    eventually_eq(async || ann.state().await, "refunded").await;
    shop.finish().await;
}

#[tokio::test]
async fn a_refund_that_went_astray_asks_for_a_person_at_once() {
    let shop = Merchant::start(&[("RETRY_LADDER", "1h")]).await;
    let ann = shop.paid_winner().await;
    refund(&shop, &ann, json!({})).await;
    eventually_eq(async || shop.wechat.refunds().len(), 1).await;

    shop.wechat.end_refunds("ABNORMAL");
    let letter = dead_refund(&shop, "merchant platform").await;
    assert_eq!(ann.state().await, "refunding");

    shop.wechat.end_refunds("SUCCESS");
    shop.admin().post(&format!("{letter}/resend"), json!({})).await.expect(202);
    eventually_eq(async || ann.state().await, "refunded").await;
    shop.finish().await;
}

#[tokio::test]
async fn a_refund_paid_another_way_is_confirmed_by_hand_and_leaves_the_dead_letters() {
    let shop = Merchant::start(&[("RETRY_LADDER", "1h")]).await;
    let ann = shop.paid_winner().await;
    shop.wechat.refuse(Call::Refund, Failure::USER_ACCOUNT_ABNORMAL);
    let due = refund(&shop, &ann, json!({})).await;
    dead_refund(&shop, "another way").await;

    let confirm = format!("/refunds/{}/confirm", due["id"].as_str().unwrap());
    shop.admin().post(&confirm, json!({"provider_id": "bank-transfer-1"})).await.ok();
    assert_eq!(ann.state().await, "refunded");
    eventually_eq(async || shop.admin().list("/dead-letters").await.len(), 0).await;
    shop.finish().await;
}
