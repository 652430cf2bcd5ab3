//! The consumer role: take whatever has arrived, settle it, and only then store the offsets.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use crate::model::Envelope;
use crate::queue::{Queue, Reader};
use crate::runtime::Tasks;
use crate::service::Shop;

const RETRY_AFTER: Duration = Duration::from_millis(200);
const HEARTBEAT: Duration = Duration::from_millis(500);

pub fn start(shop: &'static Shop, queue: &'static Queue, tasks: &Tasks) -> Result<()> {
    let (reader, stop) = (Arc::new(queue.join()?), tasks.clone());
    let (member, id) = (Arc::downgrade(&reader), format!("{}-{:04x}", std::process::id(), fastrand::u16(..)));
    tasks.repeat("heartbeat", HEARTBEAT, move || {
        let (partitions, id) = (member.upgrade().map(|reader| reader.partitions()), id.clone());
        async move { shop.consumer_heartbeat(&id, &partitions.unwrap_or_default()).await }
    });
    tasks.spawn_draining("consumer", async move {
        let consumed = consume(shop, &reader, &stop).await;
        Reader::leave(reader).await;
        consumed
    });
    Ok(())
}

async fn consume(shop: &Shop, reader: &Reader, tasks: &Tasks) -> Result<()> {
    loop {
        let batch = tokio::select! {
            biased;
            () = tasks.stopped() => return Ok(()),
            batch = reader.next_batch(shop.options.batch_size) => batch?,
        };
        if settle(shop, &batch, tasks).await {
            reader.done(&batch);
        }
    }
}

/// A server that is down is waited for, for ever. False if the process is told to stop first.
async fn settle(shop: &Shop, batch: &[Envelope], tasks: &Tasks) -> bool {
    while let Err(error) = shop.settle_messages(batch).await {
        // An outage is in the log already.
        if error.contended {
            tracing::warn!("a batch of {} orders is tried again, because {error}", batch.len());
        }
        if tokio::time::timeout(RETRY_AFTER, tasks.stopped()).await.is_ok() {
            return false;
        }
    }
    true
}
