//! Anyone can post to the notification route, and only WeChat's word may pay an order.

use futures_util::future::join_all;
use jiff::{SignedDuration, Timestamp};

use super::{Merchant, NO_QUERIES};
use crate::support::*;
use crate::wechat_stand_in::{Link, Notice, Signer};

#[tokio::test]
async fn forged_stale_and_foreign_notifications_pay_nothing() {
    let shop = Merchant::start(&[NO_QUERIES]).await;
    let ann = shop.winner().await;
    let trade = shop.pay_quietly(&ann).await;
    let (now, minutes) = (Timestamp::now(), SignedDuration::from_mins);
    let genuine = || Notice::of(&trade);
    let with = |field: &str, value: &str| Notice::altered(&trade, |transaction| transaction[field] = json!(value));
    let (mut unsigned, mut edited) = (genuine(), genuine());
    unsigned.headers.remove("wechatpay-signature");
    edited.body.push(' ');

    for (what, notice) in [
        ("unsigned", unsigned),
        ("edited after signing", edited),
        ("forged", genuine().signed(Signer::FORGER, now)),
        ("stale", genuine().signed(Signer::PUBLIC_KEY, now - minutes(6))),
        ("from the future", genuine().signed(Signer::PUBLIC_KEY, now + minutes(10))),
        ("a signature probe", genuine().into_probe()),
        ("for another merchant", with("mchid", "1900000110")),
        ("for another app", with("appid", "wx0000000000000003")),
        ("for another deployment", with("out_trade_no", &format!("staging-{}", ann.sn))),
        ("not paid", with("trade_state", "NOTPAY")),
    ] {
        assert_eq!(shop.wechat.notify(&notice).await, 400, "{what}");
    }
    assert_eq!(ann.state().await, "unpaid");
    assert_eq!(shop.admin().list("/payments").await.len(), 0);

    // While a merchant changes keys, the genuine one may be signed with either.
    assert_eq!(shop.wechat.notify(&genuine().signed(Signer::CERTIFICATE, now)).await, 204);
    assert_eq!(ann.state().await, "paid");
    shop.finish().await;
}

#[tokio::test]
async fn a_repeated_notification_pays_once() {
    let shop = Merchant::start(&[NO_QUERIES]).await;
    let ann = shop.winner().await;
    let trade = shop.pay_quietly(&ann).await;

    join_all((0..8).map(|_| shop.announce(&trade))).await;
    let paid = ann.buyer.stored(&ann.sn).await;
    shop.announce(&trade).await;

    assert_eq!(paid["state"], "paid");
    assert_eq!(ann.buyer.stored(&ann.sn).await, paid);
    assert_eq!(shop.admin().list("/payments").await.len(), 1);
    assert_eq!(shop.admin().list("/refunds").await.len(), 0);
    shop.finish().await;
}

#[tokio::test]
async fn a_payment_of_the_wrong_amount_pays_nothing_and_is_refunded() {
    let shop = Merchant::start(&[]).await;
    let ann = shop.winner().await;
    let sheet = ann.sheet().await;

    shop.wechat.reprice(&ann.sn, 99);
    shop.announce(&shop.wechat.pay(&sheet).unwrap()).await;

    assert_eq!(shop.complete_refunds(1).await[0]["amount"], 99);
    assert_eq!(shop.admin().list("/payments").await[0]["reason"], "wrong_amount");
    assert_eq!(ann.state().await, "unpaid");
    shop.finish().await;
}

#[tokio::test]
async fn a_payment_in_another_currency_pays_nothing() {
    let shop = Merchant::start(&[NO_QUERIES]).await;
    let ann = shop.winner().await;
    let notice = Notice::altered(&shop.pay_quietly(&ann).await, |trade| trade["amount"]["currency"] = json!("JPY"));

    // The stand-in took yuan, and would rightly object to the refund in yen.
    shop.wechat.set_link(Link::Down);
    assert_eq!(shop.wechat.notify(&notice).await, 204);
    assert_eq!(shop.admin().list("/payments").await[0]["outcome"], "refund_due");
    assert_eq!(ann.state().await, "unpaid");
    shop.finish().await;
}

#[tokio::test]
async fn a_notification_is_not_acknowledged_until_it_is_stored() {
    let shop = Merchant::start_from(Shop::with(&[Serve]).proxies(), &[NO_QUERIES]).await;
    let ann = shop.winner().await;
    let notice = Notice::of(&shop.pay_quietly(&ann).await);

    shop.mysql.proxy().cut();
    assert_eq!(shop.wechat.notify(&notice).await, 503);
    shop.mysql.proxy().restore();
    eventually_eq(async || shop.wechat.notify(&notice).await, 204).await;
    assert_eq!(ann.state().await, "paid");
    shop.finish().await;
}
