//! The stand-in's routes: WeChat's own, and `/phone/…`, by which JavaScript tests act as the WeChat app.

use std::collections::HashMap;
use std::io;

use axum::extract::{Path, RawQuery, State};
use axum::http::{StatusCode, request};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::net::TcpListener;

use super::forms::{Failure, Prepay, RefundRequest};
use super::keys::{self, Signer};
use super::{Call, Link, MCH_ID, Notice, WeChat};

pub async fn serve(listener: TcpListener, wechat: WeChat) {
    let routes = Router::new()
        .route("/sns/jscode2session", get(login))
        .route("/v3/{*path}", get(pay_api).post(pay_api))
        .route("/phone/login", post(phone_login))
        .route("/phone/pay", post(phone_pay))
        .with_state(wechat.clone());
    while let Ok((socket, _)) = listener.accept().await {
        let (routes, wechat) = (TowerToHyperService::new(routes.clone()), wechat.clone());
        // An error makes hyper close the connection without a word, as a broken network would.
        let service = service_fn(move |request| {
            let (link, response) = (wechat.state().link, routes.call(request));
            async move {
                let response = match link {
                    Link::Down => None,
                    Link::Hangs => std::future::pending().await,
                    _ => response.await.ok(),
                };
                let arrives = |response: &Response| link != Link::LosesSuccesses || !response.status().is_success();
                response.filter(arrives).ok_or(io::Error::other("unreachable"))
            }
        });
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(socket), service));
    }
}

/// Errors come with a 200 too, and the JSON is labelled as plain text.
async fn login(State(wechat): State<WeChat>, RawQuery(query): RawQuery) -> String {
    let query: HashMap<String, String> = serde_urlencoded::from_str(&query.unwrap_or_default()).unwrap();
    let mut state = wechat.state();
    state.calls.push(Call::Login);
    state.books.login(&query).to_string()
}

async fn pay_api(
    State(wechat): State<WeChat>,
    Path(path): Path<String>,
    request: request::Parts,
    body: String,
) -> Response {
    let (status, reply) = match check_headers(&request, &body).and_then(|()| act(&wechat, &path, &request, &body)) {
        Ok(Value::Null) => (StatusCode::NO_CONTENT, String::new()),
        Ok(reply) => (StatusCode::OK, reply.to_string()),
        Err(failure @ Failure(status, code)) => {
            if failure.is_merchants_mistake() {
                wechat.state().mistakes.push(format!("{code}: {} {} {body}", request.method, request.uri));
            }
            (status, json!({ "code": code, "message": "请求未被受理" }).to_string())
        }
    };
    let asks_for_public_key = request.headers.get("wechatpay-serial").is_some_and(|id| id == Signer::PUBLIC_KEY.serial);
    let signer = if asks_for_public_key { Signer::PUBLIC_KEY } else { Signer::CERTIFICATE };
    let mut headers = signer.headers(&reply, Timestamp::now());
    if wechat.state().link == Link::Probes {
        keys::make_probe(&mut headers);
    }
    (status, headers, reply).into_response()
}

fn check_headers(request: &request::Parts, body: &str) -> Result<(), Failure> {
    let is_json = |name| request.headers.get(name).is_some_and(|value| value == "application/json");
    let introduced = request.headers.contains_key("user-agent");
    Failure::INVALID_REQUEST.unless(introduced && is_json("accept") && (body.is_empty() || is_json("content-type")))?;
    Failure::SIGN_ERROR.unless(keys::authorized(request, body) == Some(true))
}

fn act(wechat: &WeChat, path: &str, request: &request::Parts, body: &str) -> Result<Value, Failure> {
    let mut state = wechat.state();
    match (request.method.as_str(), &path.split('/').collect::<Vec<_>>()[..]) {
        ("POST", ["pay", "transactions", channel @ ("jsapi" | "app")]) => {
            state.admit(Call::Prepay)?.prepay(Prepay::read(channel, body)?)
        }
        ("GET", ["pay", "transactions", "out-trade-no", trade_no]) => {
            Failure::PARAM_ERROR.unless(request.uri.query() == Some(&format!("mchid={MCH_ID}")))?;
            Ok(state.admit(Call::Query)?.trade(trade_no)?.to_json())
        }
        ("POST", ["pay", "transactions", "out-trade-no", trade_no, "close"]) => {
            Failure::PARAM_ERROR.unless(serde_json::from_str(body).ok() == Some(json!({ "mchid": MCH_ID })))?;
            state.admit(Call::Close)?.close(trade_no)
        }
        ("POST", ["refund", "domestic", "refunds"]) => state.admit(Call::Refund)?.refund(RefundRequest::read(body)?),
        ("GET", ["refund", "domestic", "refunds", refund_no]) => {
            Ok(state.admit(Call::RefundQuery)?.known_refund(refund_no)?.to_json())
        }
        _ => Err(Failure::INVALID_REQUEST),
    }
}

async fn phone_login(State(wechat): State<WeChat>, openid: String) -> String {
    wechat.login_code(&openid)
}

async fn phone_pay(State(wechat): State<WeChat>, Json(sheet): Json<Value>) -> Response {
    match wechat.pay(&sheet) {
        Ok(trade) => wechat.notify(&Notice::of(&trade)).await.into_response(),
        Err(Failure(status, code)) => (status, code).into_response(),
    }
}
