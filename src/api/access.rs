//! Who is calling. A handler that takes one of these is open to that caller alone.

use std::hash::BuildHasher;
use std::num::NonZeroU32;

use aws_lc_rs::constant_time::verify_slices_are_equal;
use axum::extract::FromRequestParts;
use axum::http::header::AUTHORIZATION;
use axum::http::request::Parts;
use governor::{DefaultKeyedRateLimiter, Quota};
use secrecy::{ExposeSecret, SecretString};

use super::Api;
use crate::model::{Actor, Buyer, Code, Error, Result};

/// The bearer of the admin token.
pub struct Operator;

/// The bearer of the admin token or the service token.
pub struct Backend(pub Actor);

/// The tokens of the admin API, and whose each is.
pub struct Staff(pub Vec<(SecretString, Actor)>);

/// Each buyer's requests in this process. A buyer takes a few bytes, and only while they are busy.
pub struct RateLimit {
    limiter: Option<DefaultKeyedRateLimiter<u64>>,
    hasher: foldhash::quality::RandomState,
}

impl RateLimit {
    pub fn new(per_second: u32) -> Self {
        let limiter = NonZeroU32::new(per_second).map(|rate| DefaultKeyedRateLimiter::keyed(Quota::per_second(rate)));
        Self { limiter, hasher: Default::default() }
    }

    pub fn forget_idle_buyers(&self) {
        self.limiter.iter().for_each(DefaultKeyedRateLimiter::retain_recent);
    }

    fn check(&self, buyer: &str) -> Result<()> {
        match self.limiter.as_ref().map(|limiter| limiter.check_key(&self.hasher.hash_one(buyer))) {
            Some(Err(_)) => Err(Error::new(Code::RateLimited, "too many requests from this buyer")),
            _ => Ok(()),
        }
    }
}

impl FromRequestParts<&'static Api> for Buyer {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, api: &&'static Api) -> Result<Self> {
        let buyer = api.tokens.verify(bearer(parts)?)?;
        api.rate_limit.check(&buyer.id).map(|()| buyer)
    }
}

impl FromRequestParts<&'static Api> for Backend {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, api: &&'static Api) -> Result<Self> {
        let given = bearer(parts)?;
        let found = api
            .staff
            .0
            .iter()
            .find(|(token, _)| verify_slices_are_equal(token.expose_secret().as_bytes(), given).is_ok());
        found.map(|(_, actor)| Self(*actor)).ok_or(Error::new(Code::TokenInvalid, "this is not the admin token"))
    }
}

impl FromRequestParts<&'static Api> for Operator {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, api: &&'static Api) -> Result<Self> {
        match Backend::from_request_parts(parts, api).await? {
            Backend(Actor::Operator) => Ok(Self),
            _ => Err(Error::new(Code::Forbidden, "this route needs the admin token, and not the service token")),
        }
    }
}

fn bearer(parts: &Parts) -> Result<&[u8]> {
    match parts.headers.get(AUTHORIZATION).and_then(|value| value.as_bytes().split_at_checked("Bearer ".len())) {
        Some((scheme, token)) if scheme.eq_ignore_ascii_case(b"Bearer ") => Ok(token.trim_ascii()),
        _ => Err(Error::new(Code::TokenInvalid, "the header `Authorization: Bearer TOKEN` is missing")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rate_limit_forgets_a_crowd_that_has_left_but_not_a_buyer_who_is_over_it() {
        let (quick, slow) = (RateLimit::new(1000), RateLimit::new(1));
        (0..10_000).for_each(|buyer| quick.check(&buyer.to_string()).unwrap());
        let remembered = || quick.limiter.as_ref().unwrap().len();
        assert_eq!(remembered(), 10_000);
        std::thread::sleep(std::time::Duration::from_millis(20));
        quick.forget_idle_buyers();
        assert_eq!(remembered(), 0);

        slow.check("bot").unwrap();
        slow.forget_idle_buyers();
        assert_eq!(slow.check("bot").unwrap_err().code, Code::RateLimited);
    }
}
