//! A quick look at every other route and command: the median time of requests sent one at a time.
//! The routes that call WeChat are left out, since their time is WeChat's.

use std::net::SocketAddr;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::after_order::PAID;
use crate::bench::{Bench, Round};
use crate::crowd::time_each;
use crate::http::{ACCEPTED, Expected, OK, Request};
use crate::sale::{Plan, Sale};
use crate::subscriber::Subscriber;
use crate::system::System;
use crate::wait::until_count;

/// Requests to each route.
const TIMES: usize = 40;
const CREATED: Expected = Expected(201, "");
const QUEUED: Expected = Expected(202, "");
const DELETED: Expected = Expected(204, "");

struct Tour<'a> {
    round: Round<'a>,
    system: System<'a>,
    sale: Sale,
}

pub async fn run(bench: &Bench) -> Result<()> {
    let (round, mut system) = (bench.once(), bench.start(&[]).await?);
    // A ladder of one short step, to come by dead letters.
    system.start(&["serve"], &[("FLASHSALE_RETRY_LADDER", "10ms")]).await?;
    let sale = Sale::held(&system, Plan::one_item(round.size(10_000))).await?;
    let tour = Tour { round, system, sale };
    tour.buyers().await?;
    tour.goods().await?;
    tour.orders().await?;
    tour.webhooks().await?;
    tour.pages().await?;
    tour.commands()?;
    tour.cancel_unpaid().await?;
    tour.system.audit().await
}

impl Tour<'_> {
    async fn buyers(&self) -> Result<()> {
        let (address, sale) = (self.system.buyer_addresses()[0], &self.sale);
        self.time("POST /v1/orders, repeated", address, &sale.creates[..TIMES], ACCEPTED).await?;
        for path in ["/v1/orders", "/v1/goods", "/v1/time"] {
            let requests = sale.for_each_order(|token, _| Request::get(path, token));
            self.time(&format!("GET {path}"), address, &requests[..TIMES], OK).await?;
        }
        let cancels =
            sale.for_each_order(|token, sn| Request::send("POST", &format!("/v1/orders/{sn}/cancel"), token, ""));
        self.time("POST /v1/orders/{sn}/cancel", address, &cancels[..TIMES], Expected(200, "cancelled")).await
    }

    async fn goods(&self) -> Result<()> {
        self.admin("POST /goods", &[], json!({"name": "Cap", "price": 100, "stock": 10}), CREATED).await?;
        let ids = self.ids("/goods").await?;
        self.admin("PATCH /goods/{id}", &ids, json!({"price": 200}), OK).await?;
        self.admin("POST /goods/{id}/stock", &ids, json!({"delta": 5}), OK).await?;
        self.read(&["/goods", "/goods/{id}", "/goods/{id}/stock-adjustments"], &ids).await
    }

    /// The buyers have cancelled the first orders. The next are paid and refunded, and those after them cancelled.
    async fn orders(&self) -> Result<()> {
        let sns: Vec<_> = self.sale.sns.iter().map(|sn| sn.get().to_string()).collect();
        let (paid, unpaid) = (&sns[TIMES..2 * TIMES], &sns[2 * TIMES..3 * TIMES]);
        let version = self.system.get(&format!("/orders/{}", unpaid[0])).await?["version"].take();
        self.admin("PATCH /orders/{id}", unpaid, json!({"version": version, "amount_due": 500}), OK).await?;
        self.admin("POST /orders/{id}/cancel", unpaid, json!({"reason": "asked"}), OK).await?;
        let payments = &self.sale.payments(&self.system)[TIMES..2 * TIMES];
        self.time("admin POST /orders/{id}/payments", self.system.admin_address(), payments, PAID).await?;
        self.admin("POST /orders/{id}/refunds", paid, json!({"reason": "returned"}), CREATED).await?;
        let refunds = self.ids("/refunds").await?;
        self.admin("POST /refunds/{id}/confirm", &refunds, json!({"provider_id": "refund-1"}), OK).await?;
        self.read(&["/orders", "/orders/{id}", "/orders/{id}/history", "/payments", "/refunds", "/status"], paid).await
    }

    async fn webhooks(&self) -> Result<()> {
        let subscriber = Subscriber::start().await?;
        let subscription = json!({"url": subscriber.wrong_url(), "events": ["order.failed"]});
        self.admin("POST /webhooks", &[], subscription, CREATED).await?;
        let webhooks = self.ids("/webhooks").await?;
        self.admin("POST /webhooks/{id}/test", &webhooks, json!({}), QUEUED).await?;
        let dead = self.dead_letters().await?;
        self.read(&["/webhooks", "/dead-letters"], &[]).await?;
        self.admin("POST /dead-letters/{id}/resend", &dead, json!({}), QUEUED).await?;
        self.admin("DELETE /dead-letters/{id}", &self.dead_letters().await?, json!({}), DELETED).await?;
        self.admin("POST /dead-letters/resend", &[], json!({}), QUEUED).await?;
        self.admin("DELETE /webhooks/{id}", &webhooks, json!({}), DELETED).await
    }

    async fn dead_letters(&self) -> Result<Vec<String>> {
        until_count("dead letters", TIMES, async || Ok(self.ids("/dead-letters").await?.len())).await?;
        self.ids("/dead-letters").await
    }

    async fn pages(&self) -> Result<()> {
        for path in ["/", "/openapi.json", "/healthz", "/readyz", "/metrics"] {
            let requests: Vec<_> = (0..TIMES).map(|_| Request::get(path, "")).collect();
            self.time(&format!("GET {path}"), self.system.admin_address(), &requests, OK).await?;
        }
        Ok(())
    }

    fn commands(&self) -> Result<()> {
        for line in ["migrate", "audit", "settings", "token buyer", "token buyer --count 100000"] {
            let began = Instant::now();
            let output = self.system.command().args(line.split(' ')).output()?;
            ensure!(output.status.success(), "`{line}` failed: {}", String::from_utf8_lossy(&output.stderr));
            self.round.latency(&format!("flashsale {line}"), &[began.elapsed()], 0.5);
        }
        Ok(())
    }

    async fn cancel_unpaid(&self) -> Result<()> {
        let (path, unpaid) = (format!("/goods/{}/cancel-unpaid", self.sale.goods[0]), self.sale.orders - 3 * TIMES);
        let meter = self.system.meter();
        let answer = self.system.post(&path, &json!({"reason": "wrong price"})).await?;
        ensure!(answer["cancelled"] == unpaid, "{answer} for {unpaid} unpaid orders");
        self.round.rate("admin POST /goods/{id}/cancel-unpaid, orders", &meter.read(unpaid));
        Ok(())
    }

    /// The ids of the newest entries of an admin list.
    async fn ids(&self, list: &str) -> Result<Vec<String>> {
        let page = self.system.get(list).await?;
        let entries = page["data"].as_array().context("the list has no data")?;
        Ok(entries.iter().take(TIMES).map(|entry| entry["id"].to_string().replace('"', "")).collect())
    }

    async fn read(&self, paths: &[&str], ids: &[String]) -> Result<()> {
        for path in paths {
            let get = |path: String| Request::get(&format!("/admin/v1{path}"), &self.system.admin_token);
            let requests: Vec<_> = filled(path, ids).map(get).collect();
            self.time(&format!("admin GET {path}"), self.system.admin_address(), &requests, OK).await?;
        }
        Ok(())
    }

    async fn admin(&self, route: &str, ids: &[String], body: Value, expected: Expected) -> Result<()> {
        let (method, path) = route.split_once(' ').context("a route is a method and a path")?;
        let requests: Vec<_> = filled(path, ids).map(|path| self.system.admin_request(method, &path, &body)).collect();
        self.time(&format!("admin {route}"), self.system.admin_address(), &requests, expected).await
    }

    async fn time(&self, route: &str, address: SocketAddr, requests: &[Request], expected: Expected) -> Result<()> {
        let times = time_each(address, requests, expected).await.with_context(|| route.to_owned())?;
        self.round.latency(route, &times, 0.5);
        Ok(())
    }
}

/// `path`, `TIMES` times, with one of `ids` after another in place of its `{id}`.
fn filled(path: &str, ids: &[String]) -> impl Iterator<Item = String> {
    (0..TIMES).map(|turn| ids.get(turn).map_or(path.to_owned(), |id| path.replace("{id}", id)))
}
