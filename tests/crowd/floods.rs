//! Requests that no cache can have seen before must not reach MySQL one for one.

use futures_util::{StreamExt, stream};

use crate::support::*;

const FLOOD: i64 = 2000;
const AT_ONCE: usize = 200;

/// Sends `FLOOD` requests, each of which must get `status`.
async fn assert_spares_mysql(shop: &Shop, status: u16, request: impl Fn(i64) -> Request) {
    let before = shop.mysql.proxy().requests();
    let replies = stream::iter(1..=FLOOD).map(|number| request(number).into_future());
    let replies: Vec<_> = replies.buffer_unordered(AT_ONCE).collect().await;
    let round_trips = shop.mysql.proxy().requests() - before;

    let example = replies.into_iter().map(|reply| reply.expect(status)).last().unwrap();
    println!("{round_trips} round trips for {FLOOD} like {example:?}");
    assert!(round_trips < FLOOD as usize / 4, "{round_trips} round trips for {FLOOD} like {example:?}");
}

/// An API alone, so that all traffic to MySQL is the flood's. MySQL is slow, as under a flood it would be.
async fn api_with_slow_mysql() -> Shop {
    let shop = Shop::with(&[Api]).proxies().start().await;
    shop.mysql.proxy().delay(Duration::from_millis(20));
    shop
}

#[tokio::test]
async fn unknown_goods_ids_do_not_reach_mysql_one_for_one() {
    let shop = api_with_slow_mysql().await;
    let (goods, bot) = (shop.goods(json!({})).await, shop.buyer("bot"));

    assert_spares_mysql(&shop, 404, |number| bot.buy(goods + number)).await;
    assert_spares_mysql(&shop, 404, |number| shop.stranger().get(&format!("/v1/goods/{}", 10_000 + number))).await;
    assert_spares_mysql(&shop, 404, |number| bot.get(&format!("/v1/goods/{}/my-order", 20_000 + number))).await;

    shop.add(Consumer).await;
    shop.buyer("ann").bought(goods).await;
    shop.balanced().await;
}

#[tokio::test]
async fn unknown_order_numbers_do_not_reach_mysql_one_for_one() {
    let shop = api_with_slow_mysql().await;
    let (goods, bot) = (shop.goods(json!({})).await, shop.buyer("bot"));
    let recent: i64 = shop.buyer("ann").buy(goods).await.accepted().parse().unwrap();

    assert_spares_mysql(&shop, 404, |number| bot.poll(&number.to_string())).await;
    assert_spares_mysql(&shop, 200, |number| bot.poll(&(recent - number).to_string())).await;
    assert_spares_mysql(&shop, 404, |number| bot.cancel(&number.to_string())).await;

    shop.add(Consumer).await;
    shop.balanced().await;
}

#[tokio::test]
async fn anonymous_browsing_does_not_reach_mysql_one_for_one() {
    let shop = api_with_slow_mysql().await;
    let (goods, stranger) = (shop.goods(json!({})).await, shop.stranger());

    assert_spares_mysql(&shop, 200, |_| stranger.get(&format!("/v1/goods/{goods}"))).await;
    assert_spares_mysql(&shop, 200, |number| stranger.get(&format!("/v1/goods?limit={}", 1 + number % 2))).await;
    shop.balanced().await;
}
