//! A stored order, and what a poll says about it.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Deployment, GroupId, Intake, Metadata, RequestKey, Sn, Time, to_json};

words! {
    /// `failed` is an order that ended in status 3. Only operators and events see it as an order.
    State {
        Unpaid = "unpaid",
        Paid = "paid",
        Cancelled = "cancelled",
        Closed = "closed",
        Refunding = "refunding",
        Refunded = "refunded",
        Failed = "failed",
    }
}

words! {
    /// Why an accepted order ended in status 3.
    Reason {
        SoldOut = "sold_out",
        LimitReached = "limit_reached",
        Duplicate = "duplicate",
        Invalid = "invalid",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Failure {
    pub reason: Reason,
    /// For a duplicate, the order that the same request key made first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_sn: Option<Sn>,
}

impl From<Reason> for Failure {
    fn from(reason: Reason) -> Self {
        Self { reason, first_sn: None }
    }
}

/// A line of an order, or the part of it that one warehouse fills.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct Item {
    pub goods_id: i64,
    #[schema(value_type = Option<String>)]
    pub sku: Option<Arc<str>>,
    #[schema(value_type = String)]
    pub name: Arc<str>,
    pub quantity: i64,
    pub unit_price: i64,
    /// Null in a failed order.
    #[schema(value_type = Option<String>)]
    pub warehouse: Option<Arc<str>>,
    #[serde(skip)]
    pub group: GroupId,
    #[serde(skip)]
    pub restores_limit: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct Order {
    pub sn: Sn,
    pub buyer: String,
    pub state: State,
    /// Rises with every change.
    pub version: i64,
    pub items: Vec<Item>,
    pub total: i64,
    pub amount_due: i64,
    /// Counts a refund from the moment that it is due.
    pub amount_refunded: i64,
    #[schema(value_type = String)]
    pub currency: Arc<str>,
    pub created_at: Time,
    pub pay_by: Option<Time>,
    pub paid_at: Option<Time>,
    pub payment_id: Option<String>,
    pub metadata: Option<Metadata>,
    pub shop_metadata: Option<Metadata>,
    /// Only in a failed order.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
    /// Only in an order that failed as a duplicate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_sn: Option<Sn>,
    #[serde(skip)]
    pub key: Option<RequestKey>,
    #[serde(skip)]
    pub fingerprint: i64,
    /// Whether a refund put its units back on sale.
    #[serde(skip)]
    pub restocked: bool,
    /// Who is paying at WeChat, from the moment that a trade may exist there.
    #[serde(skip)]
    pub trade: Option<String>,
}

impl Order {
    /// The time to pay starts now, so a backlog does not eat it.
    pub(super) fn unpaid(intake: &Intake, items: Vec<Item>, deployment: &Deployment, now: Time) -> Self {
        let total = Self::total_of(&items);
        let pay_within = intake.lines.iter().map(|line| line.terms.pay_within_s).min();
        Self {
            sn: intake.sn,
            buyer: intake.buyer.clone(),
            state: State::Unpaid,
            version: deployment.version_after(0),
            items,
            total,
            amount_due: total,
            amount_refunded: 0,
            currency: deployment.currency.clone(),
            created_at: intake.created(),
            pay_by: pay_within.map(|seconds| now + Duration::from_secs(seconds as u64)),
            paid_at: None,
            payment_id: None,
            metadata: intake.metadata.clone(),
            shop_metadata: None,
            reason: None,
            first_sn: None,
            key: intake.key.clone(),
            fingerprint: intake.fingerprint,
            restocked: false,
            trade: None,
        }
    }

    pub(super) fn failed(intake: &Intake, failure: Failure, deployment: &Deployment) -> Self {
        let items = intake.lines.iter().map(|line| line.item(None, line.quantity)).collect();
        Self {
            state: State::Failed,
            amount_due: 0,
            pay_by: None,
            reason: Some(failure.reason),
            first_sn: failure.first_sn,
            // A request key belongs to its first order.
            key: intake.key.clone().filter(|_| failure.first_sn.is_none()),
            ..Self::unpaid(intake, items, deployment, Time::default())
        }
    }

    pub fn total_of(items: &[Item]) -> i64 {
        items.iter().map(|item| item.unit_price * item.quantity).sum()
    }

    /// Whether its units went back on sale.
    pub fn gave_units_back(&self) -> bool {
        self.restocked || matches!(self.state, State::Cancelled | State::Closed)
    }

    pub fn failure(&self) -> Option<Failure> {
        self.reason.map(|reason| Failure { reason, first_sn: self.first_sn })
    }

    pub fn json(&self) -> String {
        to_json(self)
    }

    pub fn answer(&self) -> Answer {
        self.answer_around(&self.json())
    }

    /// `json` is this order's, which settle has made already for the event.
    pub(super) fn answer_around(&self, json: &str) -> Answer {
        let (status, body) = match self.failure() {
            None => {
                (Status::Done, [r#"{"sn":""#, &self.sn.to_string(), r#"","status":2,"order":"#, json, "}"].concat())
            }
            Some(failure) => {
                let fields = to_json(&failure);
                (Status::Failed, format!(r#"{{"sn":"{}","status":3,{}"#, self.sn, &fields[1..]))
            }
        };
        Answer { status, buyer: self.buyer.clone(), body: body.into() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Pending = 1,
    Done = 2,
    Failed = 3,
}

/// What a poll says, ready to send, and whom it may be told.
#[derive(Clone, Debug)]
pub struct Answer {
    pub status: Status,
    /// Empty if nothing says whose the order is. The body then holds nothing but its status.
    pub buyer: String,
    pub body: Bytes,
}

impl Answer {
    pub fn pending(sn: Sn, buyer: String) -> Self {
        Self { status: Status::Pending, buyer, body: Self::brief(sn, Status::Pending) }
    }

    pub fn brief(sn: Sn, status: Status) -> Bytes {
        format!(r#"{{"sn":"{sn}","status":{}}}"#, status as u8).into()
    }

    pub fn is_for(&self, buyer: &str) -> bool {
        self.buyer == buyer || self.buyer.is_empty()
    }
}
