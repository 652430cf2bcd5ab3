//! An accepted order on its way to MySQL. The same bytes are its hold in Redis and its message in Kafka.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Deployment, Goods, GoodsId, GroupId, Item, Metadata, RequestKey, Sn, Time, Wanted, limits};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Intake {
    pub v: u32,
    pub deployment: Arc<str>,
    pub sn: Sn,
    pub buyer: String,
    pub key: Option<RequestKey>,
    pub fingerprint: i64,
    pub created_ms: i64,
    /// One for each goods, in the order of their ids.
    pub lines: Vec<Line>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata: Option<Metadata>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Line {
    pub quantity: i64,
    pub terms: Terms,
}

/// What the goods said at the moment of admission. Later edits do not touch the order.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Terms {
    pub goods_id: GoodsId,
    pub group: GroupId,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sku: Option<Arc<str>>,
    pub name: Arc<str>,
    pub price: i64,
    pub limit: Option<i64>,
    pub restores_limit: bool,
    pub pay_within_s: i64,
}

/// A message of the intake topic, whatever it holds.
#[derive(Clone, Debug)]
pub struct Envelope {
    /// From its header, so that it is known even if the rest is damaged.
    pub sn: Option<Sn>,
    pub buyer: Vec<u8>,
    pub bytes: Vec<u8>,
    pub partition: i32,
    pub offset: i64,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    #[error("the message is in format {0}, which only a newer release can settle")]
    Newer(u64),
    #[error("the message belongs to another deployment")]
    Foreign,
    #[error("the message is damaged: {0}")]
    Damaged(String),
}

impl Intake {
    pub const FORMAT: u32 = 1;

    /// Stands for an order of which only the number is left. Having no lines, it is settled as `invalid`.
    pub fn lost(sn: Sn, buyer: &[u8]) -> Self {
        let buyer = str::from_utf8(buyer).ok().filter(|buyer| limits::is_buyer_id(buyer)).unwrap_or_default();
        Self { sn, buyer: buyer.to_owned(), created_ms: sn.time().0, ..Self::default() }
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(384);
        serde_json::to_writer(&mut bytes, self).expect("an intake is plain data");
        bytes
    }

    /// Whatever this accepts, MySQL can store. `sn` is the number under which the bytes were found.
    pub fn decode(bytes: &[u8], sn: Option<Sn>, deployment: &Deployment) -> Result<Self, Unreadable> {
        #[derive(Deserialize)]
        struct Format {
            v: u64,
        }
        match serde_json::from_slice::<Self>(bytes) {
            Ok(intake) if intake.v > Self::FORMAT => Err(Unreadable::Newer(intake.v.into())),
            Ok(intake) if intake.deployment != deployment.id => Err(Unreadable::Foreign),
            Ok(intake) if sn.is_some_and(|sn| sn != intake.sn) => Err(Unreadable::Damaged("its number differs".into())),
            Ok(intake) if intake.is_sound() => Ok(intake),
            Ok(_) => Err(Unreadable::Damaged("a value is out of range".into())),
            Err(error) => match serde_json::from_slice(bytes) {
                Ok(Format { v }) if v > Self::FORMAT.into() => Err(Unreadable::Newer(v)),
                _ => Err(Unreadable::Damaged(error.to_string())),
            },
        }
    }

    fn is_sound(&self) -> bool {
        self.v == Self::FORMAT
            && limits::is_buyer_id(&self.buyer)
            && self.key.as_ref().is_none_or(|key| key.len() <= limits::KEY_BYTES)
            && (1..=limits::LINES).contains(&self.lines.len())
            && self.lines.is_sorted_by(|a, b| a.terms.goods_id < b.terms.goods_id)
            && self.lines.iter().all(Line::is_sound)
            && Line::total(self.lines.iter().map(|line| (line.terms.price, line.quantity))).is_some()
    }

    pub fn created(&self) -> Time {
        Time(self.created_ms)
    }
}

impl Line {
    /// On today's terms. `goods` are those of `items`, in the same order.
    pub fn of(items: &[Wanted], goods: &[Arc<Goods>]) -> Vec<Self> {
        items
            .iter()
            .zip(goods)
            .map(|(wanted, goods)| Self { quantity: wanted.quantity, terms: goods.terms() })
            .collect()
    }

    /// Of prices and quantities. None if it is more than money can be.
    pub fn total(mut amounts: impl Iterator<Item = (i64, i64)>) -> Option<i64> {
        let add = |sum: i64, (price, quantity): (i64, i64)| sum.checked_add(price.checked_mul(quantity)?);
        amounts.try_fold(0, add).filter(|total| limits::MONEY.contains(total))
    }

    /// For each limit group among the lines: its units together, and the strictest of its limits.
    pub fn by_group(lines: &[Self]) -> impl Iterator<Item = (GroupId, i64, i64)> {
        let members = move |group| lines.iter().filter(move |line| line.terms.group == group);
        let firsts = lines
            .iter()
            .enumerate()
            .filter(move |(index, line)| lines[..*index].iter().all(|earlier| earlier.terms.group != line.terms.group));
        firsts.map(move |(_, Line { terms: Terms { group, .. }, .. })| {
            let limit = members(*group).filter_map(|line| line.terms.limit).min();
            (*group, members(*group).map(|line| line.quantity).sum(), limit.unwrap_or(limits::MAX_SAFE))
        })
    }

    pub(super) fn item(&self, warehouse: Option<Arc<str>>, quantity: i64) -> Item {
        let Terms { goods_id, group, sku, name, price, restores_limit, .. } = self.terms.clone();
        Item { goods_id, sku, name, quantity, unit_price: price, warehouse, group, restores_limit }
    }

    fn is_sound(&self) -> bool {
        let Terms { sku, name, price, limit, pay_within_s, .. } = &self.terms;
        limits::QUANTITY.contains(&self.quantity)
            && limits::MONEY.contains(price)
            && limits::PAY_WITHIN_SECONDS.contains(pay_within_s)
            && limit.is_none_or(|limit| limits::QUANTITY.contains(&limit))
            && name.chars().count() <= limits::NAME_CHARS
            && sku.as_ref().is_none_or(|sku| sku.chars().count() <= limits::LABEL_CHARS)
    }
}
