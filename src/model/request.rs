//! What a buyer asks for, and the checks on it that need nothing but the goods.

use std::sync::Arc;

use aws_lc_rs::digest;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Code, Error, Goods, Line, Metadata, Result, limits, to_json};

/// The bearer of a valid token.
#[derive(Clone, Debug, Default)]
pub struct Buyer {
    pub id: String,
    pub openid: Option<String>,
    pub grants: Vec<String>,
}

/// An `Idempotency-Key`.
pub type RequestKey = String;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct OrderRequest {
    /// All of them are ordered, or none.
    #[schema(min_items = 1, max_items = 20)]
    pub items: Vec<Wanted>,
    /// The total that the buyer saw. Any other is refused as `price_changed`.
    pub expected_total: Option<i64>,
    pub metadata: Option<Metadata>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Wanted {
    #[schema(minimum = 1)]
    pub goods_id: i64,
    #[serde(default = "one")]
    #[schema(default = 1, minimum = 1, maximum = 1_000_000)]
    pub quantity: i64,
}

fn one() -> i64 {
    1
}

impl OrderRequest {
    /// The same request with one line for each goods, in the order of their ids.
    pub fn checked(mut self) -> Result<Self> {
        if !(1..=limits::LINES).contains(&self.items.len()) {
            return Err(Error::invalid("items", format_args!("must have 1 to {} lines", limits::LINES)));
        }
        for (index, wanted) in self.items.iter().enumerate() {
            let in_line = |field, value, range: std::ops::RangeInclusive<i64>| match range.contains(&value) {
                true => Ok(value),
                false => limits::within(&format!("items[{index}].{field}"), value, range),
            };
            in_line("goods_id", wanted.goods_id, 0..=limits::MAX_SAFE)?;
            in_line("quantity", wanted.quantity, limits::QUANTITY)?;
        }
        self.items.sort_unstable_by_key(|wanted| wanted.goods_id);
        self.items.dedup_by(|repeat, first| {
            let same = repeat.goods_id == first.goods_id;
            first.quantity += if same { repeat.quantity } else { 0 };
            same
        });
        for wanted in &self.items {
            limits::within("items", wanted.quantity, limits::QUANTITY)?;
        }
        self.expected_total.map(|total| limits::within("expected_total", total, limits::MONEY)).transpose()?;
        Ok(self)
    }

    /// Whether the goods allow this buyer this order. `goods` are those of `items`, in the same order.
    pub fn allowed(&self, buyer: &Buyer, goods: &[Arc<Goods>]) -> Result<()> {
        for goods in goods {
            if !goods.approved {
                return Err(Error::goods_not_found(goods.id));
            }
            if goods.paused {
                return Err(Error::new(Code::Paused, "the sale is paused").of_goods(goods.id));
            }
            if let Some(grant) = goods.requires.as_ref().filter(|grant| !buyer.grants.contains(grant)) {
                let detail = format!("these goods require the grant {grant:?} in the token");
                return Err(Error::new(Code::GrantRequired, detail).of_goods(goods.id));
            }
        }
        let amounts = self.items.iter().zip(goods).map(|(wanted, goods)| (goods.price, wanted.quantity));
        let total = Line::total(amounts).ok_or_else(|| Error::invalid("items", "their total is too large"))?;
        match self.expected_total {
            Some(expected) if expected != total => {
                Err(Error::new(Code::PriceChanged, format!("the total is now {total}, not {expected}")))
            }
            _ => Ok(()),
        }
    }
}

/// Tells a repeat of a request from another request under the same key. It is stored, so it must never change.
pub fn fingerprint(request: &impl Serialize) -> i64 {
    let json = to_json(request);
    digest::digest(&digest::SHA256, json.as_bytes()).as_ref()[..6]
        .iter()
        .fold(0, |sum, &byte| sum << 8 | i64::from(byte))
}
