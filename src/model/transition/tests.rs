//! One order of two units at 50, and what commands do to it. `table` has every state and action.

mod rules;
mod table;

use std::mem::take;

use super::*;
use crate::model::{Intake, Line, Provider, Reason, State, Terms, Word};

const CREATED: Time = Time(1_800_000_000_000);
const PAY_BY: Time = Time(CREATED.0 + 600_000);
const GRACE: Duration = Duration::from_secs(120);

struct Case {
    books: Books,
    sn: Sn,
    now: Time,
    rules: Rules,
    last_id: RecordId,
}

impl Case {
    /// A situation by name: a state, or one of the cases that a state does not tell apart.
    fn of(situation: &str) -> Self {
        let mut case = Self::unpaid();
        let way_there = match situation {
            "unpaid" => vec![],
            "trading" => vec![begin_trade("ann")],
            "cancelled" => vec![cancel()],
            "paid" => vec![pay("first", 100)],
            "refunding" => vec![pay("first", 100), refund(Some(100), false)],
            "refunded" => vec![pay("first", 100), refund(Some(100), false), confirm(Sn(2), "done")],
            "overdue" => return Self { now: PAY_BY, ..case },
            "closed" => return Self::of("overdue").after([close()]),
            "pending" => return Self { books: Books::default(), ..case },
            "unknown" => return Self { now: CREATED + Duration::from_secs(7200), ..Self::of("pending") },
            "failed" => {
                let order = Order::failed(&intake(), Reason::SoldOut.into(), &case.rules.deployment);
                case.books.orders.insert(case.sn, order);
                vec![]
            }
            other => panic!("there is no situation {other}"),
        };
        case.after(way_there)
    }

    fn unpaid() -> Self {
        let (intake, deployment) = (intake(), Deployment::example());
        let items = vec![intake.lines[0].item(Some("main".into()), 2)];
        let orders = [(intake.sn, Order::unpaid(&intake, items, &deployment, CREATED))].into_iter().collect();
        let rules = Rules { deployment, pay_grace: GRACE, trade_check: Duration::from_secs(15) };
        Self { books: Books { orders, ..Books::default() }, sn: intake.sn, now: CREATED, rules, last_id: Sn(0) }
    }

    /// With those actions done, and their changes written.
    fn after(mut self, actions: impl IntoIterator<Item = Action>) -> Self {
        for action in actions {
            self.apply(action).unwrap();
        }
        self.changes();
        self
    }

    /// The first command's records have the id 1, the second's 2, and so on.
    fn apply(&mut self, action: Action) -> Result<Outcome> {
        self.command(&Command::new(self.sn, Actor::Operator, action))
    }

    fn command(&mut self, command: &Command) -> Result<Outcome> {
        self.last_id.0 += 1;
        self.books.apply(command, self.last_id, &self.rules, self.now)
    }

    /// The outcome in a word or two.
    fn answer(&mut self, action: Action) -> String {
        summary(&self.apply(action))
    }

    fn changes(&mut self) -> Changes {
        take(&mut self.books.changes)
    }

    fn order(&self) -> &Order {
        &self.books.orders[&self.sn]
    }

    fn state(&self) -> Option<State> {
        self.books.orders.get(&self.sn).map(|order| order.state)
    }
}

fn summary(outcome: &Result<Outcome>) -> String {
    match outcome {
        Ok(Outcome::Order(order)) => order.state.word().into(),
        Ok(Outcome::Payment(payment)) => payment.reason.map_or(payment.outcome.word(), Word::word).into(),
        Ok(Outcome::Refund(refund)) => format!("{} {}", refund.amount, refund.state.word()),
        Err(error) => error.code.word().into(),
    }
}

fn announced(changes: &Changes) -> Vec<&'static str> {
    changes.events.iter().map(|event| event.kind.word()).collect()
}

fn intake() -> Intake {
    let (sku, name) = (None, "Tea".into());
    let terms =
        Terms { goods_id: 1, group: 1, sku, name, price: 50, limit: Some(2), restores_limit: true, pay_within_s: 600 };
    let lines = vec![Line { quantity: 2, terms }];
    Intake { sn: Sn::first_at(CREATED), buyer: "ann".into(), created_ms: CREATED.0, lines, ..Intake::default() }
}

fn cancel() -> Action {
    Action::Cancel { reason: None, trade_seen_to: false }
}

fn close() -> Action {
    Action::Close { trade_seen_to: false }
}

fn amend(json: &str) -> Action {
    Action::Amend(serde_json::from_str(json).unwrap())
}

fn begin_trade(payer: &str) -> Action {
    Action::BeginTrade { payer: payer.into() }
}

fn report(payment_id: &str, amount: i64) -> PaymentReport {
    let (payment_id, currency) = (payment_id.into(), "CNY".into());
    let (provider, paid_at) = (Provider::Shop, CREATED);
    PaymentReport { payment_id, amount, currency, provider, trade_no: None, openid: None, paid_at }
}

fn pay(payment_id: &str, amount: i64) -> Action {
    Action::Pay(report(payment_id, amount))
}

fn refund(amount: Option<i64>, restock: bool) -> Action {
    Action::Refund { request: RefundRequest { amount, reason: None, restock }, key: None }
}

fn keyed_refund(key: &str, amount: i64) -> Action {
    Action::Refund { request: RefundRequest { amount: Some(amount), ..Default::default() }, key: Some(key.into()) }
}

fn confirm(id: RecordId, provider_id: &str) -> Action {
    Action::ConfirmRefund { id, provider_id: provider_id.into(), at: CREATED }
}
