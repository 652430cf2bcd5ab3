//! Works through one lane of deliveries: claim some, attempt them side by side, and record what is left to do.

use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream};

use super::{Shop, retrying};
use crate::model::{Attempt, Delivery, DeliveryKind, Error, Lane, Result, Time, Webhook, Word};
use crate::store::Pool;

const CLAIMED: usize = 500;
const AT_ONCE: usize = 32;
/// No attempt begins later than this after the claim, so that all end before it does.
const ROUND: Duration = Duration::from_secs(1);
const MARGIN: Duration = Duration::from_secs(2);
/// For an attempt at anything but a webhook. It allows two calls to WeChat, or one to the search server.
const PATIENCE: Duration = Duration::from_secs(20);

impl Shop {
    pub async fn due_lanes(&self) -> Result<Vec<Lane>> {
        let mut mysql = self.store.session(Pool::Deliveries);
        let webhooks = mysql.webhooks().await?.into_iter().map(|webhook| Lane::of_webhook(webhook.id));
        let others =
            DeliveryKind::ALL.iter().filter(|kind| **kind != DeliveryKind::Webhook).map(|kind| Lane::from(*kind));
        let lanes: Vec<_> = webhooks.chain(others).collect();
        mysql.due_lanes(&lanes, Time::now()).await
    }

    /// Says whether there may be more. What a worker has claimed when it dies is attempted again once the claim ends.
    pub async fn deliver(&self, lane: Lane) -> Result<bool> {
        let patience = if lane.kind == DeliveryKind::Webhook { self.options.webhook_timeout } else { PATIENCE };
        let now = Time::now();
        let until = now + ROUND + patience + MARGIN;
        let mut transaction = self.store.begin(Pool::Deliveries);
        let webhook = transaction.webhooks().await?.into_iter().find(|webhook| webhook.id == lane.webhook_id);
        let claimed = transaction.claim_deliveries(lane, now, until, CLAIMED).await?;
        transaction.commit().await?;
        if claimed.is_empty() {
            return Ok(false);
        }

        let attempts = match lane.kind {
            DeliveryKind::Search => self.update_index(&claimed).await.into_iter().map(Some).collect(),
            _ => self.attempt_each(&claimed, webhook.as_ref()).await,
        };
        let (mut delivered, mut left) = (Vec::new(), Vec::new());
        for (delivery, attempt) in claimed.into_iter().zip(attempts) {
            let id = delivery.id;
            match self.after(delivery, attempt) {
                Some(delivery) => left.push(delivery),
                None => delivered.push(id),
            }
        }
        retrying(|| async {
            let mut transaction = self.store.begin(Pool::Deliveries);
            transaction.delete_deliveries(&delivered);
            transaction.reschedule_deliveries(&left, until);
            transaction.commit().await
        })
        .await
        .map(|()| true)
    }

    /// None for those that there was no time for.
    async fn attempt_each(&self, deliveries: &[Delivery], webhook: Option<&Webhook>) -> Vec<Option<Attempt>> {
        let (began, mut attempts) = (Instant::now(), vec![None; deliveries.len()]);
        let early = (0..deliveries.len()).take_while(|_| began.elapsed() < ROUND && !self.tasks.is_stopping());
        let attempt = |index| async move { (index, self.attempt(&deliveries[index], webhook).await) };
        let mut made = stream::iter(early).map(attempt).buffer_unordered(AT_ONCE);
        while let Some((index, attempt)) = made.next().await {
            attempts[index] = Some(attempt.unwrap_or_else(Attempt::failed));
        }
        attempts
    }

    async fn attempt(&self, delivery: &Delivery, webhook: Option<&Webhook>) -> Result<Attempt> {
        match (delivery.lane.kind, webhook) {
            (DeliveryKind::Intake, _) => in_time(self.settle_set_aside(delivery)).await,
            (DeliveryKind::Trade, _) => in_time(self.follow_trade(delivery)).await,
            (DeliveryKind::Refund, _) => in_time(self.follow_refund(delivery)).await,
            (_, Some(webhook)) => Ok(self.webhooks.send(webhook, delivery).await),
            // Its subscriber has been removed.
            (_, None) => Ok(Attempt::Delivered),
        }
    }

    fn after(&self, delivery: Delivery, attempt: Option<Attempt>) -> Option<Delivery> {
        let Some(attempt) = attempt else { return Some(delivery) };
        let kind = delivery.lane.kind.word();
        let left = delivery.after(attempt, &self.options.ladder, Time::now(), fastrand::f64());
        let outcome = match &left {
            None => "delivered",
            Some(Delivery { dead: true, subject, last_error, .. }) => {
                tracing::warn!(kind, subject, cause = last_error, "a delivery is now a dead letter");
                "dead"
            }
            Some(Delivery { attempts: 0, .. }) => "waiting",
            Some(_) => "failed",
        };
        metrics::counter!("flashsale_deliveries_total", "kind" => kind, "outcome" => outcome).increment(1);
        left
    }
}

/// An attempt that outlasted its claim would not be counted, since another worker has the delivery by then.
async fn in_time(attempt: impl Future<Output = Result<Attempt>>) -> Result<Attempt> {
    tokio::time::timeout(PATIENCE, Box::pin(attempt)).await.map_err(|_| Error::unavailable("it took too long"))?
}
