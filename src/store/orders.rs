//! Orders, their lines and their history.

use std::sync::Arc;

use anyhow::Context;

use super::Session;
use super::columns::{Columns, Record};
use super::session::Slot;
use super::sql::Sql;
use crate::model::{
    Failure, GoodsId, GroupId, HistoryEntry, Item, Order, Placed, RecordId, Result, Sn, State, Word, to_json,
};

pub(super) const ORDER: Sql = Sql::fixed(
    "o.state, o.items, o.failure, o.sn, o.buyer, o.version, o.amount_due, o.amount_refunded, o.created_ms, o.pay_by_ms, \
     o.paid_ms, o.payment_id, o.metadata, o.shop_metadata, o.request_key, o.fingerprint, o.restocked, o.trade",
);

type StoredItem = (GoodsId, Option<Arc<str>>, Arc<str>, i64, i64, Option<Arc<str>>, GroupId, bool);

/// States are stored as their place in [`State`], from 1.
pub(super) fn code(state: State) -> i64 {
    state as i64 + 1
}

impl Record for Order {
    fn read(row: &mut Columns) -> anyhow::Result<Self> {
        let stored = row.next::<i64>()?;
        let state = *State::ALL.iter().find(|state| code(**state) == stored).context("no such state")?;
        let item = |(goods_id, sku, name, quantity, unit_price, warehouse, group, restores_limit): StoredItem| Item {
            goods_id,
            sku,
            name,
            quantity,
            unit_price,
            warehouse,
            group,
            restores_limit,
        };
        let items: Vec<_> = row.json::<Vec<_>>()?.into_iter().map(item).collect();
        let failure: Option<Failure> = row.optional(Columns::json)?;
        Ok(Self {
            state,
            total: Self::total_of(&items),
            items,
            reason: failure.map(|failure| failure.reason),
            first_sn: failure.and_then(|failure| failure.first_sn),
            currency: row.currency.clone(),
            sn: row.next()?,
            buyer: row.next()?,
            version: row.next()?,
            amount_due: row.next()?,
            amount_refunded: row.next()?,
            created_at: row.next()?,
            pay_by: row.next()?,
            paid_at: row.next()?,
            payment_id: row.next()?,
            metadata: row.next()?,
            shop_metadata: row.next()?,
            key: row.next()?,
            fingerprint: row.next()?,
            restocked: row.next()?,
            trade: row.next()?,
        })
    }
}

impl Record for HistoryEntry {
    fn read(row: &mut Columns) -> anyhow::Result<Self> {
        Ok(Self { kind: row.word()?, actor: row.word()?, reason: row.next()?, amount: row.next()?, at: row.next()? })
    }
}

impl Session<'_> {
    pub(super) fn ask_orders(&mut self, sns: impl IntoIterator<Item = Sn>, lock: bool) -> Slot<(Sn, Order)> {
        let lock = Sql::fixed(if lock { "FOR UPDATE" } else { "" });
        self.ask_for(sns, |sns| {
            sql!("SELECT sn, {} FROM orders o FORCE INDEX (PRIMARY) WHERE sn IN ({}) {}", ORDER, sns, lock)
        })
    }

    pub async fn orders(&mut self, sns: &[Sn]) -> Result<foldhash::HashMap<Sn, Order>> {
        let orders = self.ask_orders(sns.iter().copied(), false);
        self.send().await?.take(orders)
    }

    pub async fn order(&mut self, sn: Sn) -> Result<Option<Order>> {
        Ok(self.orders(&[sn]).await?.remove(&sn))
    }

    pub async fn unpaid_among(&mut self, sns: &[Sn]) -> Result<Vec<Sn>> {
        let unpaid = code(State::Unpaid);
        let found = self.ask_for(sns, |sns| {
            sql!("SELECT sn FROM orders FORCE INDEX (PRIMARY) WHERE sn IN ({}) AND state = {}", sns, unpaid)
        });
        self.send().await?.take(found)
    }

    /// The next orders of those goods after `after`, in any state, and whether each is unpaid.
    pub async fn placed_after(&mut self, goods: GoodsId, after: Sn, limit: usize) -> Result<Vec<(Placed, bool)>> {
        let select = sql!(
            "SELECT o.sn, buyer, request_key, fingerprint, state = {} FROM order_lines l FORCE INDEX (PRIMARY) \
             STRAIGHT_JOIN orders o ON o.sn = l.sn WHERE goods_id = {} AND l.sn > {} ORDER BY l.sn LIMIT {}",
            code(State::Unpaid),
            goods,
            after,
            limit,
        );
        let placed = |((sn, buyer, key, fingerprint), unpaid)| {
            (Placed { sn, buyer, key, fingerprint, goods: vec![goods] }, unpaid)
        };
        let mut orders: Vec<_> = self.rows(select).await?.into_iter().map(placed).collect();
        orders.dedup_by_key(|(order, _)| order.sn);
        Ok(orders)
    }

    pub async fn history(&mut self, sn: Sn) -> Result<Vec<HistoryEntry>> {
        self.rows(sql!(
            "SELECT type, actor, reason, amount, at_ms FROM order_history WHERE sn = {} ORDER BY at_ms, id",
            sn
        ))
        .await
    }

    pub(super) fn insert_orders(&mut self, orders: &[Order]) {
        let values = |order: &Order| {
            let Order { sn, buyer, key, fingerprint, version, amount_due, created_at, pay_by, metadata, .. } = order;
            let (state, failure) = (code(order.state), order.failure().as_ref().map(to_json));
            let items = to_json(&order.items.iter().map(stored_item).collect::<Vec<_>>());
            sql!(
                "({},{},{},{},{},{},{},{},{},{},{},{})",
                sn,
                buyer,
                key,
                fingerprint,
                state,
                version,
                items,
                amount_due,
                created_at,
                pay_by,
                metadata,
                failure,
            )
        };
        self.queue_for(orders.iter().map(values), |rows| {
            sql!(
                "INSERT INTO orders (sn, buyer, request_key, fingerprint, state, version, items, amount_due, created_ms, \
                 pay_by_ms, metadata, failure) VALUES {}",
                rows,
            )
        });
        let items = orders.iter().flat_map(|order| order.items.iter().map(|item| (order.sn, item)));
        let mut lines: Vec<_> = items.filter(|(_, item)| item.warehouse.is_some()).collect();
        // InnoDB is quickest with rows in the order of their key.
        lines.sort_by_key(|(_, item)| item.goods_id);
        let values = lines.into_iter().map(|(sn, item)| {
            sql!("({},{},{},{},{})", item.goods_id, sn, item.warehouse, item.quantity, item.restores_limit)
        });
        self.queue_for(values, |rows| sql!("INSERT INTO order_lines VALUES {}", rows));
    }

    /// The orders are locked, so each row here meets its own and none is inserted.
    pub(super) fn update_orders<'o>(&mut self, orders: impl Iterator<Item = &'o Order>) {
        let values = |o: &Order| {
            let state = sql!("{},{},{},{}", code(o.state), o.version, o.amount_due, o.amount_refunded);
            let payment = sql!("{},{},{}", o.paid_at, o.payment_id, o.restocked);
            sql!("({},'','',{},{},{},{})", o.sn, state, payment, o.shop_metadata, o.trade)
        };
        self.queue_for(orders.map(values), |rows| {
            sql!(
                "INSERT INTO orders (sn, buyer, items, state, version, amount_due, amount_refunded, paid_ms, payment_id, \
                 restocked, shop_metadata, trade) VALUES {} ON DUPLICATE KEY UPDATE state = VALUES(state), \
                 version = VALUES(version), amount_due = VALUES(amount_due), amount_refunded = VALUES(amount_refunded), \
                 paid_ms = VALUES(paid_ms), payment_id = VALUES(payment_id), restocked = VALUES(restocked), \
                 shop_metadata = VALUES(shop_metadata), trade = VALUES(trade)",
                rows,
            )
        });
    }

    pub(super) fn insert_history(&mut self, entries: &[(Sn, RecordId, HistoryEntry)]) {
        let values = entries.iter().map(|(sn, id, HistoryEntry { kind, actor, reason, amount, at })| {
            sql!("({},{},{},{},{},{},{})", sn, id, kind.word(), actor.word(), reason, amount, at)
        });
        self.queue_for(values, |rows| sql!("INSERT INTO order_history VALUES {}", rows));
    }
}

fn stored_item(item: &Item) -> impl serde::Serialize {
    let Item { goods_id, sku, name, quantity, unit_price, warehouse, group, restores_limit } = item;
    (goods_id, sku, name, quantity, unit_price, warehouse, group, restores_limit)
}
