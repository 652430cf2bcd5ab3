//! Payments and refunds.

use super::Session;
use super::columns::{Columns, Record};
use super::session::Slot;
use super::sql::{Sql, all, window};
use crate::model::{
    Page, Paging, Payment, PaymentFilter, PaymentReport, RecordId, Refund, RefundFilter, RefundState, Result, Sn, Time,
    Word,
};

const PAYMENT: Sql =
    Sql::fixed("id, sn, outcome, reason, refund_id, payment_id, amount, currency, provider, trade_no, openid, paid_ms");
const REFUND: Sql = Sql::fixed(
    "id, sn, payment_id, amount, currency, reason, restock, state, version, provider, provider_id, created_ms, \
     completed_ms, request_key, fingerprint",
);

impl Record for Payment {
    fn read(row: &mut Columns) -> anyhow::Result<Self> {
        Ok(Self {
            id: row.next()?,
            sn: row.next()?,
            outcome: row.word()?,
            reason: row.optional(Columns::word)?,
            refund_id: row.next()?,
            report: PaymentReport {
                payment_id: row.next()?,
                amount: row.next()?,
                currency: row.next()?,
                provider: row.word()?,
                trade_no: row.next()?,
                openid: row.next()?,
                paid_at: row.next()?,
            },
        })
    }
}

impl Record for Refund {
    fn read(row: &mut Columns) -> anyhow::Result<Self> {
        Ok(Self {
            id: row.next()?,
            sn: row.next()?,
            payment_id: row.next()?,
            amount: row.next()?,
            currency: row.next()?,
            reason: row.next()?,
            restock: row.next()?,
            state: row.word()?,
            version: row.next()?,
            provider: row.word()?,
            provider_id: row.next()?,
            created_at: row.next()?,
            completed_at: row.next()?,
            key: row.next()?,
            fingerprint: row.next()?,
        })
    }
}

impl Session<'_> {
    pub(super) fn ask_payments<'p>(&mut self, ids: impl IntoIterator<Item = &'p str>) -> Slot<(String, Payment)> {
        self.ask_for(ids, |ids| {
            sql!(
                "SELECT payment_id, {} FROM payments FORCE INDEX (by_payment_id) WHERE payment_id IN ({})",
                PAYMENT,
                ids
            )
        })
    }

    /// The orders' payments, and their refunds under lock: the refund of an unknown order has no other row to lock.
    pub(super) fn ask_money_of(&mut self, sns: &[Sn]) -> (Slot<(String, Payment)>, Slot<Refund>) {
        let payments =
            |sns| sql!("SELECT payment_id, {} FROM payments FORCE INDEX (by_order) WHERE sn IN ({})", PAYMENT, sns);
        let refunds =
            |sns| sql!("SELECT {} FROM refunds FORCE INDEX (by_order) WHERE sn IN ({}) FOR UPDATE", REFUND, sns);
        (self.ask_for(sns, payments), self.ask_for(sns, refunds))
    }

    /// With the amount of the payment that it gives back.
    pub async fn refund(&mut self, id: RecordId) -> Result<Option<(Refund, i64)>> {
        let paid = sql!("SELECT p.amount FROM payments p WHERE p.payment_id = r.payment_id");
        self.row(sql!("SELECT {}, ({}) FROM refunds r WHERE id = {}", REFUND, paid, id)).await
    }

    /// How many refunds are due, and since when the oldest has been.
    pub async fn refunds_due(&mut self) -> Result<(i64, Option<Time>)> {
        let select = sql!("SELECT COUNT(*), MIN(created_ms) FROM refunds WHERE state = {}", RefundState::Due.word());
        Ok(self.row(select).await?.unwrap_or_default())
    }

    pub async fn list_payments(&mut self, filter: &PaymentFilter, paging: Paging) -> Result<Page<Payment>> {
        let conditions = all([
            filter.outcome.map(|outcome| sql!("outcome = {}", outcome.word())),
            filter.sn.map(|sn| sql!("sn = {}", sn)),
            Some(window(sql!("paid_ms"), sql!("id"), paging.cursor, filter.from, filter.to)),
        ]);
        let index = filter.sn.map(|_| "by_order").or(filter.outcome.map(|_| "by_outcome")).unwrap_or("by_time");
        let select = sql!(
            "SELECT {}, paid_ms, id FROM payments FORCE INDEX ({}) WHERE {} ORDER BY paid_ms DESC, id DESC",
            PAYMENT,
            Sql::fixed(index),
            conditions,
        );
        self.page(select, paging).await
    }

    pub async fn list_refunds(&mut self, filter: &RefundFilter, paging: Paging) -> Result<Page<Refund>> {
        let conditions = all([
            filter.state.map(|state| sql!("state = {}", state.word())),
            filter.sn.map(|sn| sql!("sn = {}", sn)),
            Some(window(sql!("created_ms"), sql!("id"), paging.cursor, filter.from, filter.to)),
        ]);
        let index = filter.sn.map(|_| "by_order").or(filter.state.map(|_| "by_state")).unwrap_or("by_time");
        let select = sql!(
            "SELECT {}, created_ms, id FROM refunds FORCE INDEX ({}) WHERE {} ORDER BY created_ms DESC, id DESC",
            REFUND,
            Sql::fixed(index),
            conditions,
        );
        self.page(select, paging).await
    }

    pub(super) fn insert_payments(&mut self, payments: &[Payment]) {
        let values = payments.iter().map(|Payment { id, sn, outcome, reason, refund_id, report }| {
            let PaymentReport { payment_id, amount, currency, provider, trade_no, openid, paid_at } = report;
            sql!(
                "({},{},{},{},{},{},{},{},{},{},{},{})",
                id,
                sn,
                outcome.word(),
                reason.map(Word::word),
                refund_id,
                payment_id,
                amount,
                currency,
                provider.word(),
                trade_no,
                openid,
                paid_at,
            )
        });
        self.queue_for(values, |rows| sql!("INSERT INTO payments ({}) VALUES {}", PAYMENT, rows));
    }

    pub(super) fn save_refunds<'r>(&mut self, refunds: impl Iterator<Item = &'r Refund>) {
        let values = refunds.map(|r| {
            sql!(
                "({},{},{},{},{},{},{},{},{},{},{},{},{},{},{})",
                r.id,
                r.sn,
                r.payment_id,
                r.amount,
                r.currency,
                r.reason,
                r.restock,
                r.state.word(),
                r.version,
                r.provider.word(),
                r.provider_id,
                r.created_at,
                r.completed_at,
                r.key,
                r.fingerprint,
            )
        });
        self.queue_for(values, |rows| {
            sql!(
                "INSERT INTO refunds ({}) VALUES {} ON DUPLICATE KEY UPDATE state = VALUES(state), \
                 version = VALUES(version), provider_id = VALUES(provider_id), completed_ms = VALUES(completed_ms)",
                REFUND,
                rows,
            )
        });
    }
}
