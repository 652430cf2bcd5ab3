//! The brokers and the topics: whether they are there, and creating what is missing.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};
use rdkafka::admin::{AdminClient, AdminOptions, NewPartitions, NewTopic, TopicReplication};
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};
use rdkafka::producer::{FutureProducer, Producer as _};

use super::client::Client;
use super::config::{Config, EVENT_PRODUCER, INTAKE_PRODUCER, Quiet};
use crate::runtime::{Health, Misconfigured};

pub(super) const TIMEOUT: Duration = Duration::from_secs(3);
const BROKERS_DEFAULT: TopicReplication = TopicReplication::Fixed(-1);

pub(super) type Producer = Client<FutureProducer<Quiet>>;

pub struct Queue {
    pub health: Health,
    pub(super) config: Config,
    pub(super) context: Quiet,
    pub(super) intake_topic: String,
    pub(super) order_topic: String,
    pub(super) goods_topic: String,
    pub(super) group: String,
    partitions: usize,
    /// As the brokers last said.
    pub(super) intake_partitions: AtomicUsize,
    pub(super) turn: AtomicUsize,
    /// Two, so that a buyer's order never waits behind a burst of events.
    pub(super) intake_producer: Producer,
    pub(super) event_producer: Producer,
}

impl Queue {
    pub fn new(config: Config, namespace: &str, partitions: usize) -> Result<Self> {
        let named = |name: &str| if namespace.is_empty() { name.to_owned() } else { format!("{namespace}.{name}") };
        let context = Quiet::default();
        let producer = |properties| {
            let (config, context) = (config.with(properties), context.clone());
            Client::new(move || config.create_with_context(context.clone()))
        };
        Ok(Self {
            health: Health::new("Kafka"),
            intake_topic: named("ORDER-CREATE-TOPIC"),
            order_topic: named("ORDER-EVENT-TOPIC"),
            goods_topic: named("GOODS-EVENT-TOPIC"),
            group: named("flashsale-orders"),
            intake_producer: producer(INTAKE_PRODUCER)?,
            event_producer: producer(EVENT_PRODUCER)?,
            partitions,
            intake_partitions: 1.into(),
            turn: fastrand::usize(..partitions).into(),
            context,
            config,
        })
    }

    /// Succeeds if every topic can be written to. One that is missing is created, and too few intake partitions are
    /// added to, if this process `may_create`.
    pub async fn check(&self, may_create: bool) -> Result<()> {
        self.replace_failed_producers()?;
        for topic in [&self.intake_topic, &self.order_topic, &self.goods_topic] {
            let wanted = if *topic == self.goods_topic { 1 } else { self.partitions };
            let mut partitions = self.partitions_of(topic).await?;
            if may_create && (partitions == 0 || partitions < wanted && *topic == self.intake_topic) {
                self.create(topic, partitions, wanted).await?;
                partitions = self.partitions_once_announced(topic).await?;
            }
            ensure!(partitions > 0, "the topic {topic} is not there yet; `flashsale migrate` creates it");
            if *topic == self.intake_topic {
                self.intake_partitions.store(partitions, Relaxed);
            }
        }
        Ok(())
    }

    /// After a fatal error, an idempotent producer never sends again.
    fn replace_failed_producers(&self) -> Result<()> {
        for producer in [&self.intake_producer, &self.event_producer] {
            let failure = producer.get().client().fatal_error();
            if let Some((_, reason)) = failure {
                tracing::warn!("replacing a Kafka producer: {reason}");
                producer.replace()?;
            }
        }
        Ok(())
    }

    /// As the topic's own producer sees it. Zero if there is no such topic.
    async fn partitions_of(&self, topic: &str) -> Result<usize> {
        let producer = if topic == self.intake_topic { &self.intake_producer } else { &self.event_producer };
        let name = topic.to_owned();
        let count = producer.ask(move |producer| {
            let metadata = producer.client().fetch_metadata(Some(&name), TIMEOUT)?;
            let topic = &metadata.topics()[0];
            match topic.error().map(Code::from) {
                None if topic.partitions().iter().all(|partition| partition.leader() < 0) => {
                    bail!("{name} has no leader")
                }
                None => Ok(topic.partitions().len()),
                Some(Code::UnknownTopicOrPartition | Code::UnknownTopic) => Ok(0),
                Some(code) => Err(refusal(&name, code)),
            }
        });
        count.await.map_err(|error| self.explained(error))
    }

    /// The brokers learn of a new topic a moment after it has been created.
    async fn partitions_once_announced(&self, topic: &str) -> Result<usize> {
        for _ in 0..40 {
            if let Ok(partitions @ 1..) = self.partitions_of(topic).await {
                return Ok(partitions);
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        self.partitions_of(topic).await
    }

    async fn create(&self, topic: &str, existing: usize, wanted: usize) -> Result<()> {
        let admin: AdminClient<_> = self.config.with(&[]).create_with_context(self.context.clone())?;
        let options = AdminOptions::new().request_timeout(Some(4 * TIMEOUT)).operation_timeout(Some(3 * TIMEOUT));
        let results = match existing {
            0 => admin.create_topics([&NewTopic::new(topic, wanted as i32, BROKERS_DEFAULT)], &options).await?,
            _ => admin.create_partitions([&NewPartitions::new(topic, wanted)], &options).await?,
        };
        // Dropping a client waits for its thread.
        std::thread::spawn(move || drop(admin));
        match results.into_iter().find_map(Result::err) {
            // Another process was first.
            None | Some((_, Code::TopicAlreadyExists | Code::InvalidPartitions)) => Ok(()),
            Some((_, code)) => Err(refusal(topic, code)),
        }
    }

    fn explained(&self, error: anyhow::Error) -> anyhow::Error {
        match self.context.complaint().filter(|_| error.is::<KafkaError>()) {
            Some(complaint) if complaint.lasting => {
                Misconfigured(format!("FLASHSALE_KAFKA_CONFIG: {}", complaint.reason)).into()
            }
            Some(complaint) => anyhow!("{}", complaint.reason),
            None if error.is::<KafkaError>() => anyhow!("no broker answers"),
            None => error,
        }
    }
}

fn refusal(topic: &str, code: Code) -> anyhow::Error {
    match code {
        Code::TopicAuthorizationFailed | Code::ClusterAuthorizationFailed | Code::PolicyViolation => {
            Misconfigured(format!("FLASHSALE_KAFKA_CONFIG: this account may not use, create or grow {topic}: {code}"))
                .into()
        }
        _ => anyhow!("{topic}: {code}"),
    }
}
