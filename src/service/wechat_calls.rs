//! The requests that involve WeChat, on the ordinary transitions. WeChat is never called inside a transaction.

use serde_json::Value;

use super::Shop;
use crate::model::{Action, Actor, Code, Command, Error, Order, PaymentReport, Provider, Result, Sn, Time, to_json};
use crate::wechat::{self, Paid, Pay, Payer, Prepay, Trade};

impl Shop {
    pub async fn wechat_openid(&self, code: &str) -> Result<String> {
        let login = self
            .options
            .wechat_login
            .as_ref()
            .ok_or(Error::new(Code::NotConfigured, "WeChat login is not configured"))?;
        login.openid(code).await.map_err(|error| self.wechat_error(error, Code::LoginFailed))
    }

    pub fn wechat_pay(&self) -> Result<&Pay> {
        self.options.wechat_pay.as_ref().ok_or(Error::new(Code::NotConfigured, "WeChat Pay is not configured"))
    }

    /// What the buyer's device needs to show the payment sheet.
    pub async fn prepay(&self, sn: Sn, buyer: &str, payer: &Payer) -> Result<Value> {
        let pay = self.wechat_pay()?;
        pay.app_id_for(payer).map_err(|error| self.wechat_error(error, Code::NotConfigured))?;
        let begin = Action::BeginTrade { payer: to_json(payer) };
        let order = self.change(self.buyers_command(sn, buyer, begin).await?).await?.order()?;
        let prepay = Prepay {
            sn: sn.0 as u64,
            payer,
            description: order.items.first().map_or("", |item| &item.name),
            amount: order.amount_due,
            currency: &order.currency,
            expires_at_ms: order.pay_by.unwrap_or_default().0,
        };
        pay.prepay(prepay).await.map_err(|error| self.order_error(sn, error))
    }

    pub async fn wechat_notification(&self, headers: &reqwest::header::HeaderMap, body: &[u8]) -> Result<()> {
        let paid = self.wechat_pay()?.notification(headers, body);
        self.record_paid(paid.map_err(|error| self.wechat_error(error, Code::NotificationInvalid))?).await
    }

    /// An open trade is closed first, so a buyer who has just paid keeps the order.
    pub(super) async fn cancel_with_trade(&self, command: Command) -> Result<Order> {
        match (self.change(command.clone()).await, &command.action) {
            (Err(error), Action::Cancel { reason, .. }) if error.code == Code::PaymentBegun => {
                let trade = self.wechat_pay()?.close(command.sn.0 as u64).await;
                if let Trade::Paid(paid) = trade.map_err(|error| self.order_error(command.sn, error))? {
                    self.record_paid(paid).await?;
                }
                let action = Action::Cancel { reason: reason.clone(), trade_seen_to: true };
                self.change(Command { action, ..command }).await?.order()
            }
            (outcome, _) => outcome?.order(),
        }
    }

    pub(super) async fn record_paid(&self, paid: Paid) -> Result<()> {
        let report = PaymentReport {
            payment_id: paid.transaction_id,
            amount: paid.amount,
            currency: paid.currency,
            provider: Provider::Wechat,
            trade_no: Some(paid.trade_no),
            openid: paid.openid,
            paid_at: Time(paid.paid_at_ms),
        };
        self.record_payment(Sn(paid.sn as i64), Actor::Wechat, report).await.map(drop)
    }

    fn order_error(&self, sn: Sn, error: wechat::Error) -> Error {
        if matches!(error, wechat::Error::Refused { .. }) {
            tracing::warn!(%sn, cause = error.to_string(), "WeChat refused a call about an order");
        }
        self.wechat_error(error, Code::ProviderRefused)
    }

    fn wechat_error(&self, error: wechat::Error, refusal: Code) -> Error {
        match error {
            wechat::Error::Busy => Error::new(Code::RateLimited, error.to_string()),
            wechat::Error::Unknown(_) => self.wechat.failed(error),
            wechat::Error::Refused { .. } => Error::new(refusal, error.to_string()),
            // Why is for the log, since anybody can send these.
            wechat::Error::Forged(why) => {
                self.wechat.complain(format_args!("a payment notification was refused: {why:?}"));
                Error::new(refusal, "this is not WeChat's notification of a payment to this shop")
            }
        }
    }
}
