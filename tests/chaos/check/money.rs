//! P6: every payment pays its order or is refunded, and repeating a notice or a refund changes nothing.

use std::collections::{HashMap, HashSet};

use super::Violations;
use crate::chaos::books::{Books, Payment};
use crate::chaos::history::{Answer, History, State};

pub fn check(history: &History, books: &Books, found: &mut Violations) {
    let granted = answers_are_stored(history, books, found);
    let mut refunded = HashMap::<_, i64>::new();
    for (id, refund) in &books.refunds {
        *refunded.entry(&refund.payment_id).or_default() += refund.amount;
        let is_owed = books.payments.get(&refund.payment_id).is_some_and(|payment| !payment.paid);
        found.require(is_owed || granted.contains(id), "P4: a refund is made once", || format!("{id}: {refund:?}"));
    }
    for (id, payment) in &books.payments {
        let (order, refunded) = (books.orders.get(&payment.sn), refunded.get(id).copied().unwrap_or_default());
        let case = || format!("{id}: {payment:?}, {refunded} refunded, for {order:?}");
        if payment.paid {
            let pays = order.is_some_and(|order| {
                (&order.payment_id, order.amount_due, order.amount_refunded) == (id, payment.amount, refunded)
                    && State::Paid.leads_to(order.state)
            });
            found.require(pays, "P6: a payment that was taken has paid its order", case);
            found.require(refunded <= payment.amount, "P6: refunds never exceed the payment", case);
        } else {
            found.require(refunded == payment.amount, "P6: a payment that could not pay is refunded in full", case);
        }
    }
    for order in books.orders.values().filter(|order| State::Paid.leads_to(order.state)) {
        let has_money = books.payments.get(&order.payment_id).is_some_and(|paid| paid.paid && paid.sn == order.sn);
        found.require(has_money, "P6: a paid order has its payment", || format!("{order:?}"));
    }
}

/// Returns the refunds that the operator was granted.
fn answers_are_stored(history: &History, books: &Books, found: &mut Violations) -> HashSet<i64> {
    let mut granted = HashSet::new();
    for wave in &history.waves {
        let shaken = history.is_shaken(wave);
        for (_, answer) in wave.visits.iter().flat_map(|visit| &visit.answers) {
            let is_stored = match *answer {
                Answer::Payment { sn, ref id, amount, paid } => {
                    let order = books.orders.get(&sn);
                    let was_payable =
                        order.is_some_and(|order| (order.state, order.amount_due) == (State::Unpaid, amount));
                    found.require(shaken || !was_payable, "P6: the right amount pays an open order", || id.clone());
                    books.payments.get(id) == Some(&Payment { sn, amount, paid })
                }
                Answer::Refund { id, amount } => {
                    granted.insert(id);
                    books.refunds.get(&id).is_some_and(|refund| refund.amount == amount)
                }
                Answer::Confirmed(id) => books.refunds.get(&id).is_some_and(|refund| refund.completed),
                _ => continue,
            };
            found.require(is_stored, "P6: payments and refunds are stored as answered", || format!("{answer:?}"));
        }
    }
    granted
}
