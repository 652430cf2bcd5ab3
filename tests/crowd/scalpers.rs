//! Grants, a limit that stays used, and the rate limit.

use std::time::Instant;

use futures_util::future::join_all;

use crate::support::*;

#[tokio::test]
async fn goods_that_require_a_grant_go_only_to_tokens_that_carry_it() {
    let shop = Shop::start().await;
    let (raffled, open) = (shop.goods(json!({"requires": "raffle-7"})).await, shop.goods(json!({})).await);
    let with_grants = |grants: Value| shop.buyer_with(json!({"sub": "ann", "grants": grants}));

    for ann in [shop.buyer("ann"), with_grants(json!([])), with_grants(json!(["raffle-70", "Raffle-7", "raffle"]))] {
        assert_eq!(ann.buy(raffled).await.refused(403, "grant_required")["goods_id"], raffled);
        ann.order(items(&[(open, 1), (raffled, 1)])).await.refused(403, "grant_required");
    }
    assert_eq!(shop.pending().await, 0);
    let sn = with_grants(json!(["captcha", "raffle-7"])).buy(raffled).key("k").await.accepted();

    // The grant is for buying. Any token of hers finds the order afterwards.
    assert_eq!(shop.buyer("ann").buy(raffled).key("k").await.accepted(), sn);
    shop.buyer("ann").stored(&sn).await;
    assert_eq!([shop.stock(raffled).await, shop.stock(open).await], [[9, 1, 0], [10, 0, 0]]);
    shop.balanced().await;
}

#[tokio::test]
async fn a_grant_can_be_required_and_lifted_in_the_middle_of_a_sale_at_every_api() {
    let shop = Shop::with(&[Serve, Api]).start().await;
    let goods = shop.goods(json!({"limit_per_buyer": null})).await;
    let at_each_api: Vec<_> = shop.nodes().iter().map(|api| shop.buyer("bot").via(&api.url)).collect();

    for (requires, status) in [(json!(null), 202), (json!("captcha"), 403), (json!(null), 202)] {
        shop.edit(goods, json!({"requires": requires})).await;
        for bot in &at_each_api {
            bot.buy(goods).await.expect(status);
        }
    }
    shop.balanced().await;
}

#[tokio::test]
async fn without_restore_limit_a_unit_that_was_held_unpaid_costs_its_buyer_the_turn() {
    let shop = Shop::start().await;
    let goods = shop.goods(json!({"stock": 2, "restore_limit": false})).await;
    let (canceller, squatter) = (shop.buyer("canceller"), shop.buyer("squatter"));
    canceller.cancel(&canceller.bought(goods).await).await.ok();
    shop.edit(goods, json!({"pay_within_seconds": 1})).await;
    squatter.bought(goods).await;
    shop.edit(goods, json!({"pay_within_seconds": 1800})).await;
    eventually_eq(async || shop.stock(goods).await, [2, 0, 0]).await;

    // In the gate as it is, and in one that is rebuilt from MySQL.
    for _ in 0..2 {
        for bot in [&canceller, &squatter] {
            bot.buy(goods).insist().await.refused(409, "limit_reached");
        }
        shop.flush_redis().await;
    }
    assert_eq!(shop.crowd(goods, 5).await.accepted.len(), 2);
    shop.balanced().await;
}

#[tokio::test]
async fn the_rate_limit_holds_back_one_buyer_on_every_route_and_nobody_else() {
    let shop = Shop::with(&[Serve]).set("RATE_LIMIT", "5").start().await;
    let goods = shop.goods(json!({"stock": 1000, "limit_per_buyer": null})).await;
    let sn = shop.buyer("ann").bought(goods).await;

    let began = Instant::now();
    let mut requests = Vec::new();
    for round in 0..40 {
        // A new token each time does not make a new buyer.
        let bot = shop.buyer_with(json!({"sub": "bot", "jti": round}));
        requests.extend([bot.buy(goods), bot.poll(&sn), bot.cancel(&sn), bot.get("/v1/orders")]);
        requests.extend([
            bot.get(&format!("/v1/goods/{goods}/my-order")),
            bot.post(&format!("/v1/orders/{sn}/pay"), json!({})),
        ]);
    }
    let replies = join_all(requests.into_iter().map(Request::into_future)).await;
    let allowance = 5 * (began.elapsed().as_secs() as usize + 2);

    let (held_back, served): (Vec<_>, Vec<_>) = replies.into_iter().partition(|reply| reply.status == 429);
    assert!((5..=allowance).contains(&served.len()), "{} were served, with an allowance of {allowance}", served.len());
    for reply in held_back {
        reply.refused(429, "rate_limited");
    }
    shop.buyer("bob").buy(goods).await.accepted();
    shop.buyer("bot").buy(goods).insist().await.accepted();
    shop.balanced().await;
}

#[tokio::test]
async fn the_rate_limit_works_without_redis() {
    let shop = Shop::with(&[Serve]).proxies().set("RATE_LIMIT", "1").start().await;
    let goods = shop.goods(json!({})).await;
    shop.redis.proxy().cut();

    let replies = join_all((0..30).map(|_| shop.buyer("bot").buy(goods).into_future())).await;

    let mut codes: Vec<_> = replies.iter().map(Reply::code).collect();
    codes.sort_unstable();
    codes.dedup();
    assert_eq!(codes, ["rate_limited", "unavailable"]);
    shop.redis.proxy().restore();
    shop.balanced().await;
}
