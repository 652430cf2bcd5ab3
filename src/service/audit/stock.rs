//! Each stock row against what its adjustments and its orders' lines add up to.

use std::collections::BTreeMap;

use super::{Findings, PAGE};
use crate::model::{Result, Stock, Units};
use crate::store::{Ledger, Session};

/// Returns the number of goods.
pub async fn check(snapshot: &mut Session<'_>, findings: &mut Findings) -> Result<usize> {
    let (mut after, mut count) = (0, 0);
    loop {
        let rows = snapshot.stock_after(after, PAGE).await?;
        let last = rows.last().map_or(i64::MAX, |stock| stock.goods_id);
        let mut ledgers = BTreeMap::<_, Vec<_>>::new();
        for ledger in snapshot.ledgers(after, last).await? {
            ledgers.entry(ledger.goods_id).or_default().push(ledger);
        }
        for stock in &rows {
            compare(stock, &ledgers.remove(&stock.goods_id).unwrap_or_default(), findings);
        }
        for id in ledgers.keys() {
            findings.unless(false, "stock", || format!("goods {id} have units or orders, but no stock row"));
        }
        if rows.is_empty() {
            return Ok(count);
        }
        (after, count) = (last, count + rows.len());
    }
}

fn compare(stock: &Stock, ledgers: &[Ledger], findings: &mut Findings) {
    let id = stock.goods_id;
    let sum = |part: fn(&Ledger) -> i64| ledgers.iter().map(part).sum::<i64>();
    let counted = [sum(|l| l.stocked), sum(|l| l.ordered), sum(|l| l.ordered - l.locked - l.sold)];
    let said = [stock.stocked, stock.ordered, stock.returned];
    findings.unless(said == counted, "stock", || {
        format!("goods {id} have {said:?} stocked, ordered and returned, but their ledgers add up to {counted:?}")
    });

    let mut warehouses: BTreeMap<&str, (Units, Units)> = BTreeMap::new();
    for (name, units) in &stock.warehouses {
        warehouses.entry(name).or_default().0 = *units;
    }
    for &Ledger { ref warehouse, stocked, locked, sold, .. } in ledgers {
        warehouses.entry(warehouse).or_default().1 = Units { available: stocked - locked - sold, locked, sold };
    }
    for (name, (said, counted)) in warehouses {
        let [said, counted] = [said, counted].map(|units| [units.available, units.locked, units.sold]);
        findings
            .unless(counted[0] >= 0, "oversold", || format!("goods {id} in {name} are oversold by {}", -counted[0]));
        findings.unless(said == counted, "warehouse", || {
            format!(
                "goods {id} in {name} have {said:?} available, locked and sold, but their ledgers add up to {counted:?}"
            )
        });
    }
}
