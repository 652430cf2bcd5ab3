//! Deliveries that ran out of attempts.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::Serialize;
use utoipa::ToSchema;

use crate::api::App;
use crate::api::access::Operator;
use crate::api::extract::{Filter, IdPath, Query};
use crate::model::{DeadLetterFilter, Delivery, DeliveryKind, Page, Paging, Result, Time};

#[derive(Serialize, ToSchema)]
pub struct DeadLetter {
    id: i64,
    kind: DeliveryKind,
    webhook_id: Option<i64>,
    /// An event id, order number or refund id; for a message with no number, `PARTITION@OFFSET`.
    subject: String,
    /// The event or the message.
    payload: String,
    attempts: i64,
    /// Of the last HTTP answer.
    last_status: Option<i64>,
    last_error: Option<String>,
    created_at: Time,
    died_at: Time,
}

#[derive(Serialize, ToSchema)]
pub struct Resent {
    resent: u64,
}

impl From<Delivery> for DeadLetter {
    fn from(
        Delivery { id, lane, subject, payload, attempts, next, last_status, last_error, created, .. }: Delivery,
    ) -> Self {
        let (webhook_id, payload) =
            (Some(lane.webhook_id).filter(|id| *id != 0), String::from_utf8_lossy(&payload).into_owned());
        Self {
            id,
            kind: lane.kind,
            webhook_id,
            subject,
            payload,
            attempts,
            last_status,
            last_error,
            created_at: created,
            died_at: next,
        }
    }
}

/// List dead letters
#[utoipa::path(get, path = "/dead-letters", tag = "Dead letters", params(DeadLetterFilter, Paging),
    responses((status = 200, description = "Newest first", body = Page<DeadLetter>)))]
pub async fn list_dead_letters(
    State(api): App,
    _: Operator,
    Filter(filter): Filter<DeadLetterFilter>,
    paging: Paging,
) -> Result<Json<Page<DeadLetter>>> {
    Ok(Json(api.shop.dead_letters(filter, paging).await?.map(DeadLetter::from)))
}

/// Resend all dead letters that match
#[utoipa::path(post, path = "/dead-letters/resend", tag = "Dead letters", params(DeadLetterFilter),
    responses((status = 202, description = "They climb the retry ladder again", body = Resent)))]
pub async fn resend_dead_letters(
    State(api): App,
    _: Operator,
    Query(filter): Query<DeadLetterFilter>,
) -> Result<(StatusCode, Json<Resent>)> {
    Ok((StatusCode::ACCEPTED, Json(Resent { resent: api.shop.resend_dead_letters(filter).await? })))
}

/// Resend a dead letter
#[utoipa::path(post, path = "/dead-letters/{id}/resend", tag = "Dead letters", params(IdPath),
    responses((status = 202, description = "It climbs the retry ladder again", body = Resent)))]
pub async fn resend_dead_letter(
    State(api): App,
    _: Operator,
    IdPath(id): IdPath,
) -> Result<(StatusCode, Json<Resent>)> {
    Ok((StatusCode::ACCEPTED, Json(Resent { resent: api.shop.resend_dead_letter(id).await? })))
}

/// Discard a dead letter
///
/// Refusal: `not_discardable`.
#[utoipa::path(delete, path = "/dead-letters/{id}", tag = "Dead letters", params(IdPath), responses((status = 204, description = "Gone")))]
pub async fn discard_dead_letter(State(api): App, _: Operator, IdPath(id): IdPath) -> Result<StatusCode> {
    api.shop.discard_dead_letter(id).await.map(|()| StatusCode::NO_CONTENT)
}
