//! Keeps the search server's index of goods in step with MySQL.

use serde::Deserialize;

use super::Shop;
use crate::model::{Attempt, Delivery, Goods, GoodsFilter, Paging, Time};
use crate::store::Pool;

const PAGE: i64 = 500;

impl Shop {
    /// Creates and fills the index if it is not there. With `again`, it is filled anyway, since goods may have
    /// changed while no search server was configured.
    pub async fn fill_index(&self, again: bool) -> anyhow::Result<()> {
        let Some(search) = &self.search else { return Ok(()) };
        search.health.require()?;
        let fill = async {
            if search.is_filled().await? && !again {
                return Ok(());
            }
            search.create().await?;
            let (everything, mut paging) = (GoodsFilter::default(), Some(Paging::first(PAGE)));
            while let Some(now) = paging {
                let page = self.store.session(Pool::Deliveries).list_goods(&everything, None, now, Time::now()).await?;
                paging = now.after(&page);
                let attempts = search.put(&page.map(|(goods, _)| goods).data).await?;
                if let Some(failed) = attempts.iter().find(|attempt| **attempt != Attempt::Delivered) {
                    anyhow::bail!("goods could not be indexed: {failed:?}");
                }
            }
            search.mark_filled().await
        };
        fill.await.map_err(|error| search.health.failed(error).into())
    }

    /// The deliveries' payloads are `goods.changed` events.
    pub(super) async fn update_index(&self, deliveries: &[Delivery]) -> Vec<Attempt> {
        #[derive(Deserialize)]
        struct Event {
            data: Goods,
        }
        let put = async {
            let search =
                self.search.as_ref().ok_or(anyhow::anyhow!("FLASHSALE_SEARCH_URL is not set in this worker"))?;
            let goods =
                deliveries.iter().map(|delivery| serde_json::from_slice(&delivery.payload).map(|Event { data }| data));
            search.put(&goods.collect::<Result<Vec<_>, _>>()?).await
        };
        put.await.unwrap_or_else(|error| vec![Attempt::failed(format!("{error:#}")); deliveries.len()])
    }
}
