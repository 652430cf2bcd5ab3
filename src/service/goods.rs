//! What operators do with goods. A change reaches the gate before it is answered, so from then on it binds buyers.

use super::{Shop, retrying};
use crate::model::{
    Adjustment, AdjustmentRequest, Error, Events, Goods, GoodsFilter, GoodsId, GoodsInput, InitialStock, Page, Paging,
    Projection, Result, Stock, StockedGoods, Time, fingerprint,
};
use crate::store::{Pool, Session};

impl Shop {
    pub async fn create_goods(&self, input: &GoodsInput, key: Option<&str>) -> Result<StockedGoods> {
        let (now, print) = (Time::now(), fingerprint(input));
        let draft = Goods::new(input, now)?;
        let warehouses = input.stock.as_ref().map(InitialStock::by_warehouse).transpose()?.unwrap_or_default();
        let created = retrying(|| async {
            let mut transaction = self.store.begin(Pool::Office);
            if let Some(id) = transaction.repeated_request(key, print).await? {
                return unchanged(transaction, id).await;
            }
            let (id, group) = transaction.new_goods(draft.limit_group.as_deref()).await?;
            transaction.remember_request(key, print, id, now);
            let mut stock = Stock { goods_id: id, group, ..Stock::default() };
            for (warehouse, units) in &warehouses {
                transaction.record_adjustment(id, &stock.adjust(Some(warehouse), *units)?, *units, None, now);
            }
            transaction.insert_stock(&stock);
            self.commit_goods(transaction, Goods { id, limit_group_id: group, ..draft.clone() }, stock, now).await
        });
        let created = self.projected(created.await?).await?;
        // Loaded now, they can be sold without MySQL, until the entry has gone unchanged for a week and expires.
        self.rebuild(&created.goods, Pool::Office).await.map(|()| created)
    }

    pub async fn edit_goods(&self, id: GoodsId, input: &GoodsInput) -> Result<StockedGoods> {
        let edited = retrying(|| async {
            let mut transaction = self.store.begin(Pool::Office);
            let before = transaction.lock_goods(id).await?;
            let after = before.edited(input)?;
            if after == before {
                return unchanged(transaction, id).await;
            }
            let (_, stock) = transaction.goods(id).await?;
            self.commit_goods(transaction, after, stock, Time::now()).await
        });
        self.projected(edited.await?).await
    }

    pub async fn adjust_stock(
        &self,
        id: GoodsId,
        request: AdjustmentRequest,
        key: Option<&str>,
    ) -> Result<StockedGoods> {
        let request = request.checked()?;
        let print = fingerprint(&(id, &request));
        let adjusted = retrying(|| async {
            let (mut transaction, now) = (self.store.begin(Pool::Office), Time::now());
            let goods = transaction.lock_goods(id).await?;
            if transaction.repeated_request(key, print).await?.is_some() {
                return unchanged(transaction, id).await;
            }
            transaction.remember_request(key, print, id, now);
            let mut stock = transaction.lock_stock(id).await?.ok_or(Error::goods_not_found(id))?;
            let warehouse = stock.adjust(request.warehouse.as_deref(), request.delta)?;
            transaction.record_adjustment(id, &warehouse, request.delta, request.reason.as_deref(), now);
            transaction.save_stock([&stock]);
            self.commit_goods(transaction, goods, stock.saved(), now).await
        });
        self.projected(adjusted.await?).await
    }

    pub async fn goods(&self, id: GoodsId) -> Result<StockedGoods> {
        Ok(self.store.session(Pool::Office).goods(id).await?.into())
    }

    pub async fn all_goods(&self, filter: GoodsFilter, paging: Paging) -> Result<Page<StockedGoods>> {
        let page = self.store.session(Pool::Office).list_goods(&filter.checked()?, None, paging, Time::now()).await?;
        Ok(page.map(StockedGoods::from))
    }

    pub async fn adjustments(&self, id: GoodsId, paging: Paging) -> Result<Page<Adjustment>> {
        self.goods(id).await?;
        self.store.session(Pool::Office).adjustments(id, paging).await
    }

    async fn commit_goods(
        &self,
        mut transaction: Session<'_>,
        goods: Goods,
        stock: Stock,
        now: Time,
    ) -> Result<(Goods, Stock)> {
        let goods = Goods { version: self.deployment().version_after(goods.version), updated_at: now, ..goods };
        let mut events = Events::default();
        events.goods(&(goods.clone(), stock.clone()).into(), self.deployment(), now);
        transaction.save_goods(&goods);
        transaction.announce(&events, Some(&Projection::of_goods(&goods, &stock)), now);
        transaction.commit().await.map(|()| (goods, stock))
    }

    async fn projected(&self, (goods, stock): (Goods, Stock)) -> Result<StockedGoods> {
        self.gate.project(&Projection::of_goods(&goods, &stock)).await?;
        Ok((goods, stock).into())
    }
}

async fn unchanged(mut transaction: Session<'_>, id: GoodsId) -> Result<(Goods, Stock)> {
    let found = transaction.goods(id).await?;
    transaction.commit().await.map(|()| found)
}
