//! What login and payment calls share: a deadline, a bounded reply, no redirects, and a rate limit.

use std::num::NonZeroU32;
use std::time::Duration;

use bytes::Bytes;
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use http_body_util::{BodyExt, Limited};
use reqwest::header::HeaderMap;
use reqwest::{Body, Client, RequestBuilder, StatusCode};

use super::Error;

const DEADLINE: Duration = Duration::from_secs(8);
const MAX_REPLY_BYTES: usize = 256 * 1024;

pub struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Bytes,
}

pub fn client() -> reqwest::Result<Client> {
    crate::http_client().timeout(DEADLINE).build()
}

pub async fn send(request: RequestBuilder) -> Result<Reply, Error> {
    // The login URL carries the app secret, and reqwest's errors quote the URL.
    let mut response =
        request.send().await.map_err(|error| Error::Unknown(format!("{:#}", anyhow::anyhow!(error.without_url()))))?;
    let (status, headers) = (response.status(), std::mem::take(response.headers_mut()));
    let body = Limited::new(Body::from(response), MAX_REPLY_BYTES).collect().await;
    let body = body.map_err(|_| Error::Unknown("the reply was cut short or too long".into()))?;
    Ok(Reply { status, headers, body: body.to_bytes() })
}

/// One process's share of a limit that WeChat sets for the whole merchant.
pub fn share(limit: u32, processes: NonZeroU32) -> NonZeroU32 {
    NonZeroU32::new(limit / processes).unwrap_or(NonZeroU32::MIN)
}

/// A full bucket and a second's refill can be spent in the same second, so the two together make up the limit.
pub fn limiter(per_second: u32, processes: NonZeroU32) -> DefaultDirectRateLimiter {
    let burst = per_second / 5;
    RateLimiter::direct(Quota::per_second(share(per_second - burst, processes)).allow_burst(share(burst, processes)))
}
