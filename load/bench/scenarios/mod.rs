//! The scenarios, in the order in which they run. Each starts its own systems, checks its answers and ends in the audit.

mod after_order;
mod answers;
mod latency;
mod recovery;
mod routes;
mod search;
mod size;
mod store;

use std::fmt::{self, Display};

use anyhow::Result;
use clap::ValueEnum;

use crate::bench::Bench;

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Scenario {
    /// 100,000 buyers for 100,000 units of one item
    Store,
    /// Creates after the sell-out and before the opening
    Refuse,
    /// Polls of pending, stored and paid orders; my-order; a goods page
    Poll,
    /// Create to result, beside 1,000 orders a second
    Latency,
    /// 300,000 buyers for 5,000 units, with the winners polling
    Rush,
    /// 1,000 goods at once; three lines an order
    Shapes,
    /// 2 APIs and 4 consumers on one item
    Fleet,
    /// 1 and 4 consumers, 10 ms from MySQL, with batches of 100
    Backlog,
    /// 100,000 orders that fall due together
    Close,
    /// Payments for one item
    Pay,
    /// Events to a local subscriber
    Webhook,
    /// Killed processes and returning servers
    Recovery,
    /// Every other route and command
    Routes,
    /// Searches of 100,000 goods
    Search,
    /// A sale of 1,000,000; pages and whole passes at 100,000 and 1,000,000 orders
    Size,
    /// Memory with 1,000,000 orders queued
    Queued,
}

impl Scenario {
    /// The chosen scenarios (all, if none is), and those whose figures they are compared with.
    pub fn with_baselines(chosen: &[Self]) -> impl Iterator<Item = Self> {
        let needed = |scenario: &Self| chosen.iter().any(|one| one == scenario || one.baseline() == Some(*scenario));
        Self::value_variants().iter().copied().filter(move |scenario| chosen.is_empty() || needed(scenario))
    }

    fn baseline(self) -> Option<Self> {
        match self {
            Self::Poll => Some(Self::Refuse),
            Self::Shapes | Self::Fleet | Self::Close | Self::Pay | Self::Size => Some(Self::Store),
            _ => None,
        }
    }

    pub async fn run(self, bench: &Bench) -> Result<()> {
        match self {
            Self::Store => store::one_item(bench).await,
            Self::Refuse => answers::refuse(bench).await,
            Self::Poll => answers::poll(bench).await,
            Self::Latency => latency::steady(bench).await,
            Self::Rush => latency::rush(bench).await,
            Self::Shapes => store::shapes(bench).await,
            Self::Fleet => store::fleet(bench).await,
            Self::Backlog => store::backlog(bench).await,
            Self::Close => after_order::close(bench).await,
            Self::Pay => after_order::pay(bench).await,
            Self::Webhook => after_order::webhook(bench).await,
            Self::Recovery => recovery::run(bench).await,
            Self::Routes => routes::run(bench).await,
            Self::Search => search::run(bench).await,
            Self::Size => size::stored(bench).await,
            Self::Queued => size::queued(bench).await,
        }
    }
}

impl Display for Scenario {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&format!("{self:?}").to_lowercase())
    }
}
