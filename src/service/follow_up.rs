//! Follows each trade and each refund at WeChat to its end, whether or not a notification comes.

use std::time::Duration;

use super::Shop;
use crate::model::{Action, Actor, Attempt, Command, Delivery, Error, RefundState, Result, State, Time};
use crate::store::Pool;
use crate::wechat::{self, Refunding, Trade};

/// After `pay_by`, a prepay may still be on its way, and WeChat gives every trade at least a minute.
const LAST_PREPAY: Duration = Duration::from_secs(90);
const LONGEST_PAUSE: Duration = Duration::from_secs(600);

impl Shop {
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
}
