//! Logging in and paying through WeChat.

use axum::Json;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::api::App;
use crate::api::extract::{Body, OptionalBody, OrderPath, Raw};
use crate::model::{Buyer, Code, Error, Provider, Result, Time};
use crate::wechat::Payer;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Login {
    /// From `wx.login`.
    code: String,
}

#[derive(Serialize, ToSchema)]
pub struct Session {
    pub token: String,
    pub buyer: String,
    pub expires_at: Time,
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields, default)]
pub struct PayRequest {
    channel: Channel,
}

#[derive(Default, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum Channel {
    #[default]
    MiniProgram,
    App,
}

#[derive(Serialize, ToSchema)]
pub struct Sheet {
    provider: Provider,
    /// For `wx.requestPayment`, or for WeChat's iOS or Android SDK.
    #[schema(value_type = std::collections::BTreeMap<String, String>)]
    params: Value,
}

/// Log a mini-program's user in
///
/// The buyer's id is their openid. Refusals: `login_failed`, `not_configured`.
#[utoipa::path(post, path = "/v1/login/wechat", tag = "WeChat", request_body = Login,
    responses((status = 200, description = "A buyer token", body = Session)))]
pub async fn log_in(State(api): App, Body(login): Body<Login>) -> Result<Json<Session>> {
    let openid = api.shop.wechat_openid(&login.code).await?;
    let (token, expires_at) = api.tokens.issue(&openid, Some(&openid))?;
    Ok(Json(Session { token, buyer: openid, expires_at }))
}

/// Begin to pay for an order
///
/// Refusals: `order_pending`, `illegal_transition`, `payment_expired`, `payment_begun`, `openid_required`,
/// `provider_refused`, `not_configured`.
#[utoipa::path(post, path = "/v1/orders/{sn}/pay", tag = "WeChat", security(("buyer_token" = [])), params(OrderPath),
    request_body = Option<PayRequest>, responses((status = 200, description = "What opens the payment sheet", body = Sheet)))]
pub async fn pay_order(
    State(api): App,
    buyer: Buyer,
    OrderPath(sn): OrderPath,
    OptionalBody(request): OptionalBody<PayRequest>,
) -> Result<Json<Sheet>> {
    api.shop.wechat_pay()?;
    let payer = match (request.channel, buyer.openid) {
        (Channel::App, _) => Payer::App,
        (Channel::MiniProgram, Some(openid)) => Payer::MiniProgram { openid },
        (Channel::MiniProgram, None) => {
            return Err(Error::new(Code::OpenidRequired, "the token has no `openid` claim"));
        }
    };
    Ok(Json(Sheet { provider: Provider::Wechat, params: api.shop.prepay(sn, &buyer.id, &payer).await? }))
}

/// Receive WeChat's notification of a payment
///
/// Only WeChat calls this. Refusals: `notification_invalid`, `not_configured`.
#[utoipa::path(post, path = "/v1/notifications/wechat", tag = "WeChat", request_body = Object,
    responses((status = 204, description = "The payment is stored")))]
pub async fn notify(State(api): App, headers: HeaderMap, Raw(body): Raw) -> Result<StatusCode> {
    api.shop.wechat_notification(&headers, &body).await.map(|()| StatusCode::NO_CONTENT)
}
