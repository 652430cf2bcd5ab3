//! The deployment as a whole.

use axum::Json;
use axum::extract::State;

use crate::api::App;
use crate::api::access::Operator;
use crate::model::Result;
use crate::service::{Audit, Overview};

/// Get the state of the queue, the consumers and the servers
#[utoipa::path(get, path = "/status", tag = "Status", responses((status = 200, description = "Now", body = Overview)))]
pub async fn get_status(State(api): App, _: Operator) -> Json<Overview> {
    Json(api.shop.status().await)
}

/// Audit the books
///
/// What `flashsale audit --json` prints. It reads every order, and can run mid-sale.
#[utoipa::path(get, path = "/audit", tag = "Status", responses((status = 200, description = "See `balanced`", body = Audit)))]
pub async fn get_audit(State(api): App, _: Operator) -> Result<Json<Audit>> {
    api.shop.audit().await.map(Json)
}
