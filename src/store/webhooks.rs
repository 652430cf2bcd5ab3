//! Subscribers.

use secrecy::ExposeSecret;

use super::Session;
use super::columns::{Columns, Record};
use crate::model::{Result, Webhook, WebhookId, to_json};

impl Record for Webhook {
    fn read(row: &mut Columns) -> anyhow::Result<Self> {
        let (id, url, secret): (_, _, String) = row.next()?;
        Ok(Self {
            id,
            url,
            secret: secret.into(),
            events: row.json()?,
            after_outbox_id: row.next()?,
            created: row.next()?,
        })
    }
}

impl Session<'_> {
    /// Newest first.
    pub async fn webhooks(&mut self) -> Result<Vec<Webhook>> {
        self.rows(sql!("SELECT id, url, secret, events, after_outbox_id, created_ms FROM webhooks ORDER BY id DESC"))
            .await
    }

    /// It hears nothing of what is in the outbox already.
    pub async fn insert_webhook(&mut self, webhook: &Webhook) -> Result<WebhookId> {
        let insert = sql!(
            "INSERT INTO webhooks (url, secret, events, created_ms, after_outbox_id) \
             SELECT {}, {}, {}, {}, COALESCE(MAX(id), 0) FROM outbox",
            webhook.url,
            webhook.secret.expose_secret(),
            to_json(&webhook.events),
            webhook.created,
        );
        Ok(self.run(insert).await?.last_insert_id() as i64)
    }

    /// Whether it was there.
    pub async fn delete_webhook(&mut self, id: WebhookId) -> Result<bool> {
        Ok(self.run(sql!("DELETE FROM webhooks WHERE id = {}", id)).await?.rows_affected() > 0)
    }
}
