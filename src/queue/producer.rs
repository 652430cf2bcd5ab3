//! Writes to the topics. Handing a message over and hearing that it is durable are two steps.

use std::sync::atomic::Ordering::Relaxed;

use rdkafka::message::{Header, OwnedHeaders};
use rdkafka::producer::{DeliveryFuture, FutureRecord};

use super::Queue;
use super::cluster::{Producer, TIMEOUT};
use crate::model::{Event, EventType, Result, Sn, Word};

/// The message is on its way, whether or not anybody waits for this.
pub struct Receipt(DeliveryFuture);

impl Queue {
    /// Each partition that is written to costs the broker a request, so orders that were admitted together go to one,
    /// and the partitions take turns. No promise needs one buyer's orders to share a partition.
    pub fn next_partition(&self) -> i32 {
        (self.turn.fetch_add(1, Relaxed) % self.intake_partitions.load(Relaxed)) as i32
    }

    /// Without a `partition`, it goes to the buyer's own.
    pub fn send_intake(&self, sn: Sn, buyer: &[u8], intake: &[u8], partition: Option<i32>) -> Result<Receipt> {
        let record = FutureRecord { partition, ..FutureRecord::to(&self.intake_topic).key(buyer).payload(intake) };
        self.send(&self.intake_producer, record, "sn", itoa::Buffer::new().format(sn.0))
    }

    pub fn send_event(&self, event: &Event) -> Result<Receipt> {
        let topic = if event.kind == EventType::GoodsChanged { &self.goods_topic } else { &self.order_topic };
        let record = FutureRecord::to(topic).key(event.key.as_bytes()).payload(event.json.as_bytes());
        self.send(&self.event_producer, record, "type", event.kind.word())
    }

    /// An error means "unknown": any of the messages may be in the log.
    pub async fn acknowledged(&self, receipts: impl IntoIterator<Item = Receipt>) -> Result<()> {
        let all = async {
            for Receipt(delivery) in receipts {
                let delivery = delivery.await.map_err(|_| self.health.unavailable())?;
                delivery.map_err(|(error, _)| self.health.failed(error))?;
            }
            Ok(())
        };
        tokio::time::timeout(TIMEOUT, all).await.map_err(|_| self.health.failed("no acknowledgement in time"))?
    }

    fn send(
        &self,
        producer: &Producer,
        record: FutureRecord<[u8], [u8]>,
        header: &str,
        value: &str,
    ) -> Result<Receipt> {
        let headers = OwnedHeaders::new_with_capacity(1).insert(Header { key: header, value: Some(value) });
        let sent = producer.get().send_result(record.headers(headers));
        sent.map(Receipt).map_err(|(error, _)| self.health.failed(error))
    }
}
