//! The gate's check of a batch of orders. `admit.lua` has the rules.

use std::sync::Arc;

use super::Gate;
use super::batch::Batch;
use super::call::script;
use super::keys::request_value;
use crate::model::{Code, Error, Goods, RequestKey, Result, Sn, Time, Wanted, to_json};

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
        let batch = Batch::of(tickets);
        let mut call = self.call(script!("admit.lua"))?;
        call.arg((self.pending_ttl.as_millis() as u64, to_json(&batch))).key(&self.keys.requests(Time::now()));
        for goods in &batch.newest {
            call.entry(goods.id, goods.limit_group_id);
        }
        for ticket in batch.places.iter().map(|&place| &tickets[place]) {
            if let Some((sn, intake)) = &ticket.hold {
                call.key(self.keys.status(*sn)).arg((sn.0, intake, request_value(*sn, ticket.fingerprint)));
            }
        }
        let answers: String = call.run().await?;

        let placed = batch.places.into_iter().zip(answers.lines().map(admission));
        let mut admissions = vec![None; tickets.len()];
        placed.for_each(|(place, admission)| admissions[place] = admission);
        admissions.into_iter().collect::<Option<_>>().ok_or_else(|| self.link.health.failed("an odd answer"))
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
