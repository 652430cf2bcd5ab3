//! Turns many callers into one call. It takes whatever is waiting and never waits for more, so batches are of one
//! when idle and grow under load.

use metrics::Histogram;
use tokio::sync::{mpsc, oneshot};

use crate::model::{Error, Result};

/// Batches that may be waiting before callers are turned away.
const QUEUED_BATCHES: usize = 32;

type Job<In, Out> = (In, oneshot::Sender<Result<Out>>);

/// The callers' end.
pub struct Batcher<In, Out>(mpsc::Sender<Job<In, Out>>);

/// The end that does the work.
pub struct Batches<In, Out> {
    jobs: mpsc::Receiver<Job<In, Out>>,
    max_size: usize,
    sizes: Histogram,
}

impl<In, Out> Batcher<In, Out> {
    pub fn new(stage: &'static str, max_size: usize) -> (Self, Batches<In, Out>) {
        let (sender, jobs) = mpsc::channel(max_size * QUEUED_BATCHES);
        (Self(sender), Batches { jobs, max_size, sizes: metrics::histogram!("flashsale_batch_size", "stage" => stage) })
    }

    /// Once it is queued, the work is done even if the caller goes away.
    pub async fn submit(&self, input: In) -> Result<Out> {
        let (reply, answer) = oneshot::channel();
        self.0.try_send((input, reply)).map_err(|_| Error::unavailable("too many requests are waiting"))?;
        answer.await.map_err(|_| Error::unavailable("the server is stopping"))?
    }
}

impl<In, Out> Batches<In, Out> {
    /// `work` gives one output for each input. If it fails, so does all that was waiting behind it, which keeps a
    /// hung server from being waited for once per batch.
    pub async fn run<F: Future<Output = Result<Vec<Out>>>>(mut self, mut work: impl FnMut(Vec<In>) -> F) {
        let mut jobs = Vec::new();
        while self.jobs.recv_many(&mut jobs, self.max_size).await > 0 {
            self.sizes.record(jobs.len() as f64);
            let (inputs, replies): (Vec<_>, Vec<_>) = jobs.drain(..).unzip();
            match work(inputs).await {
                Ok(outputs) => replies.into_iter().zip(outputs).for_each(|(reply, output)| drop(reply.send(Ok(output)))),
                Err(error) => {
                    let waiting = (0..self.jobs.len()).map_while(|_| self.jobs.try_recv().ok()).map(|(_, reply)| reply);
                    replies.into_iter().chain(waiting).for_each(|reply| drop(reply.send(Err(error.clone()))));
                }
            }
        }
    }
}
