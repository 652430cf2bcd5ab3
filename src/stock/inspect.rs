//! What operators and the audit read from the gate.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;
use utoipa::ToSchema;

use super::Gate;
use super::call::script;
use crate::model::{GroupId, Result, Sn, Stock, Time};

const HEARTBEAT_LASTS: Duration = Duration::from_secs(5);
/// With no more pending orders than this, the oldest is exact.
const SAMPLE: usize = 500;

/// Orders of the whole deployment, since Redis last lost its data.
#[derive(Clone, Copy, Debug, Serialize, ToSchema)]
pub struct Totals {
    pub accepted: i64,
    pub refused: i64,
    pub stored: i64,
    pub failed: i64,
}

pub struct Pulse {
    pub totals: Totals,
    pub pending: i64,
    pub oldest_pending: Option<Time>,
    /// With their partitions.
    pub consumers: Vec<(String, Vec<i32>)>,
}

#[derive(Clone, Copy, Debug)]
pub struct Counts {
    pub version: i64,
    pub stocked: i64,
    pub returned: i64,
    pub admitted: i64,
    pub locked: i64,
    /// In the goods' limit group.
    pub buyers: i64,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct BuyerCount {
    pub admitted: i64,
    pub returned: i64,
}

impl Gate {
    pub async fn pulse(&self, now: Time) -> Result<Pulse> {
        let mut commands = redis::pipe();
        commands.cmd("HMGET").arg((&self.keys.gate, "accepted", "refused", "stored", "failed"));
        commands.hlen(&self.keys.holds).cmd("HRANDFIELD").arg((&self.keys.holds, SAMPLE)).hgetall(&self.keys.consumers);
        let (totals, pending, sample, beats): ([Option<i64>; 4], _, Vec<String>, BTreeMap<String, String>) =
            self.query_all(&commands).await?;
        let [accepted, refused, stored, failed] = totals.map(Option::unwrap_or_default);
        let (mut consumers, mut gone) = (Vec::new(), Vec::new());
        for (id, beat) in beats {
            match serde_json::from_str::<(Time, _)>(&beat) {
                Ok((at, partitions)) if now.since(at) < HEARTBEAT_LASTS => consumers.push((id, partitions)),
                _ => gone.push(id),
            }
        }
        if !gone.is_empty() {
            self.query::<()>(redis::cmd("HDEL").arg((&self.keys.consumers, gone))).await?;
        }
        let oldest_pending = sample.iter().filter_map(|sn| sn.parse().ok()).min().map(Sn::time);
        Ok(Pulse { totals: Totals { accepted, refused, stored, failed }, pending, oldest_pending, consumers })
    }

    pub async fn heartbeat(&self, consumer: &str, partitions: &[i32], now: Time) -> Result<()> {
        let beat = serde_json::json!([now, partitions]).to_string();
        self.query(redis::cmd("HSET").arg((&self.keys.consumers, consumer, beat))).await
    }

    /// None for an entry that is not loaded.
    pub async fn counts(&self, goods: &[Stock]) -> Result<Vec<Option<Counts>>> {
        let mut call = self.call(script!("counts.lua"))?;
        call.arg(goods.len());
        for stock in goods {
            call.entry(stock.goods_id, stock.group);
        }
        let counts = |(version, stocked, returned, admitted, locked, buyers)| Counts {
            version,
            stocked,
            returned,
            admitted,
            locked,
            buyers,
        };
        Ok(call.run::<Vec<Option<_>>>().await?.into_iter().map(|fields| fields.map(counts)).collect())
    }

    pub async fn buyer_counts(&self, group: GroupId, buyers: &[&str]) -> Result<Vec<BuyerCount>> {
        let values: Vec<Option<Vec<u8>>> =
            self.query(redis::cmd("HMGET").arg((self.keys.limits(group), buyers))).await?;
        Ok(values.iter().map(|value| buyer_count(value.as_deref().unwrap_or_default())).collect())
    }
}

pub(super) fn buyer_count(value: &[u8]) -> BuyerCount {
    let text = String::from_utf8_lossy(value);
    let mut numbers = text.split(' ').map(|number| number.parse().unwrap_or_default());
    BuyerCount { admitted: numbers.next().unwrap_or_default(), returned: numbers.next().unwrap_or_default() }
}
