//! The files of the console and the demo shop, which are built into the binary.

use std::sync::LazyLock;

use axum::Router;
use axum::http::{HeaderName, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use rust_embed::Embed;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; img-src 'self' data:";

#[derive(Embed)]
#[folder = "web/console"]
struct Console;

#[derive(Embed)]
#[folder = "web/shop"]
struct Shop;

#[derive(Embed)]
#[folder = "clients/js"]
struct Client;

pub fn console<S: Clone + Send + Sync + 'static>() -> Router<S> {
    static OPENAPI: LazyLock<String> = LazyLock::new(|| super::document().to_string());
    let openapi = get(async || ([(header::CONTENT_TYPE, "application/json")], OPENAPI.as_str()));
    files::<Console, S>("/", "").route("/openapi.json", openapi)
}

/// The shop shows goods' pictures, wherever those are.
pub fn shop<S: Clone + Send + Sync + 'static>() -> Router<S> {
    files::<Shop, S>("/demo/", " https:").merge(files::<Client, S>("/clients/js/", ""))
}

/// A route for each file, so that no request names a path on disk.
fn files<Folder: Embed, S: Clone + Send + Sync + 'static>(prefix: &str, more_images: &'static str) -> Router<S> {
    Folder::iter().fold(Router::new(), |router, name| {
        let path = format!("{prefix}{}", name.trim_end_matches("index.html"));
        router.route(&path, get(async move || file::<Folder>(&name, more_images)))
    })
}

fn file<Folder: Embed>(name: &str, more_images: &str) -> Response {
    let Some(file) = Folder::get(name) else { return axum::http::StatusCode::NOT_FOUND.into_response() };
    let headers: [(HeaderName, &str); 5] = [
        (header::CONTENT_TYPE, &format!("{}; charset=utf-8", file.metadata.mimetype())),
        (header::CONTENT_SECURITY_POLICY, &format!("{POLICY}{more_images}")),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "no-referrer"),
        (header::CACHE_CONTROL, "no-cache"),
    ];
    (headers, file.data).into_response()
}
