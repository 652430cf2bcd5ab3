//! Connections that are too many, say nothing, send slowly or wait long.

use std::fs;

use futures_util::{StreamExt, stream};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};

use crate::support::*;

const PING: &str = "GET /v1/time HTTP/1.1\r\nhost: shop\r\n\r\n";
const HALF_A_HEAD: &str = "POST /v1/orders HTTP/1.1\r\nhost: shop\r\nx-slow: ";
/// What `docs/limits.md` tells operators to give an API.
const MEMORY_CAP_KIB: usize = 512 * 1024;

async fn connect_and_send(node: &Node, text: &str) -> TcpStream {
    let mut connection = TcpStream::connect(node.url.trim_start_matches("http://")).await.unwrap();
    connection.write_all(text.as_bytes()).await.unwrap();
    connection
}

fn half_a_body(buyer: &str) -> String {
    let head = format!(
        "authorization: Bearer {}\r\ncontent-type: application/json\r\ncontent-length: 60000",
        buyer_token(buyer)
    );
    format!("POST /v1/orders HTTP/1.1\r\nhost: shop\r\n{head}\r\n\r\n{{")
}

fn long_poll(buyer: &str, sn: &str) -> String {
    format!(
        "GET /v1/orders/{sn}?wait=30 HTTP/1.1\r\nhost: shop\r\nauthorization: Bearer {}\r\n\r\n",
        buyer_token(buyer)
    )
}

/// The first piece of an answer, or "" if the server has closed the connection.
async fn answer(connection: &mut (impl AsyncReadExt + Unpin)) -> String {
    let mut bytes = Vec::with_capacity(4096);
    let _ = timeout(PATIENCE, connection.read_buf(&mut bytes)).await.expect("the server neither answers nor closes");
    String::from_utf8(bytes).unwrap()
}

fn is_unanswered(connection: &TcpStream) -> bool {
    connection.try_read(&mut [0]).is_err_and(|error| error.kind() == std::io::ErrorKind::WouldBlock)
}

#[tokio::test]
async fn a_connection_beyond_the_limit_gets_a_503_while_operators_and_open_connections_are_served() {
    let shop = Shop::with(&[Serve]).set("MAX_CONNECTIONS", "20").set("REQUEST_TIMEOUT", "5m").start().await;
    let (node, mut open) = (shop.node(Api), Vec::new());
    for _ in 0..20 {
        open.push(connect_and_send(&node, PING).await);
        assert!(answer(open.last_mut().unwrap()).await.starts_with("HTTP/1.1 200"));
    }

    // The request's unread bytes must not turn the refusal into a reset.
    let goods = shop.goods(json!({})).await;
    for _ in 0..20 {
        shop.buyer("ann").buy(goods).await.refused(503, "unavailable");
    }
    open[0].write_all(PING.as_bytes()).await.unwrap();
    assert!(answer(&mut open[0]).await.starts_with("HTTP/1.1 200"));

    open.clear();
    shop.buyer("ann").buy(goods).insist().await.accepted();
    shop.balanced().await;
}

#[tokio::test]
async fn a_request_that_is_not_sent_in_time_loses_its_connection_and_a_waiting_poll_does_not() {
    let shop = Shop::with(&[Api]).set("REQUEST_TIMEOUT", "1s").start().await;
    let node = shop.node(Api);
    let sn = shop.buyer("ann").buy(shop.goods(json!({})).await).insist().await.accepted();
    let mut polling = connect_and_send(&node, &long_poll("ann", &sn)).await;
    let (mut silent, mut used) = (connect_and_send(&node, "").await, connect_and_send(&node, PING).await);
    // A byte now and then must not buy more time.
    let drip = async |start: &str| {
        let (mut from, mut to) = connect_and_send(&node, start).await.into_split();
        let dripping = async {
            loop {
                sleep(Duration::from_millis(300)).await;
                let _ = to.write_all(b" ").await;
            }
        };
        tokio::select! { answer = answer(&mut from) => answer, never = dripping => never }
    };

    let slow_body = half_a_body("bot");
    let (slow_head, slow_body) = tokio::join!(drip(HALF_A_HEAD), drip(&slow_body));

    assert!(slow_head.is_empty() || slow_head.starts_with("HTTP/1.1 408"), "{slow_head}");
    assert!(slow_body.starts_with("HTTP/1.1 408") && slow_body.contains("request_timeout"), "{slow_body}");
    assert!(answer(&mut used).await.starts_with("HTTP/1.1 200"));
    assert_eq!([answer(&mut silent).await, answer(&mut used).await], ["", ""]);
    shop.add(Consumer).await;
    assert!(answer(&mut polling).await.starts_with("HTTP/1.1 200"));
    shop.balanced().await;
}

#[tokio::test]
async fn a_poll_beyond_the_limit_may_not_wait_but_gets_a_result_that_is_there() {
    let shop = Shop::with(&[Api, Consumer]).set("MAX_WAITING_POLLS", "3").start().await;
    let (ann, goods) = (shop.buyer("ann"), shop.goods(json!({"limit_per_buyer": null})).await);
    let settled = ann.bought(goods).await;
    shop.node(Consumer).stop().await;
    let pending = ann.buy(goods).await.accepted();

    let mut polls = Vec::new();
    for _ in 0..5 {
        polls.push(connect_and_send(&shop.node(Api), &long_poll("ann", &pending)).await);
    }
    let waiting = async || {
        polls.retain(is_unanswered);
        polls.len()
    };
    eventually_eq(waiting, 3).await;

    ann.poll(&pending).query("wait", "30").await.refused(429, "rate_limited");
    assert_eq!(ann.poll(&pending).await.ok()["status"], 1);
    assert_eq!(ann.poll(&settled).query("wait", "30").await.ok()["status"], 2);
    // Those who hang up give their places back, long before their 30 seconds are over.
    let started = std::time::Instant::now();
    polls.clear();
    assert_eq!(ann.poll(&pending).query("wait", "1").insist().await.ok()["status"], 1);
    assert!(started.elapsed() < Duration::from_secs(25));
    shop.add(Consumer).await;
    shop.balanced().await;
}

#[tokio::test]
#[ignore = "slow: 10,000 connections, four times"]
async fn ten_thousand_idle_slow_or_long_polling_connections_neither_stop_a_sale_nor_pass_the_memory_cap() {
    let most = getrlimit(Resource::Nofile).maximum;
    setrlimit(Resource::Nofile, Rlimit { current: most, maximum: most }).unwrap();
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
