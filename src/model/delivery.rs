//! Work that can fail on its own later. Each piece climbs one retry ladder, and ends delivered or dead.

use std::str::FromStr;
use std::time::Duration;

use super::{EventType, Time};

pub type WebhookId = i64;

words! {
    DeliveryKind {
        Webhook = "webhook",
        Search = "search",
        Refund = "refund",
        Trade = "trade",
        Intake = "intake",
    }
}

impl DeliveryKind {
    /// A buyer's money may hang on these, so they are neither discarded nor pruned.
    pub const OWED: [Self; 2] = [Self::Refund, Self::Trade];
}

/// Deliveries that share a destination. One lane never delays another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lane {
    pub kind: DeliveryKind,
    /// Zero but for webhooks.
    pub webhook_id: WebhookId,
}

impl Lane {
    pub fn of_webhook(webhook_id: WebhookId) -> Self {
        Self { kind: DeliveryKind::Webhook, webhook_id }
    }
}

impl From<DeliveryKind> for Lane {
    fn from(kind: DeliveryKind) -> Self {
        Self { kind, webhook_id: 0 }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Delivery {
    pub id: i64,
    pub lane: Lane,
    /// An event id, order number or refund id. A lane holds one delivery for each.
    pub subject: String,
    pub payload: Vec<u8>,
    pub dead: bool,
    /// Failures in a row.
    pub attempts: i64,
    pub next: Time,
    pub last_status: Option<i64>,
    pub last_error: Option<String>,
    pub created: Time,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Attempt {
    Delivered,
    /// Nothing failed, but it is not finished.
    Again(Time),
    Failed {
        status: Option<u16>,
        error: String,
    },
    /// Only a person can help.
    Hopeless(String),
}

impl Attempt {
    pub fn failed(error: impl ToString) -> Self {
        Self::Failed { status: None, error: error.to_string() }
    }
}

impl Delivery {
    pub fn new(lane: impl Into<Lane>, subject: impl ToString, payload: impl Into<Vec<u8>>, now: Time) -> Self {
        Self {
            id: 0,
            lane: lane.into(),
            subject: subject.to_string(),
            payload: payload.into(),
            dead: false,
            attempts: 0,
            next: now,
            last_status: None,
            last_error: None,
            created: now,
        }
    }

    /// What is left to do after an attempt. `jitter`, from 0 to 1, keeps deliveries that failed together from all
    /// coming back together.
    pub fn after(self, attempt: Attempt, ladder: &Ladder, now: Time, jitter: f64) -> Option<Self> {
        let (wait, status, error) = match attempt {
            Attempt::Delivered => return None,
            Attempt::Again(next) => {
                return Some(Self { next, attempts: 0, last_status: None, last_error: None, ..self });
            }
            Attempt::Failed { status, error } => (ladder.0.get(self.attempts as usize), status, error),
            Attempt::Hopeless(error) => (None, None, error),
        };
        Some(Self {
            dead: wait.is_none(),
            attempts: self.attempts + 1,
            next: now + wait.map_or(Duration::ZERO, |wait| wait.mul_f64(1.0 + jitter / 10.0)),
            last_status: status.map(i64::from),
            last_error: Some(error.chars().take(500).collect()),
            ..self
        })
    }
}

/// The waits between a delivery's attempts.
#[derive(Clone, Debug)]
pub struct Ladder(Vec<Duration>);

impl FromStr for Ladder {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let wait =
            |text: &str| humantime::parse_duration(text.trim()).ok().filter(|wait| wait.as_secs() <= 365 * 86_400);
        let waits = text.split(',').map(wait).collect::<Option<_>>();
        waits.map(Self).ok_or_else(|| "expected waits of up to a year, separated by commas, such as 1s,30s,5m".into())
    }
}

#[derive(Clone, Debug)]
pub struct Webhook {
    pub id: WebhookId,
    pub url: String,
    pub secret: secrecy::SecretString,
    pub events: Vec<EventType>,
    /// It hears of the outbox rows above this one.
    pub after_outbox_id: i64,
    pub created: Time,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_delivery_waits_each_rung_and_is_then_dead() {
        let ladder = "1s, 1m".parse().unwrap();
        let fail = |delivery: Delivery| delivery.after(Attempt::failed("refused"), &ladder, Time(0), 0.0).unwrap();
        let first = fail(Delivery::new(DeliveryKind::Search, 1, "", Time(0)));
        let second = fail(first.clone());
        let third = fail(second.clone());
        assert_eq!([first.next, second.next], [Time(1000), Time(60_000)]);
        assert_eq!([first.dead, second.dead, third.dead], [false, false, true]);
        assert_eq!((third.attempts, third.last_error.as_deref()), (3, Some("refused")));
    }
}
