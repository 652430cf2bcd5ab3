//! A subscriber that checks every delivery with the Standard Webhooks library, and misbehaves on request.

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;
use std::sync::{Arc, Mutex, MutexGuard};
use std::{future, io};

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use futures_util::{StreamExt, stream};
use standardwebhooks::Webhook;
use tokio::net::TcpListener;
use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;

use crate::support::*;

#[derive(Clone)]
pub enum Manner {
    Answers(u16),
    /// Fails a third of the time.
    Flaky,
    Hangs,
    RedirectsTo(String),
    /// Answers this status with so many megabytes.
    Talks(u16, usize),
    /// Sends this status, and never ends the body.
    Stalls(u16),
}

#[derive(Clone, Debug)]
pub struct Attempt {
    pub id: String,
    pub headers: HeaderMap,
    pub body: Bytes,
    pub at: Instant,
    accepted: bool,
}

struct Log {
    manner: Manner,
    verifier: Webhook,
    attempts: Vec<Attempt>,
    faults: Vec<String>,
    megabytes_sent: usize,
}

type Shared = Arc<Mutex<Log>>;

pub struct Receiver {
    pub id: i64,
    pub url: String,
    pub secret: String,
    /// Cutting it takes the receiver down.
    pub link: Proxy,
    log: Shared,
    _serving: AbortOnDropHandle<io::Result<()>>,
}

impl Receiver {
    /// A healthy subscriber to a list of event types, or with null to all.
    pub async fn subscribe(shop: &Shop, events: Value) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let link = Proxy::to(&listener.local_addr().unwrap().to_string()).await;
        let url = format!("http://127.0.0.1:{}/events", link.port);
        let added = shop.admin().post("/webhooks", json!({"url": url, "events": events})).await.expect(201);
        let (id, secret) = (added["id"].as_i64().unwrap(), added["secret"].as_str().unwrap().to_owned());

        let (manner, verifier) = (Manner::Answers(204), Webhook::new(&secret).unwrap());
        let log = Arc::new(Mutex::new(Log { manner, verifier, attempts: vec![], faults: vec![], megabytes_sent: 0 }));
        let serving = axum::serve(listener, Router::new().fallback(receive).with_state(log.clone())).into_future();
        Self { id, url, secret, link, log, _serving: AbortOnDropHandle::new(tokio::spawn(serving)) }
    }

    pub fn behave(&self, manner: Manner) {
        self.log().manner = manner;
    }

    pub async fn send_test(&self, shop: &Shop) {
        shop.admin().post(&format!("/webhooks/{}/test", self.id), json!({})).await.expect(202);
    }

    /// What the operator sees of it.
    pub async fn listed(&self, shop: &Shop) -> Value {
        shop.admin().list("/webhooks").await.into_iter().find(|webhook| webhook["id"] == self.id).unwrap()
    }

    pub async fn dead_letters(&self, shop: &Shop) -> Vec<Value> {
        shop.admin().list(&format!("/dead-letters?kind=webhook&webhook_id={}", self.id)).await
    }

    pub fn attempts(&self) -> Vec<Attempt> {
        self.log().attempts.clone()
    }

    /// How many different events it has confirmed.
    pub fn count(&self) -> usize {
        let log = self.log();
        log.attempts.iter().filter(|attempt| attempt.accepted).map(|attempt| &attempt.id).collect::<BTreeSet<_>>().len()
    }

    /// The events that it has confirmed, by id.
    pub fn events(&self) -> BTreeMap<String, Value> {
        let accepted = self.attempts().into_iter().filter(|attempt| attempt.accepted);
        accepted.map(|attempt| (attempt.id, serde_json::from_slice(&attempt.body).unwrap())).collect()
    }

    pub fn types(&self) -> Vec<String> {
        let types = self.events().into_values().map(|event| event["type"].as_str().unwrap().to_owned());
        types.collect::<BTreeSet<_>>().into_iter().collect()
    }

    pub fn megabytes_sent(&self) -> usize {
        self.log().megabytes_sent
    }

    fn log(&self) -> MutexGuard<'_, Log> {
        let log = self.log.lock().unwrap();
        assert_eq!(log.faults.first(), None);
        log
    }
}

async fn receive(State(log): State<Shared>, headers: HeaderMap, body: Bytes) -> Response {
    let status = |code| StatusCode::from_u16(code).unwrap();
    let manner = log.lock().unwrap().record(headers, body);
    match manner {
        Manner::Answers(code) => status(code).into_response(),
        Manner::Flaky => StatusCode::BAD_GATEWAY.into_response(),
        Manner::Hangs => future::pending().await,
        Manner::RedirectsTo(url) => Redirect::temporary(&url).into_response(),
        Manner::Talks(code, megabytes) => {
            let talk = stream::repeat(Bytes::from(vec![b'x'; 1 << 20])).take(megabytes).map(move |megabyte| {
                log.lock().unwrap().megabytes_sent += 1;
                Ok::<_, Infallible>(megabyte)
            });
            (status(code), Body::from_stream(talk)).into_response()
        }
        Manner::Stalls(code) => {
            let body = stream::iter([Ok::<_, Infallible>("wait")]).chain(stream::pending());
            (status(code), Body::from_stream(body)).into_response()
        }
    }
}

impl Log {
    /// Returns how to answer.
    fn record(&mut self, headers: HeaderMap, body: Bytes) -> Manner {
        let header = |name| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
        let (id, event) = (header("webhook-id").to_owned(), serde_json::from_slice::<Value>(&body).unwrap_or_default());
        let verified = self.verifier.verify(&body, &headers);
        if verified.is_err() || event["id"] != id || header("content-type") != "application/json" {
            self.faults.push(format!("{verified:?} for {headers:?} {event}"));
        }
        let manner = match self.manner {
            Manner::Flaky if fastrand::u8(..3) > 0 => Manner::Answers(200),
            _ => self.manner.clone(),
        };
        let accepted = matches!(manner, Manner::Answers(200..300) | Manner::Talks(200, _) | Manner::Stalls(200));
        self.attempts.push(Attempt { id, headers, body, at: Instant::now(), accepted });
        manner
    }
}
