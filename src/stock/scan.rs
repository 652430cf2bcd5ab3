//! Reads a large hash page by page, while it goes on changing. A field may come twice.

use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};

use super::counts::buyer_count;
use super::{BuyerCount, Gate};
use crate::model::{GroupId, Result, Sn};

const PAGE: usize = 1000;

type Pages<'a, T> = BoxStream<'a, Result<Vec<T>>>;

impl Gate {
    pub fn all_holds(&self) -> Pages<'_, (Sn, Vec<u8>)> {
        self.scan(self.keys.holds.clone(), |(sn, hold)| Some((sn.parse().ok()?, hold)))
    }

    pub fn all_buyers(&self, group: GroupId) -> Pages<'_, (String, BuyerCount)> {
        self.scan(self.keys.limits(group), |(buyer, value)| (!buyer.is_empty()).then(|| (buyer, buyer_count(&value))))
    }

    fn scan<T: 'static>(&self, key: String, read: fn((String, Vec<u8>)) -> Option<T>) -> Pages<'_, T> {
        let next_page = move |(key, cursor): (String, Option<u64>)| async move {
            let Some(cursor) = cursor else { return Ok(None) };
            let (next, page): (u64, Vec<_>) =
                self.query(redis::cmd("HSCAN").arg((&key, cursor, "COUNT", PAGE))).await?;
            Ok(Some((page, (key, Some(next).filter(|next| *next != 0)))))
        };
        let pages = stream::try_unfold((key, Some(0)), next_page);
        pages.map_ok(move |page| page.into_iter().filter_map(read).collect()).boxed()
    }
}
