//! The transitions in which no money moves.

use super::{Amendment, Step};
use crate::model::{BuyerTotals, Code, Delivery, DeliveryKind, Error, EventType, Move, Order, Result, State, limits};

impl Step<'_> {
    pub(super) fn cancel(&mut self, reason: &Option<String>, trade_seen_to: bool) -> Result<Order> {
        let order = self.order()?;
        match order.state {
            State::Cancelled => Ok(order),
            State::Unpaid if order.trade.is_some() && !trade_seen_to => Err(payment_begun()),
            State::Unpaid => Ok(self.end(order, State::Cancelled, EventType::OrderCancelled, reason.clone())),
            state => Err(Error::illegal(state, "cancelled")),
        }
    }

    /// Closes an order whose time is up, and leaves any other as it is.
    pub(super) fn close(&mut self, trade_seen_to: bool) -> Result<Order> {
        let order = self.order()?;
        let waits_for_wechat = order.trade.is_some() && !trade_seen_to;
        let due = order.pay_by.map(|pay_by| if waits_for_wechat { pay_by + self.rules.pay_grace } else { pay_by });
        match due {
            Some(due) if order.state == State::Unpaid && due <= self.now => {
                Ok(self.end(order, State::Closed, EventType::OrderClosed, Some("not paid in time".into())))
            }
            Some(due) if order.state == State::Unpaid => {
                self.books.changes.deadlines.entry(due).or_default().push(order.sn);
                Ok(order)
            }
            _ => Ok(order),
        }
    }

    fn end(&mut self, order: Order, state: State, event: EventType, reason: Option<String>) -> Order {
        self.leave_unpaid(&order, Move::Unlock);
        self.note(event, reason, None);
        self.announce(event, Order { state, ..order })
    }

    pub(super) fn leave_unpaid(&mut self, order: &Order, movement: Move) {
        self.move_units(order, movement);
        if order.trade.is_some() {
            self.books.changes.woken.push((DeliveryKind::Trade, order.sn.to_string()));
        }
    }

    pub(super) fn move_units(&mut self, order: &Order, movement: Move) {
        for item in &order.items {
            if movement != Move::Sell && item.restores_limit {
                let totals = self.books.changes.buyers.entry((item.group, order.buyer.clone())).or_default();
                *totals = totals.plus(BuyerTotals { returned: item.quantity, ..BuyerTotals::default() });
            }
            self.books.changes.moves.push((movement, item.clone()));
        }
    }

    pub(super) fn amend(&mut self, amendment: &Amendment) -> Result<Order> {
        let order = self.order()?;
        let amount_due = limits::within("amount_due", amendment.amount_due.unwrap_or(order.amount_due), limits::MONEY)?;
        let shop_metadata = amendment.shop_metadata.as_ref().unwrap_or(&order.shop_metadata).clone();
        let repriced = amount_due != order.amount_due;
        if !repriced && shop_metadata == order.shop_metadata {
            return Ok(order);
        }
        match order.state {
            State::Failed => return Err(Error::illegal(order.state, "changed")),
            State::Unpaid if repriced && order.trade.is_some() => return Err(payment_begun()),
            State::Unpaid => {}
            state if repriced => return Err(Error::illegal(state, "given another amount due")),
            _ => {}
        }
        if amendment.version.is_some_and(|version| version != order.version) {
            let detail = format!("the order has changed, and is now at version {}", order.version);
            return Err(Error { state: Some(order.state), ..Error::new(Code::VersionConflict, detail) });
        }
        self.note(EventType::OrderUpdated, None, repriced.then_some(amount_due));
        Ok(self.announce(EventType::OrderUpdated, Order { amount_due, shop_metadata, ..order }))
    }

    /// Commits to following the trade before WeChat hears of it, so that no payment can go unnoticed.
    pub(super) fn begin_trade(&mut self, payer: &str) -> Result<Order> {
        let mut order = self.order()?;
        let pay_by =
            order.pay_by.filter(|_| order.state == State::Unpaid).ok_or(Error::illegal(order.state, "paid"))?;
        if pay_by <= self.now {
            return Err(Error::new(Code::PaymentExpired, "the time to pay for this order is over"));
        }
        match order.trade.replace(payer.to_owned()) {
            Some(first) if first == payer => {}
            Some(_) => return Err(payment_begun()),
            None => {
                let follow = Delivery::new(DeliveryKind::Trade, order.sn, "", self.now);
                self.books
                    .changes
                    .deliveries
                    .push(Delivery { next: pay_by.min(self.now + self.rules.trade_check), ..follow });
                self.save(&order);
            }
        }
        Ok(order)
    }
}

fn payment_begun() -> Error {
    let detail = "payment for this unpaid order has begun at WeChat, which fixes its amount and its payer";
    Error { state: Some(State::Unpaid), ..Error::new(Code::PaymentBegun, detail) }
}
