//! Asks for a refund and follows it. WeChat pays one refund number once, however often it is sent.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use super::api::{fit, untrusted};
use super::pay::success_ms;
use super::{Error, Pay};

const REFUNDS: &str = "/v3/refund/domestic/refunds";
const MAX_REASON_BYTES: usize = 80;

#[derive(Debug, Clone, Copy)]
pub struct Refund<'a> {
    pub refund_id: u64,
    pub transaction_id: &'a str,
    pub amount: i64,
    /// The amount of the whole payment.
    pub paid: i64,
    pub currency: &'a str,
    /// WeChat shows it to the buyer.
    pub reason: &'a str,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Refunding {
    /// Accepted; ask again later.
    Processing,
    Done {
        provider_id: String,
        at_ms: i64,
    },
    /// Asking again will not get the money to the buyer; the text says what will.
    NeedsPerson(String),
}

#[derive(Deserialize)]
struct Progress {
    refund_id: String,
    transaction_id: String,
    status: String,
    success_time: Option<String>,
    amount: Amount,
}

#[derive(Deserialize)]
struct Amount {
    refund: i64,
}

impl Pay {
    pub fn refund_no(&self, refund_id: u64) -> String {
        format!("{}R{refund_id:06}", self.prefix)
    }

    /// Reports how far the refund has come, and asks for it if WeChat has not heard of it. Waits its turn under
    /// the rate limits.
    pub async fn refund(&self, refund: Refund<'_>) -> Result<Refunding, Error> {
        let refund_no = self.refund_no(refund.refund_id);
        self.limits.follow_up.until_ready().await;
        let progress = match self.api.get(&format!("{REFUNDS}/{refund_no}")).await {
            Err(error) if error.has_code("RESOURCE_NOT_EXISTS") => self.request_refund(refund).await,
            known => known,
        };
        match progress {
            Err(error) if error.has_code("USER_ACCOUNT_ABNORMAL") => Ok(Refunding::NeedsPerson(format!(
                "the buyer's WeChat account cannot receive refund {refund_no}; pay them another way"
            ))),
            progress => progress?.of(refund, &refund_no),
        }
    }

    /// WeChat allows far fewer failing requests than successful ones, and any request may fail. So each takes one
    /// of that few permits, and a failure keeps its permit for a second.
    async fn request_refund(&self, refund: Refund<'_>) -> Result<Progress, Error> {
        let permit = self.limits.failing_refund.clone().acquire_owned().await;
        self.limits.refund.until_ready().await;
        self.api.post(REFUNDS, &self.refund_body(refund)).await.inspect_err(|_| {
            tokio::spawn(async move {
                tokio::time::sleep(Duration::from_secs(1)).await;
                drop(permit);
            });
        })
    }

    pub(super) fn refund_body(&self, refund: Refund) -> Value {
        let mut body = json!({
            "transaction_id": refund.transaction_id,
            "out_refund_no": self.refund_no(refund.refund_id),
            "amount": { "refund": refund.amount, "total": refund.paid, "currency": refund.currency },
        });
        let reason = fit(refund.reason, MAX_REASON_BYTES);
        if !reason.is_empty() {
            body["reason"] = reason.into();
        }
        body
    }
}

impl Progress {
    fn of(self, refund: Refund, refund_no: &str) -> Result<Refunding, Error> {
        let needs_person = |why| Ok(Refunding::NeedsPerson(format!("refund {refund_no} {why}")));
        // Another deployment with the same prefix, or this one before a restore, may have used the number.
        if self.transaction_id != refund.transaction_id || self.amount.refund != refund.amount {
            return needs_person("exists at WeChat for another payment or amount; refund on the merchant platform");
        }
        match self.status.as_str() {
            "SUCCESS" => {
                let at_ms = success_ms(self.success_time).map_err(untrusted)?;
                Ok(Refunding::Done { provider_id: self.refund_id, at_ms })
            }
            "ABNORMAL" => needs_person("could not reach the buyer's account; redirect it on the merchant platform"),
            "CLOSED" => needs_person("was closed by WeChat without being paid; refund on the merchant platform"),
            _ => Ok(Refunding::Processing),
        }
    }
}
