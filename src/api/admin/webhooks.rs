//! Subscribers.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::api::App;
use crate::api::access::Operator;
use crate::api::extract::{Body, IdPath};
use crate::model::{EventType, Page, Result, Time};
use crate::service::Subscriber;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Subscription {
    #[schema(max_length = 2000, example = "https://points.example.com/flashsale")]
    url: String,
    /// All of them, unless some are given.
    events: Option<Vec<EventType>>,
}

#[derive(Serialize, ToSchema)]
pub struct Webhook {
    id: i64,
    /// Without its password, if it has one.
    url: String,
    /// Null for all.
    events: Option<Vec<EventType>>,
    /// For Standard Webhooks signatures. It is shown only when the webhook is added.
    #[serde(skip_serializing_if = "Option::is_none")]
    secret: Option<String>,
    /// Deliveries that are waiting or being retried.
    backlog: i64,
    dead: i64,
    last_error: Option<String>,
    created_at: Time,
}

#[derive(Serialize, ToSchema)]
pub struct TestSent {
    event_id: String,
}

impl From<Subscriber> for Webhook {
    fn from((webhook, backlog): Subscriber) -> Self {
        let url =
            url::Url::parse(&webhook.url).ok().and_then(|mut url| url.set_password(None).ok().map(|()| url.into()));
        Self {
            id: webhook.id,
            url: url.unwrap_or_default(),
            events: Some(webhook.events).filter(|events| !events.is_empty()),
            secret: None,
            backlog: backlog.waiting,
            dead: backlog.dead,
            last_error: backlog.last_error,
            created_at: webhook.created,
        }
    }
}

/// Add a subscriber
///
/// It hears of the changes that begin from now on. Refusal: `too_many_webhooks`.
#[utoipa::path(post, path = "/webhooks", tag = "Webhooks", request_body = Subscription,
    responses((status = 201, description = "With its `secret`", body = Webhook)))]
pub async fn add_webhook(
    State(api): App,
    _: Operator,
    Body(wanted): Body<Subscription>,
) -> Result<(StatusCode, Json<Webhook>)> {
    let webhook = api.shop.subscribe(&wanted.url, wanted.events.unwrap_or_default()).await?;
    let secret = Some(webhook.secret.expose_secret().to_owned());
    Ok((StatusCode::CREATED, Json(Webhook { secret, ..(webhook, Default::default()).into() })))
}

/// List subscribers, with their backlogs
#[utoipa::path(get, path = "/webhooks", tag = "Webhooks",
    responses((status = 200, description = "Newest first, on one page", body = Page<Webhook>)))]
pub async fn list_webhooks(State(api): App, _: Operator) -> Result<Json<Page<Webhook>>> {
    Ok(Json(Page::whole(api.shop.subscribers(None).await?).map(Webhook::from)))
}

/// Get a subscriber
#[utoipa::path(get, path = "/webhooks/{id}", tag = "Webhooks", params(IdPath),
    responses((status = 200, description = "With its backlog", body = Webhook)))]
pub async fn get_webhook(State(api): App, _: Operator, IdPath(id): IdPath) -> Result<Json<Webhook>> {
    Ok(Json(api.shop.subscriber(id).await?.into()))
}

/// Remove a subscriber, and drop what waits for it
#[utoipa::path(delete, path = "/webhooks/{id}", tag = "Webhooks", params(IdPath), responses((status = 204, description = "Removed")))]
pub async fn delete_webhook(State(api): App, _: Operator, IdPath(id): IdPath) -> Result<StatusCode> {
    api.shop.unsubscribe(id).await.map(|()| StatusCode::NO_CONTENT)
}

/// Send a subscriber a `webhook.test` event
#[utoipa::path(post, path = "/webhooks/{id}/test", tag = "Webhooks", params(IdPath),
    responses((status = 202, description = "Queued", body = TestSent)))]
pub async fn test_webhook(State(api): App, _: Operator, IdPath(id): IdPath) -> Result<(StatusCode, Json<TestSent>)> {
    Ok((StatusCode::ACCEPTED, Json(TestSent { event_id: api.shop.test_webhook(id).await? })))
}
