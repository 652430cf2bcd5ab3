//! Searching and browsing goods. The tests of `finding` run on MySQL and on OpenSearch.

mod browsing;
mod finding;
mod index;
mod opensearch;

use std::ops::Deref;
use std::sync::Arc;

use flashsale::model::Goods;

use self::opensearch::OpenSearch;
use crate::support::*;

/// A shop, and its search server if it has one.
struct Catalogue {
    shop: Shop,
    server: Option<Arc<OpenSearch>>,
}

impl Catalogue {
    async fn on_mysql() -> Self {
        Self { shop: Shop::start().await, server: None }
    }

    async fn on_opensearch() -> Self {
        let server = OpenSearch::shared().await;
        Self { shop: Shop::with(&[Serve]).set("SEARCH_URL", &server.url).start().await, server: Some(server) }
    }

    /// Waits until a search gives goods of these names, from the search server if there is one.
    async fn finds(&self, query: &[(&str, &str)], expected: &[&str]) {
        if let Some((_, q)) = query.iter().find(|(name, _)| *name == "q" && self.server.is_some()) {
            mislead_mysql(self, q).await;
        }
        finds(self, query, expected).await;
    }
}

impl Deref for Catalogue {
    type Target = Shop;

    fn deref(&self) -> &Shop {
        &self.shop
    }
}

/// Makes MySQL find all goods for `q`. Any that a search then leaves out, the search server has left out.
async fn mislead_mysql(shop: &Shop, q: &str) {
    sqlx::query("UPDATE goods SET words = ?").bind(Goods::fold(q)).execute(&mut shop.db().await).await.unwrap();
}

async fn search(shop: &Shop, query: &[(&str, &str)]) -> Vec<Value> {
    shop.stranger().list(&format!("/v1/goods?{}", serde_urlencoded::to_string(query).unwrap())).await
}

async fn finds(shop: &Shop, query: &[(&str, &str)], expected: &[&str]) {
    let names = async || (query, search(shop, query).await.iter().map(|goods| goods["name"].clone()).collect());
    eventually_eq::<(_, Value), _>(names, (query, json!(expected))).await;
}
