//! A merchant's account at WeChat Pay, and the state of its trades.
//!
//! An order has at most one trade, whose number is the order number behind the deployment's prefix.

use std::num::NonZeroU32;
use std::sync::Arc;

use governor::DefaultDirectRateLimiter;
use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;
use tokio::sync::Semaphore;
use url::Url;

use super::api::{Api, untrusted};
use super::crypto::ApiV3Key;
use super::{Error, http};

const NO_SUCH_TRADE: &str = "ORDER_NOT_EXIST";

pub struct Pay {
    pub(super) api: Api,
    pub(super) api_v3_key: ApiV3Key,
    pub(super) app_id: Option<String>,
    pub(super) native_app_id: Option<String>,
    pub(super) notify_url: Url,
    pub(super) prefix: String,
    pub(super) limits: Limits,
}

/// This process's share of the calls that a merchant may make in a second.
pub(super) struct Limits {
    pub prepay: DefaultDirectRateLimiter,
    /// Queries and closes.
    pub follow_up: DefaultDirectRateLimiter,
    pub refund: DefaultDirectRateLimiter,
    pub failing_refund: Arc<Semaphore>,
}

impl Limits {
    pub fn shared_by(processes: NonZeroU32) -> Self {
        Self {
            prepay: http::limiter(500, processes),
            follow_up: http::limiter(300, processes),
            refund: http::limiter(150, processes),
            failing_refund: Arc::new(Semaphore::new(http::share(6, processes).get() as usize)),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Trade {
    /// Paid, even if refunded since.
    Paid(Paid),
    /// It may still be paid.
    Open,
    /// It never will be paid.
    Closed,
    /// No prepay has reached WeChat, though one may be on its way.
    NotFound,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Paid {
    pub sn: u64,
    pub trade_no: String,
    pub transaction_id: String,
    pub openid: Option<String>,
    /// What the trade was for, before any coupon of WeChat's.
    pub amount: i64,
    pub currency: String,
    pub paid_at_ms: i64,
}

/// A trade as queries and notifications describe it.
#[derive(Deserialize)]
pub(super) struct Transaction {
    mchid: String,
    out_trade_no: String,
    trade_state: String,
    appid: Option<String>,
    transaction_id: Option<String>,
    success_time: Option<String>,
    #[serde(default)]
    amount: Amount,
    #[serde(default)]
    payer: Account,
}

#[derive(Default, Deserialize)]
struct Amount {
    total: Option<i64>,
    currency: Option<String>,
}

#[derive(Default, Deserialize)]
struct Account {
    openid: Option<String>,
}

impl Pay {
    /// WeChat wants at least six characters.
    pub fn trade_no(&self, sn: u64) -> String {
        format!("{}{sn:06}", self.prefix)
    }

    /// Waits its turn under the rate limit.
    pub async fn query(&self, sn: u64) -> Result<Trade, Error> {
        self.limits.follow_up.until_ready().await;
        let trade_no = self.trade_no(sn);
        let target = format!("/v3/pay/transactions/out-trade-no/{trade_no}?mchid={}", self.api.merchant.id);
        match self.api.get::<Transaction>(&target).await {
            Ok(transaction) if transaction.out_trade_no == trade_no => self.trade(transaction).map_err(untrusted),
            Ok(_) => Err(untrusted("it is about another trade")),
            Err(error) if error.has_code(NO_SUCH_TRADE) => Ok(Trade::NotFound),
            Err(error) => Err(error),
        }
    }

    /// Ends the chance to pay, unless the buyer was quicker. Never `Open`. Waits its turn under the rate limit.
    pub async fn close(&self, sn: u64) -> Result<Trade, Error> {
        self.limits.follow_up.until_ready().await;
        let target = format!("/v3/pay/transactions/out-trade-no/{}/close", self.trade_no(sn));
        match self.api.post(&target, &json!({ "mchid": self.api.merchant.id })).await {
            Ok(IgnoredAny) => Ok(Trade::Closed),
            Err(error) if error.has_code(NO_SUCH_TRADE) => Ok(Trade::NotFound),
            // WeChat has more than one code for "already paid", so the trade itself is asked why.
            Err(refusal @ Error::Refused { .. }) => match self.query(sn).await? {
                Trade::Open => Err(refusal),
                ended => Ok(ended),
            },
            Err(error) => Err(error),
        }
    }

    /// Reads a verified transaction, provided that it is this deployment's.
    pub(super) fn trade(&self, transaction: Transaction) -> Result<Trade, String> {
        if transaction.mchid != self.api.merchant.id {
            return Err(format!("it is for another merchant, {}", transaction.mchid));
        }
        match transaction.trade_state.as_str() {
            "SUCCESS" | "REFUND" => self.paid(transaction).map(Trade::Paid),
            "CLOSED" | "REVOKED" => Ok(Trade::Closed),
            _ => Ok(Trade::Open),
        }
    }

    fn paid(&self, transaction: Transaction) -> Result<Paid, String> {
        let app_id = transaction.appid.ok_or("it has no appid")?;
        if !self.app_id.iter().chain(&self.native_app_id).any(|ours| *ours == app_id) {
            return Err(format!("it is for another app, {app_id}"));
        }
        let trade_no = transaction.out_trade_no;
        Ok(Paid {
            sn: self.sn(&trade_no).ok_or(format!("trade {trade_no} was not made by this deployment"))?,
            trade_no,
            transaction_id: transaction.transaction_id.ok_or("it has no transaction_id")?,
            openid: transaction.payer.openid,
            amount: transaction.amount.total.ok_or("it has no amount.total")?,
            currency: transaction.amount.currency.unwrap_or_else(|| "CNY".into()),
            paid_at_ms: success_ms(transaction.success_time)?,
        })
    }

    fn sn(&self, trade_no: &str) -> Option<u64> {
        trade_no.strip_prefix(&self.prefix)?.parse().ok().filter(|&sn| self.trade_no(sn) == trade_no)
    }
}

pub(super) fn success_ms(success_time: Option<String>) -> Result<i64, &'static str> {
    let time = success_time.and_then(|time| time.parse::<Timestamp>().ok());
    time.map(Timestamp::as_millisecond).ok_or("it has no success_time")
}
