//! Reads the parts of a request, with errors that name the field at fault.

use axum::extract::{FromRequest, FromRequestParts, RawPathParams, Request};
use axum::http::request::Parts;
use http_body_util::BodyExt;
use hyper::body::Body as _;
use serde::de::DeserializeOwned;
use serde_json::error::Category;
use utoipa::IntoParams;

use super::Api;
use crate::model::{Code, Error, Paging, Result, Sn, limits};

const MAX_BODY_BYTES: usize = 64 * 1024;
/// Up to here a body that is too large is still read, and dropped, so that the client gets to hear the refusal.
const MAX_DRAINED_BYTES: usize = 1024 * 1024;

pub struct Raw(pub Vec<u8>);

/// A JSON object, whatever the `Content-Type`.
pub struct Body<T>(pub T);

/// The same, where no body at all is as good as `{}`.
pub struct OptionalBody<T>(pub T);

pub struct Query<T>(pub T);

/// The query of a list, but for its [`Paging`]. A misspelt filter is refused, since ignoring it would match too much.
pub struct Filter<T>(pub T);

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NoFilter {}

/// A repeat with the same key changes nothing, and gets the first result. 1 to 128 bytes.
#[derive(IntoParams)]
#[into_params(names("Idempotency-Key"), parameter_in = Header)]
pub struct Key(#[param(nullable = false, min_length = 1, max_length = 128)] pub Option<String>);

#[derive(IntoParams)]
#[into_params(names("sn"), parameter_in = Path)]
pub struct OrderPath(pub Sn);

#[derive(IntoParams)]
#[into_params(names("id"), parameter_in = Path)]
pub struct GoodsPath(pub i64);

/// Of a refund, a webhook or a dead letter.
#[derive(IntoParams)]
#[into_params(names("id"), parameter_in = Path)]
pub struct IdPath(#[param(value_type = String, pattern = "^[0-9]{1,19}$")] pub i64);

impl FromRequest<&'static Api> for Raw {
    type Rejection = Error;

    async fn from_request(request: Request, api: &&'static Api) -> Result<Self> {
        let mut body = request.into_body();
        let read = async {
            let (mut kept, mut length) = (Vec::new(), 0);
            while length + body.size_hint().lower() as usize <= MAX_DRAINED_BYTES {
                let Some(frame) = body.frame().await else { return Ok((length <= MAX_BODY_BYTES).then_some(kept)) };
                let data = frame
                    .map_err(|_| Error::new(Code::MalformedRequest, "the body was cut short"))?
                    .into_data()
                    .unwrap_or_default();
                length += data.len();
                kept.extend_from_slice(if length <= MAX_BODY_BYTES { &data } else { &[] });
            }
            Ok(None)
        };
        let read = tokio::time::timeout(api.request_timeout, read).await;
        let kept = read.map_err(|_| Error::new(Code::RequestTimeout, "the body did not arrive in time"))??;
        kept.map(Self).ok_or(Error::new(Code::BodyTooLarge, "the body is over 64 KiB"))
    }
}

impl<T: DeserializeOwned> FromRequest<&'static Api> for Body<T> {
    type Rejection = Error;

    async fn from_request(request: Request, api: &&'static Api) -> Result<Self> {
        json(&Raw::from_request(request, api).await?.0).map(Self)
    }
}

impl<T: DeserializeOwned> FromRequest<&'static Api> for OptionalBody<T> {
    type Rejection = Error;

    async fn from_request(request: Request, api: &&'static Api) -> Result<Self> {
        let Raw(bytes) = Raw::from_request(request, api).await?;
        json(if bytes.trim_ascii().is_empty() { b"{}" } else { &bytes }).map(Self)
    }
}

fn json<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start();
    let malformed = |why: &dyn std::fmt::Display| {
        Error::new(Code::MalformedRequest, format!("the body is not a JSON object: {why}"))
    };
    match serde_json::from_slice(bytes) {
        _ if !bytes.starts_with(b"{") => Err(malformed(&"it does not start with {")),
        Ok(value) => Ok(value),
        // Keeping track of the path is slow, so only a request that has failed pays for it.
        Err(error) => {
            match serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_slice(bytes)) {
                Err(traced) if error.classify() == Category::Data => Err(invalid(traced)),
                _ => Err(malformed(&error)),
            }
        }
    }
}

fn invalid(error: serde_path_to_error::Error<impl std::fmt::Display>) -> Error {
    let (path, complaint) = (error.path().to_string(), error.inner().to_string());
    let complaint = complaint.rsplit_once(" at line ").map_or(&*complaint, |(complaint, _)| complaint);
    match complaint.strip_prefix("missing field `").and_then(|rest| rest.strip_suffix('`')) {
        Some(name) => Error::invalid(format!("{path}.{name}").trim_start_matches('.'), "is required"),
        None if complaint == "invalid digit found in string" => Error::invalid(&path, "must be a whole number"),
        None => Error::invalid(&path, format_args!("{:.300}", complaint.replace("i64", "a whole number"))),
    }
}

/// An empty value counts as absent, and so does a name that starts with `_`, as those that defeat caches do.
fn query<T: DeserializeOwned>(parts: &Parts, wanted: fn(&str) -> bool) -> Result<T> {
    let is_given = |(name, value): (&str, &str)| wanted(name) && !name.starts_with('_') && !value.is_empty();
    let pairs = parts.uri.query().unwrap_or_default().split('&');
    let query = pairs.filter(|pair| pair.split_once('=').is_some_and(is_given)).collect::<Vec<_>>().join("&");
    let pairs = serde_urlencoded::Deserializer::new(url::form_urlencoded::parse(query.as_bytes()));
    serde_path_to_error::deserialize(pairs).map_err(invalid)
}

fn is_paging(name: &str) -> bool {
    matches!(name, "limit" | "cursor")
}

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        query(parts, |_| true).map(Self)
    }
}

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Filter<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        query(parts, |name| !is_paging(name)).map(Self)
    }
}

impl<S: Sync> FromRequestParts<S> for Paging {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let paging: Self = query(parts, is_paging)?;
        limits::within("limit", paging.limit, limits::PAGE_SIZE).map(|_| paging)
    }
}

impl<S: Sync> FromRequestParts<S> for Key {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let read = |value: &axum::http::HeaderValue| {
            let key =
                str::from_utf8(value.as_bytes()).map_err(|_| Error::invalid("Idempotency-Key", "must be UTF-8"))?;
            // The standard's form is a quoted string, and most clients send it bare.
            limits::foreign_id(
                "Idempotency-Key",
                key.strip_prefix('"').and_then(|key| key.strip_suffix('"')).unwrap_or(key),
            )
        };
        parts.headers.get("idempotency-key").map(read).transpose().map(Self)
    }
}

/// What is not a number names nothing, so it is not found.
macro_rules! numbered_path {
    ($($name:ident: $wrap:expr, $missing:expr;)+) => {$(
        impl<S: Send + Sync> FromRequestParts<S> for $name {
            type Rejection = Error;

            async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self> {
                let params = RawPathParams::from_request_parts(parts, state).await.ok();
                let number = params.and_then(|params| params.iter().next()?.1.parse::<Sn>().ok());
                number.map($wrap).map(Self).ok_or_else(|| $missing)
            }
        }
    )+};
}

numbered_path! {
    OrderPath: |sn| sn, Error::order_not_found();
    GoodsPath: |number| number.0, Error::no_such_goods();
    IdPath: |number| number.0, Error::new(Code::NotFound, "there is nothing with that id");
}
