//! Orders.

use axum::Json;
use axum::extract::State;
use axum::response::Response;

use super::csv::Format;
use crate::api::App;
use crate::api::access::{Backend, Operator};
use crate::api::buyer::Cancellation;
use crate::api::extract::{Body, Filter, GoodsPath, OptionalBody, OrderPath};
use crate::model::{Amendment, HistoryEntry, Order, OrderFilter, Page, Paging, Result};
use crate::service::Cancelled;

/// List or export orders
///
/// With `Accept: text/csv`, all that match are streamed, with a row for each item.
#[utoipa::path(get, path = "/orders", tag = "Orders", security(("admin_token" = []), ("service_token" = [])),
    params(OrderFilter, Paging),
    responses((status = 200, description = "Newest first", content((Page<Order> = "application/json"), (String = "text/csv")))))]
pub async fn list_orders(
    State(api): App,
    _: Backend,
    Filter(filter): Filter<OrderFilter>,
    format: Format,
) -> Result<Response> {
    format.of(move |paging| api.shop.orders(filter.clone(), paging)).await
}

/// Get an order
///
/// Refusal: `order_pending`.
#[utoipa::path(get, path = "/orders/{sn}", tag = "Orders", security(("admin_token" = []), ("service_token" = [])),
    params(OrderPath), responses((status = 200, description = "The order", body = Order)))]
pub async fn get_order(State(api): App, _: Backend, OrderPath(sn): OrderPath) -> Result<Json<Order>> {
    api.shop.order(sn).await.map(Json)
}

/// Set the amount due, or the shop's notes
///
/// Refusals: `version_conflict`, `payment_begun`, `illegal_transition`, `order_pending`.
#[utoipa::path(patch, path = "/orders/{sn}", tag = "Orders", security(("admin_token" = []), ("service_token" = [])),
    params(OrderPath), request_body = Amendment, responses((status = 200, description = "Changed", body = Order)))]
pub async fn amend_order(
    State(api): App,
    Backend(actor): Backend,
    OrderPath(sn): OrderPath,
    Body(amendment): Body<Amendment>,
) -> Result<Json<Order>> {
    api.shop.amend(sn, actor, amendment).await.map(Json)
}

/// Get what happened to an order, and who did it
#[utoipa::path(get, path = "/orders/{sn}/history", tag = "Orders", params(OrderPath),
    responses((status = 200, description = "Oldest first, on one page", body = Page<HistoryEntry>)))]
pub async fn get_history(State(api): App, _: Operator, OrderPath(sn): OrderPath) -> Result<Json<Page<HistoryEntry>>> {
    api.shop.history(sn).await.map(Page::whole).map(Json)
}

/// Cancel an unpaid order
///
/// Refusals: `illegal_transition`, `order_pending`.
#[utoipa::path(post, path = "/orders/{sn}/cancel", tag = "Orders", params(OrderPath), request_body = Option<Cancellation>,
    responses((status = 200, description = "Cancelled", body = Order)))]
pub async fn cancel_order(
    State(api): App,
    _: Operator,
    OrderPath(sn): OrderPath,
    OptionalBody(body): OptionalBody<Cancellation>,
) -> Result<Json<Order>> {
    api.shop.cancel(sn, body.reason()?).await.map(Json)
}

/// Cancel every unpaid order of some goods
///
/// Their units go back on sale, so pause the goods first. Orders that are still pending are not touched.
#[utoipa::path(post, path = "/goods/{id}/cancel-unpaid", tag = "Orders", params(GoodsPath), request_body = Option<Cancellation>,
    responses((status = 200, description = "How many", body = Cancelled)))]
pub async fn cancel_unpaid(
    State(api): App,
    _: Operator,
    GoodsPath(id): GoodsPath,
    OptionalBody(body): OptionalBody<Cancellation>,
) -> Result<Json<Cancelled>> {
    api.shop.cancel_unpaid(id, body.reason()?).await.map(Json)
}
