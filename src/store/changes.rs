//! The round trips of the two batched transactions: settling orders, and changing them. Both end in one write.

use std::collections::{BTreeMap, BTreeSet};

use super::Session;
use super::buyers::BuyerRow;
use super::session::Slot;
use crate::model::{Action, Books, Changes, Command, GoodsId, GroupId, Intake, Known, Refund, Result, Stock, Time};

/// Rows as they stood after a write, but for stock, which is as it stood when it was locked.
pub struct ReadBack {
    pub buyers: Vec<BuyerRow>,
    pub stock: BTreeMap<GoodsId, Stock>,
}

impl Session<'_> {
    /// Unless `thorough`, only stock is read. The rest is taken to be new, and the write finds out if it was not.
    pub async fn known(&mut self, batch: &[Intake], thorough: bool) -> Result<Known> {
        let suspects = if thorough { batch } else { &[] };
        // Orders come first, so that the totals include every order that is found.
        let orders = self.ask_orders(suspects.iter().map(|intake| intake.sn), false);
        let keys = suspects.iter().filter_map(|intake| Some((&intake.buyer, intake.key.as_ref()?)));
        let requests = self.ask_for(keys, |keys| {
            sql!(
                "SELECT buyer, request_key, sn, fingerprint FROM orders FORCE INDEX (by_request) \
                 WHERE (buyer, request_key) IN ({})",
                keys
            )
        });
        let buyers =
            suspects.iter().flat_map(|intake| intake.lines.iter().map(|line| (line.terms.group, &*intake.buyer)));
        let buyers = self.ask_buyers(buyers);
        let goods: BTreeSet<_> =
            batch.iter().flat_map(|intake| &intake.lines).map(|line| line.terms.goods_id).collect();
        let stock = self.ask_stock(goods, false);
        let replies = self.send().await?;
        Ok(Known {
            orders: replies.take(orders)?,
            requests: replies.take(requests)?,
            buyers: replies.take(buyers)?,
            stock: replies.take(stock)?,
        })
    }

    /// Writes a settled batch, and last its stock rows, each only if it is still at the version that was read.
    pub async fn write_settled(
        &mut self,
        changes: &Changes,
        stock: &BTreeMap<GoodsId, Stock>,
        now: Time,
    ) -> Result<ReadBack> {
        self.write(changes, now);
        self.announce(&changes.events, None, now);
        let buyers = self.ask_buyers(changes.buyers.keys().map(|(group, buyer)| (*group, &**buyer)));
        let locked = self.ask_stock(stock.keys().copied(), true);
        self.save_stock(stock.values());
        self.read_back(buyers, locked).await
    }

    /// Locks the orders of these commands, and reads whatever else they need.
    pub async fn lock_books(&mut self, commands: &[Command]) -> Result<Books> {
        let orders = self.ask_orders(commands.iter().map(|command| command.sn), true);
        let reported = self.ask_payments(commands.iter().filter_map(|command| match &command.action {
            Action::Pay(report) => Some(&*report.payment_id),
            _ => None,
        }));
        let refunding =
            commands.iter().filter(|c| matches!(c.action, Action::Refund { .. } | Action::ConfirmRefund { .. }));
        let (payments, refunds) = self.ask_money_of(&refunding.map(|command| command.sn).collect::<Vec<_>>());

        let replies = self.send().await?;
        let mut books = Books { orders: replies.take(orders)?, payments: replies.take(payments)?, ..Books::default() };
        books.payments.extend(replies.take::<_, Vec<_>>(reported)?);
        for refund in replies.take::<Refund, Vec<_>>(refunds)? {
            books.refunds.entry(refund.sn).or_default().push(refund);
        }
        Ok(books)
    }

    /// Writes all but the events and the stock, reads `buyers` back, and locks the stock of `goods`.
    pub async fn write_changed(
        &mut self,
        changes: &Changes,
        buyers: BTreeSet<(GroupId, &str)>,
        goods: BTreeSet<GoodsId>,
        now: Time,
    ) -> Result<ReadBack> {
        self.write(changes, now);
        let (buyers, locked) = (self.ask_buyers(buyers), self.ask_stock(goods, true));
        self.read_back(buyers, locked).await
    }

    fn write(&mut self, changes: &Changes, now: Time) {
        self.insert_orders(&changes.new_orders);
        self.update_orders(changes.changed_orders.values());
        self.insert_payments(&changes.payments);
        self.save_refunds(changes.refunds.values());
        self.insert_history(&changes.history);
        self.insert_deadlines(&changes.deadlines);
        self.insert_deliveries(&changes.deliveries);
        self.wake_deliveries(&changes.woken, now);
        self.insert_buyers(&changes.new_buyers);
        self.add_to_buyers(&changes.buyers);
    }

    async fn read_back(&mut self, buyers: Slot<BuyerRow>, stock: Slot<(GoodsId, Stock)>) -> Result<ReadBack> {
        let replies = self.send().await?;
        Ok(ReadBack { buyers: replies.take(buyers)?, stock: replies.take(stock)? })
    }
}
