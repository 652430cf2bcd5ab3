//! P7: every version of every order, refund and goods is announced, first copies in order, and nothing else is.

use std::collections::HashMap;

use super::Violations;
use crate::chaos::books::{Books, Event, Subject};

pub fn check(books: &Books) -> Violations {
    let mut found = Violations::default();
    let (mut firsts, mut partitions) = (HashMap::new(), HashMap::new());
    let mut announced = HashMap::<_, Vec<&Event>>::new();
    for event in &books.events {
        let is_goods = matches!(event.subject, Subject::Goods(_));
        let partition = *partitions.entry((is_goods, &event.key)).or_insert(event.partition);
        found.require(partition == event.partition, "P7: one key has one partition", || format!("{event:?}"));
        let first = *firsts.entry(&event.id).or_insert_with(|| {
            announced.entry(event.subject).or_default().push(event);
            event
        });
        found.require(first.digest == event.digest, "P7: copies of an event are alike", || format!("{event:?}"));
    }

    let orders = books.orders.values().map(|order| (Subject::Order(order.sn), order.version, Some(order.state)));
    let refunds = books.refunds.iter().map(|(id, refund)| (Subject::Refund(*id), refund.version, None));
    let goods = books.goods_versions.iter().map(|(id, version)| (Subject::Goods(*id), *version, None));
    for (subject, version, state) in orders.chain(refunds).chain(goods) {
        let events = announced.remove(&subject).unwrap_or_default();
        let case = || format!("{subject:?} at version {version}, {state:?}: {events:?}");
        let is_whole = events.iter().map(|event| event.version).eq(1..=version);
        found.require(is_whole, "P7: every change is announced under one id, in order", case);
        let states = events.iter().map(|event| event.state).chain([state]);
        let is_forward = states.is_sorted_by(|a, b| a.zip(*b).is_none_or(|(a, b)| a.leads_to(b)));
        found.require(is_forward, "P5: announced states only move forward", case);
        found.require(events.last().is_none_or(|last| last.state == state), "P7: the last event is the truth", case);
    }
    for events in announced.into_values() {
        found.require(false, "P7: only committed changes are announced", || format!("{events:?}"));
    }
    found
}
