//! What the demo shop needs and no real one may have: a token for anybody, a pretend payment, and a crowd.
//! Only `flashsale dev` has these routes.

use std::time::Duration;

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Redirect;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};

use super::buyer::{Poll, Session};
use super::extract::{Body, OrderPath};
use super::{Api, App, pages};
use crate::model::{Actor, Buyer, GoodsId, OrderRequest, Result, Sn, Wanted, limits};
use crate::service::Shop;

const CROWD_TAKES: Duration = Duration::from_secs(6);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Anybody {
    buyer: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Crowd {
    goods_id: GoodsId,
    buyers: i64,
}

pub fn routes() -> Router<&'static Api> {
    let to_shop = get(async || Redirect::temporary("/demo/"));
    (pages::shop().route("/", to_shop.clone()).route("/demo", to_shop))
        .route("/demo/info", get(info))
        .route("/demo/token", post(token))
        .route("/demo/orders/{sn}/pay", post(pay))
        .route("/demo/crowd", post(crowd))
}

async fn info(State(api): App) -> Json<Value> {
    Json(json!({"console_url": api.demo_console}))
}

async fn token(State(api): App, Body(Anybody { buyer }): Body<Anybody>) -> Result<Json<Session>> {
    let (token, expires_at) = api.tokens.issue(&buyer, None)?;
    Ok(Json(Session { token, buyer, expires_at }))
}

async fn pay(State(api): App, buyer: Buyer, OrderPath(sn): OrderPath) -> Result<Poll> {
    api.shop.poll(sn, &buyer.id).await?;
    pay_for_pretend(api.shop, sn).await?;
    Ok(Poll(api.shop.poll(sn, &buyer.id).await?.body))
}

async fn crowd(State(api): App, Body(crowd): Body<Crowd>) -> Result<(StatusCode, Json<Value>)> {
    let (buyers, name) = (limits::within("buyers", crowd.buyers, 1..=10_000)?, fastrand::u16(..));
    api.shop.offer(crowd.goods_id).await?;
    for number in 1..=buyers {
        tokio::spawn(shop_once(api.shop, crowd.goods_id, format!("crowd-{name:04x}-{number}")));
    }
    Ok((StatusCode::ACCEPTED, Json(json!({"buyers": buyers}))))
}

/// Most of a crowd comes early, and most winners pay.
async fn shop_once(shop: &Shop, goods_id: GoodsId, id: String) -> Result<()> {
    tokio::time::sleep(CROWD_TAKES.mul_f64(fastrand::f64() * fastrand::f64())).await;
    let request = OrderRequest { items: vec![Wanted { goods_id, quantity: 1 }], expected_total: None, metadata: None };
    let (sn, _) = shop.place(&Buyer { id, ..Buyer::default() }, request, None).await?;
    tokio::time::sleep(Duration::from_secs(2) + CROWD_TAKES.mul_f64(2.0 * fastrand::f64())).await;
    if fastrand::f64() < 0.7 { pay_for_pretend(shop, sn).await } else { Ok(()) }
}

async fn pay_for_pretend(shop: &Shop, sn: Sn) -> Result<()> {
    let amount = shop.order(sn).await?.amount_due;
    shop.report_payment(sn, Actor::Service, &format!("pretend-{sn}"), amount).await.map(drop)
}
