//! Keeping the search server's index in step with MySQL.

use super::*;

/// A shop with a link to OpenSearch that can fail.
struct Linked {
    shop: Shop,
    link: Proxy,
    server: Arc<OpenSearch>,
}

impl Linked {
    async fn start(roles: &[Role]) -> Self {
        let server = OpenSearch::shared().await;
        let link = Proxy::to(server.url.trim_start_matches("http://")).await;
        let shop = Shop::with(roles).set("SEARCH_URL", &format!("http://127.0.0.1:{}", link.port)).start().await;
        Self { shop, link, server }
    }

    async fn index(&self, path: &str) -> String {
        let epoch = self.column("SELECT epoch FROM deployment").await.remove(0);
        format!("/flashsale-{}-goods-{epoch}{path}", self.namespace)
    }

    async fn indexed(&self) -> Value {
        self.server.client().get(&self.index("-read/_count").await).await["count"].clone()
    }

    async fn document(&self, goods: i64) -> Value {
        self.server.client().get(&self.index(&format!("/_doc/{goods}")).await).await.json
    }

    async fn dead_letters(&self) -> Vec<Value> {
        self.admin().list("/dead-letters?kind=search").await
    }

    async fn in_step(&self) {
        let unsent = "SELECT (SELECT COUNT(*) FROM outbox) + (SELECT COUNT(*) FROM deliveries WHERE NOT dead)";
        eventually_eq(async || self.number(unsent).await, 0).await;
    }
}

impl Deref for Linked {
    type Target = Shop;

    fn deref(&self) -> &Shop {
        &self.shop
    }
}

#[tokio::test]
#[ignore = "slow: needs OpenSearch"]
async fn the_index_is_filled_from_existing_goods_and_again_after_it_was_deleted() {
    let shop = Linked::start(&[]).await;
    let before = shop.spawn(Serve, &[("SEARCH_URL", "")]);
    before.ready().await;
    for number in 0..600 {
        shop.goods(json!({"name": format!("Tea 第{number}号")})).await;
    }
    shop.in_step().await;
    before.stop().await;

    tokio::join!(shop.add(Serve), shop.add(Worker));

    eventually_eq(async || shop.indexed().await, 600).await;
    shop.in_step().await;
    shop.server.client().delete(&shop.index("").await).await.ok();
    shop.goods(json!({"name": "Coffee"})).await;

    eventually_eq(async || shop.indexed().await, 601).await;
    mislead_mysql(&shop, "第0号").await;
    finds(&shop, &[("q", "第0号")], &["Tea 第0号"]).await;
    shop.balanced().await;
}

#[tokio::test]
#[ignore = "slow: needs OpenSearch"]
async fn a_late_or_repeated_update_brings_back_neither_an_old_name_nor_withdrawn_goods() {
    let shop = Linked::start(&[Serve]).await;
    let (renamed, withdrawn) = (shop.goods(json!({})).await, shop.goods(json!({})).await);
    eventually_eq(async || shop.indexed().await, 2).await;
    shop.in_step().await;
    shop.link.cut();
    for goods in [renamed, withdrawn] {
        shop.edit(goods, json!({"name": "Oolong"})).await;
    }
    eventually_eq(async || shop.dead_letters().await.len(), 2).await;
    shop.link.restore();
    shop.edit(renamed, json!({"name": "Coffee"})).await;
    shop.edit(withdrawn, json!({"approved": false})).await;
    shop.in_step().await;
    let newest = [shop.document(renamed).await, shop.document(withdrawn).await];

    shop.admin().post("/dead-letters/resend?kind=search", json!({})).await.expect(202);

    shop.in_step().await;
    assert_eq!(shop.dead_letters().await, [] as [Value; 0]);
    assert_eq!([shop.document(renamed).await, shop.document(withdrawn).await], newest);
    assert_eq!([&newest[0]["_version"], &newest[1]["_version"]], [3, 3]);
    finds(&shop, &[("q", "coffee")], &["Coffee"]).await;
    mislead_mysql(&shop, "oolong").await;
    finds(&shop, &[("q", "oolong")], &[]).await;
    shop.balanced().await;
}

#[tokio::test]
#[ignore = "slow: needs OpenSearch"]
async fn an_index_that_is_behind_shows_neither_withdrawn_goods_nor_an_old_price() {
    let shop = Linked::start(&[Api, Worker]).await;
    let (repriced, withdrawn) = (shop.goods(json!({})).await, shop.goods(json!({})).await);
    eventually_eq(async || shop.indexed().await, 2).await;
    shop.node(Worker).stop().await;

    shop.edit(repriced, json!({"price": 5})).await;
    shop.restock(repriced, -3).await;
    shop.edit(withdrawn, json!({"approved": false})).await;
    // Only MySQL would find this one.
    shop.goods(json!({})).await;

    let summary = |goods: &Value| json!([goods["id"], goods["price"], goods["available"]]);
    let found = async || search(&shop, &[("q", "tea")]).await.iter().map(summary).collect::<Value>();
    eventually_eq(found, json!([[repriced, 5, 7]])).await;
    shop.balanced().await;
}

#[tokio::test]
#[ignore = "slow: needs OpenSearch"]
async fn mysql_answers_while_the_server_is_down_and_the_server_once_it_is_back() {
    let shop = Linked::start(&[Serve]).await;
    shop.goods(json!({"name": "Green tea"})).await;
    eventually_eq(async || shop.indexed().await, 1).await;

    shop.link.cut();
    shop.goods(json!({"name": "Black tea"})).await;
    finds(&shop, &[("q", "tea")], &["Black tea", "Green tea"]).await;
    eventually_eq(async || shop.dead_letters().await.len(), 1).await;

    shop.link.restore();
    shop.admin().post("/dead-letters/resend", json!({})).await.expect(202);
    mislead_mysql(&shop, "black").await;
    finds(&shop, &[("q", "black")], &["Black tea"]).await;
    shop.balanced().await;
}

#[tokio::test]
#[ignore = "slow: needs OpenSearch"]
async fn the_index_catches_up_with_edits_that_were_made_while_no_search_server_was_set() {
    let shop = Linked::start(&[Serve]).await;
    let goods = shop.goods(json!({})).await;
    eventually_eq(async || shop.indexed().await, 1).await;
    shop.node(Serve).stop().await;
    let without = shop.spawn(Serve, &[("SEARCH_URL", "")]);
    without.ready().await;
    shop.edit(goods, json!({"name": "Coffee"})).await;
    shop.in_step().await;
    without.stop().await;

    shop.add(Serve).await;

    eventually_eq(async || shop.document(goods).await["_version"].clone(), 2).await;
    finds(&shop, &[("q", "coffee")], &["Coffee"]).await;
    shop.balanced().await;
}
