//! The hot rows, and the record of operators' adjustments to them.

use std::collections::BTreeMap;

use super::Session;
use super::columns::{Columns, Record};
use super::session::Slot;
use super::sql::Sql;
use crate::model::{Actor, Adjustment, GoodsId, Page, Paging, Result, Stock, Time, Word, to_json};

pub(super) const STOCK: Sql =
    Sql::fixed("s.goods_id, s.group_id, s.version, s.stocked, s.ordered, s.returned, s.warehouses");

impl Record for Stock {
    fn read(row: &mut Columns) -> anyhow::Result<Self> {
        let ((goods_id, group, version), (stocked, ordered, returned)) = row.next()?;
        Ok(Self { goods_id, group, version, stocked, ordered, returned, warehouses: row.json()? })
    }
}

impl Record for Adjustment {
    fn read(row: &mut Columns) -> anyhow::Result<Self> {
        let (id, warehouse, delta, reason) = row.next()?;
        Ok(Self { id, warehouse, delta, reason, actor: row.word()?, at: row.next()? })
    }
}

impl Session<'_> {
    pub(super) fn ask_stock(&mut self, ids: impl IntoIterator<Item = GoodsId>, lock: bool) -> Slot<(GoodsId, Stock)> {
        let lock = Sql::fixed(if lock { "FOR UPDATE" } else { "" });
        self.ask_for(ids, |ids| {
            sql!("SELECT goods_id, {} FROM stock s FORCE INDEX (PRIMARY) WHERE goods_id IN ({}) {}", STOCK, ids, lock)
        })
    }

    pub async fn stock(&mut self, ids: impl IntoIterator<Item = GoodsId>) -> Result<BTreeMap<GoodsId, Stock>> {
        let rows = self.ask_stock(ids, false);
        self.send().await?.take(rows)
    }

    pub async fn lock_stock(&mut self, id: GoodsId) -> Result<Option<Stock>> {
        let rows = self.ask_stock([id], true);
        Ok(self.send().await?.take::<_, BTreeMap<_, _>>(rows)?.remove(&id))
    }

    pub fn insert_stock(&mut self, stock: &Stock) {
        let Stock { goods_id, group, version, stocked, .. } = stock;
        let warehouses = to_json(&stock.warehouses);
        self.queue(sql!(
            "INSERT INTO stock VALUES ({},{},{},{},0,0,{})",
            goods_id,
            group,
            version,
            stocked,
            warehouses
        ));
    }

    /// Writes those rows that are still at the version which was read, in one statement and in the order given.
    pub fn save_stock<'s>(&mut self, rows: impl IntoIterator<Item = &'s Stock>) {
        let values =
            |row: &Stock| (row.goods_id, row.version, row.stocked, row.ordered, row.returned, to_json(&row.warehouses));
        match &rows.into_iter().map(values).collect::<Vec<_>>()[..] {
            [] => {}
            [(id, version, stocked, ordered, returned, warehouses)] => self.queue(sql!(
                "UPDATE stock SET version = version + 1, stocked = {}, ordered = {}, returned = {}, warehouses = {} \
                 WHERE goods_id = {} AND version = {}",
                stocked,
                ordered,
                returned,
                warehouses,
                id,
                version,
            )),
            many => self.queue(sql!(
                "UPDATE JSON_TABLE({}, '$[*]' COLUMNS (id BIGINT PATH '$[0]', version BIGINT PATH '$[1]', \
                     stocked BIGINT PATH '$[2]', ordered BIGINT PATH '$[3]', returned BIGINT PATH '$[4]', \
                     warehouses TEXT CHARSET utf8mb4 PATH '$[5]')) n \
                 STRAIGHT_JOIN stock s FORCE INDEX (PRIMARY) ON s.goods_id = n.id AND s.version = n.version \
                 SET s.version = n.version + 1, s.stocked = n.stocked, s.ordered = n.ordered, \
                     s.returned = n.returned, s.warehouses = n.warehouses",
                to_json(&many),
            )),
        }
    }

    pub fn record_adjustment(&mut self, id: GoodsId, warehouse: &str, delta: i64, reason: Option<&str>, at: Time) {
        self.queue(sql!(
            "INSERT INTO stock_adjustments (goods_id, warehouse, delta, reason, actor, at_ms) VALUES ({},{},{},{},{},{})",
            id, warehouse, delta, reason, Actor::Operator.word(), at,
        ));
    }

    pub async fn adjustments(&mut self, id: GoodsId, paging: Paging) -> Result<Page<Adjustment>> {
        let select = sql!(
            "SELECT id, warehouse, delta, reason, actor, at_ms, 0, id FROM stock_adjustments \
             WHERE goods_id = {} AND id < {} ORDER BY id DESC",
            id,
            paging.cursor.id,
        );
        self.page(select, paging).await
    }
}
