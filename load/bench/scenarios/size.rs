//! Ten times the size: the rate, the memory, and what an operator does with that many orders.

use std::time::Instant;

use anyhow::{Result, ensure};
use reqwest::Method;

use super::store::STORED;
use crate::bench::Bench;
use crate::crowd::{Crowd, time_each};
use crate::http::{Connection, OK, Request, SOLD_OUT};
use crate::node::Node;
use crate::report::Bound::{AtLeast, AtMost};
use crate::sale::{Plan, Sale, create};
use crate::system::System;
use crate::usage::take_peak_megabytes;
use crate::wait::until;

const MOST_MEGABYTES: f64 = 150.0;
/// "No slower" and "linear" are judged with this allowance, since the two sizes are measured minutes apart.
const NOISE: f64 = 1.25;
const STARTS: usize = 9;
const PAGE_REQUESTS: usize = 1000;

/// One of the two sizes. The larger one's figures are compared with the smaller one's.
struct Stage<'a> {
    bench: &'a Bench,
    orders: usize,
    smaller: Option<usize>,
}

pub async fn stored(bench: &Bench) -> Result<()> {
    let [small, large] = [100_000, 1_000_000].map(|orders| bench.once().size(orders));
    Stage { bench, orders: small, smaller: None }.run().await?;
    bench.backends.clean_up().await?;
    Stage { bench, orders: large, smaller: Some(small) }.run().await
}

impl Stage<'_> {
    async fn run(&self) -> Result<()> {
        let system = self.bench.start(&["serve"]).await?;
        let sale = self.sell(&system).await?;

        for _ in 0..STARTS {
            let began = Instant::now();
            system.nodes[0].restart().await?;
            self.bench.once().seconds(&self.name("start-up"), began.elapsed());
        }
        self.limit_growth("start-up", NOISE);

        self.pages(&system, &sale).await?;
        self.pass("export", &system, export(&system, sale.orders)).await?;
        self.pass("audit", &system, system.audit()).await?;
        system.backends.remove_keys(&system.namespace).await?;
        self.pass("gate rebuild", &system, refused_again(&system, &sale)).await?;
        system.audit().await
    }

    async fn sell(&self, system: &System<'_>) -> Result<Sale> {
        let sale = Sale::open(system, Plan::one_item(self.orders)).await?;
        let bytes_before = system.backends.redis_bytes().await?;
        let outcome = sale.run(system).await?;
        self.bench.once().rate(&self.name("sale"), &outcome.stored);
        if self.smaller.is_some() {
            self.bench.ratio_goal(&self.name("sale"), AtLeast(0.8), STORED);
        }
        record_memory(self.bench, &self.name("sale, peak memory"), &system.nodes[0]);
        record_redis(self.bench, &self.name("Redis for each"), bytes_before, sale.orders).await?;
        Ok(sale)
    }

    async fn pages(&self, system: &System<'_>, sale: &Sale) -> Result<()> {
        let middle = system.get(&format!("/orders/{}", sale.sns[sale.orders / 2].get())).await?;
        let [buyer, created] = ["buyer", "created_at"].map(|field| middle[field].as_str().unwrap_or_default());
        for (page, path) in [
            ("orders page", "/orders".to_owned()),
            ("orders page by goods", format!("/orders?goods_id={}", sale.goods[0])),
            ("orders page by buyer", format!("/orders?buyer={buyer}")),
            ("orders page by common state", "/orders?state=unpaid".to_owned()),
            ("orders page by absent state", "/orders?state=refunded".to_owned()),
            ("orders page by time", format!("/orders?created_to={created}")),
            ("orders page by time paid", format!("/orders?paid_from={created}")),
            ("goods list", "/goods".to_owned()),
            ("console status", "/status".to_owned()),
        ] {
            let requests: Vec<_> =
                (0..PAGE_REQUESTS).map(|_| Request::get(&format!("/admin/v1{path}"), &system.admin_token)).collect();
            self.bench.once().latency(&self.name(page), &time_each(system.admin_address(), &requests, OK).await?, 0.5);
            self.limit_growth(page, NOISE);
        }
        Ok(())
    }

    /// Times something that reads every order, and notes the memory that it took.
    async fn pass(&self, pass: &str, system: &System<'_>, work: impl Future<Output = Result<()>>) -> Result<()> {
        let began = Instant::now();
        work.await?;
        self.bench.once().seconds(&self.name(pass), began.elapsed());
        let growth = self.smaller.map_or(1, |smaller| self.orders / smaller);
        self.limit_growth(pass, growth as f64 * NOISE);
        let memory = format!("{pass}, peak memory");
        record_memory(self.bench, &self.name(&memory), &system.nodes[0]);
        self.limit_growth(&memory, NOISE);
        Ok(())
    }

    fn name(&self, figure: &str) -> String {
        at_size(self.orders, figure)
    }

    fn limit_growth(&self, figure: &str, factor: f64) {
        if let Some(smaller) = self.smaller {
            self.bench.ratio_goal(&self.name(figure), AtMost(factor), &at_size(smaller, figure));
        }
    }
}

fn at_size(orders: usize, figure: &str) -> String {
    format!("{orders} orders: {figure}")
}

async fn export(system: &System<'_>, orders: usize) -> Result<()> {
    let mut csv = system.call(Method::GET, "/orders").header("accept", "text/csv").send().await?.error_for_status()?;
    let mut lines = 0;
    while let Some(chunk) = csv.chunk().await? {
        lines += chunk.iter().filter(|&&byte| byte == b'\n').count();
    }
    ensure!(lines == orders + 1, "the export has {lines} lines for {orders} orders and a header");
    Ok(())
}

/// Asks until the gate knows again that the goods are sold out.
async fn refused_again(system: &System<'_>, sale: &Sale) -> Result<()> {
    let mut connection = Connection::open(system.buyer_addresses()[0]).await?;
    until("the gate's rebuild", async || {
        let answer = connection.ask(&create("/v1/orders", &system.new_buyers(1)?[0], [sale.goods[0]])).await?;
        if answer.status == 503 { Ok(false) } else { answer.require(SOLD_OUT).map(|()| true) }
    })
    .await
}

/// Every order is accepted before a consumer starts.
pub async fn queued(bench: &Bench) -> Result<()> {
    let (round, mut system) = (bench.once(), bench.start(&["api", "worker"]).await?);
    let sale = Sale::open(&system, Plan::one_item(round.size(1_000_000))).await?;
    let name = |figure: &str| format!("{} queued: {figure}", sale.orders);
    let bytes_before = bench.backends.redis_bytes().await?;
    let crowd = Crowd::gather(&system.buyer_addresses()).await?;
    let accepting = system.meter();
    sale.place(crowd).await?;
    round.rate(&name("accepted"), &accepting.read(sale.orders));
    record_redis(bench, &name("Redis for each"), bytes_before, sale.orders).await?;

    system.spawn("consumer", &[])?;
    let draining = system.meter();
    sale.stored(&system).await?;
    round.rate(&name("drained"), &draining.read(sale.orders));
    sale.published(&system, 1).await?;
    for node in &system.nodes {
        record_memory(bench, &name(&format!("{}, peak memory", node.role)), node);
    }
    system.audit().await
}

fn record_memory(bench: &Bench, figure: &str, node: &Node) {
    if let Some(megabytes) = take_peak_megabytes(node.process.pid()) {
        bench.once().record(figure, "MB", megabytes);
        bench.goal(figure, AtMost(MOST_MEGABYTES));
    }
}

async fn record_redis(bench: &Bench, figure: &str, bytes_before: f64, orders: usize) -> Result<()> {
    let grown = bench.backends.redis_bytes().await? - bytes_before;
    bench.once().record(figure, "B", grown / orders as f64);
    bench.goal(figure, AtMost(1000.0));
    Ok(())
}
