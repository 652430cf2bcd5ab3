//! The index of goods in OpenSearch or Elasticsearch. It only finds ids; what buyers see always comes from MySQL.
//!
//! It is written through one alias, so that a write never creates an index without its mapping, and read through
//! another, which is added once it is full.

mod documents;

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use reqwest::{Client, Method, RequestBuilder, StatusCode};
use serde_json::{Value, json};
use url::Url;

use crate::model::{Attempt, Deployment, Goods, GoodsFilter, GoodsId, Paging, Time};
use crate::runtime::Health;

/// A buyer is waiting, and MySQL can answer too.
const QUERY_TIMEOUT: Duration = Duration::from_secs(2);
const WRITE_TIMEOUT: Duration = Duration::from_secs(15);

pub struct Search {
    pub health: Health,
    client: Client,
    url: Url,
    index: String,
}

impl Search {
    /// No error quotes it, since it may hold a password.
    pub fn checked_url(url: &str) -> Result<Url> {
        let url = Url::parse(&format!("{}/", url.trim_end_matches('/'))).ok();
        url.filter(|url| matches!(url.scheme(), "http" | "https"))
            .context("expected http(s)://[USER:PASSWORD@]HOST:PORT")
    }

    pub fn new(url: Url, Deployment { namespace, epoch, .. }: &Deployment) -> Result<Self> {
        let index = format!("flashsale-{namespace}-goods-{epoch}").replace("--", "-").to_lowercase();
        let client = crate::http_client().build()?;
        Ok(Self { health: Health::new("Search"), client, url, index })
    }

    /// Whether the index is there and has been filled. Fails if the server does not answer.
    pub async fn is_filled(&self) -> Result<bool> {
        let request = self.request(Method::GET, &format!("{}-read/_alias", self.index))?;
        Ok(answer(request.timeout(QUERY_TIMEOUT)).await?.is_some())
    }

    pub async fn create(&self) -> Result<()> {
        let request = self.request(Method::PUT, &self.index)?.json(&documents::index(&format!("{}-write", self.index)));
        match answer(request).await {
            Err(error) if error.to_string().contains("already_exists") => Ok(()),
            other => other.map(drop),
        }
    }

    pub async fn mark_filled(&self) -> Result<()> {
        let add = json!({"actions": [{"add": {"index": self.index, "alias": format!("{}-read", self.index)}}]});
        answer(self.request(Method::POST, &format!("{}/_refresh", self.index))?).await?;
        answer(self.request(Method::POST, "_aliases")?.json(&add)).await?.context("the index is gone").map(drop)
    }

    /// A version that is no newer than the indexed one changes nothing, and counts as delivered.
    pub async fn put(&self, goods: &[Goods]) -> Result<Vec<Attempt>> {
        if goods.is_empty() {
            return Ok(Vec::new());
        }
        let request = self.request(Method::POST, &format!("{}-write/_bulk?require_alias=true", self.index))?;
        let request = request.header("content-type", "application/x-ndjson").body(documents::bulk(goods));
        let reply = answer(request).await?.context("the index is not there")?;
        let items = reply["items"].as_array().filter(|items| items.len() == goods.len()).context("an odd answer")?;
        let attempt = |item: &Value| match item["index"]["status"].as_u64() {
            Some(200 | 201 | 409) => Attempt::Delivered,
            status => Attempt::Failed {
                status: status.map(|status| status as u16),
                error: item["index"]["error"].to_string(),
            },
        };
        Ok(items.iter().map(attempt).collect())
    }

    /// The ids of one row more than the page, newest first. None if MySQL must answer.
    pub async fn find(&self, filter: &GoodsFilter, paging: Paging, now: Time) -> Option<Vec<GoodsId>> {
        self.health.require().ok()?;
        let request = self
            .request(Method::POST, &format!("{}-read/_search?allow_partial_search_results=false", self.index))
            .ok()?;
        let request = request.timeout(QUERY_TIMEOUT).json(&documents::query(filter, paging, now));
        let reply = answer(request).await.map_err(|error| self.health.failed(error)).ok()??;
        reply["hits"]["hits"].as_array()?.iter().map(|hit| hit["sort"][0].as_i64()).collect()
    }

    fn request(&self, method: Method, path: &str) -> Result<RequestBuilder> {
        Ok(self.client.request(method, self.url.join(path)?).timeout(WRITE_TIMEOUT))
    }
}

/// None for a 404.
async fn answer(request: RequestBuilder) -> Result<Option<Value>> {
    let response = request.send().await.map_err(reqwest::Error::without_url)?;
    let (status, text) = (response.status(), response.text().await.map_err(reqwest::Error::without_url)?);
    if status == StatusCode::NOT_FOUND {
        return Ok(None);
    }
    ensure!(status.is_success(), "the search server answered {status} {text:.300}");
    serde_json::from_str(&text).or_else(|_| bail!("the search server's answer is not JSON"))
}
