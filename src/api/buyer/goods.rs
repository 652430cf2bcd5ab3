//! Goods and the time, for anybody.

use axum::Json;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use utoipa::ToSchema;

use crate::api::App;
use crate::api::extract::{Filter, GoodsPath};
use crate::model::{Goods, GoodsFilter, Page, Paging, Result, Time};
use crate::service;

/// Goods on sale, at most a second stale.
#[derive(Serialize, ToSchema)]
struct Offer<'a> {
    #[serde(flatten)]
    #[schema(value_type = Goods)]
    goods: &'a Goods,
    currency: &'a str,
    available: i64,
    /// Units in unpaid orders, which may come back.
    locked: i64,
    server_time: Time,
}

#[derive(Serialize, ToSchema)]
pub struct Clock {
    server_time: Time,
}

impl<'a> Offer<'a> {
    fn of(offer: &'a service::Offer, currency: &'a str, server_time: Time) -> Self {
        Self { goods: &offer.goods, currency, available: offer.available, locked: offer.locked, server_time }
    }
}

/// List and search approved goods
#[utoipa::path(get, path = "/v1/goods", tag = "Browsing", params(GoodsFilter, Paging),
    responses((status = 200, description = "Newest first", body = Page<Offer>)))]
pub async fn list_offers(State(api): App, Filter(filter): Filter<GoodsFilter>, paging: Paging) -> Result<Response> {
    let (page, now) = (api.shop.offers(filter, paging).await?, Time::now());
    let data = page.data.iter().map(|offer| Offer::of(offer, &api.shop.deployment().currency, now)).collect();
    Ok(Json(Page { data, next_cursor: page.next_cursor }).into_response())
}

/// Get approved goods
#[utoipa::path(get, path = "/v1/goods/{id}", tag = "Browsing", params(GoodsPath),
    responses((status = 200, description = "The goods", body = Offer)))]
pub async fn get_offer(State(api): App, GoodsPath(id): GoodsPath) -> Result<Response> {
    let offer = api.shop.offer(id).await?;
    Ok(Json(Offer::of(&offer, &api.shop.deployment().currency, Time::now())).into_response())
}

/// Get the server's time, for countdowns
#[utoipa::path(get, path = "/v1/time", tag = "Browsing", responses((status = 200, description = "Now", body = Clock)))]
pub async fn get_time() -> Json<Clock> {
    Json(Clock { server_time: Time::now() })
}
