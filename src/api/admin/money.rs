//! Payments and refunds.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Response;
use serde::Deserialize;
use utoipa::ToSchema;

use super::csv::Format;
use crate::api::App;
use crate::api::access::{Backend, Operator};
use crate::api::extract::{Body, Filter, IdPath, Key, OptionalBody, OrderPath};
use crate::model::{Outcome, Page, Paging, Payment, PaymentFilter, Refund, RefundFilter, RefundRequest, Result, Sn};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PaymentTaken {
    /// The payment service's own id, of up to 128 bytes. A repeat of it changes nothing.
    payment_id: String,
    #[schema(minimum = 0)]
    amount: i64,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RefundMade {
    /// The payment service's own id for the refund, of up to 128 bytes.
    provider_id: String,
}

/// Report a payment that the shop's own service took
///
/// It is stored whatever the order's state: it pays the order, or a refund of it is due. Refusal: `payment_conflict`.
#[utoipa::path(post, path = "/orders/{sn}/payments", tag = "Money", security(("admin_token" = []), ("service_token" = [])),
    params(OrderPath), request_body = PaymentTaken, responses((status = 200, description = "Stored; see `outcome`", body = Payment)))]
pub async fn report_payment(
    State(api): App,
    Backend(actor): Backend,
    OrderPath(sn): OrderPath,
    Body(taken): Body<PaymentTaken>,
) -> Result<Json<Outcome>> {
    api.shop.report_payment(sn, actor, &taken.payment_id, taken.amount).await.map(Json)
}

/// List or export payments
#[utoipa::path(get, path = "/payments", tag = "Money", security(("admin_token" = []), ("service_token" = [])),
    params(PaymentFilter, Paging),
    responses((status = 200, description = "Newest first", content((Page<Payment> = "application/json"), (String = "text/csv")))))]
pub async fn list_payments(
    State(api): App,
    _: Backend,
    Filter(filter): Filter<PaymentFilter>,
    format: Format,
) -> Result<Response> {
    format.of(move |paging| api.shop.payments(filter.clone(), paging)).await
}

/// Refund a paid order, in whole or in part
///
/// Without an `Idempotency-Key`, a repeat of a partial refund is another refund.
/// Refusals: `illegal_transition`, `refund_too_large`.
#[utoipa::path(post, path = "/orders/{sn}/refunds", tag = "Money", params(OrderPath, Key), request_body = Option<RefundRequest>,
    responses((status = 201, description = "The refund is due", body = Refund)))]
pub async fn refund_order(
    State(api): App,
    _: Operator,
    OrderPath(sn): OrderPath,
    Key(key): Key,
    OptionalBody(request): OptionalBody<RefundRequest>,
) -> Result<(StatusCode, Json<Outcome>)> {
    Ok((StatusCode::CREATED, Json(api.shop.refund(sn, request, key).await?)))
}

/// List or export refunds
#[utoipa::path(get, path = "/refunds", tag = "Money", security(("admin_token" = []), ("service_token" = [])),
    params(RefundFilter, Paging),
    responses((status = 200, description = "Newest first", content((Page<Refund> = "application/json"), (String = "text/csv")))))]
pub async fn list_refunds(
    State(api): App,
    _: Backend,
    Filter(filter): Filter<RefundFilter>,
    format: Format,
) -> Result<Response> {
    format.of(move |paging| api.shop.refunds(filter.clone(), paging)).await
}

/// Confirm a refund that the shop's own service made
#[utoipa::path(post, path = "/refunds/{id}/confirm", tag = "Money", security(("admin_token" = []), ("service_token" = [])),
    params(IdPath), request_body = RefundMade, responses((status = 200, description = "Completed", body = Refund)))]
pub async fn confirm_refund(
    State(api): App,
    Backend(actor): Backend,
    IdPath(id): IdPath,
    Body(made): Body<RefundMade>,
) -> Result<Json<Outcome>> {
    api.shop.confirm_refund(Sn(id), actor, &made.provider_id).await.map(Json)
}
