//! Everything that one transaction writes. Settling orders and changing them both end in one of these.

use std::collections::BTreeMap;

use serde::Serialize;
use utoipa::ToSchema;

use super::{
    BuyerTotals, Delivery, DeliveryKind, EventType, Events, GroupId, Item, Move, Order, Payment, RecordId, Refund, Sn,
    Time,
};

#[derive(Debug, Default)]
pub struct Changes {
    pub new_orders: Vec<Order>,
    pub changed_orders: BTreeMap<Sn, Order>,
    /// Buyers' first totals in a limit group.
    pub new_buyers: BTreeMap<(GroupId, String), BuyerTotals>,
    /// To be added to the rows, which are locked in this order.
    pub buyers: BTreeMap<(GroupId, String), BuyerTotals>,
    pub moves: Vec<(Move, Item)>,
    pub deadlines: BTreeMap<Time, Vec<Sn>>,
    pub payments: Vec<Payment>,
    pub refunds: BTreeMap<RecordId, Refund>,
    pub history: Vec<(Sn, RecordId, HistoryEntry)>,
    pub deliveries: Vec<Delivery>,
    /// Deliveries, by subject, that have something new to do now.
    pub woken: Vec<(DeliveryKind, String)>,
    pub events: Events,
}

words! {
    /// Who acted.
    Actor {
        Buyer = "buyer",
        Operator = "operator",
        Service = "service",
        Timer = "timer",
        Wechat = "wechat",
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct HistoryEntry {
    #[serde(rename = "type")]
    pub kind: EventType,
    pub actor: Actor,
    pub reason: Option<String>,
    /// What was paid or refunded, or the new amount due.
    pub amount: Option<i64>,
    pub at: Time,
}
