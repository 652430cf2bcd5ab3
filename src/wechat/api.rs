//! One exchange with WeChat Pay: the request is signed, a success is verified, and a failure is classified.

use jiff::Timestamp;
use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE};
use reqwest::{Method, StatusCode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use super::crypto::{Merchant, Platform, Stamp};
use super::{Error, http};

pub struct Api {
    pub client: reqwest::Client,
    pub base: Url,
    pub merchant: Merchant,
    pub platform: Platform,
}

#[derive(Deserialize)]
struct Failure {
    code: String,
    #[serde(default)]
    message: String,
}

impl Api {
    pub async fn get<T: DeserializeOwned>(&self, target: &str) -> Result<T, Error> {
        self.call(Method::GET, target, String::new()).await
    }

    pub async fn post<T: DeserializeOwned>(&self, target: &str, body: &Value) -> Result<T, Error> {
        self.call(Method::POST, target, body.to_string()).await
    }

    async fn call<T: DeserializeOwned>(&self, method: Method, target: &str, body: String) -> Result<T, Error> {
        let authorization = self.merchant.authorization(method.as_str(), target, &body, &Stamp::now());
        let request = self
            .client
            .request(method, format!("{}{target}", self.base.origin().ascii_serialization()))
            .header(AUTHORIZATION, authorization)
            .header(ACCEPT, "application/json")
            .header(CONTENT_TYPE, "application/json")
            .header("Wechatpay-Serial", self.platform.preferred_serial())
            .body(body);
        let reply = http::send(request).await?;
        // A 202 is not a success: it asks for the same request again.
        let json = match reply.status {
            StatusCode::OK => &reply.body[..],
            StatusCode::NO_CONTENT => b"null",
            _ => return Err(failure(&reply)),
        };
        self.platform.verify(&reply.headers, &reply.body, Timestamp::now()).map_err(untrusted)?;
        serde_json::from_slice(json).map_err(untrusted)
    }
}

pub fn untrusted(reason: impl std::fmt::Display) -> Error {
    Error::Unknown(format!("the reply cannot be trusted: {reason}"))
}

fn failure(http::Reply { status, body, .. }: &http::Reply) -> Error {
    match serde_json::from_slice(body) {
        _ if *status == StatusCode::TOO_MANY_REQUESTS => Error::Busy,
        Ok(Failure { code, message }) if status.is_client_error() => Error::Refused { code, message },
        Ok(Failure { code, message }) => Error::Unknown(format!("{status}: {code}: {message}")),
        Err(_) => Error::Unknown(status.to_string()),
    }
}

/// Makes the shop's text acceptable to WeChat, which counts its limits in bytes and takes no emoji.
pub fn fit(text: &str, max_bytes: usize) -> String {
    let text = text.replace(char::is_control, " ").replace(|character: char| character.len_utf8() > 3, "");
    let text = text.trim_start();
    text[..text.floor_char_boundary(max_bytes)].trim_end().to_owned()
}
