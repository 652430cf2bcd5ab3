//! librdkafka's settings: those that the promises rest on, those that merely suit us, and the operator's own.

use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, bail};
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::consumer::ConsumerContext;
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::{ClientConfig, ClientContext};

type Properties = &'static [(&'static str, &'static str)];

/// A file that gives one of these another value is refused.
const REQUIRED: Properties = &[
    ("acks", "all"),
    ("enable.idempotence", "true"),
    ("partitioner", "murmur2_random"),
    ("allow.auto.create.topics", "false"),
    ("enable.auto.offset.store", "false"),
    ("enable.auto.commit", "true"),
    ("auto.offset.reset", "earliest"),
    ("delivery.report.only.error", "false"),
    ("group.protocol", "classic"),
];
/// These are ours to choose, or would stop acknowledgements from meaning what they must.
const FORBIDDEN: [&str; 5] =
    ["group.id", "group.instance.id", "transactional.id", "bootstrap.servers", "metadata.broker.list"];

const SUITABLE: Properties = &[
    ("client.id", "flashsale"),
    ("reconnect.backoff.max.ms", "500"),
    ("socket.keepalive.enable", "true"),
    ("socket.timeout.ms", "10000"),
    ("socket.connection.setup.timeout.ms", "5000"),
    ("topic.metadata.refresh.interval.ms", "5000"),
];
pub(super) const INTAKE_PRODUCER: Properties =
    &[("linger.ms", "1"), ("message.timeout.ms", "5000"), ("queue.buffering.max.kbytes", "32768")];
pub(super) const EVENT_PRODUCER: Properties = &[
    ("linger.ms", "2"),
    ("message.timeout.ms", "5000"),
    ("compression.type", "lz4"),
    ("message.max.bytes", "16000000"),
];
pub(super) const CONSUMER: Properties = &[
    ("partition.assignment.strategy", "cooperative-sticky"),
    ("session.timeout.ms", "6000"),
    ("heartbeat.interval.ms", "1000"),
    ("auto.commit.interval.ms", "500"),
    // A consumer that is stuck for this long, cut off from MySQL say, gives its partitions to those that are not.
    ("max.poll.interval.ms", "15000"),
    ("fetch.wait.max.ms", "100"),
    ("fetch.queue.backoff.ms", "10"),
    ("fetch.error.backoff.ms", "100"),
    // A backlog stays in Kafka, and not in this process.
    ("queued.max.messages.kbytes", "4096"),
    ("max.partition.fetch.bytes", "262144"),
    ("fetch.max.bytes", "4194304"),
];

pub struct Config {
    brokers: String,
    own: Vec<(String, String)>,
}

impl Config {
    /// `properties` is the text of a librdkafka properties file. No error quotes a value, which may be a password.
    pub fn new(brokers: &str, properties: &str) -> Result<Self> {
        let lines = properties.trim_start_matches('\u{feff}').lines().map(str::trim).zip(1..);
        let mut own = Vec::new();
        for (line, number) in lines.filter(|(line, _)| !line.is_empty() && !line.starts_with(['#', '!'])) {
            let (name, value) = line.split_once('=').with_context(|| format!("line {number} is not NAME=VALUE"))?;
            let (name, value) = (name.trim().to_lowercase(), value.trim());
            check(&name, value)?;
            own.push((name, value.to_owned()));
        }
        Ok(Self { brokers: brokers.replace(' ', ""), own })
    }

    pub(super) fn with(&self, suitable: Properties) -> ClientConfig {
        let own = self.own.iter().map(|(name, value)| (&**name, &**value)).filter(|(name, _)| required(name).is_none());
        let all = SUITABLE.iter().chain(suitable).copied().chain(own).chain(REQUIRED.iter().copied());
        let mut config: ClientConfig = all.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        config.set("bootstrap.servers", &self.brokers);
        config
    }
}

/// librdkafka knows some properties by several names.
fn required(name: &str) -> Option<&'static str> {
    let name = match name.strip_prefix("topic.").unwrap_or(name) {
        "request.required.acks" => "acks",
        "auto.commit.enable" => "enable.auto.commit",
        name => name,
    };
    REQUIRED.iter().find(|(required, _)| *required == name).map(|(_, value)| *value)
}

fn check(name: &str, value: &str) -> Result<()> {
    let same = |ours: &str| value.eq_ignore_ascii_case(ours) || (ours, value) == ("all", "-1");
    match required(name) {
        Some(ours) if !same(ours) => bail!("{name} must be {ours}, or orders could be lost"),
        None if FORBIDDEN.contains(&name) => bail!("{name} cannot be set here"),
        _ => match ClientConfig::new().set(name, value).create_native_config() {
            Ok(_) => Ok(()),
            Err(_) => bail!("{name} is not a property of librdkafka, or cannot have that value"),
        },
    }
}

/// Keeps librdkafka's complaints out of the log, which has one line for an outage, and remembers the last for it.
#[derive(Clone, Default)]
pub(super) struct Quiet(Arc<Mutex<Option<Complaint>>>);

pub(super) struct Complaint {
    pub reason: String,
    /// The account or the certificate was refused.
    pub lasting: bool,
}

impl Quiet {
    pub fn complaint(&self) -> Option<Complaint> {
        self.0.lock().expect("never poisoned").take()
    }
}

impl ClientContext for Quiet {
    fn log(&self, _: RDKafkaLogLevel, facility: &str, message: &str) {
        tracing::debug!("librdkafka: {facility} {message}");
    }

    fn error(&self, error: KafkaError, reason: &str) {
        tracing::debug!("librdkafka: {error}: {reason}");
        let code = error.rdkafka_error_code();
        let lasting = code == Some(RDKafkaErrorCode::Authentication) || reason.contains("certificate verify failed");
        if code != Some(RDKafkaErrorCode::AllBrokersDown) {
            *self.0.lock().expect("never poisoned") = Some(Complaint { reason: reason.to_owned(), lasting });
        }
    }
}

impl ConsumerContext for Quiet {}
