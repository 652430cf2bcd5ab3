//! What one buyer, and the shop's backend on their behalf, do with one request key. Nothing is judged here.
//!
//! A step gives `None` when there is nothing to go on with: a refusal, a wrong answer or a stalled run.

use std::sync::atomic::Ordering::Relaxed;

use fastrand::Rng;
use jiff::Timestamp;
use tokio::time::sleep;

use super::history::{Answer, Sn, Span, State, Visit};
use super::traffic::{Exchange, SHORT_TIME_TO_PAY, Traffic};
use crate::support::*;

pub struct Visitor<'a> {
    traffic: &'a Traffic,
    buyer: Client,
    visit: &'a mut Visit,
}

impl<'a> Visitor<'a> {
    pub fn new(traffic: &'a Traffic, visit: &'a mut Visit) -> Self {
        Self { traffic, buyer: traffic.stranger.with_token(&buyer_token(&visit.buyer)), visit }
    }

    pub async fn act(&mut self, mut dice: Rng) -> Option<()> {
        let sn = self.order(&mut dice).await;
        self.visit.decided = Timestamp::now();
        let (sn, price) = (sn?, self.price());
        self.traffic.settled.fetch_add(1, Relaxed);
        match dice.u8(..100) {
            0..40 => return None,
            40..62 => drop(self.pay(sn, "a", price).await?),
            62..70 => self.cancel(sn).await?,
            70..75 => self.pay_and_cancel_at_once(sn).await?,
            75..79 => {
                for notice in ["a", "a", "b"] {
                    self.pay(sn, notice, price).await?;
                }
            }
            79..81 => drop(self.pay(sn, "a", price - 1).await?),
            81..86 => {
                sleep(SHORT_TIME_TO_PAY.mul_f64(0.8 + dice.f64() / 2.0)).await;
                self.pay(sn, "a", price).await?;
            }
            86..93 => self.pay_and_refund(sn, &mut dice).await?,
            _ => {
                sleep(Duration::from_millis(dice.u64(..2000))).await;
                return self.buy().await.map(drop);
            }
        }
        self.poll(sn).await.map(drop)
    }

    /// Creates the order, or finds it again, and waits for its result.
    pub async fn buy(&mut self) -> Option<Sn> {
        let sn = self.create().await?;
        self.result(sn).await
    }

    /// As [`Self::buy`], but a few hang up first, and a few pay without waiting for the result.
    async fn order(&mut self, dice: &mut Rng) -> Option<Sn> {
        if dice.u8(..100) < 4 {
            self.visit.unsure = true;
            self.traffic.try_once(&self.request(), Duration::from_micros(dice.u64(..5000))).await;
            dice.bool().then_some(())?;
        }
        let sn = self.create().await?;
        if dice.u8(..100) < 3 {
            self.pay(sn, "early", self.price()).await?;
        }
        self.result(sn).await
    }

    fn request(&self) -> Request {
        self.buyer.order(items(&self.visit.lines)).key(&self.visit.key)
    }

    fn price(&self) -> i64 {
        self.visit.lines.iter().map(|(_, quantity)| 100 * quantity).sum()
    }

    async fn create(&mut self) -> Option<Sn> {
        let exchange = self.traffic.ask(self.request()).await;
        self.visit.unsure |= exchange.as_ref().is_none_or(|exchange| exchange.repeated);
        let Exchange { span, reply, .. } = exchange?;
        if ["sold_out", "limit_reached"].contains(&reply.code()) {
            self.note(span, Answer::Refused(reply.code().into()));
            return None;
        }
        let sn = id(&self.expect(202, span, &reply)?["sn"]);
        self.note(span, Answer::Accepted(sn));
        // Status 2 does not say which state.
        if let Some(state) = state(&reply.json) {
            self.note(span, Answer::State(sn, state));
        }
        Some(sn)
    }

    async fn result(&mut self, sn: Sn) -> Option<Sn> {
        let (traffic, poll) = (self.traffic, self.buyer.poll(&sn.to_string()));
        let settled = async || traffic.ask(poll.clone()).await.filter(|exchange| exchange.reply["status"] != 1);
        sleep(Duration::from_millis(100)).await;
        // Only the first poll can show a step back.
        if self.poll(sn).await? == State::Pending {
            self.saw(sn, traffic.until(settled).await?)?;
        }
        Some(sn)
    }

    async fn poll(&mut self, sn: Sn) -> Option<State> {
        let exchange = self.traffic.ask(self.buyer.poll(&sn.to_string())).await?;
        self.saw(sn, exchange)
    }

    fn saw(&mut self, sn: Sn, Exchange { span, reply, .. }: Exchange) -> Option<State> {
        let state = state(self.expect(200, span, &reply)?).expect("a poll gives a state");
        self.note(span, Answer::State(sn, state));
        Some(state)
    }

    async fn cancel(&mut self, sn: Sn) -> Option<()> {
        let exchange = self.traffic.ask(self.buyer.cancel(&sn.to_string())).await?;
        self.cancelled(sn, exchange)
    }

    fn cancelled(&mut self, sn: Sn, exchange: Exchange) -> Option<()> {
        if exchange.reply.code() == "illegal_transition" {
            let state = exchange.reply["state"].as_str().and_then(State::named).expect("the refusal names a state");
            self.note(exchange.span, Answer::State(sn, state));
        } else {
            self.visit.gave_back = Some(exchange.span);
            self.saw(sn, exchange)?;
        }
        Some(())
    }

    fn payment(&self, sn: Sn, notice: &str, amount: i64) -> Request {
        let body = json!({"payment_id": format!("pay-{sn}-{notice}"), "amount": amount});
        self.traffic.service.post(&format!("/orders/{sn}/payments"), body)
    }

    /// Whether it paid the order.
    async fn pay(&mut self, sn: Sn, notice: &str, amount: i64) -> Option<bool> {
        let exchange = self.traffic.ask(self.payment(sn, notice, amount)).await?;
        self.paid(sn, amount, exchange)
    }

    fn paid(&mut self, sn: Sn, amount: i64, Exchange { span, reply, .. }: Exchange) -> Option<bool> {
        let payment = self.expect(200, span, &reply)?;
        let (id, paid) = (payment["payment_id"].as_str().unwrap().to_owned(), payment["outcome"] == "paid");
        self.note(span, Answer::Payment { sn, id, amount, paid });
        if paid {
            self.note(span, Answer::State(sn, State::Paid));
        }
        Some(paid)
    }

    async fn pay_and_cancel_at_once(&mut self, sn: Sn) -> Option<()> {
        let (payment, cancel) = (self.payment(sn, "a", self.price()), self.buyer.cancel(&sn.to_string()));
        let (payment, cancel) = tokio::join!(self.traffic.ask(payment), self.traffic.ask(cancel));
        self.paid(sn, self.price(), payment?)?;
        self.cancelled(sn, cancel?)
    }

    async fn pay_and_refund(&mut self, sn: Sn, dice: &mut Rng) -> Option<()> {
        self.pay(sn, "a", self.price()).await?.then_some(())?;
        let (whole, restock) = [(false, false), (true, false), (true, true)][dice.usize(..3)];
        let amount = if whole { self.price() } else { 30 };
        let body = json!({"amount": amount, "restock": restock});
        let refund = self.traffic.admin.post(&format!("/orders/{sn}/refunds"), body).key(&format!("refund-{sn}"));
        let Exchange { span, reply, .. } = self.traffic.ask(refund).await?;
        let id = id(&self.expect(201, span, &reply)?["id"]);
        self.note(span, Answer::Refund { id, amount });
        self.visit.gave_back = restock.then_some(span);

        let confirm = self.traffic.service.post(&format!("/refunds/{id}/confirm"), json!({"provider_id": "back"}));
        let Exchange { span, reply, .. } = self.traffic.ask(confirm).await?;
        self.expect(200, span, &reply)?;
        self.note(span, Answer::Confirmed(id));
        self.note(span, Answer::State(sn, if whole { State::Refunded } else { State::Paid }));
        Some(())
    }

    fn expect<'r>(&mut self, status: u16, span: Span, reply: &'r Reply) -> Option<&'r Value> {
        if reply.status != status {
            self.note(span, Answer::Wrong(format!("{reply:?}")));
        }
        (reply.status == status).then_some(&reply.json)
    }

    fn note(&mut self, span: Span, answer: Answer) {
        self.visit.answers.push((span, answer));
    }
}

fn id(text: &Value) -> i64 {
    text.as_str().and_then(|text| text.parse().ok()).expect("an id is a string of digits")
}

fn state(answer: &Value) -> Option<State> {
    match answer["status"].as_i64()? {
        1 => Some(State::Pending),
        3 => Some(State::Failed),
        _ => State::named(answer["order"]["state"].as_str()?),
    }
}
