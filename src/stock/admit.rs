//! The gate's check of a batch of orders. `admit.lua` has the rules.

use std::sync::Arc;

use super::Gate;
use super::call::{Call, Numbering, script};
use super::keys::{request_field, request_value};
use crate::model::{Code, Error, Goods, GoodsId, Line, RequestKey, Result, Sn, Time, Wanted, limits};

/// An order at the gate.
pub struct Ticket {
    pub cart: Cart,
    pub buyer: String,
    pub key: Option<RequestKey>,
    pub fingerprint: i64,
    /// Its number and its intake message. Without them it can be refused, but not admitted.
    pub hold: Option<(Sn, Vec<u8>)>,
}

pub struct Cart {
    /// One for each goods.
    pub items: Vec<Wanted>,
    /// The caller's copies of those goods, which the gate checks to be the latest.
    pub goods: Vec<Arc<Goods>>,
    /// The copies say no. That stands if they are the latest, unless the request was accepted before.
    pub barred: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Admission {
    Admitted,
    /// The request key has an order already.
    Replay {
        sn: Sn,
        fingerprint: i64,
    },
    Refused(Error),
    Barred,
    /// It would have been admitted, had it come with a hold.
    Open,
    /// A copy of goods is out of date, or their entry is not loaded.
    Stale,
}

impl Gate {
    /// After an error, any of the holds may or may not have been written.
    pub async fn admit(&self, tickets: &[Ticket]) -> Result<Vec<Admission>> {
        let mut call = self.call(script!("admit.lua"))?;
        call.arg(self.pending_ttl.as_millis() as u64).key(&self.keys.requests(Time::now()));

        let mut carts = Numbering::new();
        let numbers: Vec<_> = tickets.iter().map(|ticket| carts.add(&ticket.cart, &ticket.cart)).collect();
        // Of two versions of the same goods, the older is stale for certain.
        let mut copies: Vec<_> = carts.values.iter().flat_map(|cart| &cart.goods).collect();
        copies.sort_by_key(|goods| -goods.version);
        let mut newest = Numbering::new();
        for goods in copies {
            newest.add(goods.id, &**goods);
        }
        call.arg(newest.values.len());
        newest.values.iter().for_each(|goods| add_goods(&mut call, goods));
        call.arg(carts.values.len());
        carts.values.iter().for_each(|cart| add_cart(&mut call, cart, &newest));

        call.arg(tickets.len());
        let mut places = 1..;
        for (ticket, cart) in tickets.iter().zip(numbers) {
            let request = ticket.key.as_ref().map(|key| request_field(&ticket.buyer, key));
            call.arg((cart, &ticket.buyer, request.unwrap_or_default()));
            match ticket.hold {
                Some(_) => call.arg(places.next()),
                None => call.arg(""),
            };
        }
        for (ticket, (sn, intake)) in tickets.iter().filter_map(|ticket| Some((ticket, ticket.hold.as_ref()?))) {
            call.key(self.keys.status(*sn)).arg((sn.0, intake, request_value(*sn, ticket.fingerprint)));
        }
        let answers: String = call.run().await?;
        answers
            .lines()
            .map(|answer| admission(answer).ok_or_else(|| self.link.health.failed("an odd answer")))
            .collect()
    }
}

fn add_goods(call: &mut Call, goods: &Goods) {
    // Hidden goods must not give away their sale's window.
    let [starts, ends] = [goods.starts_at, goods.ends_at].map(|time| time.filter(|_| goods.approved));
    call.entry(goods.id, goods.limit_group_id).arg((goods.id, goods.version));
    call.arg((starts.unwrap_or_default().0, ends.map_or(limits::MAX_SAFE, |ends| ends.0)));
}

fn add_cart(call: &mut Call, cart: &Cart, newest: &Numbering<GoodsId, &Goods>) {
    let number = |id| newest.number(&id).unwrap_or_default();
    let outdated = cart.goods.iter().any(|goods| newest.values[number(goods.id) - 1].version != goods.version);
    let lines = Line::of(&cart.items, &cart.goods);
    call.arg((
        if outdated {
            "stale"
        } else if cart.barred {
            "barred"
        } else {
            ""
        },
        lines.len(),
    ));
    for line in &lines {
        call.arg((number(line.terms.goods_id), line.quantity));
    }
    call.arg(Line::by_group(&lines).count());
    for (group, quantity, limit) in Line::by_group(&lines) {
        let member = lines.iter().find(|line| line.terms.group == group).map_or(0, |line| line.terms.goods_id);
        call.arg((number(member), quantity, limit));
    }
}

fn admission(answer: &str) -> Option<Admission> {
    let mut words = answer.split(' ');
    let (verdict, mut number) = (words.next()?, || words.next()?.parse::<i64>().ok());
    let refusal = |code, detail, goods| Error::new(code, detail).of_goods(goods);
    Some(match verdict {
        "admitted" => Admission::Admitted,
        "sold_out" => Admission::Refused(refusal(Code::SoldOut, "not enough units are left", number()?)),
        "not_started" => Admission::Refused(refusal(Code::NotStarted, "the sale has not started", number()?)),
        "ended" => Admission::Refused(refusal(Code::Ended, "the sale has ended", number()?)),
        "limit_reached" => {
            let error = refusal(Code::LimitReached, "this would be more than one buyer may have", number()?);
            Admission::Refused(Error { sn: Some(Sn(number()?)).filter(|sn| sn.0 != 0), ..error })
        }
        "replay" => Admission::Replay { sn: Sn(number()?), fingerprint: number()? },
        "barred" => Admission::Barred,
        "open" => Admission::Open,
        "stale" => Admission::Stale,
        _ => return None,
    })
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

impl std::hash::Hash for Cart {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.identity().for_each(|line| line.hash(state));
    }
}
