//! Goods, their limit groups, and the request keys of operators' changes to them.

use super::Session;
use super::columns::{Columns, Record};
use super::sql::{Sql, all, list};
use super::stock::STOCK;
use crate::model::{Error, Goods, GoodsFilter, GoodsId, GroupId, Page, Paging, Result, Stock, Time, to_json};

const WITH_STOCK: Sql = Sql::fixed("goods g STRAIGHT_JOIN stock s ON s.goods_id = g.id");

impl Record for Goods {
    fn read(row: &mut Columns) -> anyhow::Result<Self> {
        row.json()
    }
}

impl Session<'_> {
    pub async fn goods(&mut self, id: GoodsId) -> Result<(Goods, Stock)> {
        let select = sql!("SELECT doc, {} FROM {} WHERE g.id = {}", STOCK, WITH_STOCK, id);
        self.row(select).await?.ok_or(Error::goods_not_found(id))
    }

    pub async fn lock_goods(&mut self, id: GoodsId) -> Result<Goods> {
        self.row(sql!("SELECT doc FROM goods WHERE id = {} FOR UPDATE", id)).await?.ok_or(Error::goods_not_found(id))
    }

    /// `among` are ids that a search server found, which must pass the filter here too.
    pub async fn list_goods(
        &mut self,
        filter: &GoodsFilter,
        among: Option<&[GoodsId]>,
        paging: Paging,
        now: Time,
    ) -> Result<Page<(Goods, Stock)>> {
        let on_sale = sql!("NOT paused AND COALESCE(starts_ms <= {0}, TRUE) AND COALESCE(ends_ms > {0}, TRUE)", now);
        let conditions = [
            Some(sql!("g.id < {}", paging.cursor.id)),
            among.map(|ids| sql!("g.id IN ({})", list(ids))),
            // Nearly all goods are approved, so that index helps only to find the others.
            filter.approved.map(|approved| if approved { sql!("approved + 0") } else { sql!("approved = FALSE") }),
            filter.brand.as_ref().map(|brand| sql!("brand = {}", brand)),
            filter.category.as_ref().map(|category| sql!("category = {}", category)),
            filter.limit_group.as_ref().map(|group| sql!("limit_group = {}", group)),
            filter.on_sale.map(|wanted| sql!("({}) = {}", on_sale, wanted)),
        ];
        let words = filter.words().map(|word| Some(sql!("INSTR(words, {})", word.as_bytes())));
        let conditions = all(conditions.into_iter().chain(words));
        let select = sql!("SELECT doc, {}, 0, g.id FROM {} WHERE {} ORDER BY g.id DESC", STOCK, WITH_STOCK, conditions);
        self.page(select, paging).await
    }

    /// Draws an id, and joins the named limit group or founds it.
    pub async fn new_goods(&mut self, limit_group: Option<&str>) -> Result<(GoodsId, GroupId)> {
        let id = self.run(sql!("INSERT INTO goods (words, doc) VALUES ('', '')")).await?.last_insert_id() as i64;
        let Some(name) = limit_group else { return Ok((id, id)) };
        self.queue(sql!("INSERT INTO limit_groups VALUES ({},{}) ON DUPLICATE KEY UPDATE id = id", name, id));
        let group = self.row(sql!("SELECT id FROM limit_groups WHERE name = {}", name)).await?;
        Ok((id, group.ok_or_else(Error::contended)?))
    }

    pub fn save_goods(&mut self, goods: &Goods) {
        let Goods { id, approved, paused, starts_at, ends_at, limit_group, .. } = goods;
        let [brand, category] = [&goods.brand, &goods.category].map(|text| text.as_deref().map(Goods::fold));
        self.queue(sql!(
            "UPDATE goods SET approved = {}, paused = {}, starts_ms = {}, ends_ms = {}, limit_group = {}, brand = {}, \
             category = {}, words = {}, doc = {} WHERE id = {}",
            approved,
            paused,
            starts_at,
            ends_at,
            limit_group,
            brand,
            category,
            goods.words(),
            to_json(goods),
            id,
        ));
    }

    /// The goods that an earlier request with this key was about.
    pub async fn repeated_request(&mut self, key: Option<&str>, fingerprint: i64) -> Result<Option<GoodsId>> {
        let first = self
            .ask_for(key, |key| sql!("SELECT fingerprint, goods_id FROM admin_requests WHERE request_key = {}", key));
        match self.send().await?.take::<(i64, GoodsId), Vec<_>>(first)?.pop() {
            Some((first, _)) if first != fingerprint => Err(Error::key_reused()),
            first => Ok(first.map(|(_, id)| id)),
        }
    }

    pub fn remember_request(&mut self, key: Option<&str>, fingerprint: i64, id: GoodsId, now: Time) {
        self.queue_for(key, |key| sql!("INSERT INTO admin_requests VALUES ({},{},{},{})", key, fingerprint, id, now));
    }

    /// Forgets some, and says whether there were any.
    pub async fn prune_requests(&mut self, before: Time) -> Result<bool> {
        let delete = sql!("DELETE FROM admin_requests WHERE created_ms < {} LIMIT 1000", before);
        Ok(self.run(delete).await?.rows_affected() > 0)
    }
}
