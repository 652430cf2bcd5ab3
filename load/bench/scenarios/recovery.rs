//! How soon a sale is whole again, with every buyer's order stored and announced, after a fault in the middle of it.

use std::cell::Cell;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use flashsale::local::Server;
use tokio::time::sleep;

use crate::bench::Bench;
use crate::crowd::Crowd;
use crate::http::{Connection, Request};
use crate::node::Node;
use crate::report::Bound::AtMost;
use crate::sale::{Plan, Sale};
use crate::system::System;
use crate::wait::until_count;

const OUTAGE: Duration = Duration::from_secs(3);
const RETRY_PAUSE: Duration = Duration::from_millis(200);
/// Buyers arrive at 2,000 a second, so the fault finds orders at every stage and leaves little backlog.
const GAP: Duration = Duration::from_micros(500);

enum Fault<'a> {
    /// Killed and started again at once. The time runs from the kill.
    Killed(&'a Node),
    /// Killed, and started again after `OUTAGE`. The time runs from when it serves clients.
    Returning(&'a Server),
}

impl Fault<'_> {
    fn figure(&self) -> String {
        match self {
            Self::Killed(node) => format!("whole again after a killed {}", node.role),
            Self::Returning(server) => format!("whole again after {} returns", server.name()),
        }
    }

    /// Returns the moment that the time runs from.
    async fn strike(&self) -> Result<Instant> {
        match self {
            Self::Killed(node) => {
                let killed = Instant::now();
                node.restart().await.map(|()| killed)
            }
            Self::Returning(server) => {
                server.kill();
                sleep(OUTAGE).await;
                server.restart().await.map(|()| Instant::now())
            }
        }
    }
}

pub async fn run(bench: &Bench) -> Result<()> {
    let (round, system) = (bench.once(), bench.start(&["api", "consumer", "worker"]).await?);
    let mut faults: Vec<_> = system.nodes.iter().map(Fault::Killed).collect();
    match bench.backends.private() {
        Some(own) => faults.extend([&own.redis, &own.mysql, &own.kafka].map(Fault::Returning)),
        None => eprintln!("  returning servers are left out: only private ones are ever killed"),
    }
    for fault in faults {
        let time = sale_through(&system, round.size(4000), &fault).await.with_context(|| fault.figure())?;
        round.seconds(&fault.figure(), time);
        bench.goal(&fault.figure(), AtMost(15.0));
        system.audit().await?;
    }
    Ok(())
}

async fn sale_through(system: &System<'_>, buyers: usize, fault: &Fault<'_>) -> Result<Duration> {
    // Units to spare: after Redis loses a moment's writes, a repeated request may briefly hold a second one.
    let sale = Sale::open(system, Plan { units: 2 * buyers, ..Plan::one_item(buyers) }).await?;
    let (address, accepted) = (system.buyer_addresses()[0], Cell::new(0));
    let crowd = Crowd::gather(&[address]).await?;
    let opening = Instant::now();
    let order = async |connection: &mut Connection, buyer: usize| {
        tokio::time::sleep_until((opening + GAP * buyer.try_into()?).into()).await;
        insist(connection, address, &sale.creates[buyer]).await?;
        accepted.update(|count| count + 1);
        Ok(())
    };
    let strike = async {
        until_count("the middle of the sale", buyers / 2, async || Ok(accepted.get())).await?;
        ensure!(accepted.get() < buyers, "the sale was over before the fault");
        fault.strike().await
    };
    let ((), since) = tokio::try_join!(crowd.take_turns(buyers, order), strike)?;
    // The API may need a moment to find MySQL again.
    until_count("stored units", buyers, async || Ok(sale.units(system, "locked").await.unwrap_or(0))).await?;
    sale.stored(system).await?;
    sale.published(system, 1).await?;
    Ok(since.elapsed())
}

/// Repeats a create under its key, as an app does after a `503` or a broken connection.
async fn insist(connection: &mut Connection, address: SocketAddr, create: &Request) -> Result<()> {
    loop {
        match connection.ask(create).await {
            Ok(answer) if answer.status != 503 => return answer.sn().map(drop),
            _ => sleep(RETRY_PAUSE).await,
        }
        if let Ok(reopened) = Connection::open(address).await {
            *connection = reopened;
        }
    }
}
