//! Buyers' running totals in each limit group.

use std::collections::BTreeMap;

use super::Session;
use super::columns::{Columns, Record};
use super::session::Slot;
use super::sql::Sql;
use crate::model::{BuyerTotals, GroupId, Result};

pub type BuyerRow = ((GroupId, String), BuyerTotals);

const SELECT: Sql =
    Sql::fixed("SELECT group_id, buyer, ordered, returned, max_units, last_sn FROM buyer_totals FORCE INDEX (PRIMARY)");

impl Record for BuyerTotals {
    fn read(row: &mut Columns) -> anyhow::Result<Self> {
        Ok(Self { ordered: row.next()?, returned: row.next()?, max_units: row.next()?, last_sn: row.next()? })
    }
}

impl Session<'_> {
    pub(super) fn ask_buyers<'b>(&mut self, rows: impl IntoIterator<Item = (GroupId, &'b str)>) -> Slot<BuyerRow> {
        self.ask_for(rows, |rows| sql!("{} WHERE (group_id, buyer) IN ({})", SELECT, rows))
    }

    pub async fn buyers(&mut self, group: GroupId, buyers: &[&str]) -> Result<Vec<BuyerRow>> {
        let rows = self.ask_buyers(buyers.iter().map(|buyer| (group, *buyer)));
        self.send().await?.take(rows)
    }

    pub async fn buyers_after(&mut self, group: GroupId, after: &str, limit: usize) -> Result<Vec<BuyerRow>> {
        self.rows(sql!("{} WHERE group_id = {} AND buyer > {} ORDER BY buyer LIMIT {}", SELECT, group, after, limit))
            .await
    }

    /// A row that is there after all makes the transaction `contended`.
    pub(super) fn insert_buyers(&mut self, totals: &BTreeMap<(GroupId, String), BuyerTotals>) {
        self.queue_for(totals.iter().map(values), |rows| sql!("INSERT INTO buyer_totals VALUES {}", rows));
    }

    pub(super) fn add_to_buyers(&mut self, changes: &BTreeMap<(GroupId, String), BuyerTotals>) {
        self.queue_for(changes.iter().map(values), |rows| {
            sql!(
                "INSERT INTO buyer_totals VALUES {} ON DUPLICATE KEY UPDATE ordered = ordered + VALUES(ordered), \
                 returned = returned + VALUES(returned), max_units = GREATEST(max_units, VALUES(max_units)), \
                 last_sn = GREATEST(last_sn, VALUES(last_sn))",
                rows,
            )
        });
    }
}

fn values(((group, buyer), totals): (&(GroupId, String), &BuyerTotals)) -> Sql {
    sql!("({},{},{},{},{},{})", group, buyer, totals.ordered, totals.returned, totals.max_units, totals.last_sn)
}
