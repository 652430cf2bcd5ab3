//! Takes an order: through the gate, and into Kafka. MySQL is not needed.

use std::sync::Arc;

use super::Shop;
use super::listings::Listing;
use crate::model::{
    Buyer, Code, Error, Goods, Intake, Line, OrderRequest, RequestKey, Result, Sn, Status, fingerprint,
};
use crate::queue::Receipt;
use crate::stock::{Admission, Cart, Ticket};

/// Each but the first follows an edit of the goods, or a wrong guess that they are sold out.
const ATTEMPTS: usize = 8;

impl Shop {
    /// An `unavailable` means "unknown": the hold stays, and the buyer's retry or the resender finishes the job.
    pub async fn place(&self, buyer: &Buyer, request: OrderRequest, key: Option<RequestKey>) -> Result<(Sn, Status)> {
        let request = request.checked()?;
        self.queue.health.require()?;
        let mut listings = Vec::with_capacity(request.items.len());
        for wanted in &request.items {
            listings.push(self.listing(wanted.goods_id).await?);
        }
        // Most buyers of a sale lose, and a loser needs neither a number nor a message.
        let mut may_win = !listings.iter().any(|listing| listing.seems_shut());

        for _ in 0..ATTEMPTS {
            let goods: Vec<_> = listings.iter().map(|listing| listing.entry.goods.clone()).collect();
            let allowed = request.allowed(buyer, &goods);
            let ticket = self.ticket(buyer, &request, &key, goods, allowed.is_ok(), may_win)?;
            let sn = ticket.hold.as_ref().map(|(sn, _)| *sn);
            let (admission, receipt) = self.admits.submit(ticket).await?;
            note_admission(&listings, &admission);
            match admission {
                Admission::Admitted => {
                    self.queue.acknowledged(receipt).await?;
                    return Ok((sn.expect("only a ticket with a hold is admitted"), Status::Pending));
                }
                Admission::Replay { sn, fingerprint: first } if first == fingerprint(&request) => {
                    return Box::pin(self.replay(sn, buyer)).await;
                }
                Admission::Replay { .. } => return Err(Error::key_reused()),
                Admission::Refused(refusal) => return Err(refusal),
                Admission::Barred => allowed?,
                Admission::Open => may_win = true,
                Admission::Stale => {
                    for listing in &mut listings {
                        *listing = Box::pin(self.fresh_listing(listing.entry.goods.id)).await?;
                    }
                }
            }
        }
        Err(Error::unavailable("the goods keep changing"))
    }

    /// Each ticket has a new number, so the gate never sees one twice.
    fn ticket(
        &self,
        buyer: &Buyer,
        request: &OrderRequest,
        key: &Option<RequestKey>,
        goods: Vec<Arc<Goods>>,
        allowed: bool,
        may_win: bool,
    ) -> Result<Ticket> {
        let fingerprint = if key.is_some() && may_win { fingerprint(request) } else { 0 };
        let hold = (allowed && may_win).then(|| self.mint.next()).transpose()?.map(|(sn, created)| {
            let intake = Intake {
                v: Intake::FORMAT,
                deployment: self.deployment().id.clone(),
                sn,
                buyer: buyer.id.clone(),
                key: key.clone(),
                fingerprint,
                created_ms: created.0,
                lines: Line::of(&request.items, &goods),
                metadata: request.metadata.clone(),
            };
            (sn, intake.encode())
        });
        let cart = Cart { items: request.items.clone(), goods, barred: !allowed };
        Ok(Ticket { cart, buyer: buyer.id.clone(), key: key.clone(), fingerprint, hold })
    }

    /// Runs in the batcher's task, so an admitted order goes to Kafka even if its buyer has hung up.
    pub(super) async fn admit_all(&self, tickets: Vec<Ticket>) -> Result<Vec<Result<(Admission, Option<Receipt>)>>> {
        let admissions = self.gate.admit(&tickets).await?;
        let partition = (tickets.len() > 1).then(|| self.queue.next_partition());
        let produce = |(ticket, admission): (&Ticket, Admission)| {
            let hold = ticket.hold.as_ref().filter(|_| matches!(admission, Admission::Admitted));
            let receipt =
                hold.map(|(sn, intake)| self.queue.send_intake(*sn, ticket.buyer.as_bytes(), intake, partition));
            Ok((admission, receipt.transpose()?))
        };
        Ok(tickets.iter().zip(admissions).map(produce).collect())
    }

    /// The first attempt may have ended before Kafka had the order, and a `202` says that it has.
    async fn replay(&self, sn: Sn, buyer: &Buyer) -> Result<(Sn, Status)> {
        let status = self.poll(sn, &buyer.id).await?.status;
        if status == Status::Pending
            && let Some(hold) = self.gate.holds(&[sn]).await?.pop().flatten()
        {
            self.queue.acknowledged([self.queue.send_intake(sn, buyer.id.as_bytes(), &hold, None)?]).await?;
        }
        Ok((sn, status))
    }
}

fn note_admission(listings: &[Arc<Listing>], admission: &Admission) {
    for listing in listings {
        match admission {
            Admission::Open => listing.set_shut(false),
            Admission::Refused(Error { code: Code::SoldOut | Code::NotStarted | Code::Ended, goods_id, .. })
                if *goods_id == Some(listing.entry.goods.id) =>
            {
                listing.set_shut(true)
            }
            _ => {}
        }
    }
}
