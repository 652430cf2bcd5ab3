//! What operators do with subscribers.

use super::Shop;
use crate::model::{Code, Delivery, Error, EventType, Events, Lane, Result, Time, Webhook, WebhookId, limits};
use crate::store::{Backlog, Pool};
use crate::webhook;

pub type Subscriber = (Webhook, Backlog);

impl Shop {
    /// With no `events`, it hears of all.
    pub async fn subscribe(&self, url: &str, mut events: Vec<EventType>) -> Result<Webhook> {
        events.sort_by_key(|kind| *kind as u8);
        events.dedup();
        let (url, secret) = (webhook::checked_url(url)?, webhook::new_secret());
        let webhook = Webhook { id: 0, url, secret, events, after_outbox_id: 0, created: Time::now() };
        let mut mysql = self.store.session(Pool::Office);
        if mysql.webhooks().await?.len() >= limits::WEBHOOKS {
            return Err(Error::new(
                Code::TooManyWebhooks,
                format!("there can be {} webhooks at most", limits::WEBHOOKS),
            ));
        }
        Ok(Webhook { id: mysql.insert_webhook(&webhook).await?, ..webhook })
    }

    pub async fn subscribers(&self, only: Option<WebhookId>) -> Result<Vec<Subscriber>> {
        let (mut mysql, mut subscribers) = (self.store.session(Pool::Office), Vec::new());
        for webhook in mysql.webhooks().await? {
            if only.is_none_or(|id| id == webhook.id) {
                let backlog = mysql.backlog(webhook.id).await?;
                subscribers.push((webhook, backlog));
            }
        }
        Ok(subscribers)
    }

    pub async fn subscriber(&self, id: WebhookId) -> Result<Subscriber> {
        self.subscribers(Some(id)).await?.pop().ok_or_else(no_such_webhook)
    }

    pub async fn unsubscribe(&self, id: WebhookId) -> Result<()> {
        let mut mysql = self.store.session(Pool::Office);
        if !mysql.delete_webhook(id).await? {
            return Err(no_such_webhook());
        }
        // Nothing more is sent. A worker prunes what is left if this fails, or if the relay is adding to it just now.
        while mysql.prune_unsubscribed().await.unwrap_or(false) {}
        Ok(())
    }

    /// Returns the id of the event.
    pub async fn test_webhook(&self, webhook_id: WebhookId) -> Result<String> {
        self.subscriber(webhook_id).await?;
        let ((id, now), mut events) = (self.mint.next()?, Events::default());
        events.test(id, self.deployment(), now);
        let lane = Lane::of_webhook(webhook_id);
        let mut deliveries: Vec<_> =
            events.iter().map(|event| Delivery::new(lane, event.id, event.json, now)).collect();
        let mut transaction = self.store.begin(Pool::Office);
        transaction.insert_deliveries(&deliveries);
        transaction.commit().await.map(|()| deliveries.remove(0).subject)
    }
}

fn no_such_webhook() -> Error {
    Error::new(Code::NotFound, "there is no such webhook")
}
