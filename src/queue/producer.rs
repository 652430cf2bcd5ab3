//! Writes to the topics. Handing a message over and hearing that it is durable are two steps.

use rdkafka::message::{Header, OwnedHeaders};
use rdkafka::producer::{DeliveryFuture, FutureProducer, FutureRecord};

use super::Queue;
use super::cluster::TIMEOUT;
use super::config::Quiet;
use crate::model::{Event, EventType, Result, Sn, Word};

/// The message is on its way, whether or not anybody waits for this.
pub struct Receipt(DeliveryFuture);

impl Queue {
    /// Keyed by buyer, so that one hot item spreads over all partitions and one buyer's orders stay in order.
    pub fn send_intake(&self, sn: Sn, buyer: &[u8], intake: &[u8]) -> Result<Receipt> {
        let producer = self.intake_producer.read().expect("never poisoned");
        self.send(&producer, &self.intake_topic, buyer, ("sn", itoa::Buffer::new().format(sn.0)), intake)
    }

    pub fn send_event(&self, event: &Event) -> Result<Receipt> {
        let topic = if event.kind == EventType::GoodsChanged { &self.goods_topic } else { &self.order_topic };
        let producer = self.event_producer.read().expect("never poisoned");
        self.send(&producer, topic, event.key.as_bytes(), ("type", event.kind.word()), event.json.as_bytes())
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
        producer: &FutureProducer<Quiet>,
        topic: &str,
        key: &[u8],
        header: (&str, &str),
        value: &[u8],
    ) -> Result<Receipt> {
        let headers = OwnedHeaders::new_with_capacity(1).insert(Header { key: header.0, value: Some(header.1) });
        let record = FutureRecord::to(topic).key(key).headers(headers).payload(value);
        producer.send_result(record).map(Receipt).map_err(|(error, _)| self.health.failed(error))
    }
}
