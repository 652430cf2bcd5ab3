//! Opens one small sale after another, and sends buyers to them at a steady rate, whatever state the shop is in.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use fastrand::Rng;
use jiff::Timestamp;
use tokio::sync::Semaphore;
use tokio::time::{Instant, MissedTickBehavior, interval, sleep, timeout};

use super::history::{Cap, Span, Visit, Wave};
use super::visit::Visitor;
use crate::support::*;

const VISITS_PER_WAVE: usize = 400;
const VISITS_AT_ONCE: usize = 2000;
/// Keeps the connections within the usual limit on open files.
const REQUESTS_AT_ONCE: usize = 128;
/// How long a client waits before it hangs up and asks again, perhaps of another process.
const CLIENT_TIMEOUT: Duration = Duration::from_secs(4);
pub const SHORT_TIME_TO_PAY: Duration = Duration::from_secs(2);

pub struct Traffic {
    pub stranger: Client,
    pub admin: Client,
    pub service: Client,
    /// Visits whose order has its result.
    pub settled: AtomicUsize,
    requests: Semaphore,
    /// The numbers of the visits that are under way.
    open: Mutex<BTreeSet<usize>>,
    stopped: AtomicBool,
    stalled: AtomicBool,
}

/// A definite answer.
pub struct Exchange {
    pub span: Span,
    pub reply: Reply,
    pub repeated: bool,
}

impl Traffic {
    pub fn new(shop: &Shop) -> Self {
        let (stranger, admin, service) = (shop.stranger(), shop.admin(), shop.service());
        let (settled, open, stopped, stalled) = Default::default();
        Self { stranger, admin, service, settled, requests: Semaphore::new(REQUESTS_AT_ONCE), open, stopped, stalled }
    }

    pub fn stop(&self) {
        self.stopped.store(true, Relaxed);
    }

    /// Whether somebody has waited in vain. The run then ends early, and the checker says what is missing.
    pub fn has_stalled(&self) -> bool {
        self.stalled.load(Relaxed)
    }

    /// Repeats `attempt`, less and less often, until it gives something.
    pub async fn until<T, F: Future<Output = Option<T>>>(&self, mut attempt: impl FnMut() -> F) -> Option<T> {
        let (start, mut pause) = (Instant::now(), Duration::from_millis(100));
        while start.elapsed() < PATIENCE {
            if let Some(outcome) = attempt().await {
                return Some(outcome);
            }
            sleep(pause.mul_f64(0.5 + fastrand::f64())).await;
            pause = (pause * 2).min(Duration::from_secs(1));
        }
        self.stalled.store(true, Relaxed);
        self.stop();
        None
    }

    /// Sends a request, and hangs up if the answer takes longer than `patience`.
    pub async fn try_once(&self, request: &Request, patience: Duration) -> Option<Reply> {
        let _turn = self.requests.acquire().await.unwrap();
        timeout(patience, request.try_send()).await.ok()?.ok().filter(|reply| reply.status != 503)
    }

    pub async fn ask(&self, request: Request) -> Option<Exchange> {
        let (from, mut attempts) = (Timestamp::now(), 0);
        let attempt = || {
            attempts += 1;
            self.try_once(&request, CLIENT_TIMEOUT)
        };
        let reply = self.until(attempt).await?;
        Some(Exchange { span: Span { from, to: Timestamp::now() }, reply, repeated: attempts > 1 })
    }

    /// Waits for the end of the visits that are under way now.
    pub async fn present_visits_end(&self) {
        let newest = self.open.lock().unwrap().last().copied();
        let is_over = || self.open.lock().unwrap().first().is_none_or(|oldest| Some(*oldest) > newest);
        self.until(async || is_over().then_some(())).await;
    }

    pub async fn run(self: Arc<Self>, mut dice: Rng, per_second: usize) -> Vec<Wave> {
        let (room, mut waves) = (Arc::new(Semaphore::new(VISITS_AT_ONCE)), Vec::new());
        let mut ticks = interval(Duration::from_secs(10) / per_second as u32);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        // Goods are made ahead, so that buyers keep coming while MySQL is down.
        let open = |number| tokio::spawn(self.clone().open_wave(number));
        let mut coming: Vec<_> = (0..3).map(open).collect();

        while let Some(wave) = coming.remove(0).await.unwrap().filter(|_| !self.stopped.load(Relaxed)) {
            coming.push(open(wave.number + 3));
            let mut visits = Vec::new();
            for number in (wave.number * VISITS_PER_WAVE..).take(VISITS_PER_WAVE) {
                if number % 10 == 0 {
                    ticks.tick().await;
                }
                let place = room.clone().acquire_owned().await.unwrap();
                let (traffic, visit, dice) = (self.clone(), wish(&wave, number, &mut dice), dice.fork());
                self.open.lock().unwrap().insert(number);
                visits.push(tokio::spawn(async move {
                    let (_place, mut visit) = (place, visit);
                    Visitor::new(&traffic, &mut visit).act(dice).await;
                    traffic.open.lock().unwrap().remove(&number);
                    visit
                }));
            }
            waves.push((wave, visits));
        }
        futures_util::future::join_all(coming).await;
        for (wave, visits) in &mut waves {
            wave.visits = futures_util::future::try_join_all(visits).await.unwrap();
        }
        waves.into_iter().map(|(wave, _)| wave).collect()
    }

    /// Tea that waits to be paid for, and two colours of a cup that share a limit and are soon closed. All sell out.
    async fn open_wave(self: Arc<Self>, number: usize) -> Option<Wave> {
        let cup = |stock: Value| {
            json!({
                "stock": stock, "limit_per_buyer": 3, "limit_group": format!("cups-{number}"),
                "pay_within_seconds": SHORT_TIME_TO_PAY.as_secs(),
            })
        };
        let tea = json!({"stock": 230, "limit_per_buyer": 2});
        let mut stock = Vec::new();
        for (name, mut fields, units) in
            [("tea", tea, 230), ("red", cup(json!({"east": 51, "west": 69})), 120), ("blue", cup(json!(60)), 60)]
        {
            (fields["name"], fields["price"], fields["approved"]) = (json!(name), json!(100), json!(true));
            let create = self.admin.post("/goods", fields).key(&format!("{name}-{number}"));
            stock.push(Cap { goods: vec![self.ask(create).await?.reply.expect(201)["id"].as_i64()?], units });
        }
        let [tea, red, blue] = [0, 1, 2].map(|index| stock[index].goods[0]);
        self.ask(self.admin.patch(&format!("/goods/{tea}"), json!({"brand": "Leaf"}))).await?.reply.expect(200);
        let limits = vec![Cap { goods: vec![tea], units: 2 }, Cap { goods: vec![red, blue], units: 3 }];
        Some(Wave { number, stock, limits, visits: Vec::new(), left: Default::default(), fresh: Vec::new() })
    }
}

/// Buyers are drawn from few enough names that some come several times, and meet their limits.
fn wish(wave: &Wave, number: usize, dice: &mut Rng) -> Visit {
    let [tea, red, blue] = [0, 1, 2].map(|index| wave.stock[index].goods[0]);
    let lines = match dice.u8(..10) {
        0..6 => vec![(tea, 1)],
        6..8 => vec![(red, dice.i64(1..=2))],
        8 => vec![(red, 1), (blue, 1)],
        _ => vec![(tea, 1), (blue, 1)],
    };
    let buyer = format!("buyer-{}-{}", wave.number, dice.usize(..VISITS_PER_WAVE));
    Visit { buyer, key: format!("key-{number}"), lines, began: Timestamp::now(), ..Visit::default() }
}
