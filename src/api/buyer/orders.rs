//! Create, poll, list and cancel.

use std::borrow::Cow;
use std::time::Duration;

use axum::Json;
use axum::extract::State;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use serde::Deserialize;
use utoipa::openapi::schema::{AllOfBuilder, ObjectBuilder, Schema, Type};
use utoipa::openapi::{Ref, RefOr};
use utoipa::{IntoParams, PartialSchema, ToSchema};

use crate::api::App;
use crate::api::extract::{Body, Filter, GoodsPath, Key, NoFilter, OptionalBody, OrderPath, Query};
use crate::model::{Answer, Buyer, Order, OrderRequest, Page, Paging, Result, limits};

/// An [`Answer`]'s body, which was made JSON once, before it was cached.
pub struct Poll(pub Bytes);

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Wait {
    /// Seconds to wait while the order is pending. The answer comes the moment that it settles.
    #[param(minimum = 0, maximum = 30)]
    wait: Option<i64>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Cancellation {
    #[schema(max_length = 500)]
    reason: Option<String>,
}

/// Create an order
///
/// A `202` is a promise that the order will end in status 2 or 3: poll it. After a `503` or no answer, repeat the
/// request with the same `Idempotency-Key`. A repeat gets the first order's number and its present status.
///
/// Refusals: `sold_out`, `limit_reached`, `not_started`, `ended`, `paused`, `price_changed`, `grant_required`,
/// `goods_not_found`, `idempotency_key_reused`.
#[utoipa::path(post, path = "/v1/orders", tag = "Buying", security(("buyer_token" = [])), params(Key),
    request_body = OrderRequest, responses((status = 202, description = "Accepted: only `sn` and `status`", body = Poll)))]
pub async fn create_order(
    State(api): App,
    buyer: Buyer,
    Key(key): Key,
    Body(request): Body<OrderRequest>,
) -> Result<(StatusCode, Poll)> {
    let (sn, status) = api.shop.place(&buyer, request, key).await?;
    Ok((StatusCode::ACCEPTED, Poll(Answer::brief(sn, status))))
}

/// Poll an order
#[utoipa::path(get, path = "/v1/orders/{sn}", tag = "Buying", security(("buyer_token" = [])), params(OrderPath, Wait),
    responses((status = 200, description = "Its status", body = Poll)))]
pub async fn poll_order(
    State(api): App,
    buyer: Buyer,
    OrderPath(sn): OrderPath,
    Query(wait): Query<Wait>,
) -> Result<Poll> {
    Ok(Poll(api.shop.poll_waiting(sn, &buyer.id, wait.duration()?).await?.body))
}

/// Poll the buyer's latest order of some goods
#[utoipa::path(get, path = "/v1/goods/{id}/my-order", tag = "Buying", security(("buyer_token" = [])),
    params(GoodsPath, Wait), responses((status = 200, description = "Its status", body = Poll)))]
pub async fn my_order(
    State(api): App,
    buyer: Buyer,
    GoodsPath(id): GoodsPath,
    Query(wait): Query<Wait>,
) -> Result<Poll> {
    let (wait, sn) = (wait.duration()?, api.shop.latest_order(id, &buyer.id).await?);
    Ok(Poll(api.shop.poll_waiting(sn, &buyer.id, wait).await?.body))
}

/// List the buyer's orders
#[utoipa::path(get, path = "/v1/orders", tag = "Buying", security(("buyer_token" = [])), params(Paging),
    responses((status = 200, description = "Stored orders, newest first", body = Page<Order>)))]
pub async fn list_own_orders(
    State(api): App,
    buyer: Buyer,
    _: Filter<NoFilter>,
    paging: Paging,
) -> Result<Json<Page<Order>>> {
    api.shop.own_orders(buyer.id, paging).await.map(Json)
}

/// Cancel an unpaid order
///
/// Refusals: `order_pending`, `illegal_transition`.
#[utoipa::path(post, path = "/v1/orders/{sn}/cancel", tag = "Buying", security(("buyer_token" = [])), params(OrderPath),
    request_body = Option<Cancellation>, responses((status = 200, description = "Cancelled", body = Poll)))]
pub async fn cancel_own_order(
    State(api): App,
    buyer: Buyer,
    OrderPath(sn): OrderPath,
    OptionalBody(body): OptionalBody<Cancellation>,
) -> Result<Poll> {
    Ok(Poll(api.shop.cancel_own(sn, &buyer.id, body.reason()?).await?.answer().body))
}

impl Wait {
    fn duration(&self) -> Result<Duration> {
        limits::within("wait", self.wait.unwrap_or_default(), limits::WAIT_SECONDS)
            .map(|seconds| Duration::from_secs(seconds as u64))
    }
}

impl Cancellation {
    pub fn reason(&self) -> Result<Option<String>> {
        limits::reason(self.reason.as_deref())
    }
}

impl IntoResponse for Poll {
    fn into_response(self) -> Response {
        let mut response = Response::new(self.0.into());
        response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
        response
    }
}

impl PartialSchema for Poll {
    fn schema() -> RefOr<Schema> {
        let named = |name, about| AllOfBuilder::new().item(Ref::from_schema_name(name)).description(Some(about));
        let status = ObjectBuilder::new().schema_type(Type::Integer).enum_values(Some([1, 2, 3]));
        (ObjectBuilder::new().property("sn", Ref::from_schema_name("Sn")).required("sn"))
            .property("status", status.description(Some("1 pending, 2 done, 3 failed")))
            .required("status")
            .property("order", named("Order", "At status 2, whatever its later state."))
            .property("reason", named("Reason", "At status 3."))
            .property("first_sn", named("Sn", "For a `duplicate`, the order that the same key made first."))
            .into()
    }
}

impl ToSchema for Poll {
    fn name() -> Cow<'static, str> {
        "Poll".into()
    }
}
