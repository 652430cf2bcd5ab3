//! WeChat, on the ordinary transitions. WeChat is never called inside a transaction.

use std::time::Duration;

use serde_json::Value;

use super::Shop;
use crate::model::{
    Action, Actor, Attempt, Code, Command, Delivery, Error, Order, PaymentReport, Provider, RefundState, Result, Sn,
    State, Time, to_json,
};
use crate::store::Pool;
use crate::wechat::{self, Paid, Pay, Payer, Prepay, Refunding, Trade};

/// After `pay_by`, a prepay may still be on its way, and WeChat gives every trade at least a minute.
const LAST_PREPAY: Duration = Duration::from_secs(90);
const LONGEST_PAUSE: Duration = Duration::from_secs(600);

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

    /// Asks after a trade while its order is open, and closes it afterwards, until nobody can pay it any more.
    pub(super) async fn follow_trade(&self, delivery: &Delivery) -> Result<Attempt> {
        let (pay, sn, now) = (self.wechat_pay()?, delivery.subject.parse().unwrap_or_default(), Time::now());
        let order = self.store.session(Pool::Deliveries).order(sn).await?.ok_or_else(Error::order_not_found)?;
        let (pay_by, unpaid) = (order.pay_by.unwrap_or_default(), order.state == State::Unpaid);
        let open = unpaid && now < pay_by;
        let trade = match if open { pay.query(sn.0 as u64).await } else { pay.close(sn.0 as u64).await } {
            Ok(trade) => trade,
            Err(error) => return Ok(self.wechat_attempt(delivery, error)),
        };
        if let Trade::Paid(paid) = &trade {
            self.record_paid(paid.clone()).await?;
        }
        if unpaid && !open {
            self.change(Command::new(sn, Actor::Timer, Action::Close { trade_seen_to: true })).await?;
        }
        Ok(match trade {
            Trade::Paid(_) => Attempt::Delivered,
            _ if open => Attempt::Again(self.next_look(delivery).min(pay_by)),
            Trade::NotFound | Trade::Open if now < pay_by + LAST_PREPAY => {
                Attempt::Again(self.next_look(delivery).min(pay_by + LAST_PREPAY))
            }
            _ => Attempt::Delivered,
        })
    }

    pub(super) async fn follow_refund(&self, delivery: &Delivery) -> Result<Attempt> {
        let (pay, id) = (self.wechat_pay()?, delivery.subject.parse().unwrap_or_default());
        let refund = self.store.session(Pool::Deliveries).refund(id).await?;
        let Some((refund, paid)) = refund.filter(|(refund, _)| refund.state == RefundState::Due) else {
            return Ok(Attempt::Delivered);
        };
        let request = wechat::Refund {
            refund_id: id.0 as u64,
            transaction_id: &refund.payment_id,
            amount: refund.amount,
            paid,
            currency: &refund.currency,
            reason: refund.reason.as_deref().unwrap_or_default(),
        };
        Ok(match pay.refund(request).await {
            Ok(Refunding::Done { provider_id, at_ms }) => {
                let confirm = Action::ConfirmRefund { id, provider_id, at: Time(at_ms) };
                self.change(Command::new(refund.sn, Actor::Wechat, confirm)).await?;
                Attempt::Delivered
            }
            Ok(Refunding::Processing) => Attempt::Again(self.next_look(delivery)),
            Ok(Refunding::NeedsPerson(why)) => Attempt::Hopeless(why),
            Err(error) => self.wechat_attempt(delivery, error),
        })
    }

    async fn record_paid(&self, paid: Paid) -> Result<()> {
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

    /// The longer something has taken, the less often WeChat is asked.
    fn next_look(&self, delivery: &Delivery) -> Time {
        let now = Time::now();
        now + (now.since(delivery.created) / 4).min(LONGEST_PAUSE).max(self.rules.trade_check)
    }

    fn wechat_attempt(&self, delivery: &Delivery, error: wechat::Error) -> Attempt {
        match error {
            wechat::Error::Busy => Attempt::Again(self.next_look(delivery).min(Time::now() + Duration::from_secs(5))),
            error => Attempt::failed(error),
        }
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
