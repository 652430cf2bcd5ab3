//! An HTTP client for one caller: a buyer, an operator or a stranger.

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use jsonwebtoken::{EncodingKey, Header};
use reqwest::Method;
use serde_json::{Value, json};

use super::wait::Pace;
use super::{PATIENCE, Reply};

#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    /// Asked for every request, as a load balancer would be.
    base_url: Arc<dyn Fn() -> String + Send + Sync>,
    token: Option<String>,
}

impl Client {
    pub fn at(base_url: &str) -> Self {
        let base_url = base_url.to_owned();
        Self::balancing(move || base_url.clone())
    }

    pub(super) fn balancing(base_url: impl Fn() -> String + Send + Sync + 'static) -> Self {
        // Everything is plain HTTP, and loading the system's certificates would take longer than most requests.
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).timeout(PATIENCE);
        let http = http.redirect(reqwest::redirect::Policy::none()).build().unwrap();
        Self { http, base_url: Arc::new(base_url), token: None }
    }

    pub fn with_token(&self, token: &str) -> Self {
        Self { token: Some(token.to_owned()), ..self.clone() }
    }

    /// The same caller at one address, such as one node's.
    pub fn via(&self, base_url: &str) -> Self {
        Self { token: self.token.clone(), ..Self::at(base_url) }
    }

    pub fn request(&self, method: Method, path: &str) -> Request {
        Request { client: self.clone(), method, path: path.to_owned(), headers: Vec::new(), body: Vec::new() }
    }

    pub fn get(&self, path: &str) -> Request {
        self.request(Method::GET, path)
    }

    pub fn post(&self, path: &str, body: Value) -> Request {
        self.request(Method::POST, path).body(body.to_string())
    }

    pub fn patch(&self, path: &str, body: Value) -> Request {
        self.request(Method::PATCH, path).body(body.to_string())
    }

    pub fn delete(&self, path: &str) -> Request {
        self.request(Method::DELETE, path)
    }

    /// Every entry of a list, following its cursors.
    pub async fn list(&self, path: &str) -> Vec<Value> {
        let (mut entries, mut request) = (Vec::new(), self.get(path));
        loop {
            let mut page = request.await.ok();
            entries.append(page["data"].as_array_mut().expect("a list has `data`"));
            let Some(cursor) = page["next_cursor"].as_str() else { return entries };
            request = self.get(path).query("cursor", cursor);
        }
    }
}

/// What a buyer does.
impl Client {
    pub fn order(&self, body: Value) -> Request {
        self.post("/v1/orders", body)
    }

    /// Asks for one unit.
    pub fn buy(&self, goods: i64) -> Request {
        self.order(items(&[(goods, 1)]))
    }

    pub fn poll(&self, sn: &str) -> Request {
        self.get(&format!("/v1/orders/{sn}"))
    }

    pub fn cancel(&self, sn: &str) -> Request {
        self.request(Method::POST, &format!("/v1/orders/{sn}/cancel"))
    }

    /// Polls, through outages, until the status is 2 or 3, and returns that answer.
    pub async fn result(&self, sn: &str) -> Value {
        let mut pace = Pace::new();
        loop {
            let answer = self.poll(sn).query("wait", "5").insist().await.ok();
            if answer["status"] != 1 {
                return answer;
            }
            assert!(pace.again().await, "order {sn} is still pending");
        }
    }

    /// Waits for status 2, and returns the order.
    pub async fn stored(&self, sn: &str) -> Value {
        let mut result = self.result(sn).await;
        assert_eq!(result["status"], 2, "{result}");
        result["order"].take()
    }

    /// Buys one unit, waits for status 2, and returns the order number.
    pub async fn bought(&self, goods: i64) -> String {
        let sn = self.buy(goods).await.accepted();
        self.stored(&sn).await;
        sn
    }
}

/// The body of a create, from pairs of goods and quantity.
pub fn items(lines: &[(i64, i64)]) -> Value {
    let line = |(goods, quantity): &(i64, i64)| json!({"goods_id": goods, "quantity": quantity});
    json!({"items": lines.iter().map(line).collect::<Value>()})
}

/// An HS256 token with exactly these claims.
pub fn sign(claims: &Value, secret: &str) -> String {
    jsonwebtoken::encode(&Header::default(), claims, &EncodingKey::from_secret(secret.as_bytes())).unwrap()
}

/// Awaiting it sends it once, and fails the test if no answer comes.
#[must_use]
#[derive(Clone)]
pub struct Request {
    client: Client,
    method: Method,
    path: String,
    headers: Vec<(String, String)>,
    body: Vec<u8>,
}

impl Request {
    /// Sets the `Idempotency-Key`.
    pub fn key(self, key: &str) -> Self {
        self.header("idempotency-key", key)
    }

    /// Sets a header, in place of an earlier one of that lower-case name.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.retain(|(earlier, _)| earlier != name);
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Adds a query parameter, encoded.
    pub fn query(mut self, name: &str, value: &str) -> Self {
        self.path.push(if self.path.contains('?') { '&' } else { '?' });
        self.path.push_str(&serde_urlencoded::to_string([(name, value)]).unwrap());
        self
    }

    /// Any bytes, labelled as JSON.
    pub fn body(self, body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), ..self }.header("content-type", "application/json")
    }

    /// Sends it once, when there may be nobody to answer.
    pub async fn try_send(&self) -> reqwest::Result<Reply> {
        let Client { http, base_url, token } = &self.client;
        let mut request = http.request(self.method.clone(), base_url() + &self.path).body(self.body.clone());
        if let Some(token) = token {
            request = request.bearer_auth(token);
        }
        for (name, value) in &self.headers {
            request = request.header(name, value);
        }
        let summary = format!("{} {} {}", self.method, self.path, String::from_utf8_lossy(&self.body));
        Reply::read(summary, request.send().await?).await
    }

    /// Repeats it while the outcome is unknown (no answer, `503` or `429`), as a good client does.
    pub async fn insist(self) -> Reply {
        let mut pace = Pace::new();
        loop {
            match self.try_send().await {
                Ok(reply) if ![429, 503].contains(&reply.status) => return reply,
                unknown => assert!(pace.again().await, "never got a definite answer: {unknown:?}"),
            }
        }
    }
}

impl IntoFuture for Request {
    type Output = Reply;
    type IntoFuture = BoxFuture<'static, Reply>;

    fn into_future(self) -> Self::IntoFuture {
        async move { self.try_send().await.expect("no answer") }.boxed()
    }
}
