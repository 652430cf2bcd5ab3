//! Sends again the holds whose messages never arrived: after a crash, an unknown produce, or a loss in Kafka.
//!
//! A hold is resent only once the group has passed all that was in Kafka when the hold was already old. So neither a
//! backlog nor a stopped consumer multiplies itself.

use std::time::Duration;

use futures_util::TryStreamExt;

use super::Shop;
use crate::model::{Intake, Result, Time};

impl Shop {
    pub async fn resend_round(&self) -> Result<()> {
        let old = Time::now() - self.options.resend_after;
        if self.gate.pending().await? == 0 {
            return Ok(());
        }
        let noted = self.offsets.progress().await?;
        let mut now = noted.clone();
        while now.iter().zip(&noted).any(|(now, noted)| now.next < noted.end) {
            tokio::time::sleep(Duration::from_millis(500)).await;
            now = self.offsets.progress().await?;
            // The group will never reach an end that a log has lost.
            if now.len() < noted.len() || now.iter().zip(&noted).any(|(now, noted)| now.end < noted.end) {
                return Ok(());
            }
        }
        self.resend_holds(old).await
    }

    async fn resend_holds(&self, created_before: Time) -> Result<()> {
        let mut pages = self.gate.all_holds();
        while let Some(holds) = pages.try_next().await? {
            let mut receipts = Vec::new();
            for (sn, hold) in holds {
                let intake =
                    Intake::decode(&hold, Some(sn), self.deployment()).unwrap_or_else(|_| Intake::lost(sn, b""));
                if intake.created() < created_before {
                    receipts.push(self.queue.send_intake(sn, intake.buyer.as_bytes(), &hold, None)?);
                    metrics::counter!("flashsale_holds_resent_total").increment(1);
                    tracing::info!(%sn, "resending an order from its hold");
                }
            }
            self.queue.acknowledged(receipts).await?;
        }
        Ok(())
    }
}
