//! Redis with TLS, as a primary that is demoted, and as a cache that evicts.

use std::path::Path;

use flashsale::local::{Redis, Server, free_port};

use super::{LOOPBACK, ROLES, assert_never_serves, assert_sale_outlasts};
use crate::support::*;

pub const PASSWORD: &str = "the-password-of-every-redis-here";

/// One of several servers that know each other's password.
pub fn member(dir: &Path, config: &str) -> Redis {
    let port = free_port().unwrap();
    let config = format!("masterauth {PASSWORD}\nrepl-diskless-sync-delay 0\n{config}");
    Redis { dir: dir.join(format!("redis-{port}")), port, password: PASSWORD.into(), config, sentinel: false }
}

/// The lines that make a server listen with TLS on `port`.
pub fn tls_config(port: u16, Certificate { key, certificate, authority }: &Certificate) -> String {
    let files = format!("tls-key-file {key:?}\ntls-cert-file {certificate:?}\ntls-ca-cert-file {authority:?}");
    format!("tls-port {port}\ntls-auth-clients no\n{files}\n")
}

pub async fn until_info_has(server: &Server, text: &str) {
    eventually(text, async || redis_at::<String>(&server.address(), &["INFO"]).await.contains(text)).await;
}

#[tokio::test]
async fn redis_works_with_tls_and_a_password_but_not_with_a_wrong_authority_or_host() {
    let (dir, port) = (Scratch::new().await, free_port().unwrap());
    let certificate = Certificate::issue(&dir, LOOPBACK).await;
    let redis = member(&dir, &tls_config(port, &certificate)).start().await.unwrap();
    let url = format!("rediss://:{PASSWORD}@127.0.0.1:{port}");
    let shop = Shop::with(&[Serve]).redis(At(redis.address())).set("REDIS_URL", &url);
    let shop = shop.set("REDIS_CA_FILE", &certificate.authority).start().await;

    let goods = shop.goods(json!({})).await;
    shop.buyer("ann").bought(goods).await;

    let stranger = Certificate::issue(&dir, LOOPBACK).await.authority;
    assert_never_serves(&shop, &[("REDIS_CA_FILE", &stranger)], "certificate").await;
    assert_never_serves(&shop, &[("REDIS_URL", &url.replace("127.0.0.1", "localhost"))], "certificate").await;
    shop.balanced().await;
}

/// As a hosted Redis does it: the address leads to the new primary, and open connections stay with the old one.
#[tokio::test]
#[ignore = "slow: a sale through a switchover"]
async fn a_sale_outlasts_a_redis_primary_that_turns_read_only() {
    let dir = Scratch::new().await;
    let first = member(&dir, "");
    let second = member(&dir, &format!("replicaof 127.0.0.1 {}", first.port));
    let (old, new) = tokio::try_join!(first.start(), second.start()).unwrap();
    until_info_has(&old, "state=online").await;
    let endpoint = Proxy::to(&format!("127.0.0.1:{}", first.port)).await;
    let url = format!("redis://:{PASSWORD}@127.0.0.1:{}", endpoint.port);
    let mut shop = Shop::with(ROLES).redis(At(url)).start().await;

    assert_sale_outlasts(&mut shop, async |_, _| {
        redis_at::<()>(&old.address(), &["FAILOVER"]).await;
        until_info_has(&new, "role:master").await;
        until_info_has(&old, "role:slave").await;
        // An address follows with some delay, so the first reconnection ends at the old primary again.
        until_info_has(&old, "errorstat_READONLY").await;
        endpoint.redirect(&format!("127.0.0.1:{}", second.port));
    })
    .await;
}

#[tokio::test]
async fn a_redis_that_evicts_keys_is_refused_by_name() {
    let shop = Shop::with(&[]).redis(Own("")).start().await;
    let set_policy = async |policy| shop.redis::<()>(&["CONFIG", "SET", "maxmemory-policy", policy]).await;

    for (policy, role) in [("allkeys-lru", Api), ("volatile-lru", Consumer), ("volatile-ttl", Worker)] {
        set_policy(policy).await;
        shop.spawn(role, &[]).refused_to_start(&["maxmemory-policy", policy, "noeviction"]).await;
    }

    set_policy("noeviction").await;
    shop.add(Serve).await;
    shop.buyer("ann").bought(shop.goods(json!({})).await).await;
    shop.balanced().await;
}
