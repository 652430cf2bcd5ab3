//! Which orders of a batch succeed: as many as fit, in order.
//!
//! Only duplicates, stock and the limit are checked here. Everything else was the gate's to check, so editing goods
//! never fails an accepted order.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::{
    BuyerTotals, Changes, Deployment, EventType, Failure, GoodsId, GroupId, Intake, Item, Line, Order, Reason,
    RequestKey, Settled, Sn, Stock, Time,
};

/// What MySQL holds that bears on a batch.
#[derive(Clone, Debug, Default)]
pub struct Known {
    pub orders: HashMap<Sn, Order>,
    /// The first order of each buyer and request key, and its fingerprint.
    pub requests: HashMap<(String, RequestKey), (Sn, i64)>,
    pub buyers: HashMap<(GroupId, String), BuyerTotals>,
    pub stock: BTreeMap<GoodsId, Stock>,
}

impl Known {
    /// Whether MySQL has met any of the batch's orders or buyers before.
    pub fn has_history(&self) -> bool {
        !(self.orders.is_empty() && self.requests.is_empty() && self.buyers.is_empty())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It was settled before, and that stands.
    Stored,
    Done(Vec<Item>),
    Failed(Failure),
}

#[derive(Debug, Default)]
pub struct Decision {
    /// One for each intake.
    pub verdicts: Vec<Verdict>,
    /// For each intake, that of the request which its key belongs to. A duplicate's own may differ.
    fingerprints: Vec<i64>,
    /// The rows that changed.
    pub stock: BTreeMap<GoodsId, Stock>,
    /// What to add to buyers' totals.
    pub bought: BTreeMap<(GroupId, String), BuyerTotals>,
}

/// No number may be in `batch` twice.
pub fn decide(batch: &[Intake], known: &Known) -> Decision {
    let mut decision = Decision::default();
    let mut requests = HashMap::default();
    for intake in batch {
        let own = (intake.sn, intake.fingerprint);
        let (first, fingerprint) = intake.key.as_ref().map_or(own, |key| {
            let stored = || known.requests.get(&(intake.buyer.clone(), key.clone())).copied();
            *requests.entry((&intake.buyer, key)).or_insert_with(|| stored().unwrap_or(own))
        });
        let verdict = if known.orders.contains_key(&intake.sn) {
            Verdict::Stored
        } else if first != intake.sn {
            Verdict::Failed(Failure { reason: Reason::Duplicate, first_sn: Some(first) })
        } else if let Err(reason) = decision.check(intake, known) {
            Verdict::Failed(reason.into())
        } else {
            Verdict::Done(decision.take(intake, known))
        };
        decision.verdicts.push(verdict);
        decision.fingerprints.push(fingerprint);
    }
    decision
}

impl Decision {
    pub fn all_done(&self) -> bool {
        self.verdicts.iter().all(|verdict| matches!(verdict, Verdict::Done(_)))
    }

    fn check(&self, intake: &Intake, known: &Known) -> Result<(), Reason> {
        let stock = |line: &Line| self.stock.get(&line.terms.goods_id).or(known.stock.get(&line.terms.goods_id));
        let exists = |line: &Line| stock(line).is_some_and(|stock| stock.group == line.terms.group);
        if intake.lines.is_empty() || !intake.lines.iter().all(exists) {
            return Err(Reason::Invalid);
        }
        for (group, quantity, limit) in Line::by_group(&intake.lines) {
            let row = (group, intake.buyer.clone());
            let [stored, bought] =
                [known.buyers.get(&row), self.bought.get(&row)].map(|t| t.copied().unwrap_or_default());
            let totals = stored.plus(bought);
            // An order admitted under a higher limit may have been settled first.
            if totals.ordered - totals.returned + quantity > limit.max(totals.max_units) {
                return Err(Reason::LimitReached);
            }
        }
        let fits = |line: &Line| stock(line).is_some_and(|stock| stock.available() >= line.quantity);
        if intake.lines.iter().all(fits) { Ok(()) } else { Err(Reason::SoldOut) }
    }

    fn take(&mut self, intake: &Intake, known: &Known) -> Vec<Item> {
        for (group, ordered, limit) in Line::by_group(&intake.lines) {
            let row = (group, intake.buyer.clone());
            let max_units = known.buyers.get(&row).map_or(limit, |stored| stored.max_units.max(limit));
            let bought = self.bought.entry(row).or_default();
            *bought = bought.plus(BuyerTotals { ordered, returned: 0, max_units, last_sn: intake.sn });
        }
        let mut items = Vec::with_capacity(intake.lines.len());
        for line in &intake.lines {
            let id = line.terms.goods_id;
            let stock = self.stock.entry(id).or_insert_with(|| known.stock[&id].clone());
            stock.lock(line.quantity, |warehouse, quantity| items.push(line.item(Some(warehouse), quantity)));
        }
        items
    }

    /// The rows and events to write, and what Redis is to hear of each order once they are committed.
    pub fn record(
        &self,
        batch: &[Intake],
        known: &Known,
        deployment: &Deployment,
        now: Time,
    ) -> (Changes, Vec<Settled>) {
        let (buyers, new_buyers) = self.bought.clone().into_iter().partition(|(row, _)| known.buyers.contains_key(row));
        let mut changes = Changes { new_buyers, buyers, ..Changes::default() };
        let mut settled = Vec::with_capacity(batch.len());
        for ((intake, verdict), &fingerprint) in batch.iter().zip(&self.verdicts).zip(&self.fingerprints) {
            let (order, event) = match verdict {
                Verdict::Done(items) => {
                    (Order::unpaid(intake, items.clone(), deployment, now), EventType::OrderCreated)
                }
                Verdict::Failed(failure) => (Order::failed(intake, *failure, deployment), EventType::OrderFailed),
                Verdict::Stored => {
                    let order = &known.orders[&intake.sn];
                    settled.push(Settled::new(intake, fingerprint, order, order.answer()));
                    continue;
                }
            };
            let json = order.json();
            settled.push(Settled::new(intake, fingerprint, &order, order.answer_around(&json)));
            changes.events.order(event, &order, &json, deployment, now);
            if let Some(pay_by) = order.pay_by {
                changes.deadlines.entry(pay_by).or_default().push(order.sn);
            }
            changes.new_orders.push(order);
        }
        (changes, settled)
    }
}
