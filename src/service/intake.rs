//! Turns messages and holds into orders to settle. One that is at fault itself never holds up its neighbours.

use super::Shop;
use crate::model::{Attempt, Delivery, DeliveryKind, Envelope, Error, Intake, Result, Sn, Time, Unreadable};
use crate::store::Pool;

/// Ten times the largest message that is ours.
const KEPT_BYTES: usize = 256 * 1024;

/// What can be done about a message that cannot be read.
enum Salvage {
    FromHold(Intake),
    /// Its hold is damaged too, so all that is left is to fail the order.
    Lost(Sn),
    /// A newer release can read it.
    Later,
    Nothing,
}

impl Shop {
    pub async fn settle_messages(&self, batch: &[Envelope]) -> Result<()> {
        let (mut intakes, mut set_aside) = (Vec::with_capacity(batch.len()), Vec::new());
        for message in batch {
            let fault = match Intake::decode(&message.bytes, message.sn, self.deployment()) {
                Ok(intake) => {
                    intakes.push(intake);
                    continue;
                }
                Err(fault) => fault,
            };
            match self.salvage(message.sn, &fault).await? {
                Salvage::FromHold(intake) => {
                    tracing::warn!(sn = %intake.sn, "settling an order from its hold, because {fault}");
                    intakes.push(intake);
                }
                salvage => {
                    set_aside.extend(self.letter(message, salvage.attempt(&fault)));
                    if let Salvage::Lost(sn) = salvage {
                        intakes.push(Intake::lost(sn, &message.buyer));
                    }
                }
            }
        }
        self.set_aside(&set_aside).await?;
        self.settle(intakes).await
    }

    /// Tries a message that was set aside. If it can be read now, this is an ordinary settle.
    pub(super) async fn settle_set_aside(&self, delivery: &Delivery) -> Result<Attempt> {
        let sn = delivery.subject.parse().ok();
        let intake = match Intake::decode(&delivery.payload, sn, self.deployment()) {
            Ok(intake) => intake,
            Err(fault) => match self.salvage(sn, &fault).await? {
                Salvage::FromHold(intake) => intake,
                salvage => return Ok(salvage.attempt(&fault)),
            },
        };
        self.settle(vec![intake]).await.map(|()| Attempt::Delivered)
    }

    /// Settles those of these orders that are still holds, ahead of their messages.
    pub(super) async fn settle_held(&self, sns: Vec<Sn>) -> Result<Vec<Result<()>>> {
        let mut intakes = Vec::new();
        let mut read = |(sn, hold): (&Sn, Option<Vec<u8>>)| {
            let intake = hold.map(|hold| Intake::decode(&hold, Some(*sn), self.deployment())).transpose();
            intakes.extend(intake.map_err(|_| Error::unavailable("the order is still pending"))?);
            Ok(())
        };
        let results = sns.iter().zip(self.gate.holds(&sns).await?).map(&mut read).collect();
        self.settle(intakes).await.map(|()| results)
    }

    async fn salvage(&self, sn: Option<Sn>, fault: &Unreadable) -> Result<Salvage> {
        let hold = self.gate.holds(sn.as_slice()).await?.pop().flatten();
        Ok(match (fault, sn.zip(hold).map(|(sn, hold)| (sn, Intake::decode(&hold, Some(sn), self.deployment())))) {
            (Unreadable::Newer(_), _) | (_, Some((_, Err(Unreadable::Newer(_))))) => Salvage::Later,
            (_, Some((_, Ok(intake)))) => Salvage::FromHold(intake),
            (_, Some((sn, Err(_)))) => Salvage::Lost(sn),
            (_, None) => Salvage::Nothing,
        })
    }

    fn letter(&self, message: &Envelope, attempt: Attempt) -> Option<Delivery> {
        let subject =
            message.sn.map_or_else(|| format!("{}@{}", message.partition, message.offset), |sn| sn.to_string());
        let (now, payload) = (Time::now(), &message.bytes[..message.bytes.len().min(KEPT_BYTES)]);
        Delivery::new(DeliveryKind::Intake, subject, payload, now).after(attempt, &self.options.ladder, now, 0.0)
    }

    async fn set_aside(&self, letters: &[Delivery]) -> Result<()> {
        if letters.is_empty() {
            return Ok(());
        }
        let mut transaction = self.store.begin(Pool::Core);
        transaction.insert_deliveries(letters);
        transaction.commit().await?;
        for Delivery { subject, last_error, .. } in letters {
            tracing::warn!(sn = %subject, cause = last_error, "an intake message was set aside");
        }
        Ok(())
    }
}

impl Salvage {
    fn attempt(&self, fault: &Unreadable) -> Attempt {
        match self {
            Self::Later => Attempt::failed(fault),
            _ => Attempt::Hopeless(fault.to_string()),
        }
    }
}
