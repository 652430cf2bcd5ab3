//! Checks the books: MySQL's tables against each other, and the gate against MySQL. It changes nothing, locks nothing,
//! and can run mid-sale.

mod gate;
mod stock;

use std::time::Duration;

use serde::Serialize;
use utoipa::ToSchema;

use super::{Servers, Shop};
use crate::model::{Deployment, Result};
use crate::stock::{Gate, Link};
use crate::store::Store;

/// Of each kind. Damage is often repeated in many rows.
const MAX_FINDINGS: usize = 20;
const PAGE: usize = 1000;

#[derive(Debug, Serialize, ToSchema)]
pub struct Audit {
    pub balanced: bool,
    /// Orders at status 1.
    pub pending: i64,
    pub goods: usize,
    /// Stored orders, but for failed ones.
    pub orders: i64,
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct Finding {
    pub check: &'static str,
    pub detail: String,
}

#[derive(Default)]
struct Findings(Vec<Finding>);

impl Findings {
    fn unless(&mut self, ok: bool, check: &'static str, detail: impl FnOnce() -> String) {
        if !ok && self.0.iter().filter(|finding| finding.check == check).count() < MAX_FINDINGS {
            self.0.push(Finding { check, detail: detail() });
        }
    }
}

impl Shop {
    pub async fn audit(&self) -> Result<Audit> {
        audit(self.store, &self.gate, self.deployment()).await
    }
}

impl Audit {
    /// For a process that runs no shop, and so needs no Kafka.
    pub async fn of(store: &Store, redis: &'static Link, wanted: &Deployment) -> anyhow::Result<Self> {
        let deployment = Servers::attach(store, redis, wanted).await?;
        // The TTLs are of status keys, and the audit writes none.
        let gate = Gate::new(redis, &deployment, Duration::ZERO, Duration::ZERO);
        Ok(audit(store, &gate, &deployment).await?)
    }
}

async fn audit(store: &Store, gate: &Gate, deployment: &Deployment) -> Result<Audit> {
    let (mut snapshot, mut findings) = (store.snapshot(), Findings::default());
    let orders = snapshot.count_orders().await?;
    let goods = stock::check(&mut snapshot, &mut findings).await?;
    for (check, detail) in snapshot.broken_rules(MAX_FINDINGS).await? {
        findings.unless(false, check, || detail);
    }
    snapshot.commit().await?;

    let findings = [findings.0, gate::check(store, gate, deployment).await?].concat();
    let pending = gate.pending().await?;
    Ok(Audit { balanced: findings.is_empty(), pending, goods, orders, findings })
}
