//! Keeps the bookkeeping tables from growing for ever.

use super::Shop;
use crate::model::{Result, Time};
use crate::store::Pool;

impl Shop {
    /// Deletes some of what need not be kept, and says whether there may be more.
    pub async fn prune(&self) -> Result<bool> {
        let (mut mysql, now) = (self.store.session(Pool::Deliveries), Time::now());
        Ok(mysql.prune_requests(now - self.options.keep_request_keys).await?
            | mysql.prune_dead_letters(now - self.options.keep_dead_letters).await?
            | mysql.prune_unsubscribed().await?)
    }
}
