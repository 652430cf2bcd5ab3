//! From the code of `wx.login` to a buyer token.

use std::time::Instant;

use futures_util::future::join_all;

use super::{Merchant, assert_keeps_secrets};
use crate::support::*;
use crate::wechat_stand_in::{APP_SECRET, Call, Link};

#[tokio::test]
async fn a_code_logs_its_user_in_once() {
    let shop = Merchant::start(&[]).await;
    let code = shop.wechat.login_code("o-ann");

    let session = shop.log_in_with(&code).await.ok();
    let ann = shop.stranger().with_token(session["token"].as_str().unwrap());
    let sn = ann.bought(shop.goods(json!({})).await).await;
    assert_eq!(ann.stored(&sn).await["buyer"], session["buyer"]);
    shop.log_in("o-ann").await.poll(&sn).await.ok();
    shop.log_in("o-bob").await.poll(&sn).await.refused(404, "order_not_found");

    for code in [&code, "never-issued", "验证码", &"c".repeat(300)] {
        shop.log_in_with(code).await.refused(401, "login_failed");
    }
    shop.finish().await;
}

#[tokio::test]
async fn the_app_secret_and_the_session_key_reach_no_answer_and_no_log() {
    let shop = Merchant::start(&[("LOG", "trace")]).await;
    let log_in = || shop.log_in_with(&shop.wechat.login_code("o-ann"));

    let success = log_in().await.expect(200);
    let token = success["token"].as_str().unwrap();
    let claims = jsonwebtoken::dangerous::insecure_decode::<Value>(token).unwrap().claims;
    let bad_code = shop.log_in_with("never-issued").await.refused(401, "login_failed");
    shop.wechat.set_link(Link::Down);
    let unreachable = log_in().await.refused(503, "unavailable");

    assert_eq!(claims["openid"], "o-ann");
    assert_keeps_secrets(&json!([success.text, claims, bad_code, unreachable]).to_string());
    shop.finish().await;
}

#[tokio::test]
async fn a_wrong_app_secret_is_named_in_the_log_and_not_blamed_on_the_buyer() {
    let shop = Merchant::start(&[("WECHAT_APP_SECRET", &format!("{APP_SECRET}-old"))]).await;
    shop.log_in_with(&shop.wechat.login_code("o-ann")).await.refused(503, "unavailable");
    eventually("the log names the setting", async || shop.node(Api).log().contains("WECHAT_APP_SECRET")).await;
    shop.finish().await;
}

#[tokio::test]
async fn a_flood_of_logins_stays_inside_the_quota() {
    // One of 100 processes may make 5 of the 500 calls in a second.
    let shop = Merchant::start(&[("WECHAT_PROCESSES", "100")]).await;
    let began = Instant::now();
    let replies = join_all((0..200).map(|number| shop.log_in_with(&format!("guess-{number}")).into_future())).await;
    let quota = 5 * (began.elapsed().as_secs() as usize + 1);

    let (asked, held_back): (Vec<_>, Vec<_>) = replies.into_iter().partition(|reply| reply.code() == "login_failed");
    assert_eq!(shop.wechat.count(Call::Login), asked.len());
    assert!((1..=quota).contains(&asked.len()), "{} calls, with a quota of {quota}", asked.len());
    for reply in held_back {
        reply.refused(429, "rate_limited");
    }
    shop.log_in_with(&shop.wechat.login_code("o-ann")).insist().await.ok();
    shop.finish().await;
}
