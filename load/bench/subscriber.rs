//! A local webhook receiver that counts the different events that it is sent.

use std::collections::HashSet;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use anyhow::Result;
use axum::Router;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::routing::post;
use tokio::net::TcpListener;
use tokio::sync::Mutex;
use tokio_util::task::AbortOnDropHandle;

type Ids = Arc<Mutex<HashSet<Vec<u8>>>>;

pub struct Subscriber {
    address: SocketAddr,
    ids: Ids,
    _serving: AbortOnDropHandle<std::io::Result<()>>,
}

impl Subscriber {
    pub async fn start() -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let (address, ids) = (listener.local_addr()?, Ids::default());
        let routes = Router::new().route("/events", post(receive)).with_state(ids.clone());
        let serving = tokio::spawn(axum::serve(listener, routes).into_future());
        Ok(Self { address, ids, _serving: AbortOnDropHandle::new(serving) })
    }

    pub fn url(&self) -> String {
        format!("http://{}/events", self.address)
    }

    /// An address at which every delivery fails.
    pub fn wrong_url(&self) -> String {
        format!("http://{}/nowhere", self.address)
    }

    pub async fn events(&self) -> usize {
        self.ids.lock().await.len()
    }
}

/// Takes the body too, since a connection with an unread one is not kept alive.
async fn receive(State(ids): State<Ids>, headers: HeaderMap, _body: Bytes) -> StatusCode {
    let Some(id) = headers.get("webhook-id").map(HeaderValue::as_bytes) else { return StatusCode::BAD_REQUEST };
    ids.lock().await.insert(id.to_vec());
    StatusCode::NO_CONTENT
}
