//! Searches of a large catalogue, answered by MySQL and then by a search server.

use anyhow::{Context, Result};
use reqwest::Client;
use serde_json::json;

use crate::bench::Bench;
use crate::crowd::{Crowd, time_each};
use crate::http::{Expected, Request};
use crate::system::{System, json_of};
use crate::wait::until_count;

const KINDS: [&str; 7] =
    ["sneaker 运动鞋", "jacket 夹克", "phone 手机", "kettle 水壶", "lamp 台灯", "tea 绿茶", "backpack 背包"];
const FOUND: Expected = Expected(200, r#""data":[{"#);
const NOTHING: Expected = Expected(200, r#""data":[]"#);

pub async fn run(bench: &Bench) -> Result<()> {
    let mut system = bench.start(&["serve"]).await?;
    let count = bench.once().size(100_000);
    fill_catalogue(bench, &system, count).await?;
    searches(bench, &system, "MySQL").await?;
    let Some(url) = &bench.options.search_url else {
        eprintln!("  the search server is left out: FLASHSALE_SEARCH_URL is not set");
        return system.audit().await;
    };

    let index = Index::of(&system, url)?;
    system.nodes.clear();
    let measured = async {
        system.spawn("serve", &[("FLASHSALE_SEARCH_URL", url)])?.ready().await?;
        let meter = system.meter();
        until_count("indexed goods", count, async || index.count().await).await?;
        bench.once().rate("goods indexed", &meter.read(count));
        searches(bench, &system, "search server").await?;
        system.audit().await
    };
    let measured = measured.await;
    drop(system);
    measured.and(index.remove().await)
}

async fn fill_catalogue(bench: &Bench, system: &System<'_>, count: usize) -> Result<()> {
    let create = |number: usize| {
        let goods = json!({
            "name": format!("Limited {} M{number:07}", KINDS[number % KINDS.len()]),
            "description": "Made in a small run for this sale, and sent within two days. 限量发售，两天内发货。",
            "brand": format!("Brand {}", number % 500),
            "category": format!("Category {}", number % 40),
            "price": 999, "stock": 10, "approved": true,
        });
        system.admin_request("POST", "/goods", &goods)
    };
    let creates: Vec<_> = (0..count).map(create).collect();
    let crowd = Crowd::of(16, &[system.admin_address()]).await?;
    let meter = system.meter();
    crowd.flood(&creates, count, Expected(201, "")).await?;
    bench.once().rate("goods created", &meter.read(count));
    Ok(())
}

async fn searches(bench: &Bench, system: &System<'_>, engine: &str) -> Result<()> {
    for (kind, words, expected) in [
        ("a common word", "sneaker", FOUND),
        ("a common Chinese word", "手机", FOUND),
        ("the oldest goods", "m0000000", FOUND),
        ("no match", "zeppelin", NOTHING),
    ] {
        let query = serde_urlencoded::to_string([("q", words)])?;
        // Each asks for another page size, so that none is answered from the cache.
        let requests: Vec<_> =
            (20..40).map(|limit| Request::get(&format!("/v1/goods?{query}&limit={limit}"), "")).collect();
        let times = time_each(system.buyer_addresses()[0], &requests, expected).await.context(kind)?;
        bench.once().latency(&format!("search for {kind}, {engine}"), &times, 0.5);
    }
    Ok(())
}

/// A deployment's index on the search server, found by the namespace in its name.
struct Index {
    client: Client,
    server: String,
    pattern: String,
}

impl Index {
    fn of(system: &System<'_>, url: &str) -> Result<Self> {
        let (server, pattern) = (url.trim_end_matches('/').to_owned(), format!("*{}*", system.namespace));
        Ok(Self { client: Client::builder().no_proxy().build()?, server, pattern })
    }

    /// An index that is still being created cannot be counted, and has nothing in it.
    async fn count(&self) -> Result<usize> {
        let answer = self.client.get(format!("{}/{}/_count", self.server, self.pattern)).send().await?;
        Ok(answer.json::<serde_json::Value>().await?["count"].as_u64().unwrap_or(0).try_into()?)
    }

    /// Elasticsearch refuses to delete by a pattern.
    async fn remove(&self) -> Result<()> {
        let found = json_of(self.client.get(format!("{}/{}/_alias", self.server, self.pattern))).await?;
        for name in found.as_object().into_iter().flat_map(|indices| indices.keys()) {
            json_of(self.client.delete(format!("{}/{name}", self.server))).await?;
        }
        Ok(())
    }
}
