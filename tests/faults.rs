//! One fault at a time, in the middle of a sale. `chaos` mixes them.

mod garbage;
mod kinds;
mod losses;
mod outages;
mod processes;
mod servers;
mod start_and_stop;

use rdkafka::admin::AdminOptions;
use rdkafka::{Offset, TopicPartitionList};

pub use self::kinds::{Fault, LOSSLESS_REDIS, Server};
use crate::chaos::books::Books;
use crate::chaos::check::events;
use crate::support::*;

const ROLES: &[Role] = &[Api, Consumer, Worker];
const PLENTY: usize = 1_000_000;

/// A sale that goes on until the test ends it.
struct Load<'a> {
    shop: &'a Shop,
    goods: i64,
    rush: Rush,
}

impl<'a> Load<'a> {
    async fn on(shop: &'a Shop) -> Self {
        let goods = shop.goods(json!({"stock": PLENTY})).await;
        let rush = shop.crowd(goods, PLENTY).per_second(200).start();
        rush.advance(50).await;
        Self { shop, goods, rush }
    }

    /// Every buyer has exactly one order, the gate lets exactly the units that are left go, and all is announced.
    async fn ends_whole(self) {
        self.end(|result| result["status"] == 2).await;
    }

    /// A request that was repeated across the loss may have got a second number, which points to its order.
    async fn ends_whole_after_a_loss_of_redis(self) {
        self.end(|result| result["status"] == 2 || result["reason"] == "duplicate").await;
    }

    async fn end(self, is_right: fn(&Value) -> bool) {
        let Self { shop, goods, rush } = self;
        rush.advance(50).await;
        let sale = rush.stop().await;
        assert!(sale.refused.is_empty(), "{:?}", sale.refused);
        for result in sale.results(shop).await {
            assert!(is_right(&result), "{result}");
        }
        let mut buyers: Vec<_> = sale.accepted.into_values().collect();
        buyers.sort();
        let stored =
            format!("SELECT buyer FROM orders JOIN order_lines USING (sn) WHERE goods_id = {goods} ORDER BY 1");
        assert_eq!(shop.column(&stored).await, buyers);
        sells_exactly_what_is_left(shop, goods).await;
        balanced_and_announced(shop).await;
    }
}

/// Takes all but five units away first.
async fn sells_exactly_what_is_left(shop: &Shop, goods: i64) {
    eventually_eq(async || shop.pending().await, 0).await;
    let [available, locked, _] = shop.stock(goods).await;
    let removal = shop.admin().post(&format!("/goods/{goods}/stock"), json!({"delta": 5 - available}));
    removal.key("all-but-five").insist().await.ok();
    let sale = shop.crowd(goods, 8).await;
    assert_eq!((sale.accepted.len(), sale.refusals("sold_out")), (5, 3));
    sale.all_stored(shop).await;
    assert_eq!(shop.stock(goods).await, [0, locked + 5, 0]);
}

async fn balanced_and_announced(shop: &Shop) {
    shop.balanced().await;
    if !shop.nodes().iter().any(|node| node.acts_as(Worker)) {
        shop.add(Worker).await;
    }
    eventually_eq(async || shop.number("SELECT COUNT(*) FROM outbox").await, 0).await;
    events::check(&Books::read(shop).await).assert_none();
}

/// Kafka forgets every intake message that it has now.
async fn delete_intake_messages(shop: &Shop) {
    let mut ends = TopicPartitionList::new();
    for partition in 0..shop.settings["FLASHSALE_PARTITIONS"].parse().unwrap() {
        ends.add_partition_offset(&shop.topic_name(INTAKE), partition, Offset::End).unwrap();
    }
    shop.kafka_admin().delete_records(&ends, &AdminOptions::new()).await.unwrap();
    assert_eq!(shop.messages(INTAKE).await.len(), 0);
}

/// Waits until so many consumers have partitions.
async fn working_consumers(shop: &Shop, count: usize) {
    let working = async || {
        let status = shop.admin().get("/status").insist().await.ok();
        let members = status["consumers"].as_array().into_iter().flatten();
        members.filter(|member| member["partitions"][0].is_number()).count()
    };
    eventually_eq(working, count).await;
}

async fn until_unready(node: &Node) {
    eventually("the process reports the outage", async || !node.is_ready().await).await;
}
