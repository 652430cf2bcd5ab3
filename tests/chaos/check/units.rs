//! P1 and P2: never too many units out, and never a refusal while one was free.
//!
//! Clients cannot see the moment of a change, only a span around it. So an oversell counts units that were certainly
//! out, and an undersell counts all that possibly were.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::{Sale, Violations};
use crate::chaos::books::{Books, Order};
use crate::chaos::history::{Answer, Cap, Span, State, Visit};

type Entry<'a> = (&'a Visit, Vec<&'a Order>);

pub fn check(sale: &Sale, books: &Books, found: &mut Violations) {
    let mut buyers = BTreeMap::<_, Vec<_>>::new();
    sale.visits.iter().for_each(|entry| buyers.entry(&entry.0.buyer).or_default().push(entry));
    let everybody: Vec<_> = sale.visits.iter().collect();

    for cap in &sale.wave.stock {
        let (goods, peak) = (cap.goods[0], most_certainly_out(cap, &everybody));
        found.require(peak <= cap.units, "P1: live orders never exceed stock", || format!("goods {goods}: {peak}"));
        counts_agree(sale, cap, books, found);
    }
    for (buyer, own) in &buyers {
        for peak in sale.wave.limits.iter().map(|cap| most_certainly_out(cap, own) - cap.units) {
            found.require(peak <= 0, "P1: live orders never exceed a limit", || format!("{buyer}: {peak} too many"));
        }
    }
    for visit in sale.wave.visits.iter().filter(|_| !sale.shaken) {
        for (span, answer) in &visit.answers {
            let (caps, rivals) = match answer {
                Answer::Refused(code) if code == "sold_out" => (&sale.wave.stock, &everybody),
                Answer::Refused(_) => (&sale.wave.limits, &buyers[&visit.buyer]),
                _ => continue,
            };
            let is_full = |cap: &Cap| {
                let wanted = cap.share_of(&visit.lines);
                wanted > 0 && possibly_out(cap, rivals, visit, *span) + wanted > cap.units
            };
            found.require(caps.iter().any(is_full), "P2: nobody is refused while units are free", || {
                format!("{visit:?}")
            });
        }
    }
    for (&goods, &left) in &sale.wave.left {
        let accepted = sale.wave.fresh.iter().filter(|visit| visit.lines[0].0 == goods).flat_map(|visit| {
            let is_stored = |sn| books.orders.get(&sn).is_some_and(|order| order.state != State::Failed);
            visit.numbers().map(move |sn| (visit.lines[0].1, is_stored(sn)))
        });
        let (told, stored) = accepted.fold((0, 0), |sum, (units, ok)| (sum.0 + units, sum.1 + units * i64::from(ok)));
        found.require((told, stored) == (left, left), "P2: fresh buyers get exactly the units that are left", || {
            format!("goods {goods}: {left} left, {told} accepted, {stored} stored")
        });
    }
}

fn counts_agree(sale: &Sale, cap: &Cap, books: &Books, found: &mut Violations) {
    let live = || sale.visits.iter().flat_map(|(_, orders)| orders).filter(|order| order.holds_units());
    let units = |unpaid: bool| -> i64 {
        live().filter(|order| (order.state == State::Unpaid) == unpaid).map(|order| cap.share_of(&order.lines)).sum()
    };
    let (goods, locked, sold) = (cap.goods[0], units(true), units(false));
    let (counted, stored) = ([cap.units - locked - sold, locked, sold], books.stock[&goods]);
    found.require(counted == stored, "P2: stock moves with its orders, once", || {
        format!("goods {goods}: the orders make {counted:?}, and the stock row has {stored:?}")
    });
}

fn most_certainly_out(cap: &Cap, entries: &[&Entry]) -> i64 {
    let mut changes = Vec::new();
    for (visit, orders) in entries {
        for order in orders.iter().filter(|order| order.state != State::Failed) {
            let told = visit.states(order.sn).find(|(_, state)| *state != State::Pending);
            let from = told.map_or(Timestamp::MAX, |(span, _)| span.to);
            let until = match order.state {
                _ if order.holds_units() => None,
                State::Closed => Some(order.pay_by),
                _ => Some(visit.gave_back.map_or(visit.began, |span| span.from)),
            };
            if until.is_none_or(|until| from < until) {
                let units = cap.share_of(&order.lines);
                changes.push((from, units));
                changes.extend(until.map(|until| (until, -units)));
            }
        }
    }
    changes.sort();
    changes.iter().fold((0, 0), |(out, peak), (_, units)| (out + units, peak.max(out + units))).1
}

fn possibly_out(cap: &Cap, entries: &[&Entry], refused: &Visit, during: Span) -> i64 {
    let holding = entries.iter().filter(|(visit, orders)| {
        let may_hold = visit.unsure || !orders.is_empty() || visit.numbers().next().is_some();
        let is_back = visit.gave_back.is_some_and(|span| span.to < during.from);
        visit.key != refused.key && may_hold && visit.began < during.to && !is_back
    });
    holding.map(|(visit, _)| cap.share_of(&visit.lines)).sum()
}

impl Order {
    pub fn holds_units(&self) -> bool {
        !self.restocked && !matches!(self.state, State::Cancelled | State::Closed | State::Failed)
    }
}
