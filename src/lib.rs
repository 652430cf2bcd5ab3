//! An ordering backend for flash sales. `ARCHITECTURE.md` follows an order through these modules.
//!
//! Imports point one way: `cli` -> roles (`api`, `consumer`, `worker`) -> `service` -> adapters -> `model`.

pub mod api;
pub mod cli;
pub mod consumer;
pub mod local;
pub mod model;
pub mod queue;
pub mod runtime;
pub mod search;
pub mod service;
pub mod stock;
pub mod store;
pub mod webhook;
pub mod wechat;
pub mod worker;

/// How every call to another system starts. No redirect is followed, since a request may carry a secret.
fn http_client() -> reqwest::ClientBuilder {
    let name = concat!("flashsale/", env!("CARGO_PKG_VERSION"));
    reqwest::Client::builder().user_agent(name).redirect(reqwest::redirect::Policy::none())
}
