//! This process's copies of the gate's entries. An order may use a copy of any age, since the gate checks its version.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use foldhash::HashMap;
use moka::future::Cache;

use super::Shop;
use crate::model::{GoodsId, Result};
use crate::runtime::Batcher;
use crate::stock::Entry;

const MAX_COPIES: u64 = 5000;

pub struct Listings {
    copies: Cache<GoodsId, Arc<Listing>, foldhash::fast::RandomState>,
    pub reads: Batcher<GoodsId, Option<Arc<Listing>>>,
}

pub struct Listing {
    pub entry: Entry,
    pub read_at: Instant,
    shut: AtomicBool,
}

impl Default for Listings {
    fn default() -> Self {
        let copies = Cache::builder().max_capacity(MAX_COPIES).build_with_hasher(Default::default());
        Self { copies, reads: Batcher::new("goods", 500) }
    }
}

impl Listing {
    /// A guess, from the gate's last answer, that the next order will be refused too.
    pub fn seems_shut(&self) -> bool {
        self.shut.load(Relaxed)
    }

    pub fn set_shut(&self, shut: bool) {
        if self.seems_shut() != shut {
            self.shut.store(shut, Relaxed);
        }
    }
}

impl Shop {
    pub(super) async fn listing(&self, id: GoodsId) -> Result<Arc<Listing>> {
        match self.listings.copies.get(&id).await {
            Some(listing) => Ok(listing),
            None => Box::pin(self.fresh_listing(id)).await,
        }
    }

    pub(super) async fn fresh_listing(&self, id: GoodsId) -> Result<Arc<Listing>> {
        self.once_loaded(id, || self.listings.reads.submit(id)).await
    }

    pub(super) async fn read_listings(&self, ids: Vec<GoodsId>) -> Result<Vec<Result<Option<Arc<Listing>>>>> {
        let (mut distinct, read_at) = (ids.clone(), Instant::now());
        distinct.sort_unstable();
        distinct.dedup();
        let mut found = HashMap::default();
        for entry in self.gate.entries(&distinct).await?.into_iter().flatten() {
            let (id, shut) = (entry.goods.id, AtomicBool::new(entry.available == 0));
            let listing = Arc::new(Listing { entry, read_at, shut });
            self.listings.copies.insert(id, listing.clone()).await;
            found.insert(id, listing);
        }
        Ok(ids.iter().map(|id| Ok(found.get(id).cloned())).collect())
    }
}
