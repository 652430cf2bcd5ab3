//! The gate's counters as they are stored, for the audit.

use super::Gate;
use super::call::script;
use crate::model::{GroupId, Result, Stock};

#[derive(Clone, Copy, Debug)]
pub struct Counts {
    pub version: i64,
    pub stocked: i64,
    pub returned: i64,
    pub admitted: i64,
    pub locked: i64,
    /// In the goods' limit group.
    pub buyers: i64,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct BuyerCount {
    pub admitted: i64,
    pub returned: i64,
}

impl Gate {
    /// None for an entry that is not loaded.
    pub async fn counts(&self, goods: &[Stock]) -> Result<Vec<Option<Counts>>> {
        let mut call = self.call(script!("counts.lua"))?;
        call.arg(goods.len());
        for stock in goods {
            call.entry(stock.goods_id, stock.group);
        }
        let counts = |(version, stocked, returned, admitted, locked, buyers)| Counts {
            version,
            stocked,
            returned,
            admitted,
            locked,
            buyers,
        };
        Ok(call.run::<Vec<Option<_>>>().await?.into_iter().map(|fields| fields.map(counts)).collect())
    }

    pub async fn buyer_counts(&self, group: GroupId, buyers: &[&str]) -> Result<Vec<BuyerCount>> {
        let values: Vec<Option<Vec<u8>>> =
            self.query(redis::cmd("HMGET").arg((self.keys.limits(group), buyers))).await?;
        Ok(values.iter().map(|value| buyer_count(value.as_deref().unwrap_or_default())).collect())
    }
}

pub(super) fn buyer_count(value: &[u8]) -> BuyerCount {
    let text = String::from_utf8_lossy(value);
    let mut numbers = text.split(' ').map(|number| number.parse().unwrap_or_default());
    BuyerCount { admitted: numbers.next().unwrap_or_default(), returned: numbers.next().unwrap_or_default() }
}
