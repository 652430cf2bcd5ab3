//! One sale: new goods, new buyers with their requests made beforehand, and the moments at which it is over.

use std::cell::Cell;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::crowd::Crowd;
use crate::http::{Connection, Request};
use crate::system::System;
use crate::usage::Reading;
use crate::wait::until_count;

const PRICE: usize = 999;

pub struct Plan {
    pub buyers: usize,
    /// Units of each goods.
    pub units: usize,
    pub goods: usize,
    /// Lines in each order, of one unit each.
    pub lines: usize,
    /// Fields of the goods besides name, price and stock.
    pub terms: Value,
}

impl Plan {
    /// One item, with a unit for each buyer.
    pub fn one_item(buyers: usize) -> Self {
        Self::spread(buyers, 1, 1)
    }

    /// Orders of `lines` lines, spread evenly over `goods` goods that have enough for everybody.
    pub fn spread(buyers: usize, goods: usize, lines: usize) -> Self {
        Self { buyers, units: (buyers * lines).div_ceil(goods), goods, lines, terms: json!({}) }
    }
}

pub struct Sale {
    pub goods: Vec<u64>,
    /// Each buyer's token and create.
    pub tokens: Vec<String>,
    pub creates: Vec<Request>,
    /// Each buyer's order number, once `place` has had it.
    pub sns: Vec<Cell<u64>>,
    /// How many orders must come of it.
    pub orders: usize,
    lines: usize,
    events_before: usize,
}

/// From the first request until MySQL had the last order, and until Kafka had the last event.
pub struct Outcome {
    pub stored: Reading,
    pub published: Option<Reading>,
}

impl Sale {
    pub async fn open(system: &System<'_>, plan: Plan) -> Result<Self> {
        let mut body = plan.terms;
        (body["name"], body["price"]) = (json!("Limited sneaker"), json!(PRICE));
        (body["stock"], body["approved"]) = (json!(plan.units), json!(true));
        let mut goods = Vec::new();
        for _ in 0..plan.goods {
            goods.push(system.post("/goods", &body).await?["id"].as_u64().context("the goods have no id")?);
        }
        let tokens = system.new_buyers(plan.buyers)?;
        let mut lines = goods.iter().copied().cycle();
        let creates = tokens.iter().map(|token| create("/v1/orders", token, lines.by_ref().take(plan.lines))).collect();
        Ok(Self {
            creates,
            tokens,
            goods,
            sns: vec![Cell::new(0); plan.buyers],
            orders: plan.buyers.min(plan.units * plan.goods / plan.lines),
            lines: plan.lines,
            events_before: if system.is_yardstick() { 0 } else { system.backends.events(&system.namespace).await? },
        })
    }

    /// Opens a sale and runs it to its end.
    pub async fn held(system: &System<'_>, plan: Plan) -> Result<Self> {
        let sale = Self::open(system, plan).await?;
        sale.run(system).await?;
        Ok(sale)
    }

    /// Every buyer orders, flat out. It returns when the system has nothing left to do.
    pub async fn run(&self, system: &System<'_>) -> Result<Outcome> {
        let crowd = Crowd::gather(&system.buyer_addresses()).await?;
        let meter = system.meter();
        self.place(crowd).await?;
        self.stored(system).await?;
        let stored = meter.read(self.orders);
        self.published(system, 1).await?;
        Ok(Outcome { stored, published: (!system.is_yardstick()).then(|| meter.read(self.orders)) })
    }

    /// Every buyer orders, and must be accepted.
    pub async fn place(&self, crowd: Crowd) -> Result<()> {
        let order = async |connection: &mut Connection, buyer: usize| {
            self.sns[buyer].set(connection.ask(&self.creates[buyer]).await?.sn()?);
            Ok(())
        };
        crowd.take_turns(self.creates.len(), order).await
    }

    /// Waits until MySQL has every order, and fails if it has more.
    pub async fn stored(&self, system: &System<'_>) -> Result<()> {
        let expected = self.orders * self.lines;
        let locked = until_count("stored units", expected, async || self.units(system, "locked").await).await?;
        ensure!(locked == expected, "{locked} units are locked, for {expected} that were ordered");
        Ok(())
    }

    /// Waits until Kafka has so many events for each order.
    pub async fn published(&self, system: &System<'_>, events_each: usize) -> Result<()> {
        if !system.is_yardstick() {
            let target = self.events_before + self.orders * events_each;
            until_count("published events", target, async || system.backends.events(&system.namespace).await).await?;
        }
        Ok(())
    }

    /// How many of this sale's units MySQL has in `state`: available, locked or sold.
    pub async fn units(&self, system: &System<'_>, state: &str) -> Result<usize> {
        let goods = match self.goods[..] {
            [id] => vec![system.get(&format!("/goods/{id}")).await?],
            _ => newest_goods(system, self.goods.len()).await?,
        };
        let units: Option<u64> = goods.iter().map(|goods| goods["stock"][state].as_u64()).sum();
        Ok(units.context("the goods have no stock")?.try_into()?)
    }

    /// A request for each buyer, made from their token and order number.
    pub fn for_each_order(&self, request: impl Fn(&str, u64) -> Request) -> Vec<Request> {
        self.tokens.iter().zip(&self.sns).map(|(token, sn)| request(token, sn.get())).collect()
    }

    pub fn polls(&self) -> Vec<Request> {
        self.for_each_order(|token, sn| Request::get(&format!("/v1/orders/{sn}"), token))
    }

    /// For each order, the shop's report that it was paid in full.
    pub fn payments(&self, system: &System<'_>) -> Vec<Request> {
        self.for_each_order(|_, sn| {
            let payment = json!({"payment_id": format!("pay-{sn}"), "amount": PRICE * self.lines});
            system.admin_request("POST", &format!("/orders/{sn}/payments"), &payment)
        })
    }
}

/// A create with one unit of each of `goods`.
pub fn create(path: &str, token: &str, goods: impl IntoIterator<Item = u64>) -> Request {
    let items: Vec<_> = goods.into_iter().map(|id| format!(r#"{{"goods_id":{id},"quantity":1}}"#)).collect();
    Request::send("POST", path, token, &format!(r#"{{"items":[{}]}}"#, items.join(",")))
}

async fn newest_goods(system: &System<'_>, count: usize) -> Result<Vec<Value>> {
    let (mut goods, mut cursor) = (Vec::new(), String::new());
    loop {
        let mut page = system.get(&format!("/goods?limit={}{cursor}", (count - goods.len()).min(200))).await?;
        goods.append(page["data"].as_array_mut().context("the list has no data")?);
        match page["next_cursor"].as_str() {
            Some(next) if goods.len() < count => cursor = format!("&cursor={next}"),
            _ => return Ok(goods),
        }
    }
}
