//! How long a buyer waits for the result: in a steady sale, and in a rush for few units.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tokio::sync::{Mutex, mpsc};
use tokio::time::{Instant, sleep, sleep_until};

use crate::bench::Bench;
use crate::crowd::Crowd;
use crate::http::{Connection, DONE, PENDING, Request, SOLD_OUT};
use crate::report::Bound::AtMost;
use crate::sale::{Plan, Sale};
use crate::system::{System, of_yardstick};

const GAP: Duration = Duration::from_millis(1);
/// Were everybody to poll this eagerly, the polls would be the load.
const ONE_POLLS_IN: usize = 5;
const WAITING: &str = "?wait=30";

pub async fn steady(bench: &Bench) -> Result<()> {
    const POLLING: &str = "create to result";
    let systems = bench.contenders().await?;
    let polling = systems.iter().map(|system| (system, POLLING, ""));
    let ways: Vec<_> = polling.chain([(&systems[0], "create to result with ?wait", WAITING)]).collect();
    for round in bench.rounds() {
        for &(system, figure, query) in &ways {
            let times = paced_sale(system, round.size(4000), query).await?;
            round.latency(&system.figure(&format!("{figure}, median")), &times, 0.5);
            round.latency(&system.figure(&format!("{figure}, p99")), &times, 0.99);
        }
    }
    for (figure, factor) in [(format!("{POLLING}, median"), 1.5), (format!("{POLLING}, p99"), 3.0)] {
        bench.ratio_goal(&figure, AtMost(factor), &of_yardstick(&figure));
    }
    systems[0].audit().await
}

/// Sends a create every `GAP`, and returns the times from create to result of those who poll.
async fn paced_sale(system: &System<'_>, buyers: usize, query: &str) -> Result<Vec<Duration>> {
    let sale = Sale::open(system, Plan::one_item(buyers)).await?;
    let crowd = Crowd::gather(&system.buyer_addresses()).await?;
    let (opening, times) = (Instant::now(), RefCell::new(Vec::new()));
    let order = async |connection: &mut Connection, buyer: usize| {
        sleep_until(opening + GAP * buyer.try_into()?).await;
        let sent = Instant::now();
        let sn = connection.ask(&sale.creates[buyer]).await?.sn()?;
        if buyer.is_multiple_of(ONE_POLLS_IN) {
            result(connection, sn, &sale.tokens[buyer], query).await?;
            times.borrow_mut().push(sent.elapsed());
        }
        Ok(())
    };
    crowd.take_turns(buyers, order).await?;
    sale.stored(system).await?;
    sale.published(system, 1).await?;
    Ok(times.into_inner())
}

/// Polls until the order is done. The pauses grow with the wait, which keeps a buyer under the rate limit.
async fn result(connection: &mut Connection, sn: u64, token: &str, query: &str) -> Result<()> {
    let (poll, began) = (Request::get(&format!("/v1/orders/{sn}{query}"), token), Instant::now());
    loop {
        let answer = connection.ask(&poll).await?;
        if !answer.is(PENDING) {
            return answer.require(DONE);
        }
        sleep(GAP.max(began.elapsed() / 8)).await;
    }
}

pub async fn rush(bench: &Bench) -> Result<()> {
    const SLOWEST: &str = "rush, 202 to result, slowest winner";
    let system = bench.start(&["serve"]).await?;
    for round in bench.rounds() {
        let sale = Sale::open(&system, Plan { units: round.size(5000), ..Plan::one_item(round.size(300_000)) }).await?;
        let meter = system.meter();
        let times = race(&system, &sale).await?;
        round.rate("rush, creates answered", &meter.read(sale.creates.len()));
        round.latency("rush, 202 to result, median", &times, 0.5);
        round.latency(SLOWEST, &times, 1.0);
        sale.stored(&system).await?;
        sale.published(&system, 1).await?;
    }
    bench.goal(SLOWEST, AtMost(1000.0));
    system.audit().await
}

/// Returns each winner's time from `202` to result. Winners poll over other connections, so they hold up no create.
async fn race(system: &System<'_>, sale: &Sale) -> Result<Vec<Duration>> {
    let addresses = system.buyer_addresses();
    let (buyers, pollers) = (Crowd::gather(&addresses).await?, Crowd::gather(&addresses).await?);
    let (won, winners) = mpsc::unbounded_channel();
    let (winners, accepted, times) = (Mutex::new(winners), Cell::new(0), RefCell::new(Vec::new()));
    let order = async |connection: &mut Connection, buyer: usize| {
        let answer = connection.ask(&sale.creates[buyer]).await?;
        if !answer.is(SOLD_OUT) {
            won.send((buyer, answer.sn()?, Instant::now()))?;
            accepted.update(|count| count + 1);
        }
        Ok(())
    };
    let ordering = async {
        buyers.take_turns(sale.creates.len(), order).await?;
        ensure!(accepted.get() == sale.orders, "{} buyers were accepted for {} units", accepted.get(), sale.orders);
        Ok(())
    };
    let poll = async |connection: &mut Connection, _| {
        let (buyer, sn, told) = winners.lock().await.recv().await.context("no more winners")?;
        result(connection, sn, &sale.tokens[buyer], WAITING).await?;
        times.borrow_mut().push(told.elapsed());
        Ok(())
    };
    tokio::try_join!(ordering, pollers.take_turns(sale.orders, poll))?;
    Ok(times.into_inner())
}
