//! Payments and refunds. A payment either pays its order or has a refund due; none is dropped.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{RecordId, RequestKey, Sn, Time};

words! {
    /// Who took the money, and so who gives it back.
    Provider {
        Shop = "shop",
        Wechat = "wechat",
    }
}

words! {
    PaymentOutcome {
        Paid = "paid",
        RefundDue = "refund_due",
    }
}

words! {
    /// Why a payment could not pay its order.
    Misfit {
        Late = "late",
        AlreadyPaid = "already_paid",
        WrongAmount = "wrong_amount",
        OrderFailed = "order_failed",
        UnknownOrder = "unknown_order",
    }
}

words! {
    RefundState {
        Due = "due",
        Completed = "completed",
    }
}

/// A provider's word that it took money.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct PaymentReport {
    /// The provider's id for it: WeChat's transaction id, or the shop's own.
    pub payment_id: String,
    pub amount: i64,
    pub currency: String,
    pub provider: Provider,
    /// The number under which WeChat knows the order.
    pub trade_no: Option<String>,
    /// The payer at WeChat.
    pub openid: Option<String>,
    pub paid_at: Time,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct Payment {
    #[schema(value_type = Sn)]
    pub id: RecordId,
    pub sn: Sn,
    pub outcome: PaymentOutcome,
    pub reason: Option<Misfit>,
    /// The refund that is due because it could not pay the order.
    #[schema(value_type = Option<Sn>)]
    pub refund_id: Option<RecordId>,
    #[serde(flatten)]
    pub report: PaymentReport,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields, default)]
pub struct RefundRequest {
    /// All that is left, unless given.
    pub amount: Option<i64>,
    pub reason: Option<String>,
    /// Put the units back on sale. Only with a refund of all that is left.
    pub restock: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct Refund {
    #[schema(value_type = Sn)]
    pub id: RecordId,
    pub sn: Sn,
    pub payment_id: String,
    pub amount: i64,
    pub currency: String,
    pub reason: Option<String>,
    pub restock: bool,
    pub state: RefundState,
    pub version: i64,
    pub provider: Provider,
    /// The provider's id for the refund, once it is completed.
    pub provider_id: Option<String>,
    pub created_at: Time,
    pub completed_at: Option<Time>,
    #[serde(skip)]
    pub key: Option<RequestKey>,
    #[serde(skip)]
    pub fingerprint: i64,
}
