//! A batch of orders as `admit.lua` reads it. What several orders have in common is sent, and judged, once.

use std::hash::{Hash, Hasher};

use serde::Serialize;

use super::call::Numbering;
use super::keys::request_field;
use super::{Cart, Ticket};
use crate::model::{Goods, GoodsId, Line};

#[derive(Serialize)]
pub(super) struct Batch<'a> {
    goods: Vec<GoodsCopy>,
    carts: Vec<SharedCart<'a>>,
    /// One for each buyer of each cart, which is empty if the order has no request key.
    requests: Vec<String>,
    /// In the order of `goods`.
    #[serde(skip)]
    pub newest: Vec<&'a Goods>,
    /// In the order of `requests`, where each order stands among the tickets.
    #[serde(skip)]
    pub places: Vec<usize>,
}

#[derive(Serialize)]
struct GoodsCopy {
    id: String,
    version: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    starts: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ends: Option<i64>,
}

#[derive(Serialize)]
struct SharedCart<'a> {
    /// The batch has a newer copy of some of its goods.
    stale: bool,
    barred: bool,
    /// Its orders come with holds.
    held: bool,
    lines: Vec<Units>,
    /// The same units by limit group, each under any of its goods.
    groups: Vec<Units>,
    buyers: Vec<&'a str>,
}

#[derive(Serialize)]
struct Units {
    /// A place in [`Batch::goods`], counting from 1.
    goods: usize,
    units: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    limit: Option<i64>,
}

impl<'a> Batch<'a> {
    pub fn of(tickets: &'a [Ticket]) -> Self {
        let mut alike = Numbering::new();
        for (place, ticket) in tickets.iter().enumerate() {
            let number = alike.add((&ticket.cart, ticket.hold.is_some()), Vec::new());
            alike.values[number - 1].push(place);
        }
        // Of two versions of the same goods, the older is stale for certain.
        let mut copies: Vec<_> = alike.values.iter().flat_map(|places| &tickets[places[0]].cart.goods).collect();
        copies.sort_by_key(|goods| -goods.version);
        let mut newest = Numbering::new();
        for goods in copies {
            newest.add(goods.id, &**goods);
        }

        let places = alike.values.concat();
        let request = |Ticket { buyer, key, .. }: &Ticket| key.as_ref().map(|key| request_field(buyer, key));
        Self {
            goods: newest.values.iter().map(|goods| GoodsCopy::of(goods)).collect(),
            carts: alike.values.iter().map(|places| SharedCart::of(tickets, places, &newest)).collect(),
            requests: places.iter().map(|&place| request(&tickets[place]).unwrap_or_default()).collect(),
            newest: newest.values,
            places,
        }
    }
}

impl GoodsCopy {
    fn of(goods: &Goods) -> Self {
        // Hidden goods must not give away their sale's window.
        let [starts, ends] = [goods.starts_at, goods.ends_at].map(|time| Some(time.filter(|_| goods.approved)?.0));
        Self { id: goods.id.to_string(), version: goods.version, starts, ends }
    }
}

impl<'a> SharedCart<'a> {
    fn of(tickets: &'a [Ticket], places: &[usize], newest: &Numbering<GoodsId, &Goods>) -> Self {
        let Ticket { cart, hold, .. } = &tickets[places[0]];
        let number = |id| newest.number(&id).unwrap_or_default();
        let units = |id, units, limit| Units { goods: number(id), units, limit };
        let lines = Line::of(&cart.items, &cart.goods);
        let member = |group| lines.iter().find(|line| line.terms.group == group).map_or(0, |line| line.terms.goods_id);
        Self {
            stale: cart.goods.iter().any(|goods| newest.values[number(goods.id) - 1].version != goods.version),
            barred: cart.barred,
            held: hold.is_some(),
            lines: cart.items.iter().map(|wanted| units(wanted.goods_id, wanted.quantity, None)).collect(),
            groups: Line::by_group(&lines).map(|(group, sum, limit)| units(member(group), sum, Some(limit))).collect(),
            buyers: places.iter().map(|&place| &*tickets[place].buyer).collect(),
        }
    }
}

impl Cart {
    fn identity(&self) -> impl Iterator<Item = (GoodsId, i64, i64, bool)> {
        self.items
            .iter()
            .zip(&self.goods)
            .map(|(wanted, goods)| (goods.id, goods.version, wanted.quantity, self.barred))
    }
}

impl PartialEq for Cart {
    fn eq(&self, other: &Self) -> bool {
        self.identity().eq(other.identity())
    }
}

impl Eq for Cart {}

impl Hash for Cart {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().for_each(|line| line.hash(state));
    }
}
