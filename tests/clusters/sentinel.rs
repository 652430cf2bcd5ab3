//! Redis behind three Sentinels, all with passwords and TLS.

use std::path::Path;

use flashsale::local::{Redis, Server, free_port};

use super::redis::{PASSWORD, member, tls_config, until_info_has};
use super::{LOOPBACK, ROLES, assert_sale_outlasts};
use crate::support::*;

const SENTINEL_PASSWORD: &str = "the-password-of-the-sentinels";

struct Watched {
    primary: Server,
    replica: Server,
    sentinels: Vec<Server>,
}

impl Watched {
    /// Returns when the Sentinels are able to fail over, with a shop that knows only of them.
    async fn with_shop(dir: &Path, tls: bool) -> (Self, Shop) {
        let certificate = Certificate::issue(dir, LOOPBACK).await;
        // With TLS, the servers and the product use a second port, and only the test uses the first.
        let start = async |mut redis: Redis| {
            let port = if tls { free_port().unwrap() } else { redis.port };
            if tls {
                redis.config = format!("{}tls-replication yes\n{}", tls_config(port, &certificate), redis.config);
            }
            (redis.start().await.unwrap(), port)
        };
        let (primary, port) = start(member(dir, "")).await;
        let (replica, _) = start(member(dir, &format!("replicaof 127.0.0.1 {port}"))).await;
        until_info_has(&primary, "state=online").await;

        let (mut sentinels, mut addresses) = (Vec::new(), Vec::new());
        for _ in 0..3 {
            let config = format!(
                "sentinel monitor shop 127.0.0.1 {port} 2\n\
                 sentinel auth-pass shop {PASSWORD}\n\
                 sentinel down-after-milliseconds shop 2000\n\
                 sentinel failover-timeout shop 5000"
            );
            let password = SENTINEL_PASSWORD.into();
            let (sentinel, port) = start(Redis { sentinel: true, password, config, ..member(dir, "") }).await;
            sentinels.push(sentinel);
            addresses.push(format!("127.0.0.1:{port}"));
        }
        for sentinel in &sentinels {
            until_info_has(sentinel, "slaves=1,sentinels=3").await;
        }

        let scheme = if tls { "rediss" } else { "redis" };
        let url = format!("{scheme}+sentinel://:{PASSWORD}@{}/shop/2", addresses.join(","));
        let shop = Shop::with(ROLES).redis(At(format!("{}/2", primary.address()))).set("REDIS_URL", &url);
        let shop = shop.set("REDIS_CA_FILE", if tls { &certificate.authority } else { "" });
        let shop = shop.set("REDIS_SENTINEL_PASSWORD", SENTINEL_PASSWORD).start().await;
        (Self { primary, replica, sentinels }, shop)
    }

    async fn failed_over(&self, shop: &mut Shop) {
        until_logged(&self.replica, "MASTER MODE enabled").await;
        shop.redis.address = format!("{}/2", self.replica.address());
    }
}

/// Asking would not do, since a Sentinel disconnects all clients of a server whose role it changes.
async fn until_logged(server: &Server, text: &str) {
    eventually(text, async || server.log_tail(1000).contains(text)).await;
}

#[tokio::test]
#[ignore = "slow: a sale through a failover"]
async fn a_sale_outlasts_the_death_of_the_primary_and_of_a_sentinel_over_tls() {
    let dir = Scratch::new().await;
    let (redis, mut shop) = Watched::with_shop(&dir, true).await;

    assert_sale_outlasts(&mut shop, async |shop, _| {
        redis.sentinels[0].kill();
        redis.primary.kill();
        redis.failed_over(shop).await;
    })
    .await;
}

#[tokio::test]
#[ignore = "slow: a sale through a failover"]
async fn a_sale_outlasts_a_primary_and_a_sentinel_that_fall_silent() {
    let dir = Scratch::new().await;
    let (redis, mut shop) = Watched::with_shop(&dir, false).await;

    assert_sale_outlasts(&mut shop, async |shop, _| {
        redis.sentinels[0].freeze();
        redis.primary.freeze();
        redis.failed_over(shop).await;
    })
    .await;
}

/// For some seconds both servers take writes, and then the old one's are thrown away.
#[tokio::test]
#[ignore = "slow: a sale through a failover"]
async fn a_sale_outlasts_a_failover_that_an_operator_asks_for() {
    let dir = Scratch::new().await;
    let (redis, mut shop) = Watched::with_shop(&dir, false).await;

    assert_sale_outlasts(&mut shop, async |shop, _| {
        redis_at::<()>(&redis.sentinels[0].address(), &["SENTINEL", "FAILOVER", "shop"]).await;
        redis.failed_over(shop).await;
        until_logged(&redis.primary, "REPLICAOF").await;
    })
    .await;
}
