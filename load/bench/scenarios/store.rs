//! Stored orders a second, from the first request until MySQL has the last order.

use std::time::Duration;

use anyhow::Result;

use crate::bench::{Bench, Round};
use crate::delay::Delay;
use crate::report::Bound::AtLeast;
use crate::sale::{Plan, Sale};
use crate::system::{System, of_yardstick};

/// The rate that most others are compared with.
pub const STORED: &str = "stored orders";
const BUYERS: usize = 100_000;

pub async fn one_item(bench: &Bench) -> Result<()> {
    let systems = bench.contenders().await?;
    for round in bench.rounds() {
        for system in &systems {
            let outcome = Sale::open(system, Plan::one_item(round.size(BUYERS))).await?.run(system).await?;
            round.rate(&system.figure(STORED), &outcome.stored);
            if let Some(published) = &outcome.published {
                round.rate("stored orders, to the last event published", published);
            }
        }
    }
    bench.ratio_goal(STORED, AtLeast(0.8), &of_yardstick(STORED));
    if let Some(rate) = bench.options.peer_rate {
        const PEER: &str = "stored orders (peer, as given)";
        bench.once().record(PEER, "/s", rate);
        bench.ratio_goal(STORED, AtLeast(10.0), PEER);
    }
    systems[0].audit().await
}

pub async fn shapes(bench: &Bench) -> Result<()> {
    for (figure, goods, lines, share) in
        [("stored orders, 1,000 goods", 1000, 1, 0.7), ("stored orders, three lines", 3, 3, 0.35)]
    {
        let system = bench.start(&["serve"]).await?;
        for round in bench.rounds() {
            measure(&round, figure, &system, Plan::spread(round.size(BUYERS / 2), goods, lines)).await?;
        }
        bench.ratio_goal(figure, AtLeast(share), STORED);
        system.audit().await?;
    }
    Ok(())
}

pub async fn fleet(bench: &Bench) -> Result<()> {
    const FIGURE: &str = "stored orders, 2 APIs and 4 consumers";
    let system = bench.start(&["api", "api", "consumer", "consumer", "consumer", "consumer", "worker"]).await?;
    for round in bench.rounds() {
        measure(&round, FIGURE, &system, Plan::one_item(round.size(BUYERS))).await?;
    }
    bench.ratio_goal(FIGURE, AtLeast(0.7), STORED);
    system.audit().await
}

/// The API accepts many times faster than these consumers can store, so the backlog is there from the start.
pub async fn backlog(bench: &Bench) -> Result<()> {
    const ONE: &str = "backlog 10 ms from MySQL, 1 consumer";
    const FOUR: &str = "backlog 10 ms from MySQL, 4 consumers";
    let delay = Delay::start(bench.backends.mysql_address()?, Duration::from_millis(10)).await?;
    for (figure, consumers) in [(ONE, 1), (FOUR, 4)] {
        let mut system = bench.start(&["api", "worker"]).await?;
        let distant = bench.backends.mysql_url_through(delay.address, &system.namespace)?;
        let settings = [("FLASHSALE_MYSQL_URL", distant.as_str()), ("FLASHSALE_BATCH_SIZE", "100")];
        system.start(&vec!["consumer"; consumers], &settings).await?;
        for round in bench.rounds() {
            measure(&round, figure, &system, Plan::one_item(round.size(6000))).await?;
        }
        system.audit().await?;
    }
    bench.ratio_goal(FOUR, AtLeast(2.0), ONE);
    Ok(())
}

async fn measure(round: &Round<'_>, figure: &str, system: &System<'_>, plan: Plan) -> Result<()> {
    let outcome = Sale::open(system, plan).await?.run(system).await?;
    round.rate(figure, &outcome.stored);
    Ok(())
}
