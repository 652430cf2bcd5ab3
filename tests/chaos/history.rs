//! What the clients asked and were told, and when.

use std::collections::BTreeMap;

use jiff::Timestamp;

pub type Sn = i64;

pub struct History {
    pub waves: Vec<Wave>,
    /// From the oldest write that Redis lost to the moment that it served again.
    pub redis_losses: Vec<Span>,
}

/// One small sale, with goods and buyers of its own, so that a loss of Redis excuses only the sales that it met.
pub struct Wave {
    pub number: usize,
    /// One for each goods.
    pub stock: Vec<Cap>,
    /// One for each limit group.
    pub limits: Vec<Cap>,
    pub visits: Vec<Visit>,
    /// The units of each goods that MySQL had left when all faults were over, and the buyers who then came for them.
    pub left: BTreeMap<i64, i64>,
    pub fresh: Vec<Visit>,
}

/// So many units of these goods together.
pub struct Cap {
    pub goods: Vec<i64>,
    pub units: i64,
}

/// One request key of one buyer, and all that followed from it.
#[derive(Debug, Default)]
pub struct Visit {
    pub buyer: String,
    pub key: String,
    /// Goods and quantity.
    pub lines: Vec<(i64, i64)>,
    pub began: Timestamp,
    /// When the buyer had a refusal or a result, or went away.
    pub decided: Timestamp,
    /// Whether a request went without an answer, and so may have had an effect at any time since.
    pub unsure: bool,
    /// The cancel or the refund that put its units back on sale.
    pub gave_back: Option<Span>,
    pub answers: Vec<(Span, Answer)>,
}

/// For an answer: from the first attempt at its request.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub from: Timestamp,
    pub to: Timestamp,
}

#[derive(Debug)]
pub enum Answer {
    Accepted(Sn),
    Refused(String),
    State(Sn, State),
    Payment {
        sn: Sn,
        id: String,
        amount: i64,
        paid: bool,
    },
    Refund {
        id: i64,
        amount: i64,
    },
    Confirmed(i64),
    /// One that the contract does not allow.
    Wrong(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Pending,
    Unpaid,
    Paid,
    Cancelled,
    Closed,
    Refunding,
    Refunded,
    Failed,
}

impl State {
    /// In the order of their numbers in MySQL, from 1.
    pub const STORED: [Self; 7] =
        [Self::Unpaid, Self::Paid, Self::Cancelled, Self::Closed, Self::Refunding, Self::Refunded, Self::Failed];

    pub fn named(word: &str) -> Option<Self> {
        Self::STORED.into_iter().find(|state| format!("{state:?}").eq_ignore_ascii_case(word))
    }

    /// Whether an order in this state may be in that one later.
    pub fn leads_to(self, later: Self) -> bool {
        match self {
            Self::Pending => true,
            Self::Unpaid => !matches!(later, Self::Pending | Self::Failed),
            Self::Paid => matches!(later, Self::Paid | Self::Refunding | Self::Refunded),
            Self::Refunding => matches!(later, Self::Refunding | Self::Refunded),
            Self::Cancelled | Self::Closed | Self::Refunded | Self::Failed => later == self,
        }
    }
}

impl Cap {
    pub fn share_of(&self, lines: &[(i64, i64)]) -> i64 {
        lines.iter().filter(|(goods, _)| self.goods.contains(goods)).map(|(_, quantity)| quantity).sum()
    }
}

impl Wave {
    pub fn everybody(&self) -> impl Iterator<Item = &Visit> {
        self.visits.iter().chain(&self.fresh)
    }
}

impl Visit {
    /// The number in each `202`.
    pub fn numbers(&self) -> impl Iterator<Item = Sn> {
        self.answers.iter().filter_map(|(_, answer)| if let Answer::Accepted(sn) = answer { Some(*sn) } else { None })
    }

    pub fn states(&self, order: Sn) -> impl Iterator<Item = (Span, State)> {
        self.answers.iter().filter_map(move |(span, answer)| match answer {
            Answer::State(sn, state) if *sn == order => Some((*span, *state)),
            _ => None,
        })
    }
}

impl History {
    pub fn redis_lost_data(&self, from: Timestamp, to: Timestamp) -> bool {
        self.redis_losses.iter().any(|loss| loss.from <= to && from <= loss.to)
    }

    /// Whether Redis lost data while the wave was on sale. Its gate may then have admitted too many.
    pub fn is_shaken(&self, wave: &Wave) -> bool {
        let from = wave.visits.iter().map(|visit| visit.began).min();
        let to = wave.visits.iter().map(|visit| visit.decided).max();
        from.zip(to).is_some_and(|(from, to)| self.redis_lost_data(from, to))
    }

    pub fn summary(&self) -> String {
        let visits = || self.waves.iter().flat_map(|wave| &wave.visits);
        format!(
            "{} sales, of which {} met a loss of Redis; {} request keys, {} accepted, {} with an unanswered request",
            self.waves.len(),
            self.waves.iter().filter(|wave| self.is_shaken(wave)).count(),
            visits().count(),
            visits().filter(|visit| visit.numbers().next().is_some()).count(),
            visits().filter(|visit| visit.unsure).count(),
        )
    }
}
