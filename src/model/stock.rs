//! Units: where an item's are, and how many of them a buyer has had.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Actor, Code, Error, Goods, GoodsId, GroupId, Item, Result, Sn, StockTotals, Time, limits};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Units {
    pub available: i64,
    /// In unpaid orders.
    pub locked: i64,
    pub sold: i64,
}

/// An item's hot row. `stocked`, `ordered` and `returned` are running totals.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stock {
    pub goods_id: GoodsId,
    pub group: GroupId,
    /// The version that was read. Saving the row adds one.
    pub version: i64,
    pub stocked: i64,
    pub ordered: i64,
    pub returned: i64,
    pub warehouses: BTreeMap<Arc<str>, Units>,
}

/// What happens to the units of an order after it was stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Move {
    Sell,
    Unlock,
    Restock,
}

impl Stock {
    pub fn units(&self) -> Units {
        self.warehouses.values().fold(Units::default(), |sum, units| Units {
            available: sum.available + units.available,
            locked: sum.locked + units.locked,
            sold: sum.sold + units.sold,
        })
    }

    pub fn available(&self) -> i64 {
        self.stocked + self.returned - self.ordered
    }

    /// The row as it is once saved.
    pub fn saved(self) -> Self {
        Self { version: self.version + 1, ..self }
    }

    pub fn totals(&self) -> StockTotals {
        let Self { goods_id, group, version, stocked, ordered, returned, .. } = *self;
        StockTotals { goods_id, group, version, stocked, ordered, returned, locked: self.units().locked }
    }

    /// Locks available units in the first warehouse that has them all, and splits them only if none has.
    pub(super) fn lock(&mut self, quantity: i64, mut taken: impl FnMut(Arc<str>, i64)) {
        self.ordered += quantity;
        let whole = self.warehouses.values().position(|units| units.available >= quantity);
        let mut left = quantity;
        for (name, units) in self.warehouses.iter_mut().skip(whole.unwrap_or(0)) {
            let part = left.min(units.available);
            if part > 0 {
                units.available -= part;
                units.locked += part;
                left -= part;
                taken(name.clone(), part);
            }
        }
    }

    pub fn apply(&mut self, movement: Move, item: &Item) {
        let units = self.warehouses.entry(item.warehouse.clone().unwrap_or_default()).or_default();
        let (from, to) = match movement {
            Move::Sell => (&mut units.locked, &mut units.sold),
            Move::Unlock => (&mut units.locked, &mut units.available),
            Move::Restock => (&mut units.sold, &mut units.available),
        };
        *from -= item.quantity;
        *to += item.quantity;
        if movement != Move::Sell {
            self.returned += item.quantity;
        }
    }

    /// Adds or removes available units, and returns the warehouse's name as it is stored.
    pub fn adjust(&mut self, warehouse: Option<&str>, delta: i64) -> Result<Arc<str>> {
        let mut names = self.warehouses.keys();
        let name = match (warehouse, names.len()) {
            (Some(typed), _) => {
                let known = names.find(|name| name.to_lowercase() == typed.to_lowercase());
                known.cloned().unwrap_or_else(|| typed.into())
            }
            (None, 1) => names.next().cloned().unwrap_or_default(),
            (None, _) => return Err(Error::invalid("warehouse", "is required, since these goods are in several")),
        };
        let available = self.warehouses.get(&name).map_or(0, |units| units.available);
        if available.saturating_add(delta) < 0 {
            let detail = format!("warehouse {name} has only {available} available");
            return Err(Error { field: Some("delta".into()), ..Error::new(Code::InsufficientStock, detail) });
        }
        if self.warehouses.len() >= limits::WAREHOUSES && !self.warehouses.contains_key(&name) {
            return Err(Error::invalid("warehouse", format_args!("goods can be in {} at most", limits::WAREHOUSES)));
        }
        self.stocked = limits::within("stock", self.stocked.saturating_add(delta), limits::STOCK)?;
        self.warehouses.entry(name.clone()).or_default().available += delta;
        Ok(name)
    }
}

/// Goods as operators and events see them.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct StockedGoods {
    #[serde(flatten)]
    pub goods: Goods,
    pub stock: Units,
    #[schema(value_type = BTreeMap<String, Units>)]
    pub warehouses: BTreeMap<Arc<str>, Units>,
}

impl From<(Goods, Stock)> for StockedGoods {
    fn from((goods, stock): (Goods, Stock)) -> Self {
        Self { goods, stock: stock.units(), warehouses: stock.warehouses }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AdjustmentRequest {
    /// Units to add, or if negative to remove from those that are available.
    pub delta: i64,
    /// Needed if the goods are in several. A new name is a new warehouse.
    pub warehouse: Option<String>,
    pub reason: Option<String>,
}

impl AdjustmentRequest {
    pub fn checked(self) -> Result<Self> {
        let most = *limits::STOCK.end();
        Ok(Self {
            delta: limits::within("delta", self.delta, -most..=most)?,
            warehouse: limits::optional_text("warehouse", self.warehouse.as_deref(), limits::LABEL_CHARS)?,
            reason: limits::reason(self.reason.as_deref())?,
        })
    }
}

/// Units that an operator added or removed.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Adjustment {
    pub id: i64,
    pub warehouse: String,
    pub delta: i64,
    pub reason: Option<String>,
    pub actor: Actor,
    pub at: Time,
}

/// A buyer's running totals in one limit group, or a change to them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct BuyerTotals {
    pub ordered: i64,
    pub returned: i64,
    /// The largest limit under which any of those units was admitted.
    pub max_units: i64,
    pub last_sn: Sn,
}

impl BuyerTotals {
    pub fn plus(self, change: Self) -> Self {
        Self {
            ordered: self.ordered + change.ordered,
            returned: self.returned + change.returned,
            max_units: self.max_units.max(change.max_units),
            last_sn: self.last_sn.max(change.last_sn),
        }
    }
}
