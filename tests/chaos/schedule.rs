//! Deals the faults from a shuffled deck, so that every kind comes once before any comes twice, up to three at a time.

use std::io::{self, Write};
use std::sync::atomic::Ordering::Relaxed;

use fastrand::Rng;
use futures_util::future::join_all;
use jiff::Timestamp;
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep};

use super::history::Span;
use super::traffic::Traffic;
use crate::faults::Fault::{self, *};
use crate::faults::Server::{self, Kafka, MySql, Redis};
use crate::support::*;

const DECK: &[Fault] = &[
    Kill(Api),
    Kill(Consumer),
    Kill(Worker),
    Stop(Api),
    Stop(Consumer),
    Freeze(Consumer),
    Freeze(Worker),
    AddPartitions,
    Crash(MySql),
    Crash(Redis),
    Crash(Kafka),
    Cut(MySql),
    Cut(Redis),
    Cut(Kafka),
    Hang(MySql),
    Hang(Redis),
    Hang(Kafka),
    LoseReplies(MySql),
    LoseReplies(Redis),
    LoseReplies(Kafka),
    FlushRedis,
    FlushRedisAndKillConsumers,
    RollBackRedis,
    TruncateIntake,
    Garbage,
];

/// Longer than a consumer's session.
const FREEZE: Duration = Duration::from_secs(7);

struct Dealt {
    fault: Fault,
    victim: usize,
    delay: Duration,
    lasts: Duration,
}

/// Runs so many faults, spread over at least so many orders. Returns when Redis lost data.
pub async fn run(shop: &Shop, traffic: &Traffic, mut dice: Rng, faults: usize, orders: usize) -> Vec<Span> {
    let (mut deck, mut losses, mut done, start) = (Vec::new(), Vec::new(), 0, Instant::now());
    let settled = || traffic.settled.load(Relaxed);
    let mut last_loser = None;
    loop {
        // The shop must be selling again between any two hands.
        let goal = (orders * done / faults).max(settled() + 100);
        while settled() < goal && !traffic.has_stalled() {
            sleep(Duration::from_millis(50)).await;
        }
        if done == faults || traffic.has_stalled() {
            return losses;
        }
        let hand = deal(&mut deck, &mut dice, faults - done);
        done += hand.len();
        let kinds: Vec<_> = hand.iter().map(|dealt| dealt.fault).collect();

        if let Some(loser) = kinds.iter().find_map(|fault| fault.loses())
            && last_loser.replace(loser).is_some_and(|last| last != loser)
        {
            // An order that one has lost lives in the other alone.
            traffic.present_visits_end().await;
            if traffic.has_stalled() {
                return losses;
            }
        }
        print!("{:>4} s, {:>6} orders, fault {done:>3}: {kinds:?}", start.elapsed().as_secs(), settled());
        io::stdout().flush().unwrap();
        losses.extend(play(shop, hand).await);
        println!(", until {} s", start.elapsed().as_secs());
    }
}

/// A hand ends early rather than hold two losses of data.
fn deal(deck: &mut Vec<Fault>, dice: &mut Rng, most: usize) -> Vec<Dealt> {
    let mut hand: Vec<Dealt> = Vec::new();
    for _ in 0..dice.usize(1..=3).min(most) {
        if deck.is_empty() {
            deck.extend(DECK);
            dice.shuffle(deck);
        }
        let has_loss = hand.iter().any(|dealt| dealt.fault.loses().is_some());
        let Some(fault) = deck.pop_if(|fault| !has_loss || fault.loses().is_none()) else { break };
        let lasts = match fault {
            Freeze(_) => FREEZE,
            // Some end before the product's timeouts, and some after.
            Hang(_) => Duration::from_millis(dice.u64(500..6000)),
            _ => Duration::from_millis(dice.u64(300..2000)),
        };
        hand.push(Dealt { fault, victim: dice.usize(..2), delay: Duration::from_millis(dice.u64(..500)), lasts });
    }
    hand
}

/// Faults overlap, unless they need the same server or role.
async fn play(shop: &Shop, hand: Vec<Dealt>) -> Vec<Span> {
    let turns = [MySql, Redis, Kafka].map(|server| (Some(server), Mutex::new(())));
    let consumers = Mutex::new(());
    let one = async |Dealt { fault, victim, delay, lasts }| {
        sleep(delay).await;
        let mut held = Vec::new();
        for (_, turn) in turns.iter().filter(|(server, _)| needs(fault).contains(server)) {
            held.push(turn.lock().await);
        }
        if matches!(fault, Kill(Consumer) | Stop(Consumer) | Freeze(Consumer) | FlushRedisAndKillConsumers) {
            held.push(consumers.lock().await);
        }
        let from = Timestamp::now();
        fault.strike(shop, victim, sleep(lasts)).await;
        (fault.loses() == Some(Redis)).then(|| Span { from, to: Timestamp::now() })
    };
    join_all(hand.into_iter().map(one)).await.into_iter().flatten().collect()
}

fn needs(fault: Fault) -> [Option<Server>; 2] {
    match fault {
        Kill(_) | Stop(_) | Freeze(_) => [None, None],
        Crash(server) | Cut(server) | Hang(server) | LoseReplies(server) => [Some(server), None],
        FlushRedis | RollBackRedis => [Some(Redis), None],
        FlushRedisAndKillConsumers => [Some(Redis), Some(MySql)],
        TruncateIntake => [Some(Kafka), Some(MySql)],
        AddPartitions | Garbage => [Some(Kafka), None],
    }
}
