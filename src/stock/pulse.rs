//! How the sale is going: the counts of orders, and the heartbeats of consumers.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;
use utoipa::ToSchema;

use super::Gate;
use crate::model::{Result, Sn, Time};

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

impl Gate {
    /// The number of holds.
    pub async fn pending(&self) -> Result<i64> {
        self.query(redis::cmd("HLEN").arg(&self.keys.holds)).await
    }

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
}
