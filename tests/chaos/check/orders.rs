//! P3, P4 and P5: every accepted order is settled, once, and stays as its buyer was told.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::{Sale, Violations};
use crate::chaos::books::{Books, Order};
use crate::chaos::history::{Answer, History, State, Visit};

pub fn check(sale: &Sale, history: &History, books: &Books, found: &mut Violations) {
    for (visit, keyed) in &sale.visits {
        let case = || format!("{visit:?}, stored as {keyed:?}");
        let numbers: BTreeSet<_> = visit.numbers().collect();
        for (_, answer) in &visit.answers {
            if let Answer::Wrong(reply) = answer {
                found.require(false, "Contract: every answer is one that its route may give", || reply.clone());
            }
        }

        for sn in &numbers {
            let order = books.orders.get(sn);
            let has_result = visit.states(*sn).any(|(_, state)| state != State::Pending);
            found.require(order.is_some(), "P3: every accepted order is stored", case);
            found.require(order.is_none() || has_result, "P3: every buyer learns the result", case);
            let Some(order) = order else { continue };
            found.require(sale.shaken || order.state != State::Failed, "P3: only a loss of Redis fails an order", case);
            let is_as_asked = order.buyer == visit.buyer && order.lines.len() == visit.lines.len();
            let is_as_asked = is_as_asked && visit.lines.iter().all(|line| order.lines.contains(line));
            found.require(is_as_asked, "P3: an order is what its buyer asked for", case);
            let is_the_one = order.key == visit.key || order.state == State::Failed;
            found.require(is_the_one, "P4: a second number for a key fails", case);
            stays_as_told(visit, order, history, found);
        }

        found.require(keyed.len() <= 1, "P4: a request key makes one order", case);
        found.require(keyed.is_empty() || visit.unsure || !numbers.is_empty(), "P4: a refusal makes no order", case);
        let mut since_first = visit.answers.iter().skip_while(|(_, answer)| !matches!(answer, Answer::Accepted(_)));
        let finds_first = numbers.len() <= 1 && !since_first.any(|(_, answer)| matches!(answer, Answer::Refused(_)));
        found.require(sale.shaken || finds_first, "P4: a repeated request finds the first order", case);
    }
}

fn stays_as_told(visit: &Visit, order: &Order, history: &History, found: &mut Violations) {
    let case = || format!("{visit:?}, stored as {order:?}");
    let (mut newest, mut since) = (State::Pending, visit.began);
    for (span, state) in visit.states(order.sn) {
        found.require(state.leads_to(order.state), "P5: MySQL never goes back on an answer", case);
        if newest.leads_to(state) {
            (newest, since) = (state, span.from);
        } else {
            found.require(history.redis_lost_data(since, span.to), "P5: a poll never shows an older state", case);
        }
    }
    let was_given_back = order.state == State::Cancelled || order.restocked;
    found.require(was_given_back == visit.gave_back.is_some(), "P5: units go back when asked, and only then", case);
    let is_overdue = order.state == State::Unpaid && order.pay_by < Timestamp::now();
    found.require(!is_overdue, "P2: an overdue order is closed", case);
}
