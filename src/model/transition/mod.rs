//! Everything that can happen to a stored order, as one pure function: [`Books::apply`].
//!
//! ```text
//! unpaid -> paid -> refunding -> refunded        unpaid -> cancelled        unpaid -> closed
//! ```
//!
//! A refused command changes nothing. A repeated one gives the same outcome and changes nothing either.

mod order;
mod payment;
#[cfg(test)]
mod tests;

use std::time::Duration;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::goods::given;
use super::{
    Actor, Changes, Deployment, Error, EventType, HistoryEntry, Metadata, Order, Payment, PaymentReport, RecordId,
    Refund, RefundRequest, RequestKey, Result, Sn, Time,
};

#[derive(Clone, Debug)]
pub struct Command {
    pub sn: Sn,
    pub actor: Actor,
    /// If set, anybody else's order is not found.
    pub buyer: Option<String>,
    pub action: Action,
}

impl Command {
    pub fn new(sn: Sn, actor: Actor, action: Action) -> Self {
        Self { sn, actor, buyer: None, action }
    }
}

/// `trade_seen_to` says that the order's trade at WeChat, if it has one, needs no more waiting for.
#[derive(Clone, Debug)]
pub enum Action {
    Cancel { reason: Option<String>, trade_seen_to: bool },
    Close { trade_seen_to: bool },
    Amend(Amendment),
    BeginTrade { payer: String },
    Pay(PaymentReport),
    Refund { request: RefundRequest, key: Option<RequestKey> },
    ConfirmRefund { id: RecordId, provider_id: String, at: Time },
}

#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Amendment {
    /// Refuse the change unless the order is still at this version.
    pub version: Option<i64>,
    /// The total after coupons and freight. It is fixed once payment has begun.
    pub amount_due: Option<i64>,
    /// Replaces the shop's notes; null clears them.
    #[serde(deserialize_with = "given")]
    pub shop_metadata: Option<Option<Metadata>>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Outcome {
    Order(Order),
    Payment(Payment),
    Refund(Refund),
}

impl Outcome {
    pub fn order(self) -> Result<Order> {
        match self {
            Self::Order(order) => Ok(order),
            _ => Err(Error::order_not_found()),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Rules {
    pub deployment: Deployment,
    /// How long past `pay_by` an order waits for WeChat's word on its trade.
    pub pay_grace: Duration,
    /// How long an open trade is left before WeChat is asked about it.
    pub trade_check: Duration,
}

/// The rows that a batch of commands is about, and what those commands have changed so far.
#[derive(Debug, Default)]
pub struct Books {
    pub orders: HashMap<Sn, Order>,
    /// By the provider's id.
    pub payments: HashMap<String, Payment>,
    pub refunds: HashMap<Sn, Vec<Refund>>,
    pub changes: Changes,
}

impl Books {
    /// `id` numbers whatever the command records.
    pub fn apply(&mut self, command: &Command, id: RecordId, rules: &Rules, now: Time) -> Result<Outcome> {
        let mut step = Step { books: self, command, id, rules, now };
        match &command.action {
            Action::Cancel { reason, trade_seen_to } => step.cancel(reason, *trade_seen_to).map(Outcome::Order),
            Action::Close { trade_seen_to } => step.close(*trade_seen_to).map(Outcome::Order),
            Action::Amend(amendment) => step.amend(amendment).map(Outcome::Order),
            Action::BeginTrade { payer } => step.begin_trade(payer).map(Outcome::Order),
            Action::Pay(report) => step.pay(report).map(Outcome::Payment),
            Action::Refund { request, key } => step.refund(request, key).map(Outcome::Refund),
            Action::ConfirmRefund { id, provider_id, at } => step.confirm(*id, provider_id, *at).map(Outcome::Refund),
        }
    }
}

/// One command being applied.
struct Step<'a> {
    books: &'a mut Books,
    command: &'a Command,
    id: RecordId,
    rules: &'a Rules,
    now: Time,
}

impl Step<'_> {
    /// A copy to work on, which counts only once it is saved.
    fn order(&self) -> Result<Order> {
        let sn = self.command.sn;
        match self.books.orders.get(&sn) {
            Some(order) if self.command.buyer.as_ref().is_none_or(|buyer| *buyer == order.buyer) => Ok(order.clone()),
            Some(_) => Err(Error::order_not_found()),
            None => Err(Error::no_trace_of(sn, self.now)),
        }
    }

    fn save(&mut self, order: &Order) {
        self.books.orders.insert(order.sn, order.clone());
        self.books.changes.changed_orders.insert(order.sn, order.clone());
    }

    fn announce(&mut self, kind: EventType, mut order: Order) -> Order {
        order.version = self.rules.deployment.version_after(order.version);
        self.books.changes.events.order(kind, &order, &order.json(), &self.rules.deployment, self.now);
        self.save(&order);
        order
    }

    /// A command leaves at most one entry in the order's history.
    fn note(&mut self, kind: EventType, reason: Option<String>, amount: Option<i64>) {
        let entry = HistoryEntry { kind, actor: self.command.actor, reason, amount, at: self.now };
        self.books.changes.history.push((self.command.sn, self.id, entry));
    }
}
