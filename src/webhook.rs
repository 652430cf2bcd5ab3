//! Posts events to subscribers, signed as Standard Webhooks.

use std::time::Duration;

use aws_lc_rs::hmac;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http_body_util::{BodyExt, Limited};
use reqwest::{Body, Client};
use secrecy::{ExposeSecret, SecretString};

use crate::model::{Attempt, Delivery, Error, Result, Time, Webhook, limits};
use crate::runtime::random_bytes;

const SECRET_PREFIX: &str = "whsec_";
const MAX_REPLY_BYTES: usize = 64 * 1024;

pub struct Sender(Client);

impl Sender {
    pub fn new(timeout: Duration) -> anyhow::Result<Self> {
        let client = crate::http_client().timeout(timeout);
        Ok(Self(client.build()?))
    }

    pub async fn send(&self, webhook: &Webhook, delivery: &Delivery) -> Attempt {
        let (id, timestamp) = (&delivery.subject, (Time::now().0 / 1000).to_string());
        let request = (self.0.post(&webhook.url).header("content-type", "application/json"))
            .header("webhook-id", id)
            .header("webhook-signature", signature(&webhook.secret, id, &timestamp, &delivery.payload))
            .header("webhook-timestamp", timestamp);
        let response = match request.body(delivery.payload.clone()).send().await {
            Ok(response) => response,
            // The URL may hold a password.
            Err(error) => return Attempt::failed(format!("{:#}", anyhow::anyhow!(error.without_url()))),
        };
        let status = response.status();
        // Only the status counts. The body is read so that the connection can be used again.
        let body = Limited::new(Body::from(response), MAX_REPLY_BYTES).collect().await;
        if status.is_success() {
            return Attempt::Delivered;
        }
        let body = body.map(|body| body.to_bytes()).unwrap_or_default();
        let error = format!("the subscriber answered {status} {}", String::from_utf8_lossy(&body));
        Attempt::Failed { status: Some(status.as_u16()), error: error.trim_end().to_owned() }
    }
}

pub fn new_secret() -> SecretString {
    format!("{SECRET_PREFIX}{}", STANDARD.encode(random_bytes::<32>())).into()
}

pub fn checked_url(text: &str) -> Result<String> {
    let url = url::Url::parse(&limits::text("url", text, limits::URL_CHARS)?).ok();
    let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
    url.map(String::from)
        .ok_or_else(|| Error::invalid("url", "must be an address that starts with https:// or http://"))
}

fn signature(secret: &SecretString, id: &str, timestamp: &str, body: &[u8]) -> String {
    let key = STANDARD.decode(secret.expose_secret().trim_start_matches(SECRET_PREFIX)).unwrap_or_default();
    let signed = [id.as_bytes(), timestamp.as_bytes(), body].join(&b'.');
    format!("v1,{}", STANDARD.encode(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), &signed)))
}
