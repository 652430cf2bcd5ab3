//! What a crowd of useless connections costs.

use std::fs;

use futures_util::{StreamExt, stream};

use super::raw::{HALF_A_HEAD, allow_many, connect_and_send, half_a_body, is_unanswered, long_poll};
use crate::support::*;

/// What `docs/limits.md` tells operators to give an API.
const MEMORY_CAP_KIB: usize = 512 * 1024;

#[tokio::test]
#[ignore = "slow: 10,000 connections, four times"]
async fn ten_thousand_idle_slow_or_long_polling_connections_neither_stop_a_sale_nor_pass_the_memory_cap() {
    allow_many();
    let shop = Shop::with(&[Api, Consumer, Worker]).set("REQUEST_TIMEOUT", "5m").start().await;
    let api = shop.node(Api);
    // A number of the last hour that is found nowhere counts as pending, so it can be waited for.
    let recent: i64 = shop.buyer("ann").bought(shop.goods(json!({})).await).await.parse().unwrap();
    let kinds: [&dyn Fn(i64) -> String; 4] =
        [&|_| String::new(), &|_| HALF_A_HEAD.to_owned(), &|bot| half_a_body(&format!("bot-{bot}")), &|bot| {
            long_poll(&format!("bot-{bot}"), &(recent - bot).to_string())
        }];

    for kind in kinds {
        let goods = shop.goods(json!({"stock": 300})).await;
        let connect = stream::iter(1..=10_000).map(async |bot| connect_and_send(&api, &kind(bot)).await);
        let held: Vec<_> = connect.buffer_unordered(64).collect().await;

        let sale = shop.crowd(goods, 400).await;
        eventually_eq(async || shop.stock(goods).await, [0, 300, 0]).await;

        assert_eq!((sale.accepted.len(), sale.refusals("sold_out")), (300, 100));
        assert_eq!(held.into_iter().filter(is_unanswered).count(), 10_000);
        sale.all_stored(&shop).await;
        let peak = peak_memory_kib(&api);
        println!("the API has had at most {} MiB", peak / 1024);
        assert!(peak < MEMORY_CAP_KIB, "{peak} KiB");
    }
    shop.balanced().await;
}

/// The most that was ever resident, which is what a container's memory limit would have killed it for.
fn peak_memory_kib(node: &Node) -> usize {
    let status = fs::read_to_string(format!("/proc/{}/status", node.pid())).unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    peak.trim_end_matches("kB").trim().parse().unwrap()
}
