//! Connections that are too many, say nothing, send slowly, never read or wait long.

use std::fs;
use std::process::Command;
use std::time::Instant;

use flashsale::local::{Process, free_port};
use futures_util::future::join_all;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};

use super::raw::{HALF_A_HEAD, PING, allow_many, answer, connect_and_send, half_a_body, is_unanswered, long_poll};
use crate::support::*;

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
async fn a_client_that_never_reads_its_answers_loses_its_connection() {
    let shop = Shop::with(&[Api]).set("REQUEST_TIMEOUT", "1s").start().await;
    let goods = shop.goods(json!({"description": "x".repeat(10_000)})).await;
    let mut deaf = connect_and_send(&shop.node(Api), "").await;

    // The answers fill the system's buffers, the server stops reading, and then the requests fill them too.
    let requests = format!("GET /v1/goods/{goods} HTTP/1.1\r\nhost: shop\r\n\r\n").repeat(1000);
    let closed = timeout(PATIENCE, async { while deaf.write_all(requests.as_bytes()).await.is_ok() {} }).await;

    assert!(closed.is_ok(), "the connection is still open");
    shop.balanced().await;
}

#[tokio::test]
async fn connections_never_take_the_open_files_that_the_servers_and_the_admin_port_need() {
    allow_many();
    let shop = Shop::with(&[Consumer]).set("REQUEST_TIMEOUT", "5m").start().await;
    let [buyers, operators] = [(); 2].map(|()| format!("127.0.0.1:{}", free_port().unwrap()));
    let api = shop.command(&["api", "--listen", &buyers, "--admin-listen", &operators]);
    let mut limited = Command::new("sh");
    limited.args(["-c", r#"ulimit -Sn 256 && ulimit -Hn 900 && exec "$@""#, "sh"]).arg(api.get_program());
    limited.args(api.get_args()).envs(&shop.settings);
    let api = Process::spawn("api", limited, shop.dir.join("limited.log")).unwrap();
    let admin = shop.admin().via(&format!("http://{operators}/admin/v1"));
    admin.get("/goods").insist().await.ok();

    let (mut open, mut last) = (Vec::new(), "HTTP/1.1 200".to_owned());
    while last.starts_with("HTTP/1.1 200") {
        let mut connection = TcpStream::connect(&buyers).await.unwrap();
        connection.write_all(PING.as_bytes()).await.unwrap();
        last = answer(&mut connection).await;
        open.push(connection);
    }

    assert!(last.starts_with("HTTP/1.1 503") && open.len() > 256, "{last} after {}", open.len());
    assert!(api.log_tail(100).contains("FLASHSALE_MAX_CONNECTIONS"));
    // Those who are turned away take a file each as well, for as long as they say nothing.
    for _ in 0..600 {
        open.push(TcpStream::connect(&buyers).await.unwrap());
    }
    eventually("the last is turned away", async || {
        let files = fs::read_dir(format!("/proc/{}/fd", api.pid())).unwrap().count();
        assert!(files < 850, "{files} of 900 files are open");
        !open.last().is_some_and(is_unanswered)
    })
    .await;
    // These need new connections, to the admin port and to MySQL.
    let audit = || admin.via(&format!("http://{operators}/admin/v1")).get("/audit").into_future();
    for reply in join_all([audit(), audit(), audit()]).await {
        reply.ok();
    }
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
    let started = Instant::now();
    polls.clear();
    assert_eq!(ann.poll(&pending).query("wait", "1").insist().await.ok()["status"], 1);
    assert!(started.elapsed() < Duration::from_secs(25));
    shop.add(Consumer).await;
    shop.balanced().await;
}
