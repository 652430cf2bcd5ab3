//! Every action in every situation.

use std::collections::BTreeSet;

use super::*;
use crate::model::Code;

/// `trading` is unpaid with a trade at WeChat. `pending` and `unknown` are not stored, with a recent and an old number.
const SITUATIONS: &str = "unpaid overdue trading paid cancelled closed refunding refunded failed pending unknown";

/// Action | situations | answer | the new state | how units move | events
const TABLE: &str = "
cancel   | unpaid overdue                 | cancelled          | cancelled | Unlock  | order.cancelled
cancel   | cancelled                      | cancelled
cancel   | trading                        | payment_begun
cancel   | paid closed refunding refunded failed | illegal_transition

close    | overdue                        | closed             | closed    | Unlock  | order.closed
close    | unpaid trading                 | unpaid
close    | paid                           | paid
close    | cancelled                      | cancelled
close    | closed                         | closed
close    | refunding                      | refunding
close    | refunded                       | refunded
close    | failed                         | failed

reprice  | unpaid overdue                 | unpaid             |           |         | order.updated
reprice  | trading                        | payment_begun
reprice  | paid cancelled closed refunding refunded failed | illegal_transition

annotate | unpaid overdue trading         | unpaid             |           |         | order.updated
annotate | paid                           | paid               |           |         | order.updated
annotate | cancelled                      | cancelled          |           |         | order.updated
annotate | closed                         | closed             |           |         | order.updated
annotate | refunding                      | refunding          |           |         | order.updated
annotate | refunded                       | refunded           |           |         | order.updated
annotate | failed                         | illegal_transition

trade    | unpaid trading                 | unpaid
trade    | overdue                        | payment_expired
trade    | paid cancelled closed refunding refunded failed | illegal_transition

pay      | unpaid overdue trading         | paid               | paid      | Sell    | order.paid
underpay | unpaid overdue trading         | wrong_amount       |           |         | refund.due
pay underpay | paid refunding refunded    | already_paid       |           |         | refund.due
pay underpay | cancelled closed           | late               |           |         | refund.due
pay underpay | failed                     | order_failed       |           |         | refund.due
pay underpay | pending unknown            | unknown_order      |           |         | refund.due

part     | paid                           | 30 due             |           |         | order.updated refund.due
refund   | paid                           | 100 due            | refunding |         | order.refunding refund.due
restock  | paid                           | 100 due            | refunding | Restock | order.refunding refund.due
part refund restock | unpaid overdue trading cancelled closed refunding refunded failed | illegal_transition

confirm  | refunding                      | 100 completed      | refunded  |         | refund.completed order.refunded
confirm  | refunded                       | 100 completed
confirm  | unpaid overdue trading paid cancelled closed failed pending unknown | not_found

cancel close reprice annotate trade part refund restock | pending | order_pending
cancel close reprice annotate trade part refund restock | unknown | order_not_found
";

fn actions() -> Vec<(&'static str, Action)> {
    vec![
        ("cancel", cancel()),
        ("close", close()),
        ("reprice", amend(r#"{"amount_due": 80}"#)),
        ("annotate", amend(r#"{"shop_metadata": {"parcel": 7}}"#)),
        ("trade", begin_trade("ann")),
        ("pay", pay("new", 100)),
        ("underpay", pay("new", 99)),
        ("part", keyed_refund("key", 30)),
        ("refund", refund(None, false)),
        ("restock", refund(None, true)),
        ("confirm", confirm(Sn(2), "done")),
    ]
}

#[test]
fn every_action_in_every_state_does_what_the_table_says_and_a_repeat_changes_nothing() {
    let mut states = BTreeSet::new();
    for situation in SITUATIONS.split(' ') {
        for (name, action) in actions() {
            let (mut case, cell) = (Case::of(situation), format!("{name} when {situation}"));
            let before = case.state();
            states.extend(before.map(Word::word));

            let outcome = case.apply(action.clone());

            let changes = case.changes();
            let new_state = case.state().filter(|state| Some(*state) != before).map_or("", Word::word);
            let moves: String = changes.moves.iter().map(|(movement, _)| format!("{movement:?}")).collect();
            let seen = [&summary(&outcome), new_state, &moves, &announced(&changes).join(" ")];
            assert_eq!(seen, expected(name, situation), "{cell}");
            if let Err(error) = &outcome {
                assert_no_change(changes, &cell);
                let named = [Code::IllegalTransition, Code::PaymentBegun].contains(&error.code);
                assert_eq!(error.state, before.filter(|_| named), "{cell}");
            }

            let order = case.books.orders.clone();
            assert_eq!(case.apply(action), outcome, "{cell}, repeated");
            assert_no_change(case.changes(), &format!("{cell}, repeated"));
            assert_eq!(case.books.orders, order, "{cell}, repeated");
        }
    }
    assert_eq!(states, State::ALL.iter().map(|state| state.word()).collect());
}

fn expected(action: &str, situation: &str) -> [&'static str; 4] {
    let rows = TABLE.lines().filter(|row| !row.is_empty()).map(|row| row.split('|').map(str::trim).collect::<Vec<_>>());
    let lists = |names: &str, name| names.split(' ').any(|listed| listed == name);
    let rows: Vec<_> = rows.filter(|row| lists(row[0], action) && lists(row[1], situation)).collect();
    assert_eq!(rows.len(), 1, "the table needs one row for {action} when {situation}");
    [2, 3, 4, 5].map(|column| rows[0].get(column).copied().unwrap_or_default())
}

/// An order that is not due yet gets its deadline back, which is no change to the order.
fn assert_no_change(changes: Changes, cell: &str) {
    let changes = Changes { deadlines: Default::default(), ..changes };
    assert_eq!(format!("{changes:?}"), format!("{:?}", Changes::default()), "{cell}");
}
