//! Goods as operators describe them. Their units are in [`Stock`](super::Stock).

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize};
use utoipa::ToSchema;

use super::limits::{self, DESCRIPTION_CHARS, LABEL_CHARS, NAME_CHARS, URL_CHARS, optional_text, within};
use super::{Code, Error, Result, Terms, Time};

pub type GoodsId = i64;
/// Goods that share one limit per buyer. Goods in no named group are a group of their own.
pub type GroupId = i64;

const DEFAULT_WAREHOUSE: &str = "main";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = GoodsFields)]
pub struct Goods {
    pub id: i64,
    pub version: i64,
    #[schema(value_type = Option<String>)]
    pub sku: Option<Arc<str>>,
    #[schema(value_type = String)]
    pub name: Arc<str>,
    pub description: Option<String>,
    pub image_url: Option<String>,
    pub brand: Option<String>,
    pub category: Option<String>,
    /// In the currency's minor unit.
    pub price: i64,
    pub approved: bool,
    pub paused: bool,
    pub starts_at: Option<Time>,
    pub ends_at: Option<Time>,
    pub limit_per_buyer: Option<i64>,
    pub limit_group: Option<String>,
    /// The id of the first goods that count against the same limit.
    pub limit_group_id: i64,
    pub restore_limit: bool,
    pub requires: Option<String>,
    pub pay_within_seconds: i64,
    pub created_at: Time,
    pub updated_at: Time,
}

/// To create goods, `name`, `price` and `stock` are required. In an edit, what is left out stays and null clears.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields, default)]
pub struct GoodsInput {
    pub name: Option<String>,
    /// In the currency's minor unit.
    pub price: Option<i64>,
    /// Only at creation; adjust it afterwards.
    pub stock: Option<InitialStock>,
    /// Goods are invisible to buyers until this is true. False at first.
    pub approved: Option<bool>,
    /// Visible, but taking no new orders.
    pub paused: Option<bool>,
    #[serde(deserialize_with = "given")]
    pub starts_at: Option<Option<Time>>,
    #[serde(deserialize_with = "given")]
    pub ends_at: Option<Option<Time>>,
    /// 1 at first; null for no limit.
    #[serde(deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    pub limit_per_buyer: Option<Option<i64>>,
    /// Goods with the same group share one limit. Only at creation.
    #[serde(deserialize_with = "given")]
    pub limit_group: Option<Option<String>>,
    /// Whether units that return to stock also return to the buyer's limit. True at first.
    pub restore_limit: Option<bool>,
    /// A grant that the buyer's token must carry.
    #[serde(deserialize_with = "given")]
    pub requires: Option<Option<String>>,
    /// 1800 at first.
    pub pay_within_seconds: Option<i64>,
    #[serde(deserialize_with = "given")]
    pub sku: Option<Option<String>>,
    #[serde(deserialize_with = "given")]
    pub description: Option<Option<String>>,
    #[serde(deserialize_with = "given")]
    pub image_url: Option<Option<String>>,
    #[serde(deserialize_with = "given")]
    pub brand: Option<Option<String>>,
    #[serde(deserialize_with = "given")]
    pub category: Option<Option<String>>,
    /// In an edit: refuse it unless the goods are still at this version.
    pub version: Option<i64>,
}

/// Tells a null from a field that was left out.
pub(super) fn given<'de, T: Deserialize<'de>, D: Deserializer<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

/// A number of units, or a number for each warehouse.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(untagged, expecting = "expected a whole number, or an object with a whole number for each warehouse")]
pub enum InitialStock {
    Units(i64),
    ByWarehouse(BTreeMap<String, i64>),
}

impl InitialStock {
    pub fn by_warehouse(&self) -> Result<Vec<(String, i64)>> {
        let checked =
            |name: &str, units| Ok((limits::text("stock", name, LABEL_CHARS)?, within("stock", units, limits::STOCK)?));
        match self {
            Self::Units(units) => Ok(vec![checked(DEFAULT_WAREHOUSE, *units)?]),
            Self::ByWarehouse(map) if !(1..=limits::WAREHOUSES).contains(&map.len()) => {
                Err(Error::invalid("stock", format_args!("must name 1 to {} warehouses", limits::WAREHOUSES)))
            }
            Self::ByWarehouse(map) => map.iter().map(|(name, units)| checked(name, *units)).collect(),
        }
    }
}

impl Goods {
    /// Goods that have no id yet.
    pub fn new(input: &GoodsInput, now: Time) -> Result<Self> {
        let given =
            [("name", input.name.is_some()), ("price", input.price.is_some()), ("stock", input.stock.is_some())];
        if let Some((missing, _)) = given.iter().find(|(_, given)| !given) {
            return Err(Error::invalid(missing, "is required"));
        }
        let defaults = Self {
            limit_per_buyer: Some(1),
            limit_group: label("limit_group", &input.limit_group, &None, LABEL_CHARS)?,
            restore_limit: true,
            pay_within_seconds: 1800,
            created_at: now,
            ..Self::default()
        };
        defaults.with(input)
    }

    pub fn edited(&self, input: &GoodsInput) -> Result<Self> {
        if input.version.is_some_and(|version| version != self.version) {
            let detail = format!("the goods have changed, and are now at version {}", self.version);
            return Err(Error::new(Code::VersionConflict, detail));
        }
        if input.stock.is_some() {
            return Err(Error::invalid("stock", "cannot be set; add or remove units at /admin/v1/goods/{id}/stock"));
        }
        if label("limit_group", &input.limit_group, &self.limit_group, LABEL_CHARS)? != self.limit_group {
            return Err(Error::invalid("limit_group", "is fixed when the goods are created"));
        }
        self.with(input)
    }

    fn with(&self, input: &GoodsInput) -> Result<Self> {
        let limit = input.limit_per_buyer.unwrap_or(self.limit_per_buyer);
        let pay_within = input.pay_within_seconds.unwrap_or(self.pay_within_seconds);
        let goods = Self {
            name: limits::text("name", input.name.as_deref().unwrap_or(&self.name), NAME_CHARS)?.into(),
            sku: label("sku", &input.sku, &self.sku.as_deref().map(String::from), LABEL_CHARS)?.map(Arc::from),
            description: label("description", &input.description, &self.description, DESCRIPTION_CHARS)?,
            image_url: label("image_url", &input.image_url, &self.image_url, URL_CHARS)?,
            brand: label("brand", &input.brand, &self.brand, LABEL_CHARS)?,
            category: label("category", &input.category, &self.category, LABEL_CHARS)?,
            requires: label("requires", &input.requires, &self.requires, LABEL_CHARS)?,
            price: within("price", input.price.unwrap_or(self.price), limits::MONEY)?,
            approved: input.approved.unwrap_or(self.approved),
            paused: input.paused.unwrap_or(self.paused),
            starts_at: input.starts_at.unwrap_or(self.starts_at),
            ends_at: input.ends_at.unwrap_or(self.ends_at),
            limit_per_buyer: limit.map(|limit| within("limit_per_buyer", limit, limits::QUANTITY)).transpose()?,
            restore_limit: input.restore_limit.unwrap_or(self.restore_limit),
            pay_within_seconds: within("pay_within_seconds", pay_within, limits::PAY_WITHIN_SECONDS)?,
            ..self.clone()
        };
        match (goods.starts_at, goods.ends_at) {
            (Some(starts), Some(ends)) if ends <= starts => Err(Error::invalid("ends_at", "must be after starts_at")),
            _ => Ok(goods),
        }
    }

    pub fn terms(&self) -> Terms {
        Terms {
            goods_id: self.id,
            group: self.limit_group_id,
            sku: self.sku.clone(),
            name: self.name.clone(),
            price: self.price,
            limit: self.limit_per_buyer,
            restores_limit: self.restore_limit,
            pay_within_s: self.pay_within_seconds,
        }
    }

    /// What a search looks in.
    pub fn words(&self) -> String {
        let fields = [Some(&*self.name), self.brand.as_deref(), self.category.as_deref(), self.description.as_deref()];
        Self::fold(&fields.into_iter().flatten().collect::<Vec<_>>().join("\n"))
    }

    /// Makes letter case, and the full-width forms that Chinese keyboards type, no difference.
    pub fn fold(text: &str) -> String {
        let narrow =
            |c| if ('！'..='～').contains(&c) { char::from((c as u32 - '！' as u32) as u8 + b'!') } else { c };
        text.trim().chars().map(narrow).flat_map(char::to_lowercase).collect()
    }
}

fn label(field: &str, new: &Option<Option<String>>, old: &Option<String>, max_chars: usize) -> Result<Option<String>> {
    optional_text(field, new.as_ref().unwrap_or(old).as_deref(), max_chars)
}
