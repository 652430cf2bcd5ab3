//! One member of the consumer group. An offset is stored only when its batch is reported done.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use futures_util::FutureExt;
use rdkafka::Message;
use rdkafka::consumer::{Consumer, StreamConsumer};
use rdkafka::error::{KafkaError, KafkaResult};
use rdkafka::message::{BorrowedMessage, Headers};

use super::Queue;
use super::client::Client;
use super::cluster::TIMEOUT;
use super::config::{CONSUMER, Quiet};
use crate::model::Envelope;

/// Keeps a batch's SQL far below any server's packet limit.
const MAX_BATCH_BYTES: usize = 2 << 20;
/// A consumer that has heard nothing for this long makes sure that it still knows the brokers.
const SILENCE: Duration = Duration::from_secs(1);

pub struct Reader {
    queue: &'static Queue,
    consumer: Client<StreamConsumer<Quiet>>,
}

impl Queue {
    pub fn join(&'static self) -> Result<Reader> {
        let consumer = Client::new(|| {
            let consumer: StreamConsumer<_> =
                self.config.with(CONSUMER).set("group.id", &self.group).create_with_context(self.context.clone())?;
            consumer.subscribe(&[&self.intake_topic]).map(|()| consumer)
        })?;
        Ok(Reader { queue: self, consumer })
    }
}

impl Reader {
    /// Waits for one message, and adds those that have arrived behind it. It can be cancelled without losing any.
    pub async fn next_batch(&self, max_size: usize) -> Result<Vec<Envelope>> {
        let Queue { health, intake_topic, .. } = self.queue;
        loop {
            match tokio::time::timeout(SILENCE, self.receive(max_size)).await {
                Ok(batch) => return batch,
                Err(_) if health.is_up() => {
                    let _ = self.consumer.ask(|it| Ok(it.fetch_metadata(Some(intake_topic), TIMEOUT).map(drop)?)).await;
                }
                Err(_) => {}
            }
        }
    }

    async fn receive(&self, max_size: usize) -> Result<Vec<Envelope>> {
        let consumer = self.consumer.get().clone();
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while batch.len() < max_size && bytes < MAX_BATCH_BYTES {
            let next = if batch.is_empty() { Some(consumer.recv().await) } else { consumer.recv().now_or_never() };
            let Some(received) = next else { break };
            batch.extend(envelope(received)?.inspect(|envelope| bytes += envelope.bytes.len()));
        }
        Ok(batch)
    }

    pub fn done(&self, batch: &[Envelope]) {
        let last: HashMap<_, _> = batch.iter().map(|envelope| (envelope.partition, envelope.offset)).collect();
        for (partition, offset) in last {
            // This fails if the partition has moved, and its new owner then finds these orders stored.
            let _ = self.consumer.get().store_offset(&self.queue.intake_topic, partition, offset);
        }
    }

    pub fn partitions(&self) -> Vec<i32> {
        let assignment = self.consumer.get().assignment().unwrap_or_default();
        assignment.elements().iter().map(|element| element.partition()).collect()
    }

    /// Commits and leaves the group. With the broker down, that may never end, so it has a thread of its own.
    pub async fn leave(self: Arc<Self>) {
        let (left, leaving) = tokio::sync::oneshot::channel::<()>();
        std::thread::spawn(move || drop((self, left)));
        let _ = tokio::time::timeout(TIMEOUT, leaving).await;
    }
}

fn envelope(received: KafkaResult<BorrowedMessage>) -> Result<Option<Envelope>> {
    let message = match received {
        Ok(message) => message,
        Err(error @ KafkaError::MessageConsumptionFatal(_)) => bail!(error),
        Err(KafkaError::MessageConsumption(code @ rdkafka::error::RDKafkaErrorCode::GroupAuthorizationFailed)) => {
            bail!("FLASHSALE_KAFKA_CONFIG: this account may not join the consumer group: {code}")
        }
        Err(passing) => {
            tracing::debug!("the consumer goes on after: {passing}");
            return Ok(None);
        }
    };
    let header = message.headers().into_iter().flat_map(Headers::iter).find(|header| header.key == "sn");
    Ok(Some(Envelope {
        sn: header.and_then(|header| str::from_utf8(header.value?).ok()?.parse().ok()),
        buyer: message.key().unwrap_or_default().to_owned(),
        bytes: message.payload().unwrap_or_default().to_owned(),
        partition: message.partition(),
        offset: message.offset(),
    }))
}
