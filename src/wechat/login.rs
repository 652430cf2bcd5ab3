//! Turns the code from `wx.login` into the user's openid.
//!
//! The reply's `session_key` is never read, and no error quotes the URL or the reply.

use std::num::NonZeroU32;

use governor::DefaultDirectRateLimiter;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use url::Url;

use super::{Error, http};

/// Anyone may try to log in, so this keeps strangers from spending the mini-program's quota at will.
const LOGINS_PER_SECOND: u32 = 500;
const MAX_CODE_BYTES: usize = 256;
const INVALID_CODE: i64 = 40029;

pub struct Login {
    client: reqwest::Client,
    url: Url,
    app_id: String,
    secret: SecretString,
    limit: DefaultDirectRateLimiter,
}

#[derive(Deserialize)]
struct Session {
    #[serde(default)]
    openid: String,
    #[serde(default)]
    errcode: i64,
    #[serde(default)]
    errmsg: String,
}

impl Login {
    pub(super) fn new(base: &Url, app_id: &str, secret: SecretString, processes: NonZeroU32) -> anyhow::Result<Self> {
        Ok(Self {
            client: http::client()?,
            url: base.join("/sns/jscode2session")?,
            app_id: app_id.to_owned(),
            secret,
            limit: http::limiter(LOGINS_PER_SECOND, processes),
        })
    }

    /// A code works once. `Refused` always concerns the code or its user: a fault in the shop's own settings is
    /// `Unknown`, since a new code would not help.
    pub async fn openid(&self, code: &str) -> Result<String, Error> {
        if !(1..=MAX_CODE_BYTES).contains(&code.len()) || !code.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(self.failure(INVALID_CODE, ""));
        }
        self.limit.check().map_err(|_| Error::Busy)?;
        let query = [
            ("appid", self.app_id.as_str()),
            ("secret", self.secret.expose_secret()),
            ("js_code", code),
            ("grant_type", "authorization_code"),
        ];
        let reply = http::send(self.client.get(self.url.clone()).query(&query)).await?;
        match serde_json::from_slice::<Session>(&reply.body) {
            Ok(session) if session.errcode != 0 => Err(self.failure(session.errcode, &session.errmsg)),
            Ok(session) if reply.status.is_success() && !session.openid.is_empty() => Ok(session.openid),
            _ => Err(Error::Unknown(format!("the login reply ({}) has no openid", reply.status))),
        }
    }

    fn failure(&self, errcode: i64, errmsg: &str) -> Error {
        let refused = |message| Error::refused(errcode.to_string(), message);
        match errcode {
            INVALID_CODE => refused("the login code is invalid or has expired"),
            40163 => refused("the login code has been used already"),
            40226 => refused("WeChat does not let this user log in"),
            45009 | 45011 => Error::Busy,
            40013 => Error::Unknown("FLASHSALE_WECHAT_APP_ID is not accepted (40013)".into()),
            40125 => Error::Unknown("FLASHSALE_WECHAT_APP_SECRET is not accepted (40125)".into()),
            _ => Error::Unknown(format!("error {errcode}: {}", errmsg.replace(self.secret.expose_secret(), "…"))),
        }
    }
}
