//! Filters and pages. Every list is newest first, and a cursor is the position of the last row seen.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use utoipa::{IntoParams, ToSchema};

use super::{DeliveryKind, Goods, PaymentOutcome, RefundState, Result, Sn, State, Time, limits};

/// `time` is zero in a list that is sorted by id alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cursor {
    pub time: Time,
    pub id: i64,
}

impl Cursor {
    pub const START: Self = Self { time: Time(i64::MAX), id: i64::MAX };

    pub fn at(id: i64) -> Self {
        Self { time: Time(0), id }
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}_{}", self.time.0, self.id)
    }
}

impl Serialize for Cursor {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Cursor {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let parse = |(time, id): (&str, &str)| Some(Self { time: Time(time.parse().ok()?), id: id.parse().ok()? });
        text.split_once('_').and_then(parse).ok_or_else(|| de::Error::custom("expected a list's next_cursor"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    #[param(default = 50, minimum = 1, maximum = 200)]
    pub limit: i64,
    /// The `next_cursor` of the page before.
    #[param(value_type = Option<String>, pattern = "^[0-9]+_[0-9]+$")]
    pub cursor: Cursor,
}

impl Default for Paging {
    fn default() -> Self {
        Self::first(50)
    }
}

impl Paging {
    pub fn first(limit: i64) -> Self {
        Self { limit, cursor: Cursor::START }
    }

    /// One row more than the page shows, to learn whether another page follows.
    pub fn rows(self) -> i64 {
        self.limit + 1
    }

    pub fn page<T>(self, mut rows: Vec<T>, position: impl Fn(&T) -> Cursor) -> Page<T> {
        let more = rows.len() > self.limit as usize;
        rows.truncate(self.limit as usize);
        Page { next_cursor: rows.last().filter(|_| more).map(position), data: rows }
    }

    pub fn after<T>(self, page: &Page<T>) -> Option<Self> {
        page.next_cursor.map(|cursor| Self { cursor, ..self })
    }
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Page<T> {
    pub data: Vec<T>,
    /// Null on the last page.
    #[schema(value_type = Option<String>)]
    pub next_cursor: Option<Cursor>,
}

impl<T> Page<T> {
    pub fn whole(data: Vec<T>) -> Self {
        Self { data, next_cursor: None }
    }

    pub fn map<U>(self, view: impl FnMut(T) -> U) -> Page<U> {
        Page { data: self.data.into_iter().map(view).collect(), next_cursor: self.next_cursor }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct GoodsFilter {
    /// Words that must all occur in the name, brand, category or description, in any letter case.
    #[param(max_length = 200)]
    pub q: Option<String>,
    pub brand: Option<String>,
    pub category: Option<String>,
    pub limit_group: Option<String>,
    /// Not paused, and inside the sale's window.
    pub on_sale: Option<bool>,
    /// For operators. Buyers see only approved goods.
    pub approved: Option<bool>,
}

impl GoodsFilter {
    /// The same filter, with its text as goods are indexed.
    pub fn checked(self) -> Result<Self> {
        let trimmed = |field, text: Option<String>| limits::optional_text(field, text.as_deref(), limits::NAME_CHARS);
        let folded = |field, text| trimmed(field, text).map(|text| text.as_deref().map(Goods::fold));
        Ok(Self {
            q: folded("q", self.q)?,
            brand: folded("brand", self.brand)?,
            category: folded("category", self.category)?,
            limit_group: trimmed("limit_group", self.limit_group)?,
            ..self
        })
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.q.iter().flat_map(|q| q.split_whitespace())
    }
}

/// Every `from` is inclusive and every `to` exclusive.
#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct OrderFilter {
    pub goods_id: Option<i64>,
    pub buyer: Option<String>,
    /// Failed orders are listed only when asked for.
    pub state: Option<State>,
    pub created_from: Option<Time>,
    pub created_to: Option<Time>,
    /// With a paid time, the list is sorted by that.
    pub paid_from: Option<Time>,
    pub paid_to: Option<Time>,
}

#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct PaymentFilter {
    /// Also accepted as `state`.
    #[serde(alias = "state")]
    pub outcome: Option<PaymentOutcome>,
    pub sn: Option<Sn>,
    pub from: Option<Time>,
    pub to: Option<Time>,
}

#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct RefundFilter {
    pub state: Option<RefundState>,
    pub sn: Option<Sn>,
    pub from: Option<Time>,
    pub to: Option<Time>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct DeadLetterFilter {
    pub kind: Option<DeliveryKind>,
    pub webhook_id: Option<i64>,
}
