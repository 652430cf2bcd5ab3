//! Reads and writes a shop's Kafka topics.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use rdkafka::admin::{AdminClient, AdminOptions};
use rdkafka::client::DefaultClientContext;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::KafkaError;
use rdkafka::message::{BorrowedMessage, Header, Headers, Message as _, OwnedHeaders};
use rdkafka::producer::{FutureProducer, FutureRecord};
use rdkafka::{ClientConfig, Offset, TopicPartitionList};
use serde_json::Value;

use super::{PATIENCE, Shop};

pub const INTAKE: &str = "ORDER-CREATE-TOPIC";
pub const ORDER_EVENTS: &str = "ORDER-EVENT-TOPIC";
pub const GOODS_EVENTS: &str = "GOODS-EVENT-TOPIC";

#[derive(Clone, Debug)]
pub struct Message {
    pub partition: i32,
    pub key: String,
    pub headers: BTreeMap<String, String>,
    pub value: Vec<u8>,
    /// `null` if the value is not JSON.
    pub json: Value,
}

impl Shop {
    /// A topic's name in the shop's namespace.
    pub fn topic_name(&self, topic: &str) -> String {
        format!("{}.{topic}", self.namespace)
    }

    /// The start of a Kafka client for the shop's brokers.
    pub fn kafka_client(&self) -> ClientConfig {
        let mut config = ClientConfig::new();
        config.set("bootstrap.servers", &self.kafka.address);
        config
    }

    pub fn kafka_admin(&self) -> AdminClient<DefaultClientContext> {
        self.kafka_client().create().unwrap()
    }

    /// All that a topic holds now, in order within each partition.
    pub async fn messages(&self, topic: &str) -> Vec<Message> {
        self.map_messages(topic, |message| message).await
    }

    /// For a topic too large to keep as JSON.
    pub async fn map_messages<T: Send + 'static>(&self, topic: &str, keep: fn(Message) -> T) -> Vec<T> {
        let (config, topic) = (self.kafka_client(), self.topic_name(topic));
        tokio::task::spawn_blocking(move || read_to_end(config, &topic, keep)).await.unwrap()
    }

    /// Writes one message, to the partition that the product would choose for its key.
    pub async fn produce(&self, topic: &str, key: &str, headers: &[(&str, &str)], value: &[u8]) {
        let producer: FutureProducer = self.kafka_client().set("partitioner", "murmur2_random").create().unwrap();
        let add = |all: OwnedHeaders, &(key, value): &(&str, &str)| all.insert(Header { key, value: Some(value) });
        let (topic, headers) = (self.topic_name(topic), headers.iter().fold(OwnedHeaders::new(), add));
        producer.send(FutureRecord::to(&topic).key(key).headers(headers).payload(value), PATIENCE).await.unwrap();
    }

    pub(super) async fn delete_topics(&self) {
        let names = [INTAKE, ORDER_EVENTS, GOODS_EVENTS].map(|topic| self.topic_name(topic));
        self.kafka_admin().delete_topics(&names.each_ref().map(String::as_str), &AdminOptions::new()).await.unwrap();
    }
}

fn read_to_end<T>(mut config: ClientConfig, topic: &str, keep: fn(Message) -> T) -> Vec<T> {
    config.set("group.id", "never-joined").set("enable.auto.commit", "false");
    config.set("enable.partition.eof", "true").set("fetch.wait.max.ms", "10").set("fetch.queue.backoff.ms", "10");
    let consumer: BaseConsumer = config.create().unwrap();
    let metadata = consumer.fetch_metadata(Some(topic), PATIENCE).unwrap();
    let mut unread: BTreeSet<i32> = metadata.topics()[0].partitions().iter().map(|partition| partition.id()).collect();
    assert!(!unread.is_empty(), "there is no topic {topic}");
    let starts = unread.iter().map(|&partition| ((topic.to_owned(), partition), Offset::Beginning)).collect();
    consumer.assign(&TopicPartitionList::from_topic_map(&starts).unwrap()).unwrap();

    let (mut messages, deadline) = (Vec::new(), Instant::now() + PATIENCE);
    while !unread.is_empty() {
        match consumer.poll(PATIENCE) {
            Some(Ok(message)) => messages.push(keep(Message::from(&message))),
            Some(Err(KafkaError::PartitionEOF(partition))) => drop(unread.remove(&partition)),
            passing => assert!(Instant::now() < deadline, "cannot read {topic}: {passing:?}"),
        }
    }
    messages
}

impl From<&BorrowedMessage<'_>> for Message {
    fn from(message: &BorrowedMessage) -> Self {
        let text = |bytes: Option<&[u8]>| String::from_utf8_lossy(bytes.unwrap_or_default()).into_owned();
        let headers = message.headers().into_iter().flat_map(Headers::iter);
        Self {
            partition: message.partition(),
            key: text(message.key()),
            headers: headers.map(|header| (header.key.to_owned(), text(header.value))).collect(),
            value: message.payload().unwrap_or_default().to_vec(),
            json: serde_json::from_slice(message.payload().unwrap_or_default()).unwrap_or_default(),
        }
    }
}
