//! Turns many callers into one call. It takes whatever is waiting and never waits for more, so batches are of one
//! when idle and grow under load.

use tokio::sync::{Mutex, mpsc, oneshot};

use super::Tasks;
use crate::model::{Error, Result};

/// Batches that may be waiting before callers are turned away.
const QUEUED_BATCHES: usize = 32;

type Job<In, Out> = (In, oneshot::Sender<Result<Out>>);

pub struct Batcher<In, Out> {
    stage: &'static str,
    max_size: usize,
    sender: mpsc::Sender<Job<In, Out>>,
    receiver: Mutex<mpsc::Receiver<Job<In, Out>>>,
}

impl<In: Send, Out: Send> Batcher<In, Out> {
    pub fn new(stage: &'static str, max_size: usize) -> Self {
        let (sender, receiver) = mpsc::channel(max_size * QUEUED_BATCHES);
        Self { stage, max_size, sender, receiver: Mutex::new(receiver) }
    }

    /// Once it is queued, the work is done even if the caller goes away.
    pub async fn submit(&self, input: In) -> Result<Out> {
        let (reply, answer) = oneshot::channel();
        self.sender.try_send((input, reply)).map_err(|_| Error::unavailable("too many requests are waiting"))?;
        answer.await.map_err(|_| Error::unavailable("the server is stopping"))?
    }

    /// `work` gives one result for each input. If it fails as a whole, so does all that was waiting behind it, which
    /// keeps a hung server from being waited for once per batch.
    pub fn start<F>(&'static self, tasks: &Tasks, work: impl Fn(Vec<In>) -> F + Send + 'static)
    where
        F: Future<Output = Result<Vec<Result<Out>>>> + Send + 'static,
    {
        tasks.spawn(self.stage, self.run(work));
    }

    async fn run<F: Future<Output = Result<Vec<Result<Out>>>>>(&self, work: impl Fn(Vec<In>) -> F) {
        let sizes = metrics::histogram!("flashsale_batch_size", "stage" => self.stage);
        let (mut queue, mut jobs) = (self.receiver.lock().await, Vec::new());
        while queue.recv_many(&mut jobs, self.max_size).await > 0 {
            sizes.record(jobs.len() as f64);
            let (inputs, replies): (Vec<_>, Vec<_>) = jobs.drain(..).unzip();
            match work(inputs).await {
                Ok(results) => replies.into_iter().zip(results).for_each(|(reply, result)| drop(reply.send(result))),
                Err(error) => {
                    let waiting = (0..queue.len()).map_while(|_| queue.try_recv().ok()).map(|(_, reply)| reply);
                    replies.into_iter().chain(waiting).for_each(|reply| drop(reply.send(Err(error.clone()))));
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[tokio::test]
    async fn a_full_queue_refuses_at_once_and_still_does_the_work_of_callers_who_have_gone() {
        let batcher: &Batcher<usize, ()> = Box::leak(Box::new(Batcher::new("test", 10)));
        let room = 10 * QUEUED_BATCHES;
        let answers: Vec<_> = (0..10 * room).map(|number| batcher.submit(number).now_or_never()).collect();
        let refusal = Some(Err(Error::unavailable("too many requests are waiting")));
        assert!(answers[..room].iter().all(Option::is_none) && answers[room..].iter().all(|answer| *answer == refusal));

        let (sender, mut batches) = mpsc::unbounded_channel();
        batcher.start(&Tasks::default(), move |batch| {
            let results = vec![Ok(()); batch.len()];
            sender.send(batch).unwrap();
            std::future::ready(Ok(results))
        });
        for first in (0..room).step_by(10) {
            assert_eq!(batches.recv().await, Some((first..first + 10).collect()));
        }
        assert_eq!(batcher.submit(0).await, Ok(()));
        assert_eq!(batches.recv().await, Some(vec![0]));
    }
}
