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

const USER_AGENT: &str = concat!("flashsale/", env!("CARGO_PKG_VERSION"));
