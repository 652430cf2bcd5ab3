//! How the whole deployment is doing, for the console and for metrics.

use serde::Serialize;
use utoipa::ToSchema;

use super::Shop;
use crate::model::{Result, Time};
use crate::stock::Totals;
use crate::store::Pool;

/// A part whose server is down is null.
#[derive(Debug, Serialize, ToSchema)]
#[schema(as = Status)]
pub struct Overview {
    pub server_time: Time,
    pub currency: String,
    pub servers: ServersUp,
    pub totals: Option<Totals>,
    /// Orders at status 1.
    pub pending: Option<i64>,
    /// With more than 500 pending, the oldest of a sample.
    pub oldest_pending_ms: Option<u64>,
    pub consumers: Option<Vec<ConsumerStatus>>,
    pub partitions: Option<Vec<PartitionStatus>>,
    pub outbox_age_ms: Option<u64>,
    pub dead_letters: Option<i64>,
    pub refunds_due: Option<i64>,
    pub oldest_refund_due_ms: Option<u64>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct ServersUp {
    pub mysql: bool,
    pub redis: bool,
    pub kafka: bool,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct ConsumerStatus {
    pub id: String,
    pub partitions: Vec<i32>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct PartitionStatus {
    pub partition: i32,
    pub lag: i64,
}

impl Shop {
    pub async fn status(&self) -> Overview {
        let mysql = async {
            let mut mysql = self.store.session(Pool::Office);
            Result::<_>::Ok((
                mysql.oldest_outgoing().await?,
                mysql.count_dead_letters().await?,
                mysql.refunds_due().await?,
            ))
        };
        let redis = async { (self.gate.pulse(Time::now()).await.ok(), Time::now()) };
        let (mysql, (redis, now), kafka) = tokio::join!(mysql, redis, self.offsets.progress());
        let (mysql, kafka) = (mysql.ok(), kafka.ok());
        let age_ms = |since: Option<Time>| since.map_or(0, |since| now.since(since).as_millis() as u64);
        let consumer = |(id, partitions)| ConsumerStatus { id, partitions };
        let lags =
            |all: Vec<crate::queue::Progress>| all.into_iter().map(|progress| (progress.end - progress.next).max(0));
        Overview {
            server_time: now,
            currency: self.deployment().currency.to_string(),
            servers: ServersUp { mysql: mysql.is_some(), redis: redis.is_some(), kafka: kafka.is_some() },
            totals: redis.as_ref().map(|pulse| pulse.totals),
            pending: redis.as_ref().map(|pulse| pulse.pending),
            oldest_pending_ms: redis.as_ref().map(|pulse| age_ms(pulse.oldest_pending)),
            consumers: redis.map(|pulse| pulse.consumers.into_iter().map(consumer).collect()),
            partitions: kafka
                .map(|all| (0..).zip(lags(all)).map(|(partition, lag)| PartitionStatus { partition, lag }).collect()),
            outbox_age_ms: mysql.map(|(oldest, ..)| age_ms(oldest)),
            dead_letters: mysql.map(|(_, dead, _)| dead),
            refunds_due: mysql.map(|(.., (due, _))| due),
            oldest_refund_due_ms: mysql.map(|(.., (_, oldest))| age_ms(oldest)),
        }
    }

    pub async fn consumer_heartbeat(&self, id: &str, partitions: &[i32]) -> Result<()> {
        self.gate.heartbeat(id, partitions, Time::now()).await
    }
}
