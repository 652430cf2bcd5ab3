//! Gives accepted orders their result: load, decide, write, project. Any of it can be done again.

use std::time::Duration;

use metrics::{counter, histogram};

use super::{Shop, retrying};
use crate::model::{Changes, Error, Intake, Projection, Result, Time, Word, decide};
use crate::store::Pool;

/// In a rush nearly every buyer is new, so their history is not read until a write has shown that some have one.
const WARY_FOR: Duration = Duration::from_secs(5);

impl Shop {
    pub(super) async fn settle(&self, mut batch: Vec<Intake>) -> Result<()> {
        // Of two copies of an order, one that has its lines is kept.
        batch.sort_unstable_by_key(|intake| (intake.sn, intake.lines.is_empty()));
        batch.dedup_by_key(|intake| intake.sn);
        if batch.is_empty() {
            return Ok(());
        }
        let store = || async { self.store_batch(&batch).await.inspect_err(|_| self.wary.rest(WARY_FOR)) };
        self.gate.project(&retrying(store).await?).await
    }

    async fn store_batch(&self, batch: &[Intake]) -> Result<Projection> {
        let (thorough, now) = (self.wary.is_resting(), Time::now());
        let mut known = self.store.session(Pool::Core).known(batch, thorough).await?;
        let mut decision = decide(batch, &known);
        if known.has_history() {
            self.wary.rest(WARY_FOR);
        }
        // A wrong hope that an order is new breaks a key. No key stops an order from being failed on one.
        if !thorough && !decision.all_done() {
            return Err(Error::contended());
        }

        let (changes, settled) = decision.record(batch, &known, self.deployment(), now);
        let mut transaction = self.store.begin(Pool::Core);
        let found = transaction.write_settled(&changes, &decision.stock, now).await?;
        if found.stock.values().any(|locked| locked.version != known.stock[&locked.goods_id].version) {
            // The rows are locked now. If they lead to the same verdicts, all else that was written stands.
            counter!("flashsale_version_conflicts_total").increment(1);
            known.stock.extend(found.stock);
            let first = std::mem::replace(&mut decision, decide(batch, &known));
            if decision.verdicts != first.verdicts {
                return Err(Error::contended());
            }
            transaction.save_stock(decision.stock.values());
        }
        transaction.commit().await?;
        report(&changes, batch.len());

        known.stock.extend(decision.stock.into_iter().map(|(id, stock)| (id, stock.saved())));
        Ok(Projection {
            stock: known.stock.values().map(|stock| stock.totals()).collect(),
            buyers: known.buyers.into_iter().chain(found.buyers).collect(),
            new_buyers: changes.new_buyers.into_iter().collect(),
            settled,
            ..Projection::default()
        })
    }
}

fn report(changes: &Changes, batch_size: usize) {
    let (now, waits) = (Time::now(), histogram!("flashsale_create_to_result_seconds"));
    let done = counter!("flashsale_orders_settled_total", "outcome" => "done");
    histogram!("flashsale_batch_size", "stage" => "settle").record(batch_size as f64);
    for order in &changes.new_orders {
        waits.record(now.since(order.created_at));
        match order.reason {
            None => done.increment(1),
            Some(reason) => {
                counter!("flashsale_orders_settled_total", "outcome" => reason.word()).increment(1);
                tracing::warn!(sn = %order.sn, reason = reason.word(), "an accepted order failed");
            }
        }
    }
}
