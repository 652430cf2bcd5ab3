//! Every error as `application/problem+json`, and what each code means.

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use utoipa::ToSchema;

use crate::model::{Code, Error, Sn, State, to_json};

pub const PROBLEM_JSON: &str = "application/problem+json";
pub const RETRY_AFTER_S: u16 = 1;

#[derive(Serialize, ToSchema)]
pub struct Problem<'a> {
    status: u16,
    /// Stable. Act on this, and not on `detail`.
    code: Code,
    detail: &'a str,
    /// The field, parameter or header at fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    field: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    goods_id: Option<i64>,
    /// With `limit_reached`, the order that the buyer has already.
    #[serde(skip_serializing_if = "Option::is_none")]
    sn: Option<Sn>,
    /// The order's state, where that is the cause.
    #[serde(skip_serializing_if = "Option::is_none")]
    state: Option<State>,
    /// The `Retry-After` header, in seconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    retry_after: Option<u16>,
}

pub fn meaning(code: Code) -> (u16, &'static str) {
    match code {
        Code::MalformedRequest => (400, "The body is not JSON"),
        Code::NotificationInvalid => (400, "Not WeChat's notification of a payment to this shop"),
        Code::TokenInvalid => (401, "The token is missing or not accepted"),
        Code::TokenExpired => (401, "Get a new token and repeat the request"),
        Code::LoginFailed => (401, "WeChat refused the login code"),
        Code::Forbidden => (403, "The service token is not good for this route"),
        Code::GrantRequired => (403, "The goods require a grant that the token lacks"),
        Code::OpenidRequired => (403, "Paying in a mini-program needs the token's `openid`"),
        Code::NotFound => (404, "No such route, refund, webhook or dead letter"),
        Code::NotConfigured => (404, "That part of WeChat is off"),
        Code::GoodsNotFound => (404, "No such goods, or they are not approved"),
        Code::OrderNotFound => (404, "No such order, or it is another buyer's"),
        Code::MethodNotAllowed => (405, "The route does not have that method"),
        Code::RequestTimeout => (408, "The body did not arrive in time"),
        Code::SoldOut => (409, "Not enough units are left. Some may come back while others are `locked`"),
        Code::LimitReached => (409, "More than one buyer may have"),
        Code::NotStarted => (409, "Before `starts_at`"),
        Code::Ended => (409, "After `ends_at`"),
        Code::Paused => (409, "An operator has paused the sale"),
        Code::PriceChanged => (409, "The total is not `expected_total`"),
        Code::OrderPending => (409, "The order is at status 1; poll it first"),
        Code::IllegalTransition => (409, "The order's `state` does not allow this"),
        Code::PaymentExpired => (409, "After `pay_by`"),
        Code::PaymentBegun => (409, "A trade at WeChat has fixed the amount and the payer"),
        Code::PaymentConflict => (409, "This `payment_id` was reported with another order or amount"),
        Code::VersionConflict => (409, "It has changed since that `version`"),
        Code::RefundTooLarge => (409, "More than is left of the payment"),
        Code::InsufficientStock => (409, "Fewer units are available than would be removed"),
        Code::NotDiscardable => (409, "A refund or a trade cannot be discarded"),
        Code::TooManyWebhooks => (409, "The limit of subscribers is reached"),
        Code::BodyTooLarge => (413, "The body is over 64 KiB"),
        Code::InvalidRequest => (422, "`field` is missing, unknown or out of range"),
        Code::IdempotencyKeyReused => (422, "The key was used for a different request"),
        Code::RateLimited => (429, "Wait for `Retry-After`, and repeat the request"),
        Code::HeadersTooLarge => (431, "The headers are over 16 KiB"),
        Code::ProviderRefused => (502, "WeChat refused; `detail` says why"),
        Code::Unavailable => (503, "The outcome is unknown: repeat the request with the same key"),
    }
}

impl<'a> Problem<'a> {
    pub fn of(error: &'a Error) -> Self {
        let (&Error { code, goods_id, sn, state, .. }, (status, _)) = (error, meaning(error.code));
        let retry_after = matches!(status, 429 | 503).then_some(RETRY_AFTER_S);
        Self { status, code, detail: &error.detail, field: error.field.as_deref(), goods_id, sn, state, retry_after }
    }

    pub fn json(&self) -> String {
        to_json(self)
    }
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let problem = Problem::of(&self);
        let mut response = Response::new(problem.json().into());
        *response.status_mut() = StatusCode::from_u16(problem.status).unwrap_or_default();
        response.extensions_mut().insert(self.code);
        let headers = response.headers_mut();
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(PROBLEM_JSON));
        if let Some(seconds) = problem.retry_after {
            headers.insert(header::RETRY_AFTER, seconds.into());
        }
        if problem.status == 401 {
            headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}
