//! Goods as buyers see them, at most a second stale. Anybody may ask, so little of it reaches MySQL: one goods' page
//! comes from the gate, a list is cached and refilled by one request, and the rest waits for a few connections.

use std::sync::Arc;
use std::time::Duration;

use moka::future::Cache;

use super::Shop;
use crate::model::{Cursor, Error, Goods, GoodsFilter, GoodsId, Page, Paging, Result, Stock, Time};
use crate::stock::Entry;
use crate::store::Pool;

const PAGE_LASTS: Duration = Duration::from_millis(200);
const LIST_LASTS: Duration = Duration::from_millis(500);
const CACHED_BYTES: u64 = 16 << 20;

pub type Offer = Entry;

pub struct Pages(Cache<(GoodsFilter, Paging), Arc<Page<Offer>>>);

impl Default for Pages {
    fn default() -> Self {
        let bytes = |offer: &Offer| 1000 + offer.goods.description.as_ref().map_or(0, String::len) as u32;
        let weigh = move |_: &_, page: &Arc<Page<Offer>>| 1000 + page.data.iter().map(bytes).sum::<u32>();
        Self(Cache::builder().time_to_live(LIST_LASTS).weigher(weigh).max_capacity(CACHED_BYTES).build())
    }
}

impl Shop {
    pub async fn offer(&self, id: GoodsId) -> Result<Offer> {
        let mut listing = self.listing(id).await?;
        if listing.read_at.elapsed() > PAGE_LASTS {
            listing = Box::pin(self.fresh_listing(id)).await?;
        }
        listing.entry.goods.approved.then(|| listing.entry.clone()).ok_or(Error::goods_not_found(id))
    }

    pub async fn offers(&self, filter: GoodsFilter, paging: Paging) -> Result<Arc<Page<Offer>>> {
        let filter = GoodsFilter { approved: Some(true), ..filter.checked()? };
        let refill = async { Ok(Arc::new(self.less_holds(self.find_goods(&filter, paging).await?).await)) };
        self.pages.0.try_get_with((filter.clone(), paging), refill).await.map_err(Arc::unwrap_or_clone)
    }

    /// Only the gate knows what pending orders hold. Without it, MySQL's counts stand.
    async fn less_holds(&self, page: Page<(Goods, Stock)>) -> Page<Offer> {
        let ids: Vec<_> = page.data.iter().map(|(goods, _)| goods.id).collect();
        let mut entries = self.gate.entries(&ids).await.unwrap_or_default().into_iter();
        page.map(|(goods, stock)| {
            let available = entries.next().flatten().map_or(stock.available(), |entry| entry.available);
            Offer { goods: Arc::new(goods), available, locked: stock.units().locked }
        })
    }

    async fn find_goods(&self, filter: &GoodsFilter, paging: Paging) -> Result<Page<(Goods, Stock)>> {
        let now = Time::now();
        if filter.q.is_some()
            && let Some(search) = &self.search
            && let Some(ids) = search.find(filter, paging, now).await
        {
            // The index may be behind, so MySQL has the last word on what it found.
            let found = paging.page(ids, |id| Cursor::at(*id));
            let page = self.store.session(Pool::Browse).list_goods(filter, Some(&found.data), paging, now).await?;
            return Ok(Page { next_cursor: found.next_cursor, ..page });
        }
        let pool = if filter.q.is_some() || filter.on_sale.is_some() { Pool::Search } else { Pool::Browse };
        self.store.session(pool).list_goods(filter, None, paging, now).await
    }
}
