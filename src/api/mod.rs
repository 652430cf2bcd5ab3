//! The API role: HTTP for buyers on one port, and for operators on another. Every role has the admin port's probes.
//!
//! A handler's signature says who may call it, and its attribute is its entry in `/openapi.json`.

mod access;
mod admin;
mod buyer;
mod counts;
mod demo;
mod extract;
mod impatient;
mod openapi;
mod pages;
mod probes;
mod problem;
mod public_keys;
mod server;
mod tokens;

use std::time::Duration;

use axum::Router;
use axum::http::{HeaderName, HeaderValue, Method, header};
use tower_http::cors::CorsLayer;

pub use self::access::{RateLimit, Staff};
pub use self::openapi::document;
pub use self::probes::Probes;
pub use self::public_keys::PublicKeys;
pub use self::server::{Limits, Port};
pub use self::tokens::Tokens;
use crate::model::{Code, Error};
use crate::service::Shop;

pub struct Api {
    pub shop: &'static Shop,
    pub tokens: Tokens,
    pub staff: Staff,
    pub rate_limit: RateLimit,
    pub request_timeout: Duration,
    pub cors_origins: Vec<HeaderValue>,
    /// Only `dev` has a demo shop, and this is where it finds the console.
    pub demo_console: Option<String>,
}

type App = axum::extract::State<&'static Api>;
type Routes = utoipa_axum::router::OpenApiRouter<&'static Api>;

impl Api {
    pub fn for_buyers(&'static self) -> Router {
        let demo = if self.demo_console.is_some() { demo::routes() } else { Router::new() };
        let router = finished(Router::from(buyer::routes()).merge(demo));
        if self.cors_origins.is_empty() {
            return router.with_state(self);
        }
        let cors = (CorsLayer::new()
            .allow_origin(self.cors_origins.clone())
            .allow_methods([Method::GET, Method::POST]))
        .allow_headers([header::AUTHORIZATION, header::CONTENT_TYPE, HeaderName::from_static("idempotency-key")])
        .expose_headers([header::RETRY_AFTER])
        .max_age(Duration::from_secs(3600));
        router.layer(cors).with_state(self)
    }

    pub fn for_operators(&'static self, probes: &'static Probes) -> Router {
        finished(Router::from(admin::routes()).merge(pages::console()).merge(probes.routes())).with_state(self)
    }
}

/// The framework's own refusals become problems like any other.
fn finished<S: Clone + Send + Sync + 'static>(router: Router<S>) -> Router<S> {
    router
        .fallback(async || Error::new(Code::NotFound, "there is no such route on this port"))
        .method_not_allowed_fallback(async || {
            Error::new(Code::MethodNotAllowed, "this route does not have that method")
        })
}
