//! The rules that depend on more than the order's state.

use std::collections::BTreeSet;

use proptest::prelude::*;

use super::*;
use crate::model::{DeliveryKind, Move, RefundState};

#[test]
fn an_order_closes_at_its_deadline_or_with_an_open_trade_after_the_grace() {
    for (situation, trade_seen_to, due) in
        [("unpaid", false, PAY_BY), ("trading", true, PAY_BY), ("trading", false, PAY_BY + GRACE)]
    {
        let mut case = Case { now: Time(due.0 - 1), ..Case::of(situation) };
        assert_eq!(case.answer(Action::Close { trade_seen_to }), "unpaid");
        assert_eq!(case.changes().deadlines, [(due, vec![case.sn])].into());
        case.now = due;
        assert_eq!(case.answer(Action::Close { trade_seen_to }), "closed");
    }
}

#[test]
fn a_trade_has_one_payer_and_is_followed_from_its_start_to_the_orders_end() {
    let mut case = Case::of("unpaid");
    case.apply(begin_trade("ann")).unwrap();
    assert_eq!(case.answer(begin_trade("bob")), "payment_begun");
    assert_eq!(case.answer(Action::Cancel { reason: None, trade_seen_to: true }), "cancelled");

    let Changes { deliveries, woken, .. } = case.changes();
    let followed: Vec<_> = deliveries.into_iter().map(|delivery| (delivery.lane.kind, delivery.subject)).collect();
    assert_eq!(followed, [(DeliveryKind::Trade, case.sn.to_string())]);
    assert_eq!(woken, followed);
}

#[test]
fn another_buyers_order_is_not_found() {
    let mut case = Case::of("unpaid");
    let sn = case.sn;
    let by = |buyer: &str| Command { buyer: Some(buyer.into()), ..Command::new(sn, Actor::Buyer, cancel()) };
    assert_eq!(case.command(&by("Ann")), Err(Error::order_not_found()));
    assert_eq!(summary(&case.command(&by("ann"))), "cancelled");
}

#[test]
fn only_units_that_return_to_stock_return_to_the_limit_and_only_if_their_terms_say_so() {
    for (situation, action, restores_limit, returned) in [
        ("unpaid", cancel(), true, 2),
        ("unpaid", cancel(), false, 0),
        ("overdue", close(), true, 2),
        ("unpaid", pay("first", 100), true, 0),
        ("paid", refund(None, false), true, 0),
        ("paid", refund(None, true), true, 2),
        ("paid", refund(None, true), false, 0),
    ] {
        let mut case = Case::of(situation);
        case.books.orders.get_mut(&case.sn).unwrap().items[0].restores_limit = restores_limit;
        case.apply(action.clone()).unwrap();
        let totals = case.changes().buyers.remove(&(1, "ann".into())).unwrap_or_default();
        assert_eq!(totals.returned, returned, "{action:?}");
    }
}

#[test]
fn a_payment_must_be_the_amount_due_in_the_orders_currency() {
    let mut case = Case::of("unpaid").after([amend(r#"{"amount_due": 80}"#)]);
    assert_eq!(case.answer(pay("total", 100)), "wrong_amount");
    let foreign = PaymentReport { currency: "USD".into(), ..report("foreign", 80) };
    assert_eq!(case.answer(Action::Pay(foreign)), "wrong_amount");
    assert_eq!(case.answer(pay("due", 80)), "paid");
    assert_eq!(case.answer(pay("due", 81)), "payment_conflict");
    assert_eq!(case.answer(refund(None, false)), "80 due");
}

#[test]
fn an_amendment_of_an_older_version_is_refused_unless_it_is_a_repeat() {
    let mut case = Case::of("unpaid").after([amend(r#"{"version": 1, "amount_due": 80}"#)]);
    assert_eq!(case.answer(amend(r#"{"version": 1, "amount_due": 70}"#)), "version_conflict");
    assert_eq!(case.answer(amend(r#"{"version": 1, "amount_due": 80}"#)), "unpaid");
    assert_eq!((case.order().amount_due, case.order().version), (80, 2));
}

#[test]
fn refunds_never_pass_what_was_paid_and_only_the_last_may_restock() {
    let mut case = Case::of("paid");
    assert_eq!(case.answer(keyed_refund("a", 60)), "60 due");
    assert_eq!(case.answer(keyed_refund("a", 40)), "idempotency_key_reused");
    assert_eq!(case.answer(refund(Some(41), false)), "refund_too_large");
    assert_eq!(case.answer(refund(Some(0), false)), "invalid_request");
    assert_eq!(case.answer(refund(Some(39), true)), "invalid_request");
    assert_eq!(case.answer(refund(Some(40), true)), "40 due");
    assert_eq!(case.answer(keyed_refund("a", 60)), "60 due");
    assert_eq!((case.order().state, case.order().amount_refunded), (State::Refunding, 100));
}

#[test]
fn the_last_refund_is_known_again_although_an_earlier_one_has_a_higher_number() {
    let mut case = Case { last_id: Sn(100), ..Case::of("paid") }.after([refund(Some(30), false)]);
    (case.last_id, case.now) = (Sn(10), case.now + Duration::from_secs(1));
    assert_eq!(case.answer(refund(None, false)), "70 due");
    assert_eq!(case.answer(refund(None, false)), "70 due");
}

#[test]
fn an_order_is_refunded_once_all_refunds_of_its_own_payment_are_confirmed() {
    let mut case = Case::of("paid").after([refund(Some(30), false), refund(None, false), pay("second", 100)]);
    assert_eq!(case.answer(confirm(Sn(3), "rest")), "70 completed");
    assert_eq!(case.order().state, State::Refunding);
    assert_eq!(case.answer(confirm(Sn(3), "other")), "illegal_transition");
    assert_eq!(case.answer(confirm(Sn(2), "part")), "30 completed");
    assert_eq!(case.order().state, State::Refunded);
}

#[test]
fn a_refund_of_nothing_needs_no_confirming() {
    let mut case = Case::of("unpaid").after([amend(r#"{"amount_due": 0}"#), pay("free", 0)]);
    assert_eq!(case.answer(refund(None, true)), "0 completed");
    assert_eq!(announced(&case.changes()), ["order.refunding", "refund.due", "refund.completed", "order.refunded"]);
}

#[test]
fn only_wechats_money_is_sent_back_by_a_delivery() {
    for (provider, deliveries) in [(Provider::Shop, 0), (Provider::Wechat, 1)] {
        let mut case = Case::of("closed");
        case.apply(Action::Pay(PaymentReport { provider, ..report("late", 100) })).unwrap();
        assert_eq!(case.changes().deliveries.len(), deliveries);
    }
}

fn any_action() -> impl Strategy<Value = Action> {
    let amount = || prop::sample::select(vec![0, 30, 70, 100]);
    prop_oneof![
        1 => prop::sample::select(vec![cancel(), close(), begin_trade("ann")]),
        1 => amount().prop_map(|amount| amend(&format!(r#"{{"amount_due": {amount}}}"#))),
        4 => (0..6, amount()).prop_map(|(id, amount)| pay(&format!("p{id}"), amount)),
        3 => (prop::option::of(amount()), any::<bool>()).prop_map(|(amount, restock)| refund(amount, restock)),
        1 => (0..3, amount()).prop_map(|(key, amount)| keyed_refund(&format!("k{key}"), amount)),
        4 => (1..30_i64).prop_map(|id| confirm(Sn(id), "done")),
    ]
}

proptest! {
    #[test]
    fn whatever_happens_no_money_is_kept_unearned_and_units_move_once(
        actions in prop::collection::vec(any_action(), 0..40),
    ) {
        let mut case = Case::of("unpaid");
        for action in actions {
            let _ = case.apply(action);
            case.now = case.now + Duration::from_secs(40);
        }

        let (changes, order) = (case.changes(), case.order());
        let taken: i64 = changes.payments.iter().map(|payment| payment.report.amount).sum();
        let returned: i64 = changes.refunds.values().map(|refund| refund.amount).sum();
        let own = || changes.refunds.values().filter(|refund| order.payment_id.as_ref() == Some(&refund.payment_id));
        let (kept, moves) = match order.state {
            State::Paid => (order.amount_due - order.amount_refunded, vec![Move::Sell]),
            State::Refunding | State::Refunded if order.restocked => (0, vec![Move::Sell, Move::Restock]),
            State::Refunding | State::Refunded => (0, vec![Move::Sell]),
            State::Cancelled | State::Closed => (0, vec![Move::Unlock]),
            State::Unpaid | State::Failed => (0, vec![]),
        };
        prop_assert_eq!(taken - returned, kept);
        prop_assert!(kept >= 0);
        prop_assert_eq!(changes.moves.iter().map(|(movement, _)| *movement).collect::<Vec<_>>(), moves);
        let waiting = own().any(|refund| refund.state == RefundState::Due);
        prop_assert!(order.state == State::Paid || waiting == (order.state == State::Refunding));
        let ids: BTreeSet<_> = changes.events.iter().map(|event| event.id).collect();
        prop_assert_eq!(ids.len(), changes.events.count);
    }
}
