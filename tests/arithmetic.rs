//! The gate's scripts, on a real Redis, and `decide`, against a model that only counts the orders.
//!
//! Orders have several lines, messages come twice, and projections come late, twice and out of order.

mod world;

use flashsale::stock::{Link, Source};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use self::world::{BUYERS, GOODS, Step, World};
use crate::support::*;

fn step(with_losses: bool) -> impl Strategy<Value = Step> {
    let lines = btree_map(1..=GOODS.len() as i64, 1..=2_i64, 1..=3);
    let order = (0..BUYERS, lines, proptest::option::of(0..3_u8));
    let least_delta = if with_losses { -3 } else { 1 };
    prop_oneof![
        12 => order.prop_map(|(buyer, lines, key)| Step::Order { buyer, lines, key }),
        5 => vec(any::<Index>(), 1..5).prop_map(Step::Settle),
        4 => any::<Index>().prop_map(Step::Project),
        3 => Just(Step::ProjectAll),
        3 => any::<Index>().prop_map(Step::Cancel),
        1 => (1..=GOODS.len() as i64, least_delta..=3_i64).prop_map(|(goods, delta)| Step::Adjust { goods, delta }),
        1 => Just(if with_losses { Step::LoseRedis } else { Step::Drain }),
        1 => Just(Step::Drain),
    ]
}

/// Returns how many orders were admitted, refused and failed.
fn run(with_losses: bool) -> [usize; 3] {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let shop = runtime.block_on(Shop::with(&[]).start());
    let link: &Link = Box::leak(Box::new(Link::new(Source::new(&shop.redis.address, None, None).unwrap())));
    runtime.block_on(link.check()).unwrap();

    let seen = std::cell::Cell::new([0; 3]);
    let config = Config { cases: 60, max_shrink_iters: 500, failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let outcome = runner.run(&vec(step(with_losses), 20..80), |steps| {
        runtime.block_on(async {
            let mut world = World::new(link, &shop.namespace).await;
            for step in steps.into_iter().chain([Step::Drain]) {
                world.take(step).await;
            }
            seen.set([0, 1, 2].map(|kind| seen.get()[kind] + world.seen[kind]));
        });
        Ok(())
    });
    outcome.unwrap();
    seen.get()
}

#[test]
fn the_gate_admits_exactly_the_orders_that_fit_and_none_of_them_fails() {
    let [admitted, refused, failed] = run(false);
    assert!(admitted > 300 && refused > 300 && failed == 0, "{admitted} admitted, {refused} refused, {failed} failed");
}

#[test]
fn after_redis_or_stock_is_lost_nothing_is_oversold_and_the_gate_comes_right_again() {
    let [admitted, _, failed] = run(true);
    assert!(admitted > 300 && failed > 10, "{admitted} admitted, {failed} failed");
}
