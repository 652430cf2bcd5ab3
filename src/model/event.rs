//! What other systems are told. An event is written out once, with its change, so every copy of it is the same.

use std::fmt::{Display, Write};

use super::{Deployment, Order, RecordId, Refund, StockedGoods, Time, Word, to_json};

words! {
    EventType {
        OrderCreated = "order.created",
        OrderFailed = "order.failed",
        OrderUpdated = "order.updated",
        OrderPaid = "order.paid",
        OrderCancelled = "order.cancelled",
        OrderClosed = "order.closed",
        OrderRefunding = "order.refunding",
        OrderRefunded = "order.refunded",
        RefundDue = "refund.due",
        RefundCompleted = "refund.completed",
        GoodsChanged = "goods.changed",
        WebhookTest = "webhook.test",
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Event<'a> {
    pub kind: EventType,
    /// The order number or goods id. Events with the same key are published in order.
    pub key: &'a str,
    pub id: &'a str,
    pub json: &'a str,
}

/// Events as the outbox keeps them: a line of `TYPE KEY ID JSON` for each.
#[derive(Clone, Debug, Default)]
pub struct Events {
    pub lines: String,
    pub count: usize,
}

impl Events {
    pub fn order(&mut self, kind: EventType, order: &Order, json: &str, deployment: &Deployment, now: Time) {
        self.push(kind, order.sn, format_args!("{}_{}_{}", deployment.epoch, order.sn, order.version), json, now);
    }

    pub fn refund(&mut self, kind: EventType, refund: &Refund, deployment: &Deployment, now: Time) {
        let json = to_json(refund);
        self.push(kind, refund.sn, format_args!("{}_r{}_{}", deployment.epoch, refund.id, refund.version), &json, now);
    }

    pub fn goods(&mut self, stocked: &StockedGoods, deployment: &Deployment, now: Time) {
        let (goods, json) = (&stocked.goods, to_json(stocked));
        let id = format_args!("{}_g{}_{}", deployment.epoch, goods.id, goods.version);
        self.push(EventType::GoodsChanged, goods.id, id, &json, now);
    }

    pub fn test(&mut self, id: RecordId, deployment: &Deployment, now: Time) {
        self.push(EventType::WebhookTest, id, format_args!("{}_t{id}", deployment.epoch), "{}", now);
    }

    fn push(&mut self, kind: EventType, key: impl Display, id: impl Display, data: &str, now: Time) {
        let kind = kind.word();
        self.count += 1;
        let _ = writeln!(
            self.lines,
            r#"{kind} {key} evt_{id} {{"id":"evt_{id}","type":"{kind}","time":"{now}","data":{data}}}"#
        );
    }

    /// Splits events so that no key is in one wave twice, and each key's events keep their order from wave to wave.
    pub fn waves<'a>(events: impl Iterator<Item = Event<'a>>) -> Vec<Vec<Event<'a>>> {
        let (mut waves, mut seen) = (Vec::<Vec<_>>::new(), foldhash::HashMap::<&str, usize>::default());
        for event in events {
            let earlier = seen.entry(event.key).or_default();
            waves.resize_with(waves.len().max(*earlier + 1), Vec::new);
            waves[*earlier].push(event);
            *earlier += 1;
        }
        waves
    }

    pub fn iter(&self) -> impl Iterator<Item = Event<'_>> {
        self.lines.lines().filter_map(|line| {
            let mut parts = line.splitn(4, ' ');
            let kind = EventType::from_word(parts.next()?)?;
            Some(Event { kind, key: parts.next()?, id: parts.next()?, json: parts.next()? })
        })
    }
}
