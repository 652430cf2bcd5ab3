//! Empties the outbox: into Redis, onto the event topics, and into deliveries. There is one relay at a time.

use super::Shop;
use crate::model::{Delivery, DeliveryKind, EventType, Events, Lane, Projection, Result, Time};
use crate::store::{Outgoing, Pool, Session};

/// MySQL refuses a statement over its `max_allowed_packet`, and the relay would never get past those events.
const BYTES_PER_STATEMENT: usize = 512 * 1024;

impl Shop {
    /// Relays the oldest rows, and says how many events they had.
    pub async fn relay(&self) -> Result<usize> {
        self.queue.health.require()?;
        let mut transaction = self.store.begin(Pool::Core);
        let mut rows = transaction.take_relay_turn().await?;
        if rows.is_empty() {
            return transaction.commit().await.map(|()| 0);
        }
        // Whoever wrote these has projected them, unless it died or Redis was down.
        if let Some(projection) = rows.iter_mut().filter_map(|row| row.projection.take()).reduce(Projection::and) {
            self.gate.project(&projection).await?;
        }
        // An order's next event is sent only when its last has been acknowledged.
        for wave in Events::waves(rows.iter().flat_map(|row| row.events.iter())) {
            transaction.keep_alive().await?;
            let receipts = wave.iter().map(|event| self.queue.send_event(event)).collect::<Result<Vec<_>>>()?;
            self.queue.acknowledged(receipts).await?;
        }
        self.fan_out(&mut transaction, &rows).await?;
        transaction.delete_outgoing(&rows);
        transaction.commit().await?;
        Ok(rows.iter().map(|row| row.events.count).sum())
    }

    async fn fan_out(&self, transaction: &mut Session<'_>, rows: &[Outgoing]) -> Result<()> {
        let subscribers = transaction
            .webhooks()
            .await?
            .into_iter()
            .map(|webhook| (Lane::of_webhook(webhook.id), webhook.events, webhook.after_outbox_id));
        let index = self.search.as_ref().map(|_| (DeliveryKind::Search.into(), vec![EventType::GoodsChanged], 0));
        for (lane, types, after) in subscribers.chain(index).collect::<Vec<_>>() {
            let (now, events) =
                (Time::now(), rows.iter().filter(|row| row.id > after).flat_map(|row| row.events.iter()));
            let wanted = events.filter(|event| types.is_empty() || types.contains(&event.kind));
            let deliveries: Vec<_> = wanted.map(|event| Delivery::new(lane, event.id, event.json, now)).collect();
            let largest = deliveries.iter().map(|delivery| delivery.payload.len()).max().unwrap_or(1);
            for deliveries in deliveries.chunks(BYTES_PER_STATEMENT.div_ceil(largest)) {
                transaction.insert_deliveries(deliveries);
                transaction.keep_alive().await?;
            }
        }
        Ok(())
    }
}
