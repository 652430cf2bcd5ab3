//! Answers a second to requests that change nothing: refusals, polls and goods pages.

use anyhow::Result;
use serde_json::json;

use super::after_order::pay_all;
use crate::bench::{Bench, Round};
use crate::crowd::Crowd;
use crate::http::{DONE, Expected, PENDING, Request, SOLD_OUT};
use crate::report::Bound::AtLeast;
use crate::sale::{Plan, Sale, create};
use crate::system::{System, of_yardstick};

const REFUSED: &str = "refusals, sold out";
const REQUESTS: usize = 100_000;

pub async fn refuse(bench: &Bench) -> Result<()> {
    const EARLY: &str = "refusals, before the opening";
    const BARE: &str = "bare handler";
    let systems = bench.contenders().await?;
    let ours = &systems[0];
    let not_open = Plan { terms: json!({"starts_at": "2100-01-01T00:00:00Z"}), units: 1, ..Plan::one_item(0) };
    let early = Sale::open(ours, not_open).await?.goods[0];
    let mut floods = vec![(ours, EARLY, "/v1/orders", early, Expected(409, "not_started"))];
    for system in &systems {
        let gone = Sale::held(system, Plan::one_item(bench.once().size(5000))).await?.goods[0];
        floods.push((system, REFUSED, "/v1/orders", gone, SOLD_OUT));
        floods.extend(system.is_yardstick().then_some((system, BARE, "/floor", gone, SOLD_OUT)));
    }
    for round in bench.rounds() {
        for &(system, figure, path, goods, expected) in &floods {
            let tokens = system.new_buyers(round.size(REQUESTS))?;
            let creates: Vec<_> = tokens.iter().map(|token| create(path, token, [goods])).collect();
            measure(&round, figure, system, &creates, expected).await?;
        }
    }
    for figure in [REFUSED, EARLY] {
        bench.ratio_goal(figure, AtLeast(1.0), &of_yardstick(REFUSED));
        bench.ratio_goal(figure, AtLeast(0.7), &of_yardstick(BARE));
    }
    ours.audit().await
}

/// Follows the same orders through their states. They are many enough that no buyer meets the rate limit.
pub async fn poll(bench: &Bench) -> Result<()> {
    let mut system = bench.start(&["api"]).await?;
    let sale = Sale::open(&system, Plan::one_item(bench.once().size(20_000))).await?;
    sale.place(Crowd::gather(&system.buyer_addresses()).await?).await?;
    let polls = sale.polls();
    compare(bench, "polls, pending", &system, &polls, PENDING, 0.8).await?;

    system.start(&["consumer", "worker"], &[]).await?;
    sale.stored(&system).await?;
    sale.published(&system, 1).await?;
    compare(bench, "polls, done", &system, &polls, DONE, 0.8).await?;
    let page = format!("/v1/goods/{}", sale.goods[0]);
    let my_orders = sale.for_each_order(|token, _| Request::get(&format!("{page}/my-order"), token));
    compare(bench, "my-order", &system, &my_orders, DONE, 0.8).await?;
    let pages = sale.for_each_order(|token, _| Request::get(&page, token));
    compare(bench, "goods page", &system, &pages, Expected(200, "available"), 0.8).await?;

    pay_all(&system, &sale).await?;
    compare(bench, "polls, paid", &system, &polls, Expected(200, r#""state":"paid""#), 0.25).await?;
    system.audit().await
}

/// Measures `requests` in every round, with the goal of `share` of the refusal rate.
async fn compare(
    bench: &Bench,
    figure: &str,
    system: &System<'_>,
    requests: &[Request],
    expected: Expected,
    share: f64,
) -> Result<()> {
    for round in bench.rounds() {
        measure(&round, figure, system, requests, expected).await?;
    }
    bench.ratio_goal(figure, AtLeast(share), REFUSED);
    Ok(())
}

async fn measure(
    round: &Round<'_>,
    figure: &str,
    system: &System<'_>,
    requests: &[Request],
    expected: Expected,
) -> Result<()> {
    let (crowd, count) = (Crowd::gather(&system.buyer_addresses()).await?, round.size(REQUESTS));
    let meter = system.meter();
    crowd.flood(requests, count, expected).await?;
    round.rate(&system.figure(figure), &meter.read(count));
    Ok(())
}
