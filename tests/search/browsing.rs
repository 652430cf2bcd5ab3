//! Browsing cannot starve a sale of MySQL, and does not depend on the search server.

use futures_util::{StreamExt, stream};
use tokio::net::TcpListener;
use tokio::time::Instant;

use super::*;

async fn flood(shop: &Shop, requests: usize, path: impl Fn(usize) -> String) -> Vec<Reply> {
    let replies = (0..requests).map(|number| shop.stranger().get(&path(number)).into_future());
    stream::iter(replies).buffer_unordered(100).collect().await
}

#[tokio::test]
async fn a_flood_of_the_same_pages_reaches_mysql_about_once_a_second() {
    let shop = Shop::with(&[Api]).proxies().start().await;
    let goods = shop.goods(json!({})).await;
    let pages = ["/v1/goods".into(), "/v1/goods?q=tea".into(), format!("/v1/goods/{goods}"), "/v1/goods/999".into()];
    // With a slow refill, many requests find the cache empty together.
    shop.mysql.proxy().delay(Duration::from_millis(20));
    let (began, before) = (Instant::now(), shop.mysql.proxy().requests());

    let replies = flood(&shop, 4000, |number| pages[number % 4].clone()).await;

    let (round_trips, seconds) = (shop.mysql.proxy().requests() - before, began.elapsed().as_secs() as usize + 1);
    assert!(round_trips <= 100 + 50 * seconds, "{round_trips} round trips in {seconds} s");
    let count = |status| replies.iter().filter(|reply| reply.status == status).count();
    assert_eq!([count(200), count(404)], [3000, 1000]);
    shop.mysql.proxy().restore();
    shop.balanced().await;
}

#[tokio::test]
async fn searches_that_all_differ_and_are_stuck_in_mysql_leave_it_free_for_the_sale() {
    let shop = Shop::start().await;
    let goods = shop.goods(json!({"stock": 200})).await;
    shop.buyer("ann").bought(goods).await;
    // Searches now wait for a lock, by way of the column that only they read.
    shop.execute(&format!(
        "RENAME TABLE goods TO real_goods;
         CREATE FUNCTION stuck() RETURNS INT NO SQL RETURN GET_LOCK('{0}', 100) + RELEASE_LOCK('{0}');
         CREATE VIEW goods AS SELECT id, approved, paused, starts_ms, ends_ms, limit_group, brand, category,
             IF(stuck(), words, words) AS words, doc FROM real_goods",
        shop.namespace
    ))
    .await;
    let mut db = shop.db().await;
    sqlx::query("DO GET_LOCK(DATABASE(), 0)").execute(&mut db).await.unwrap();
    let stuck = "SELECT COUNT(*) FROM information_schema.processlist WHERE db = DATABASE() AND state = 'User lock'";
    let sale = async {
        eventually("searches are stuck", async || shop.number(stuck).await > 0).await;
        let refused = [("outcome", "unavailable")];
        eventually("some are refused", async || shop.node(Api).metric("requests_total", &refused).await > 0.0).await;
        shop.crowd(goods, 199).await.all_stored(&shop).await;
        let connections = shop.number(stuck).await;
        drop(db);
        connections
    };

    let (replies, connections) = tokio::join!(flood(&shop, 500, |number| format!("/v1/goods?q=tea{number}")), sale);

    assert!((1..=8).contains(&connections), "searches held {connections} connections");
    for reply in replies.into_iter().filter(|reply| reply.status != 200) {
        assert!([429, 503].contains(&reply.status) && !reply.header("retry-after").is_empty(), "{reply:?}");
    }
    shop.balanced().await;
}

#[tokio::test]
async fn mysql_answers_for_a_search_server_that_is_silent_or_down_and_updates_become_dead_letters() {
    let silent = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let link = Proxy::to(&silent.local_addr().unwrap().to_string()).await;
    let url = format!("http://indexer:hunter2@127.0.0.1:{}", link.port);
    let shop = Shop::with(&[Serve]).set("SEARCH_URL", &url).start().await;
    shop.goods(json!({"name": "Green tea"})).await;
    finds(&shop, &[("q", "green")], &["Green tea"]).await;

    link.cut();

    finds(&shop, &[("q", "tea")], &["Green tea"]).await;
    let dead_letters = async || shop.admin().list("/dead-letters?kind=search").await;
    eventually("the update is dead", async || !dead_letters().await.is_empty()).await;
    let said = format!("{:?} {}", dead_letters().await, shop.node(Api).log());
    assert!(!said.contains("hunter2"), "{said}");
    shop.balanced().await;
}
