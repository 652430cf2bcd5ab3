//! Loads an entry of the gate from MySQL, page by page, while requests for those goods wait.

use std::collections::HashSet;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use tokio::sync::Semaphore;

use super::Shop;
use super::pace::Pace;
use crate::model::{Error, Goods, GoodsId, Projection, Result, Sn};
use crate::runtime::Batcher;
use crate::stock::LoadStep;
use crate::store::Pool;

const PATIENCE: Duration = Duration::from_secs(3);
/// Between two looks at MySQL for goods that are not loaded, however many requests name them.
const REST: Duration = Duration::from_millis(20);
const PAGE: usize = 2000;

pub struct Rebuilds {
    /// Fails for goods that do not exist.
    pub requests: Batcher<GoodsId, ()>,
    pace: Pace,
    running: Mutex<HashSet<GoodsId>>,
    turns: Semaphore,
}

impl Default for Rebuilds {
    fn default() -> Self {
        let requests = Batcher::new("rebuild", 1000);
        Self { requests, pace: Pace::default(), running: Mutex::default(), turns: Semaphore::new(4) }
    }
}

impl Shop {
    /// `read` gives nothing until the entry is loaded.
    pub(super) async fn once_loaded<T, F>(&self, id: GoodsId, read: impl Fn() -> F) -> Result<T>
    where
        F: Future<Output = Result<Option<T>>>,
    {
        let began = Instant::now();
        loop {
            match read().await? {
                Some(value) => return Ok(value),
                None if began.elapsed() > PATIENCE => return Err(Error::unavailable("the sale is being loaded")),
                None => self.rebuilds.requests.submit(id).await?,
            }
        }
    }

    pub(super) async fn begin_rebuilds(&'static self, ids: Vec<GoodsId>) -> Result<Vec<Result<()>>> {
        self.rebuilds.pace.rested().await;
        self.rebuilds.pace.rest(REST);
        let existing = self.store.session(Pool::Core).stock(ids.iter().copied().collect::<HashSet<_>>()).await?;
        let mut running = self.rebuilds.running.lock().expect("never poisoned");
        for id in existing.keys().copied().filter(|id| running.insert(*id)) {
            tokio::spawn(async move {
                let _turn = self.rebuilds.turns.acquire().await;
                // After a failure, the requests that are still waiting ask again.
                if let Ok((goods, _)) = self.store.session(Pool::Core).goods(id).await {
                    let _ = self.rebuild(&goods, Pool::Core).await;
                }
                self.rebuilds.running.lock().expect("never poisoned").remove(&id);
            });
        }
        Ok(ids.iter().map(|id| existing.get(id).map(drop).ok_or(Error::goods_not_found(*id))).collect())
    }

    /// Does nothing if the entry is loaded, or if another process is loading it. Holds are kept.
    pub(super) async fn rebuild(&self, goods: &Goods, pool: Pool) -> Result<()> {
        let token = fastrand::u64(..);
        if !self.gate.load_step(goods, LoadStep::Begin, token).await? {
            return Ok(());
        }
        let copied = self.copy_from_mysql(goods.id, token, pool).await;
        let step = if copied.is_ok() { LoadStep::Finish } else { LoadStep::Abandon };
        self.gate.load_step(goods, step, token).await.and(copied)
    }

    async fn copy_from_mysql(&self, id: GoodsId, token: u64, pool: Pool) -> Result<()> {
        let mut mysql = self.store.session(pool);
        // Read under the lock, so that whatever is committed later is projected into a Redis that keeps it.
        let (goods, stock) = mysql.goods(id).await?;
        let (mut last_buyer, mut last_order) = (String::new(), Sn(0));
        let mut page = Projection::of_goods(&goods, &stock);
        loop {
            page.buyers = mysql.buyers_after(stock.group, &last_buyer, PAGE).await?;
            page.placed = mysql.placed_after(id, last_order, PAGE).await?.into_iter().map(|(order, _)| order).collect();
            self.gate.project(&page).await?;
            if page.buyers.is_empty() && page.placed.is_empty()
                || !self.gate.load_step(&goods, LoadStep::Renew, token).await?
            {
                return Ok(());
            }
            last_buyer = page.buyers.pop().map_or(last_buyer, |((_, buyer), _)| buyer);
            last_order = page.placed.last().map_or(last_order, |order| order.sn);
        }
    }
}
