//! Every way in which a request is refused or fails. Refusals are values, and their codes are public.

use std::borrow::Cow;

use super::{GoodsId, Sn, State, Time, Word};

pub type Result<T, E = Error> = std::result::Result<T, E>;

words! {
    Code {
        MalformedRequest = "malformed_request",
        InvalidRequest = "invalid_request",
        BodyTooLarge = "body_too_large",
        HeadersTooLarge = "headers_too_large",
        RequestTimeout = "request_timeout",
        MethodNotAllowed = "method_not_allowed",
        NotFound = "not_found",
        NotConfigured = "not_configured",
        GoodsNotFound = "goods_not_found",
        OrderNotFound = "order_not_found",
        TokenInvalid = "token_invalid",
        TokenExpired = "token_expired",
        LoginFailed = "login_failed",
        Forbidden = "forbidden",
        GrantRequired = "grant_required",
        OpenidRequired = "openid_required",
        SoldOut = "sold_out",
        LimitReached = "limit_reached",
        NotStarted = "not_started",
        Ended = "ended",
        Paused = "paused",
        PriceChanged = "price_changed",
        IdempotencyKeyReused = "idempotency_key_reused",
        OrderPending = "order_pending",
        IllegalTransition = "illegal_transition",
        PaymentExpired = "payment_expired",
        PaymentBegun = "payment_begun",
        PaymentConflict = "payment_conflict",
        VersionConflict = "version_conflict",
        RefundTooLarge = "refund_too_large",
        InsufficientStock = "insufficient_stock",
        NotDiscardable = "not_discardable",
        TooManyWebhooks = "too_many_webhooks",
        NotificationInvalid = "notification_invalid",
        ProviderRefused = "provider_refused",
        RateLimited = "rate_limited",
        Unavailable = "unavailable",
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{detail}")]
pub struct Error {
    pub code: Code,
    /// The cause, fit for the caller to read.
    pub detail: Cow<'static, str>,
    pub field: Option<Box<str>>,
    pub goods_id: Option<GoodsId>,
    pub sn: Option<Sn>,
    pub state: Option<State>,
    /// Another transaction got there first and ours changed nothing: load again and repeat.
    pub contended: bool,
}

impl Error {
    pub fn new(code: Code, detail: impl Into<Cow<'static, str>>) -> Self {
        Self { code, detail: detail.into(), field: None, goods_id: None, sn: None, state: None, contended: false }
    }

    pub fn invalid(field: &str, complaint: impl std::fmt::Display) -> Self {
        Self { field: Some(field.into()), ..Self::new(Code::InvalidRequest, format!("{field}: {complaint}")) }
    }

    /// The outcome is unknown: whatever was asked may or may not have happened.
    pub fn unavailable(detail: impl Into<Cow<'static, str>>) -> Self {
        Self::new(Code::Unavailable, detail)
    }

    pub fn contended() -> Self {
        Self { contended: true, ..Self::unavailable("other transactions kept changing the same rows") }
    }

    pub fn no_such_goods() -> Self {
        Self::new(Code::GoodsNotFound, "there are no such goods")
    }

    pub fn goods_not_found(id: GoodsId) -> Self {
        Self::no_such_goods().of_goods(id)
    }

    pub fn order_not_found() -> Self {
        Self::new(Code::OrderNotFound, "there is no such order")
    }

    pub fn order_pending(sn: Sn) -> Self {
        Self::new(Code::OrderPending, "the order is still pending; poll it until it is settled").of_order(sn)
    }

    /// For an order that neither MySQL nor Redis has. If Redis lost its data, a recent one may be in Kafka alone.
    pub fn no_trace_of(sn: Sn, now: Time) -> Self {
        if sn.is_recent(now) { Self::order_pending(sn) } else { Self::order_not_found() }
    }

    pub fn key_reused() -> Self {
        Self::new(Code::IdempotencyKeyReused, "this Idempotency-Key was used for a different request")
    }

    pub fn illegal(state: State, attempted: &str) -> Self {
        let detail = format!("the order is {}, so it cannot be {attempted}", state.word());
        Self { state: Some(state), ..Self::new(Code::IllegalTransition, detail) }
    }

    pub fn of_goods(self, id: GoodsId) -> Self {
        Self { goods_id: Some(id), ..self }
    }

    pub fn of_order(self, sn: Sn) -> Self {
        Self { sn: Some(sn), ..self }
    }
}
