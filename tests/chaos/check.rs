//! Holds a history and the books against the promises of `docs/guarantees.md`.

pub mod events;
mod money;
mod orders;
mod units;

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;

use super::books::{Books, Order};
use super::history::{History, Visit, Wave};

/// The cases of each broken rule. A rule's text starts with its promise.
#[derive(Default)]
#[must_use]
pub struct Violations(BTreeMap<&'static str, Vec<String>>);

impl Violations {
    fn require(&mut self, holds: bool, rule: &'static str, case: impl FnOnce() -> String) {
        if !holds {
            self.0.entry(rule).or_default().push(case());
        }
    }

    #[track_caller]
    pub fn assert_none(self) {
        let mut report = String::new();
        for (rule, cases) in &self.0 {
            writeln!(report, "\nVIOLATED, {} times: {rule}", cases.len()).unwrap();
            cases.iter().take(3).for_each(|case| writeln!(report, "    {case:.2000}").unwrap());
        }
        assert!(report.is_empty(), "{report}");
    }
}

/// One wave beside its part of the books.
struct Sale<'a> {
    wave: &'a Wave,
    /// Redis lost data while it was on sale.
    shaken: bool,
    /// Every visit, with the orders that MySQL has under its key.
    visits: Vec<(&'a Visit, Vec<&'a Order>)>,
}

pub fn all(history: &History, books: &Books) -> Violations {
    let mut found = events::check(books);
    let mut by_key = HashMap::<_, Vec<_>>::new();
    for order in books.orders.values().filter(|order| !order.key.is_empty()) {
        by_key.entry((&order.buyer, &order.key)).or_default().push(order);
    }
    for wave in &history.waves {
        let visits =
            wave.everybody().map(|visit| (visit, by_key.remove(&(&visit.buyer, &visit.key)).unwrap_or_default()));
        let sale = Sale { wave, shaken: history.is_shaken(wave), visits: visits.collect() };
        units::check(&sale, books, &mut found);
        orders::check(&sale, history, books, &mut found);
    }
    let keyless = books.orders.values().filter(|order| order.key.is_empty());
    for order in by_key.into_values().flatten().chain(keyless.filter(|order| order.holds_units())) {
        found.require(false, "P4: every order was asked for", || format!("{order:?}"));
    }
    money::check(history, books, &mut found);
    found
}
