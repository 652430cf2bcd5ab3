//! The loaded entries of the gate against MySQL.
//!
//! The two cannot be read at one moment, and mid-sale Redis is a little behind. So a difference counts only if it is
//! still there, with the very same figures, on each of several looks.

use std::time::Duration;

use foldhash::{HashMap, HashSet};
use futures_util::TryStreamExt;

use super::{Finding, Findings, PAGE};
use crate::model::{BuyerTotals, Deployment, GoodsId, GroupId, Intake, Result, Stock, Unreadable};
use crate::stock::{BuyerCount, Counts, Gate};
use crate::store::{Pool, Session, Store};

const LOOKS: usize = 3;
const PAUSE: Duration = Duration::from_secs(1);

pub async fn check(store: &Store, gate: &Gate, deployment: &Deployment) -> Result<Vec<Finding>> {
    let mut lasting = Look::take(store, gate, deployment).await?;
    for _ in 1..LOOKS {
        if !lasting.is_empty() {
            tokio::time::sleep(PAUSE).await;
            let again = Look::take(store, gate, deployment).await?;
            lasting.retain(|finding| again.contains(finding));
        }
    }
    Ok(lasting)
}

struct Look<'a> {
    mysql: Session<'a>,
    gate: &'a Gate,
    /// Units in holds. Some of those orders may be stored already.
    held: HashMap<GoodsId, i64>,
    busy_groups: HashSet<GroupId>,
    seen_groups: HashSet<GroupId>,
    findings: Findings,
}

impl<'a> Look<'a> {
    async fn take(store: &'a Store, gate: &'a Gate, deployment: &Deployment) -> Result<Vec<Finding>> {
        let (held, busy_groups, seen_groups, findings) = Default::default();
        let mut look = Self { mysql: store.session(Pool::Office), gate, held, busy_groups, seen_groups, findings };
        look.count_holds(deployment).await?;
        let mut after = 0;
        loop {
            let rows = look.mysql.stock_after(after, PAGE).await?;
            let Some(last) = rows.last() else { return Ok(look.findings.0) };
            after = last.goods_id;
            for (stock, counts) in rows.iter().zip(gate.counts(&rows).await?) {
                let Some(counts) = counts else { continue };
                look.compare_entry(stock, counts);
                if (stock.ordered > 0 || counts.buyers > 0) && look.seen_groups.insert(stock.group) {
                    look.compare_buyers(stock.group, counts.buyers).await?;
                }
            }
        }
    }

    async fn count_holds(&mut self, deployment: &Deployment) -> Result<()> {
        let mut pages = self.gate.all_holds();
        while let Some(holds) = pages.try_next().await? {
            for (sn, hold) in holds {
                let intake = Intake::decode(&hold, Some(sn), deployment);
                let readable = matches!(intake, Ok(_) | Err(Unreadable::Newer(_)));
                self.findings.unless(readable, "hold", || format!("the hold of order {sn} is damaged"));
                for line in intake.unwrap_or_default().lines {
                    *self.held.entry(line.terms.goods_id).or_default() += line.quantity;
                    self.busy_groups.insert(line.terms.group);
                }
            }
        }
        Ok(())
    }

    fn compare_entry(&mut self, stock: &Stock, gate: Counts) {
        let Stock { goods_id: id, version, stocked, ordered, returned, .. } = *stock;
        let held = self.held.get(&id).copied().unwrap_or_default();
        let locked: i64 = stock.warehouses.values().map(|units| units.locked).sum();
        // A batch that is stored but not yet projected still has its holds.
        let current = gate.version == version && gate.locked == locked || gate.version < version && held > 0;
        self.findings.unless(current && [gate.stocked, gate.returned] == [stocked, returned], "gate_totals", || {
            let [redis, mysql] =
                [[gate.stocked, gate.returned, gate.locked, gate.version], [stocked, returned, locked, version]];
            format!("goods {id} have {redis:?} stocked, returned, locked and version in Redis, but {mysql:?} in MySQL")
        });
        self.findings.unless((ordered..=ordered + held).contains(&gate.admitted), "gate_admitted", || {
            format!("goods {id} have {} units admitted in Redis, but {ordered} ordered and {held} held", gate.admitted)
        });
    }

    async fn compare_buyers(&mut self, group: GroupId, in_redis: i64) -> Result<()> {
        let (mut after, mut matched) = (String::new(), 0);
        loop {
            let rows = self.mysql.buyers_after(group, &after, PAGE).await?;
            let Some(((_, last), _)) = rows.last() else { break };
            after = last.clone();
            let names: Vec<_> = rows.iter().map(|((_, buyer), _)| &**buyer).collect();
            for (((_, buyer), totals), count) in rows.iter().zip(self.gate.buyer_counts(group, &names).await?) {
                matched += i64::from(count.admitted > 0);
                self.compare_buyer(group, buyer, *totals, count);
            }
        }
        if matched >= in_redis || self.busy_groups.contains(&group) { Ok(()) } else { self.find_strangers(group).await }
    }

    /// Buyers whom the gate counts units against, and MySQL does not.
    async fn find_strangers(&mut self, group: GroupId) -> Result<()> {
        let mut pages = self.gate.all_buyers(group);
        while let Some(buyers) = pages.try_next().await? {
            let names: Vec<_> = buyers.iter().map(|(buyer, _)| &**buyer).collect();
            let stored: HashSet<_> =
                self.mysql.buyers(group, &names).await?.into_iter().map(|((_, buyer), _)| buyer).collect();
            for (buyer, count) in buyers.iter().filter(|(buyer, _)| !stored.contains(buyer)) {
                self.compare_buyer(group, buyer, BuyerTotals::default(), *count);
            }
        }
        Ok(())
    }

    fn compare_buyer(
        &mut self,
        group: GroupId,
        buyer: &str,
        BuyerTotals { ordered, returned, .. }: BuyerTotals,
        gate: BuyerCount,
    ) {
        let explained = gate.admitted == ordered || gate.admitted > ordered && self.busy_groups.contains(&group);
        self.findings.unless(explained && gate.returned == returned, "gate_buyer", || {
            let [redis, mysql] = [[gate.admitted, gate.returned], [ordered, returned]];
            format!("buyer {buyer} in limit group {group} has {redis:?} ordered and returned in Redis, but {mysql:?} in MySQL")
        });
    }
}
