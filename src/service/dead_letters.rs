//! What operators do with deliveries that ran out of attempts.

use super::Shop;
use crate::model::{Code, DeadLetterFilter, Delivery, DeliveryKind, Error, Page, Paging, Result, Time};
use crate::store::Pool;

impl Shop {
    pub async fn dead_letters(&self, filter: DeadLetterFilter, paging: Paging) -> Result<Page<Delivery>> {
        self.store.session(Pool::Office).dead_letters(filter, paging).await
    }

    pub async fn resend_dead_letter(&self, id: i64) -> Result<u64> {
        let resent = self.store.session(Pool::Office).revive(&[id], Time::now()).await?;
        Some(resent).filter(|resent| *resent > 0).ok_or_else(no_such_letter)
    }

    /// In the order of their ids, so that one which dies again meanwhile is not resent twice.
    pub async fn resend_dead_letters(&self, filter: DeadLetterFilter) -> Result<u64> {
        let (mut mysql, mut after, mut resent) = (self.store.session(Pool::Office), 0, 0);
        loop {
            let ids = mysql.dead_ids_after(filter, after).await?;
            let Some(last) = ids.last() else { return Ok(resent) };
            after = *last;
            resent += mysql.revive(&ids, Time::now()).await?;
        }
    }

    pub async fn discard_dead_letter(&self, id: i64) -> Result<()> {
        let letter = self.store.session(Pool::Office).dead_letter(id).await?.ok_or_else(no_such_letter)?;
        if DeliveryKind::OWED.contains(&letter.lane.kind) {
            return Err(Error::new(Code::NotDiscardable, "a buyer's money may depend on this; resend it instead"));
        }
        let mut transaction = self.store.begin(Pool::Office);
        transaction.delete_deliveries(&[id]);
        transaction.commit().await
    }
}

fn no_such_letter() -> Error {
    Error::new(Code::NotFound, "there is no such dead letter")
}
