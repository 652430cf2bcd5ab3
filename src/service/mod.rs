//! The use cases. Only these open transactions, and only these join one adapter to another.
//!
//! Each file adds its use cases to [`Shop`], of which a process has one for as long as it lives.

mod audit;
mod browse;
mod change;
mod dead_letters;
mod deliver;
mod follow_up;
mod goods;
mod intake;
mod listings;
mod mint;
mod orders;
mod pace;
mod place;
mod poll;
mod prune;
mod rebuild;
mod records;
mod relay;
mod resend;
mod search_index;
mod servers;
mod settle;
mod status;
mod waiting;
mod webhooks;
mod wechat_calls;

use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};

pub use self::audit::{Audit, Finding};
pub use self::browse::Offer;
pub use self::orders::Cancelled;
pub use self::servers::Servers;
pub use self::status::{Overview, ServersUp};
pub use self::webhooks::Subscriber;
use crate::model::{Answer, Command, Deployment, GoodsId, Ladder, Outcome, Result, Rules, Sn};
use crate::queue::{Offsets, Queue, Receipt};
use crate::runtime::{Batcher, Health, Tasks};
use crate::search::Search;
use crate::stock::{Admission, Gate, Ticket};
use crate::store::Store;
use crate::{webhook, wechat};

pub struct Options {
    pub pending_ttl: Duration,
    pub result_ttl: Duration,
    pub batch_size: usize,
    pub resend_after: Duration,
    pub pay_grace: Duration,
    pub trade_check: Duration,
    pub webhook_timeout: Duration,
    pub keep_dead_letters: Duration,
    pub keep_request_keys: Duration,
    pub ladder: Ladder,
    pub max_waiting_polls: usize,
    pub search_url: Option<url::Url>,
    pub wechat_login: Option<wechat::Login>,
    pub wechat_pay: Option<wechat::Pay>,
}

pub struct Shop {
    pub options: Options,
    rules: Rules,
    tasks: Tasks,

    store: &'static Store,
    gate: Gate,
    queue: &'static Queue,
    offsets: Offsets,
    search: Option<Search>,
    webhooks: webhook::Sender,
    wechat: Health,

    mint: mint::Mint,
    listings: listings::Listings,
    rebuilds: rebuild::Rebuilds,
    pages: browse::Pages,
    waiting: waiting::Waiting,
    /// Until when settling reads buyers' history instead of hoping that they have none.
    wary: pace::Pace,
    after_unknown_order: pace::Pace,

    admits: Batcher<Ticket, (Admission, Option<Receipt>)>,
    cached_polls: Batcher<Sn, Option<Answer>>,
    stored_polls: Batcher<Sn, Option<Answer>>,
    latest_orders: Batcher<(GoodsId, String), Option<Option<Sn>>>,
    rushes: Batcher<Sn, ()>,
    changes: Batcher<Command, Outcome>,
}

impl Shop {
    pub async fn open(
        servers: &'static Servers,
        deployment: Deployment,
        options: Options,
        tasks: &Tasks,
    ) -> anyhow::Result<&'static Self> {
        let Servers { store, redis, queue } = servers;
        let shop: &Self = Box::leak(Box::new(Self {
            tasks: tasks.clone(),
            store,
            gate: Gate::new(redis, &deployment, options.pending_ttl, options.result_ttl),
            queue,
            offsets: Offsets::new(queue)?,
            search: options.search_url.clone().map(|url| Search::new(url, &deployment)).transpose()?,
            webhooks: webhook::Sender::new(options.webhook_timeout)?,
            wechat: Health::new("WeChat"),
            mint: mint::Mint::start(store).await?,
            listings: Default::default(),
            rebuilds: Default::default(),
            pages: Default::default(),
            waiting: waiting::Waiting::new(options.max_waiting_polls),
            wary: Default::default(),
            after_unknown_order: Default::default(),
            admits: Batcher::new("admit", 500),
            cached_polls: Batcher::new("poll", 1000),
            stored_polls: Batcher::new("poll_stored", 500),
            latest_orders: Batcher::new("my_order", 1000),
            rushes: Batcher::new("settle_to_pay", 500),
            changes: Batcher::new("change", 500),
            rules: Rules { deployment, pay_grace: options.pay_grace, trade_check: options.trade_check },
            options,
        }));
        shop.start(tasks);
        Ok(shop)
    }

    fn start(&'static self, tasks: &Tasks) {
        self.admits.start(tasks, |tickets| self.admit_all(tickets));
        self.cached_polls.start(tasks, move |sns| async move { self.cached_answers(&sns).await.map(all_ok) });
        self.stored_polls.start(tasks, move |sns| async move { self.stored_answers(&sns).await.map(all_ok) });
        self.latest_orders.start(tasks, move |asked| async move { self.gate.latest_orders(&asked).await.map(all_ok) });
        self.rushes.start(tasks, |sns| self.settle_held(sns));
        self.changes.start(tasks, |commands| self.change_all(commands));
        self.listings.reads.start(tasks, |ids| self.read_listings(ids));
        self.rebuilds.requests.start(tasks, |ids| self.begin_rebuilds(ids));
        tasks.spawn("waiting polls", self.answer_waiting());
        tasks.repeat("mint", Duration::from_secs(5), || self.mint.renew_early());
        if let Some(search) = &self.search {
            tasks.watch(&search.health, || search.is_filled());
        }
    }

    pub fn deployment(&self) -> &Deployment {
        &self.rules.deployment
    }
}

fn all_ok<T>(values: Vec<T>) -> Vec<Result<T>> {
    values.into_iter().map(Ok).collect()
}

/// Repeats a transaction, from its first read, while others get in its way.
async fn retrying<T, F: Future<Output = Result<T>>>(transaction: impl FnMut() -> F) -> Result<T> {
    let waits = ExponentialBuilder::new().with_min_delay(Duration::from_millis(1)).with_max_times(7).with_jitter();
    transaction.retry(waits).when(|error| error.contended).await
}
