//! What WeChat Pay accepts in a request's body, and how it says no.

use axum::http::StatusCode;
use jiff::Timestamp;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use super::{APP_ID, MCH_ID, NATIVE_APP_ID};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Failure(pub StatusCode, pub &'static str);

impl Failure {
    pub const SIGN_ERROR: Self = Self(StatusCode::UNAUTHORIZED, "SIGN_ERROR");
    pub const PARAM_ERROR: Self = Self(StatusCode::BAD_REQUEST, "PARAM_ERROR");
    pub const INVALID_REQUEST: Self = Self(StatusCode::BAD_REQUEST, "INVALID_REQUEST");
    pub const APPID_MCHID_NOT_MATCH: Self = Self(StatusCode::BAD_REQUEST, "APPID_MCHID_NOT_MATCH");
    pub const ORDER_PAID: Self = Self(StatusCode::BAD_REQUEST, "ORDER_PAID");
    pub const ORDER_CLOSED: Self = Self(StatusCode::BAD_REQUEST, "ORDER_CLOSED");
    pub const ORDER_NOT_EXIST: Self = Self(StatusCode::NOT_FOUND, "ORDER_NOT_EXIST");
    pub const RESOURCE_NOT_EXISTS: Self = Self(StatusCode::NOT_FOUND, "RESOURCE_NOT_EXISTS");
    pub const NO_AUTH: Self = Self(StatusCode::FORBIDDEN, "NO_AUTH");
    pub const NOT_ENOUGH: Self = Self(StatusCode::FORBIDDEN, "NOT_ENOUGH");
    pub const USER_ACCOUNT_ABNORMAL: Self = Self(StatusCode::FORBIDDEN, "USER_ACCOUNT_ABNORMAL");
    pub const FREQUENCY_LIMITED: Self = Self(StatusCode::TOO_MANY_REQUESTS, "FREQUENCY_LIMITED");
    pub const SYSTEM_ERROR: Self = Self(StatusCode::INTERNAL_SERVER_ERROR, "SYSTEM_ERROR");

    /// A correct merchant never causes these.
    pub fn is_merchants_mistake(self) -> bool {
        [Self::SIGN_ERROR, Self::PARAM_ERROR, Self::INVALID_REQUEST, Self::APPID_MCHID_NOT_MATCH].contains(&self)
    }

    pub fn unless(self, condition: bool) -> Result<(), Self> {
        condition.then_some(()).ok_or(self)
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Prepay {
    pub appid: String,
    mchid: String,
    pub description: String,
    pub out_trade_no: String,
    time_expire: String,
    pub notify_url: String,
    pub amount: Total,
    pub payer: Option<Payer>,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Total {
    pub total: i64,
    currency: String,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Payer {
    pub openid: String,
}

impl Prepay {
    pub fn read(channel: &str, body: &str) -> Result<Self, Failure> {
        let prepay: Self = strictly(body)?;
        let (app_id, needs_payer) = if channel == "jsapi" { (APP_ID, true) } else { (NATIVE_APP_ID, false) };
        Failure::APPID_MCHID_NOT_MATCH.unless(prepay.appid == app_id && prepay.mchid == MCH_ID)?;
        let notify_url = Url::parse(&prepay.notify_url);
        Failure::PARAM_ERROR.unless(
            prepay.payer.is_some() == needs_payer
                && is_number(&prepay.out_trade_no, 32)
                && is_text(&prepay.description, 127)
                && (prepay.amount.total >= 1 && prepay.amount.currency == "CNY")
                && Timestamp::strptime("%Y-%m-%dT%H:%M:%S%:z", &prepay.time_expire).is_ok()
                && notify_url.is_ok_and(|url| url.scheme() == "https" && url.path() != "/" && url.query().is_none()),
        )?;
        Ok(prepay)
    }

    pub fn expires_at(&self) -> Timestamp {
        self.time_expire.parse().unwrap()
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RefundRequest {
    pub transaction_id: String,
    pub out_refund_no: String,
    pub reason: Option<String>,
    pub amount: Part,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Part {
    pub refund: i64,
    pub total: i64,
    currency: String,
}

impl RefundRequest {
    pub fn read(body: &str) -> Result<Self, Failure> {
        let request: Self = strictly(body)?;
        Failure::PARAM_ERROR.unless(
            is_number(&request.out_refund_no, 64)
                && request.reason.as_ref().is_none_or(|reason| is_text(reason, 80))
                && (request.amount.refund >= 1 && request.amount.currency == "CNY"),
        )?;
        Ok(request)
    }
}

/// A field that is not used must be left out; null will not do.
fn strictly<T: DeserializeOwned>(body: &str) -> Result<T, Failure> {
    let fields: serde_json::Map<_, _> = serde_json::from_str(body).or(Err(Failure::PARAM_ERROR))?;
    Failure::PARAM_ERROR.unless(!fields.values().any(Value::is_null))?;
    serde_json::from_value(fields.into()).or(Err(Failure::PARAM_ERROR))
}

fn is_number(text: &str, max: usize) -> bool {
    (6..=max).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-|*".contains(&byte))
}

/// WeChat takes no character of four bytes, which rules out emoji.
fn is_text(text: &str, max_bytes: usize) -> bool {
    (1..=max_bytes).contains(&text.len()) && text.chars().all(|character| character.len_utf8() < 4)
}
