//! Reads orders, their history, payments and refunds from MySQL.

use super::Shop;
use crate::model::{
    Actor, Error, EventType, HistoryEntry, Order, OrderFilter, Page, Paging, Payment, PaymentFilter, Refund,
    RefundFilter, Result, Sn, Time, Word,
};
use crate::store::Pool;

impl Shop {
    pub async fn order(&self, sn: Sn) -> Result<Order> {
        // The hold comes first, because it is deleted after the order is stored.
        let held = self.gate.holds(&[sn]).await.is_ok_and(|holds| holds[0].is_some());
        let missing = if held { Error::order_pending(sn) } else { Error::no_trace_of(sn, Time::now()) };
        self.store.session(Pool::Office).order(sn).await?.ok_or(missing)
    }

    /// Oldest first.
    pub async fn history(&self, sn: Sn) -> Result<Vec<HistoryEntry>> {
        let order = self.order(sn).await?;
        let kind = if order.reason.is_some() { EventType::OrderFailed } else { EventType::OrderCreated };
        let reason = order.reason.map(|reason| reason.word().to_owned());
        let first = HistoryEntry { kind, actor: Actor::Buyer, reason, amount: Some(order.total), at: order.created_at };
        Ok([vec![first], self.store.session(Pool::Office).history(sn).await?].concat())
    }

    pub async fn own_orders(&self, buyer: String, paging: Paging) -> Result<Page<Order>> {
        self.store
            .session(Pool::Browse)
            .list_orders(&OrderFilter { buyer: Some(buyer), ..Default::default() }, paging)
            .await
    }

    pub async fn orders(&self, filter: OrderFilter, paging: Paging) -> Result<Page<Order>> {
        self.store.session(Pool::Office).list_orders(&filter, paging).await
    }

    pub async fn payments(&self, filter: PaymentFilter, paging: Paging) -> Result<Page<Payment>> {
        self.store.session(Pool::Office).list_payments(&filter, paging).await
    }

    pub async fn refunds(&self, filter: RefundFilter, paging: Paging) -> Result<Page<Refund>> {
        self.store.session(Pool::Office).list_refunds(&filter, paging).await
    }
}
