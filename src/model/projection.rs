//! What MySQL tells Redis. It holds only running totals and final facts, so it can be applied late, twice or out
//! of order.

use serde::{Deserialize, Serialize};

use super::{Answer, BuyerTotals, Goods, GoodsId, GroupId, Intake, Order, RequestKey, Sn, Status, Stock};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Projection {
    /// The totals of every goods that any other part mentions, and of one goods in each group that it mentions.
    pub stock: Vec<StockTotals>,
    pub goods: Vec<Goods>,
    pub buyers: Vec<((GroupId, String), BuyerTotals)>,
    /// Orders whose hold, status and cached copy are out of date.
    pub changed: Vec<Sn>,
    /// Never kept in the outbox: Kafka delivers an order again until this has been projected.
    #[serde(skip)]
    pub settled: Vec<Settled>,
    /// Rows that consist of `settled` orders alone. Whatever they say was counted with those orders' holds.
    #[serde(skip)]
    pub new_buyers: Vec<((GroupId, String), BuyerTotals)>,
    /// Orders that Redis may have forgotten.
    #[serde(skip)]
    pub placed: Vec<Placed>,
}

impl Projection {
    pub fn of_goods(goods: &Goods, stock: &Stock) -> Self {
        Self { stock: vec![stock.totals()], goods: vec![goods.clone()], ..Self::default() }
    }

    /// Joins two from the outbox.
    pub fn and(mut self, other: Self) -> Self {
        self.stock.extend(other.stock);
        self.goods.extend(other.goods);
        self.buyers.extend(other.buyers);
        self.changed.extend(other.changed);
        self
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StockTotals {
    pub goods_id: GoodsId,
    pub group: GroupId,
    pub version: i64,
    pub stocked: i64,
    pub ordered: i64,
    pub returned: i64,
    pub locked: i64,
}

/// What a retry and `my-order` need to find an order.
#[derive(Clone, Debug)]
pub struct Placed {
    pub sn: Sn,
    pub buyer: String,
    pub key: Option<RequestKey>,
    pub fingerprint: i64,
    /// The goods for which it may be the buyer's latest order.
    pub goods: Vec<GoodsId>,
}

#[derive(Clone, Debug)]
pub struct Settled {
    pub sn: Sn,
    pub answer: Answer,
    /// The units that its hold counts.
    pub lines: Vec<(GoodsId, i64)>,
    pub key: Option<RequestKey>,
    pub fingerprint: i64,
    /// The order that its request key belongs to, if that is another.
    pub first_sn: Option<Sn>,
}

impl Settled {
    pub(super) fn new(intake: &Intake, fingerprint: i64, order: &Order, answer: Answer) -> Self {
        let lines = intake.lines.iter().map(|line| (line.terms.goods_id, line.quantity)).collect();
        Self { sn: order.sn, answer, lines, key: intake.key.clone(), fingerprint, first_sn: order.first_sn }
    }

    pub fn placed(&self) -> Placed {
        let done = self.answer.status == Status::Done;
        Placed {
            sn: self.first_sn.unwrap_or(self.sn),
            buyer: self.answer.buyer.clone(),
            key: self.key.clone(),
            fingerprint: self.fingerprint,
            goods: self.lines.iter().filter(|_| done).map(|(goods, _)| *goods).collect(),
        }
    }
}
