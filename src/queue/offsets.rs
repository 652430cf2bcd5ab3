//! How far the consumer group has come, seen from outside it.

use anyhow::Context;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::{Offset, TopicPartitionList};

use super::Queue;
use super::client::Client;
use super::cluster::TIMEOUT;
use super::config::Quiet;
use crate::model::Result;

pub struct Offsets {
    queue: &'static Queue,
    /// It never subscribes, so it never joins the group.
    observer: Client<BaseConsumer<Quiet>>,
}

/// Of one partition.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// The first message that the group has yet to commit.
    pub next: i64,
    pub end: i64,
}

impl Offsets {
    pub fn new(queue: &'static Queue) -> anyhow::Result<Self> {
        let create = || queue.config.with(&[]).set("group.id", &queue.group).create_with_context(queue.context.clone());
        Ok(Self { queue, observer: Client::new(create)? })
    }

    /// In the order of the partitions.
    pub async fn progress(&self) -> Result<Vec<Progress>> {
        let health = &self.queue.health;
        health.require()?;
        let topic = &self.queue.intake_topic;
        self.observer.ask(|observer| read(observer, topic)).await.map_err(|error| health.failed(error))
    }
}

fn read(observer: &BaseConsumer<Quiet>, topic: &str) -> anyhow::Result<Vec<Progress>> {
    // Nothing else takes its log lines and errors off its queue.
    while observer.poll(std::time::Duration::ZERO).is_some() {}
    let count = observer.fetch_metadata(Some(topic), TIMEOUT)?.topics()[0].partitions().len() as i32;
    let all_at = |offset| {
        let mut list = TopicPartitionList::new();
        (0..count).try_for_each(|partition| list.add_partition_offset(topic, partition, offset)).map(|()| list)
    };
    let committed = observer.committed_offsets(all_at(Offset::Invalid)?, TIMEOUT)?;
    let starts = observer.offsets_for_times(all_at(Offset::Beginning)?, TIMEOUT)?;
    let ends = observer.offsets_for_times(all_at(Offset::End)?, TIMEOUT)?;
    let offset = |list: &TopicPartitionList, partition| {
        let element = list.find_partition(topic, partition).context("a partition is missing")?;
        element.error()?;
        anyhow::Ok(element.offset().to_raw().unwrap_or_default())
    };
    let progress =
        |at| Ok(Progress { next: offset(&committed, at)?.max(offset(&starts, at)?), end: offset(&ends, at)? });
    (0..count).map(progress).collect()
}
