//! Polls that wait for their order to settle. They share one check, which sees the work of any consumer anywhere.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use tokio::sync::{Notify, Semaphore, oneshot};

use super::Shop;
use super::poll::blanks;
use crate::model::{Answer, Code, Error, Result, Sn, Status};

const TICK: Duration = Duration::from_millis(5);
const CHUNK: usize = 1000;

type Waiter = (Sn, oneshot::Sender<Answer>);

pub struct Waiting {
    places: Semaphore,
    arrivals: Mutex<Vec<Waiter>>,
    arrived: Notify,
}

impl Waiting {
    pub fn new(places: usize) -> Self {
        Self { places: Semaphore::new(places), arrivals: Mutex::default(), arrived: Notify::new() }
    }
}

impl Shop {
    pub async fn poll_waiting(&self, sn: Sn, buyer: &str, wait: Duration) -> Result<Answer> {
        let answer = self.poll(sn, buyer).await?;
        if answer.status != Status::Pending || wait.is_zero() {
            return Ok(answer);
        }
        let settled = Box::pin(self.wait_for(sn, wait)).await?.unwrap_or(answer);
        Some(settled).filter(|answer| answer.is_for(buyer)).ok_or_else(Error::order_not_found)
    }

    async fn wait_for(&self, sn: Sn, wait: Duration) -> Result<Option<Answer>> {
        let full = |_| Error::new(Code::RateLimited, "too many polls are waiting; poll again, or without `wait`");
        let _place = self.waiting.places.try_acquire().map_err(full)?;
        let (waiter, settled) = oneshot::channel();
        self.waiting.arrivals.lock().expect("never poisoned").push((sn, waiter));
        self.waiting.arrived.notify_one();
        Ok(tokio::select! {
            answer = settled => answer.ok(),
            () = tokio::time::sleep(wait) => None,
            () = self.tasks.stopped() => None,
        })
    }

    pub(super) async fn answer_waiting(&self) {
        let mut waiters: Vec<Waiter> = Vec::new();
        loop {
            if waiters.is_empty() {
                self.waiting.arrived.notified().await;
                tokio::time::sleep(TICK).await;
            }
            waiters.append(&mut self.waiting.arrivals.lock().expect("never poisoned"));
            waiters.retain(|(_, waiter)| !waiter.is_closed());

            let began = Instant::now();
            let sns: Vec<_> = waiters.iter().map(|(sn, _)| *sn).collect();
            let mut answers = self.answers(&sns).await.unwrap_or_default().into_iter();
            for (sn, waiter) in std::mem::take(&mut waiters) {
                match answers.next().flatten().filter(|answer| answer.status != Status::Pending) {
                    Some(answer) => drop(waiter.send(answer)),
                    None => waiters.push((sn, waiter)),
                }
            }
            // However many are waiting, checking takes no more than a part of the time.
            tokio::time::sleep((2 * began.elapsed()).clamp(TICK, 50 * TICK)).await;
        }
    }

    async fn answers(&self, sns: &[Sn]) -> Result<Vec<Option<Answer>>> {
        let mut all = Vec::with_capacity(sns.len());
        for sns in sns.chunks(CHUNK) {
            let mut answers = self.cached_answers(sns).await?;
            let (missing, blanks) = blanks(sns, &mut answers);
            if !missing.is_empty() {
                // Without MySQL, the others are still answered.
                let stored = self.stored_answers(&missing).await.unwrap_or_default();
                blanks.into_iter().zip(stored).for_each(|(blank, answer)| *blank = answer);
            }
            all.append(&mut answers);
        }
        Ok(all)
    }
}
