//! What buyers, operators and the shop's backend do with an order once it is accepted.

use futures_util::{StreamExt, stream};
use serde::Serialize;
use utoipa::ToSchema;

use super::Shop;
use crate::model::{
    Action, Actor, Amendment, Code, Command, Error, GoodsId, Order, Outcome, PaymentReport, Provider, RecordId,
    RefundRequest, RequestKey, Result, Sn, Status, Time, limits,
};
use crate::store::Pool;

const CANCELLED_AT_ONCE: usize = 1000;
const TRADES_AT_ONCE: usize = 16;

#[derive(Debug, Default, Serialize, ToSchema)]
pub struct Cancelled {
    pub cancelled: usize,
    /// Orders that are still unpaid because WeChat could not be reached. Call again for these.
    pub left: usize,
}

impl Shop {
    /// A command of the buyer's, provided that the order is theirs and is settled.
    pub(super) async fn buyers_command(&self, sn: Sn, buyer: &str, action: Action) -> Result<Command> {
        // MySQL has the last word: a Redis that was rolled back still holds orders that have been stored.
        if self.poll(sn, buyer).await?.status == Status::Pending && self.stored_polls.submit(sn).await?.is_none() {
            return Err(Error::order_pending(sn));
        }
        Ok(Command { sn, actor: Actor::Buyer, buyer: Some(buyer.to_owned()), action })
    }

    pub async fn cancel_own(&self, sn: Sn, buyer: &str, reason: Option<String>) -> Result<Order> {
        self.cancel_with_trade(self.buyers_command(sn, buyer, cancel(reason)).await?).await
    }

    pub async fn cancel(&self, sn: Sn, reason: Option<String>) -> Result<Order> {
        self.cancel_with_trade(Command::new(sn, Actor::Operator, cancel(reason))).await
    }

    pub async fn cancel_unpaid(&self, goods: GoodsId, reason: Option<String>) -> Result<Cancelled> {
        self.goods(goods).await?;
        let (mut counts, mut after) = (Cancelled::default(), Sn(0));
        loop {
            let page = self.store.session(Pool::Office).placed_after(goods, after, CANCELLED_AT_ONCE).await?;
            let Some((last, _)) = page.last() else { return Ok(counts) };
            after = last.sn;
            let unpaid: Vec<_> = page.iter().filter(|(_, unpaid)| *unpaid).map(|(order, _)| order.sn).collect();
            let commands = unpaid.iter().map(|sn| Command::new(*sn, Actor::Operator, cancel(reason.clone())));
            let outcomes = self.change_all(commands.collect()).await?;
            counts.cancelled += outcomes.iter().flatten().count();

            let begun = |outcome: &Result<_>| outcome.as_ref().is_err_and(|error| error.code == Code::PaymentBegun);
            let trading: Vec<_> =
                unpaid.into_iter().zip(&outcomes).filter(|(_, outcome)| begun(outcome)).map(|(sn, _)| sn).collect();
            let mut cancels =
                stream::iter(trading).map(|sn| self.cancel(sn, reason.clone())).buffer_unordered(TRADES_AT_ONCE);
            while let Some(result) = cancels.next().await {
                counts.cancelled += usize::from(result.is_ok());
                counts.left += usize::from(result.is_err_and(|error| error.code != Code::IllegalTransition));
            }
        }
    }

    pub async fn amend(&self, sn: Sn, actor: Actor, amendment: Amendment) -> Result<Order> {
        self.change(Command::new(sn, actor, Action::Amend(amendment))).await?.order()
    }

    /// For a payment that the shop's own service took.
    pub async fn report_payment(&self, sn: Sn, actor: Actor, payment_id: &str, amount: i64) -> Result<Outcome> {
        let report = PaymentReport {
            payment_id: limits::foreign_id("payment_id", payment_id)?,
            amount: limits::within("amount", amount, limits::MONEY)?,
            currency: self.deployment().currency.to_string(),
            provider: Provider::Shop,
            trade_no: None,
            openid: None,
            paid_at: Time::now(),
        };
        self.record_payment(sn, actor, report).await
    }

    /// A payment is never parked: an order that is still a hold is settled first.
    pub(super) async fn record_payment(&self, sn: Sn, actor: Actor, report: PaymentReport) -> Result<Outcome> {
        self.rushes.submit(sn).await?;
        self.change(Command::new(sn, actor, Action::Pay(report))).await
    }

    pub async fn refund(&self, sn: Sn, request: RefundRequest, key: Option<RequestKey>) -> Result<Outcome> {
        let request = RefundRequest { reason: limits::reason(request.reason.as_deref())?, ..request };
        self.change(Command::new(sn, Actor::Operator, Action::Refund { request, key })).await
    }

    pub async fn confirm_refund(&self, id: RecordId, actor: Actor, provider_id: &str) -> Result<Outcome> {
        let provider_id = limits::foreign_id("provider_id", provider_id)?;
        let refund = self.store.session(Pool::Office).refund(id).await?;
        let (refund, _) = refund.ok_or(Error::new(Code::NotFound, "there is no such refund"))?;
        self.change(Command::new(refund.sn, actor, Action::ConfirmRefund { id, provider_id, at: Time::now() })).await
    }
}

fn cancel(reason: Option<String>) -> Action {
    Action::Cancel { reason, trade_seen_to: false }
}
