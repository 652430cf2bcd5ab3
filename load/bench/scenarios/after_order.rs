//! What follows an order: closing it unpaid, paying it, and telling a subscriber.

use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::json;

use super::store::STORED;
use crate::bench::Bench;
use crate::crowd::Crowd;
use crate::http::Expected;
use crate::report::Bound::AtLeast;
use crate::sale::{Plan, Sale};
use crate::subscriber::Subscriber;
use crate::system::System;
use crate::usage::Reading;
use crate::wait::until_count;

pub const PAID: Expected = Expected(200, r#""outcome":"paid""#);

/// Orders fall due while no worker runs. The time includes the start of the worker that then closes them.
pub async fn close(bench: &Bench) -> Result<()> {
    const FIGURE: &str = "closed orders";
    let (round, mut system) = (bench.once(), bench.start(&["api", "consumer"]).await?);
    let plan = Plan { terms: json!({"pay_within_seconds": 1}), ..Plan::one_item(round.size(100_000)) };
    let sale = Sale::open(&system, plan).await?;
    sale.place(Crowd::gather(&system.buyer_addresses()).await?).await?;
    sale.stored(&system).await?;
    tokio::time::sleep(Duration::from_secs(1)).await;

    system.spawn("worker", &[])?;
    let meter = system.meter();
    until_count("returned units", sale.orders, async || sale.units(&system, "available").await).await?;
    round.rate(FIGURE, &meter.read(sale.orders));
    sale.published(&system, 2).await?;
    bench.ratio_goal(FIGURE, AtLeast(0.5), STORED);
    system.audit().await
}

pub async fn pay(bench: &Bench) -> Result<()> {
    const FIGURE: &str = "payments for one item";
    let system = bench.start(&["serve"]).await?;
    for round in bench.rounds() {
        let sale = Sale::held(&system, Plan::one_item(round.size(20_000))).await?;
        round.rate(FIGURE, &pay_all(&system, &sale).await?);
    }
    bench.ratio_goal(FIGURE, AtLeast(0.25), STORED);
    system.audit().await
}

/// Pays every order of a stored sale, and returns how long the answers took once the events are out too.
pub async fn pay_all(system: &System<'_>, sale: &Sale) -> Result<Reading> {
    let payments = sale.payments(system);
    let crowd = Crowd::gather(&[system.admin_address()]).await?;
    let meter = system.meter();
    crowd.flood(&payments, payments.len(), PAID).await?;
    let reading = meter.read(payments.len());
    let sold = sale.units(system, "sold").await?;
    ensure!(sold == sale.orders, "{sold} units are sold after {} payments", sale.orders);
    sale.published(system, 2).await?;
    Ok(reading)
}

/// From the first create until the subscriber has the last event, so the sale itself competes for the cores.
pub async fn webhook(bench: &Bench) -> Result<()> {
    const FIGURE: &str = "events to a subscriber";
    let (system, subscriber) = (bench.start(&["serve"]).await?, Subscriber::start().await?);
    system.post("/webhooks", &json!({"url": subscriber.url(), "events": ["order.created"]})).await?;
    for round in bench.rounds() {
        let sale = Sale::open(&system, Plan::one_item(round.size(20_000))).await?;
        let (expected, meter) = (subscriber.events().await + sale.orders, system.meter());
        sale.run(&system).await?;
        let received = until_count("delivered events", expected, async || Ok(subscriber.events().await)).await?;
        ensure!(received == expected, "the subscriber has {received} events for {expected} orders");
        round.rate(FIGURE, &meter.read(sale.orders));
    }
    bench.goal(FIGURE, AtLeast(2000.0));
    system.audit().await
}
