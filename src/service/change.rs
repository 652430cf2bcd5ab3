//! Applies a batch of commands to stored orders. Orders, money, stock and events change in one transaction, and a
//! hot item's stock row is written once for the whole batch.

use std::collections::BTreeSet;

use super::{Shop, retrying};
use crate::model::{Action, Actor, Code, Command, Error, Outcome, Projection, Result, State, Time, Word};
use crate::store::{Pool, Session};

const CLOSED_AT_ONCE: usize = 2000;

impl Shop {
    pub(super) async fn change(&self, command: Command) -> Result<Outcome> {
        let (sn, by_buyer) = (command.sn, command.buyer.is_some());
        match self.changes.submit(command).await {
            // After a long outage an order is still pending when its number is no longer recent. Its hold tells.
            Err(error) if error.code == Code::OrderNotFound && !by_buyer => {
                self.order(sn).await.and(Err(Error::order_pending(sn)))
            }
            outcome => outcome,
        }
    }

    /// Also a command that changes nothing is projected, in case it repeats one that failed just there.
    pub(super) async fn change_all(&self, commands: Vec<Command>) -> Result<Vec<Result<Outcome>>> {
        let (outcomes, projection) = retrying(|| self.transact(self.store.begin(Pool::Core), &commands)).await?;
        self.gate.project(&projection).await.map(|()| outcomes)
    }

    /// Closes some of the orders whose time to pay is over, and says whether there may be more.
    pub async fn close_overdue(&self) -> Result<bool> {
        let mut transaction = self.store.begin(Pool::Core);
        let overdue = transaction.take_overdue(Time::now(), CLOSED_AT_ONCE).await?;
        let close = |sn| Command::new(sn, Actor::Timer, Action::Close { trade_seen_to: false });
        let commands: Vec<_> = transaction.unpaid_among(&overdue).await?.into_iter().map(close).collect();
        let (_, projection) = self.transact(transaction, &commands).await?;
        if !commands.is_empty() {
            self.gate.project(&projection).await?;
        }
        Ok(!overdue.is_empty())
    }

    async fn transact(
        &self,
        mut transaction: Session<'_>,
        commands: &[Command],
    ) -> Result<(Vec<Result<Outcome>>, Projection)> {
        let mut books = transaction.lock_books(commands).await?;
        let (now, mut outcomes) = (Time::now(), Vec::with_capacity(commands.len()));
        for command in commands {
            outcomes.push(books.apply(command, self.mint.next()?.0, &self.rules, now));
        }
        let changes = &books.changes;

        let moved: BTreeSet<_> = changes.moves.iter().map(|(_, item)| item.goods_id).collect();
        let (mut buyers, mut goods) = (BTreeSet::new(), moved.clone());
        for order in books.orders.values().filter(|order| order.gave_units_back()) {
            buyers.extend(order.items.iter().map(|item| (item.group, &*order.buyer)));
            goods.extend(order.items.iter().map(|item| item.goods_id));
        }
        let mut found = transaction.write_changed(changes, buyers, goods, now).await?;

        for (movement, item) in &changes.moves {
            found.stock.entry(item.goods_id).and_modify(|stock| stock.apply(*movement, item));
        }
        transaction.save_stock(found.stock.values().filter(|stock| moved.contains(&stock.goods_id)));
        let stock =
            found.stock.into_values().map(|stock| if moved.contains(&stock.goods_id) { stock.saved() } else { stock });
        let projection = Projection {
            stock: stock.map(|stock| stock.totals()).collect(),
            buyers: found.buyers,
            // The hold of a failed order is settle's to delete, with its units.
            changed: books.orders.values().filter(|order| order.state != State::Failed).map(|order| order.sn).collect(),
            ..Projection::default()
        };
        transaction.announce(&changes.events, (changes.events.count > 0).then_some(&projection), now);
        transaction.commit().await?;

        for (sn, misfit) in changes.payments.iter().filter_map(|payment| Some((payment.sn, payment.reason?))) {
            tracing::warn!(%sn, reason = misfit.word(), "a payment could not pay its order, so a refund is due");
        }
        Ok((outcomes, projection))
    }
}
