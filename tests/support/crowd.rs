//! Many buyers at once. Each tap has a request key of its own, and is repeated under it until the answer is definite.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use futures_util::future::{BoxFuture, join_all, ready};
use futures_util::{FutureExt, StreamExt, stream};
use serde_json::Value;
use tokio::task::JoinHandle;
use tokio::time::sleep;

use super::shop::buyer_token;
use super::{Client, Reply, Shop, eventually, items};

const BUYERS_AT_ONCE: usize = 64;

/// Awaiting it runs the whole sale; [`Crowd::start`] lets the test act in the middle of it.
#[must_use]
pub struct Crowd {
    stranger: Client,
    name: String,
    buyers: usize,
    taps: usize,
    body: Value,
    pause: Duration,
}

impl Shop {
    /// So many buyers, new to this shop, who each want one unit.
    pub fn crowd(&self, goods: i64, buyers: usize) -> Crowd {
        let name = format!("crowd{:x}", fastrand::u32(..));
        Crowd { stranger: self.stranger(), name, buyers, taps: 1, body: items(&[(goods, 1)]), pause: Duration::ZERO }
    }
}

impl Crowd {
    /// Calls the buyers `NAME-0`, `NAME-1` and so on, so that the same ones can come again, with the same keys.
    pub fn named(self, name: &str) -> Self {
        Self { name: name.to_owned(), ..self }
    }

    /// Each buyer sends so many creates at the same moment.
    pub fn taps(self, taps: usize) -> Self {
        Self { taps, ..self }
    }

    /// Each buyer sends this body instead.
    pub fn ordering(self, body: Value) -> Self {
        Self { body, ..self }
    }

    /// Lets about so many buyers in a second, at most, so that the sale lasts through a fault.
    pub fn per_second(self, buyers: u32) -> Self {
        Self { pause: Duration::from_secs(BUYERS_AT_ONCE as u64) / buyers, ..self }
    }

    pub fn start(self) -> Rush {
        let progress = Arc::new(Progress::default());
        Rush { task: tokio::spawn(self.run(progress.clone())), progress }
    }

    async fn run(self, progress: Arc<Progress>) -> Sale {
        let mut sale = Sale::default();
        let buyers = stream::iter(0..self.buyers).take_while(|_| ready(!progress.stopped.load(Relaxed)));
        let mut visits = buyers.map(|number| self.visit(number)).buffer_unordered(BUYERS_AT_ONCE);
        while let Some((buyer, replies)) = visits.next().await {
            sale.record(&buyer, replies);
            progress.answered.fetch_add(1, Relaxed);
        }
        sale
    }

    async fn visit(&self, number: usize) -> (String, Vec<Reply>) {
        if !self.pause.is_zero() {
            sleep(self.pause.mul_f64(2.0 * fastrand::f64())).await;
        }
        let name = format!("{}-{number}", self.name);
        let buyer = self.stranger.with_token(&buyer_token(&name));
        let taps = (0..self.taps).map(|tap| buyer.order(self.body.clone()).key(&format!("tap-{tap}")).insist());
        (name, join_all(taps).await)
    }
}

impl IntoFuture for Crowd {
    type Output = Sale;
    type IntoFuture = BoxFuture<'static, Sale>;

    fn into_future(self) -> Self::IntoFuture {
        self.start().finish().boxed()
    }
}

/// A crowd that is buying now.
pub struct Rush {
    task: JoinHandle<Sale>,
    progress: Arc<Progress>,
}

#[derive(Default)]
struct Progress {
    answered: AtomicUsize,
    stopped: AtomicBool,
}

impl Rush {
    /// Waits until so many more buyers have their answers.
    pub async fn advance(&self, buyers: usize) {
        let answered = || self.progress.answered.load(Relaxed);
        let goal = answered() + buyers;
        eventually("the crowd moves on", async || answered() >= goal || self.task.is_finished()).await;
        assert!(answered() >= goal, "the crowd ended after {} buyers", answered());
    }

    /// Waits for all buyers.
    pub async fn finish(self) -> Sale {
        self.task.await.expect("a buyer of the crowd failed")
    }

    /// Lets no more buyers in, and waits for those who are.
    pub async fn stop(self) -> Sale {
        self.progress.stopped.store(true, Relaxed);
        self.finish().await
    }
}

/// What a crowd was told.
#[derive(Debug, Default)]
pub struct Sale {
    /// The buyer of each order number.
    pub accepted: BTreeMap<String, String>,
    /// How often each problem code was the answer.
    pub refused: BTreeMap<String, usize>,
}

impl Sale {
    fn record(&mut self, buyer: &str, replies: Vec<Reply>) {
        for reply in replies {
            if (400..500).contains(&reply.status) {
                *self.refused.entry(reply.code().to_owned()).or_default() += 1;
            } else {
                let earlier = self.accepted.insert(reply.accepted(), buyer.to_owned());
                assert_eq!(earlier, None, "an order number was given out twice");
            }
        }
    }

    pub fn refusals(&self, code: &str) -> usize {
        self.refused.get(code).copied().unwrap_or_default()
    }

    /// Polls every accepted order, as its buyer, to status 2 or 3.
    pub async fn results(&self, shop: &Shop) -> Vec<Value> {
        let polls = self.accepted.iter().map(async |(sn, buyer)| shop.buyer(buyer).result(sn).await);
        stream::iter(polls).buffered(BUYERS_AT_ONCE).collect().await
    }

    /// Every accepted order must end in status 2.
    pub async fn all_stored(&self, shop: &Shop) {
        for result in self.results(shop).await {
            assert_eq!(result["status"], 2, "{result}");
        }
    }
}
