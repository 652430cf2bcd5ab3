//! MySQL with verified TLS and as a primary that is demoted, and MariaDB in its place.

use std::path::Path;

use flashsale::local::MySql;
use futures_util::future::join_all;

use super::{LOOPBACK, ROLES, assert_never_serves, assert_sale_outlasts, tour, until_unavailable};
use crate::support::*;

/// Where Debian's package puts it.
const MARIADB: &str = "/usr/sbin/mariadbd";

fn mysql(dir: &Path, config: &str) -> MySql {
    MySql { config: format!("{SMALL_MYSQL}\n{config}"), ..MySql::new(dir).unwrap() }
}

/// A restart empties MySQL's cache of passwords, without which a login takes another path.
#[tokio::test]
#[ignore = "slow: starts MySQL twice"]
async fn mysql_works_with_verified_tls_also_after_a_restart_but_not_with_a_wrong_authority_or_host() {
    let dir = Scratch::new().await;
    let Certificate { key, certificate, authority } = Certificate::issue(&dir, LOOPBACK).await;
    let config = format!("require-secure-transport=ON\nssl-key={key:?}\nssl-cert={certificate:?}");
    let mysql = mysql(&dir.join("mysql"), &config);
    let server = mysql.start().await.unwrap();
    let mut shop = Shop::with(&[]).mysql(At(server.address())).start().await;
    assert!(shop.column("SELECT VERSION()").await[0].starts_with("8.4."));

    // An account that only the product uses, so that nobody else has put its password into the cache.
    let (database, account) = (shop.namespace.clone(), "shop@'127.0.0.1'");
    shop.execute(&format!("CREATE USER {account} IDENTIFIED WITH caching_sha2_password BY 'p@ss/w:rd%'")).await;
    shop.execute(&format!("GRANT ALL ON {database}.* TO {account}")).await;
    let url = |host: &str, authority: &str| {
        let query = serde_urlencoded::to_string([("ssl-mode", "VERIFY_IDENTITY"), ("ssl-ca", authority)]).unwrap();
        format!("mysql://shop:p%40ss%2Fw%3Ard%25@{host}:{}/{database}?{query}", mysql.port)
    };
    shop.settings.insert("FLASHSALE_MYSQL_URL".into(), url("127.0.0.1", &authority));
    shop.add(Serve).await;

    assert_sale_outlasts(&mut shop, async |_, _| server.restart().await.unwrap()).await;

    let stranger = Certificate::issue(&dir, LOOPBACK).await.authority;
    assert_never_serves(&shop, &[("MYSQL_URL", &url("127.0.0.1", &stranger))], "certificate").await;
    assert_never_serves(&shop, &[("MYSQL_URL", &url("localhost", &authority))], "certificate").await;
}

#[tokio::test]
async fn a_tls_parameter_that_would_be_ignored_is_refused() {
    let shop = Shop::with(&[]).start().await;

    for (query, named) in [
        ("ssl_mode=VERIFY_IDENTITY", "ssl_mode"),
        ("ssl-mode=VERIFY", "VERIFY"),
        ("ssl-ca=ca.pem", "ssl-mode"),
        ("ssl-mode=REQUIRED&ssl-ca=ca.pem", "ssl-mode"),
    ] {
        let url = format!("{}?{query}", shop.mysql.address);
        shop.spawn(Serve, &[("MYSQL_URL", &url)]).refused_to_start(&["FLASHSALE_MYSQL_URL", named]).await;
    }
    assert!(shop.column("SHOW TABLES").await.is_empty());
}

/// As a hosted MySQL does it: the address leads to the new primary, and open connections stay with the old one.
#[tokio::test]
#[ignore = "slow: starts two MySQL servers"]
async fn a_sale_outlasts_a_mysql_primary_that_turns_read_only() {
    let dir = Scratch::new().await;
    let [first, second] = [1, 2].map(|id| {
        let config = format!("server-id={id}\ngtid-mode=ON\nenforce-gtid-consistency");
        // Replication takes no password of over 32 characters.
        MySql { password: "short-enough".into(), ..mysql(&dir.join(format!("mysql-{id}")), &config) }
    });
    let (old, new) = tokio::try_join!(first.start(), second.start()).unwrap();
    let follow = format!(
        "CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = {}, SOURCE_AUTO_POSITION = 1, SOURCE_SSL = 1;
         START REPLICA USER = 'flashsale' PASSWORD = '{}'",
        first.port, first.password
    );
    execute_at(&new.address(), &follow).await;
    let endpoint = Proxy::to(&format!("127.0.0.1:{}", first.port)).await;
    let url = old.address().replace(&format!(":{}/", first.port), &format!(":{}/", endpoint.port));
    let mut shop = Shop::with(ROLES).mysql(At(url)).start().await;
    let other = shop.goods(json!({})).await;
    let other_goods = format!("/goods/{other}/stock");
    // So many at once that every connection for operators is used.
    let read_everywhere = async |shop: &Shop| join_all((0..40).map(|_| shop.stock(other))).await;

    assert_sale_outlasts(&mut shop, async |shop, rush| {
        read_everywhere(shop).await;
        shop.execute("SET GLOBAL super_read_only = ON").await;
        until_unavailable(shop.admin().post(&other_goods, json!({"delta": 1}))).await;
        eventually("the API has noticed", async || shop.node(Api).log().contains("it is read-only")).await;
        rush.advance(200).await;
        let written = shop.column("SELECT @@gtid_executed").await.remove(0);
        execute_at(&new.address(), &format!("DO WAIT_FOR_EXECUTED_GTID_SET('{written}', 100); STOP REPLICA")).await;
        endpoint.redirect(&format!("127.0.0.1:{}", second.port));
        shop.buyer("ann").bought(other).await;
        assert_eq!(read_everywhere(shop).await, [[9, 1, 0]; 40]);
    })
    .await;
}

#[tokio::test]
#[ignore = "slow: needs Debian's mariadb-server"]
async fn everything_works_on_mariadb() {
    let dir = Scratch::new().await;
    let server = MySql { program: Some(MARIADB.into()), ..mysql(&dir.join("mariadb"), "") }.start().await.unwrap();
    // They start at once on an empty database, and the consumers then compete for one stock row.
    let mut shop = Shop::with(&[Api, Consumer, Consumer, Worker, Worker]).mysql(At(server.address())).start().await;
    assert!(shop.column("SELECT VERSION()").await[0].contains("MariaDB"));

    tour::everything(&shop).await;
    assert_sale_outlasts(&mut shop, async |_, _| server.restart().await.unwrap()).await;

    shop.nodes().iter().for_each(|node| node.kill());
    shop.run(&["migrate", "--restored"]).await.succeeded();
    shop.add(Serve).await;
    shop.buyer("ann").bought(shop.goods(json!({})).await).await;
    shop.balanced().await;
}
