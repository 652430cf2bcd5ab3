//! What became of an order: its status key, else its hold, else MySQL. An expired key is never a failure.

use std::time::Duration;

use super::Shop;
use crate::model::{Answer, Error, GoodsId, Intake, Order, Result, Sn, Time};
use crate::store::Pool;

/// After numbers that MySQL does not have, so that a flood of them costs it a few queries a second.
const REST: Duration = Duration::from_millis(10);

impl Shop {
    pub async fn poll(&self, sn: Sn, buyer: &str) -> Result<Answer> {
        let found = match self.cached_polls.submit(sn).await? {
            None => self.stored_polls.submit(sn).await?,
            cached => cached,
        };
        // If Redis has lost its data, the order may be in Kafka alone.
        let in_kafka = || sn.is_recent(Time::now()).then(|| Answer::pending(sn, String::new()));
        found.or_else(in_kafka).filter(|answer| answer.is_for(buyer)).ok_or_else(Error::order_not_found)
    }

    pub async fn latest_order(&self, goods: GoodsId, buyer: &str) -> Result<Sn> {
        let latest = self.once_loaded(goods, || self.latest_orders.submit((goods, buyer.to_owned()))).await;
        // Whether goods exist that the buyer cannot see is not the buyer's to learn.
        latest
            .or_else(|error| if error.goods_id.is_some() { Ok(None) } else { Err(error) })?
            .ok_or_else(Error::order_not_found)
    }

    pub(super) async fn cached_answers(&self, sns: &[Sn]) -> Result<Vec<Option<Answer>>> {
        let mut answers = self.gate.statuses(sns).await?;
        let (missing, blanks) = blanks(sns, &mut answers);
        for ((sn, blank), hold) in missing.iter().zip(blanks).zip(self.gate.holds(&missing).await?) {
            let buyer = |hold: Vec<u8>| Intake::decode(&hold, Some(*sn), self.deployment()).unwrap_or_default().buyer;
            *blank = hold.map(|hold| Answer::pending(*sn, buyer(hold)));
        }
        Ok(answers)
    }

    /// Nothing that is read here is cached, since a change could commit in between.
    pub(super) async fn stored_answers(&self, sns: &[Sn]) -> Result<Vec<Option<Answer>>> {
        self.after_unknown_order.rested().await;
        let orders = self.store.session(Pool::Core).orders(sns).await?;
        let answers: Vec<_> = sns.iter().map(|sn| orders.get(sn).map(Order::answer)).collect();
        if answers.iter().any(Option::is_none) {
            self.after_unknown_order.rest(REST);
        }
        Ok(answers)
    }
}

/// The orders that have no answer yet, and the places for theirs.
pub(super) fn blanks<'a>(sns: &[Sn], answers: &'a mut [Option<Answer>]) -> (Vec<Sn>, Vec<&'a mut Option<Answer>>) {
    sns.iter().zip(answers).filter(|(_, answer)| answer.is_none()).unzip()
}
