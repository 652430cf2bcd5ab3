//! Reads the notification that WeChat posts when a trade has been paid.
//!
//! Anyone can post to that address, so nothing is parsed before the signature has been verified.

use jiff::Timestamp;
use reqwest::header::HeaderMap;
use serde::Deserialize;

use super::{Error, Paid, Pay, Trade};

#[derive(Deserialize)]
struct Notification {
    event_type: String,
    resource: Resource,
}

#[derive(Deserialize)]
struct Resource {
    nonce: String,
    associated_data: Option<String>,
    ciphertext: String,
}

impl Pay {
    /// Takes the body exactly as it arrived, and fails only with `Forged`. The caller judges the amount and the
    /// currency, and must expect the same payment more than once.
    pub fn notification(&self, headers: &HeaderMap, body: &[u8]) -> Result<Paid, Error> {
        self.notification_at(headers, body, Timestamp::now()).map_err(Error::Forged)
    }

    pub(super) fn notification_at(&self, headers: &HeaderMap, body: &[u8], now: Timestamp) -> Result<Paid, String> {
        self.api.platform.verify(headers, body, now)?;
        let Notification { event_type, resource } = serde_json::from_slice(body).map_err(malformed)?;
        if event_type != "TRANSACTION.SUCCESS" {
            return Err(format!("its event is {event_type}"));
        }
        let transaction = self
            .api_v3_key
            .decrypt(&resource.nonce, &resource.associated_data.unwrap_or_default(), &resource.ciphertext)
            .ok_or("FLASHSALE_WECHAT_API_V3_KEY does not decrypt it")?;
        match self.trade(serde_json::from_slice(&transaction).map_err(malformed)?)? {
            Trade::Paid(paid) => Ok(paid),
            _ => Err("its trade is not paid".into()),
        }
    }
}

fn malformed(error: serde_json::Error) -> String {
    format!("it is malformed: {error}")
}
