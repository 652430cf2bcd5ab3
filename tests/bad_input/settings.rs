//! A wrong or missing setting stops the start with its name, and prints no password.

use std::net::TcpListener;
use std::process::Command;

use flashsale::local::free_port;
use url::Url;

use crate::support::*;

const PASSWORD: &str = "hunter2hunter2";

fn serve(shop: &Shop) -> Command {
    let mut command = shop.command(&["serve"]);
    for name in ["FLASHSALE_LISTEN", "FLASHSALE_ADMIN_LISTEN"] {
        command.env(name, format!("127.0.0.1:{}", free_port().unwrap()));
    }
    command
}

#[track_caller]
fn assert_no_secret(shop: &Shop, printed: &str) {
    let urls = [&shop.mysql.address, &shop.redis.address].map(|url| Url::parse(url).unwrap());
    for secret in urls.iter().filter_map(Url::password).chain([PASSWORD, JWT_SECRET, ADMIN_TOKEN, SERVICE_TOKEN]) {
        assert!(!printed.contains(secret), "a secret is in: {printed}");
    }
}

async fn assert_stops(shop: &Shop, command: Command, name: &str, expected: &str) {
    let output = run(command).await;
    assert_eq!(output.code, Some(1), "{name}: {output:?}");
    assert!(output.stderr.contains(name) && output.stderr.contains(expected), "{name}, {expected}: {output:?}");
    assert_no_secret(shop, &(output.stdout + &output.stderr));
}

#[tokio::test]
async fn a_missing_setting_is_named() {
    let shop = Shop::with(&[]).start().await;

    for name in ["MYSQL_URL", "REDIS_URL", "KAFKA_BROKERS", "JWT_SECRET", "ADMIN_TOKEN"] {
        let (mut command, name) = (serve(&shop), format!("FLASHSALE_{name}"));
        command.env_remove(&name);
        assert_stops(&shop, command, &name, "").await;
    }
    assert!(shop.column("SHOW TABLES").await.is_empty());
}

#[tokio::test]
async fn a_wrong_setting_is_named_with_what_was_expected() {
    let shop = Shop::with(&[]).start().await;

    for (name, value, expected) in [
        ("MYSQL_URL", &*format!("postgres://shop:{PASSWORD}@127.0.0.1:port/shop"), "mysql://"),
        ("MYSQL_URL", &format!("mysql://shop:{PASSWORD}@127.0.0.1:port/shop"), "mysql://"),
        ("REDIS_URL", &format!(":{PASSWORD}@127.0.0.1"), "redis://"),
        ("JWT_SECRET", PASSWORD, "32"),
        ("ADMIN_TOKEN", PASSWORD, "32"),
        ("LISTEN", "everywhere", "address"),
        ("PARTITIONS", "0", "1"),
        ("CURRENCY", "yuan", "CNY"),
        ("NAMESPACE", "my shop", "letters"),
        ("PENDING_TTL", "soon", "s"),
        ("LOG", "warning", "warn"),
        ("RETRY_LADDER", "1s,later", "s"),
        ("KAFKA_CONFIG", "no-such.properties", "no-such.properties"),
    ] {
        let (mut command, name) = (serve(&shop), format!("FLASHSALE_{name}"));
        command.env(&name, value);
        assert_stops(&shop, command, &name, expected).await;
    }
    assert!(shop.column("SHOW TABLES").await.is_empty());
}

#[tokio::test]
async fn a_wrong_password_stops_the_start_and_is_not_printed() {
    let shop = Shop::with(&[]).start().await;

    for name in ["FLASHSALE_MYSQL_URL", "FLASHSALE_REDIS_URL"] {
        let mut url = Url::parse(&shop.settings[name]).unwrap();
        url.set_password(Some(PASSWORD)).unwrap();
        let mut command = serve(&shop);
        command.env(name, url.as_str());
        assert_stops(&shop, command, name, "").await;
    }
}

#[tokio::test]
async fn a_taken_port_is_named() {
    let shop = Shop::with(&[]).start().await;
    let occupant = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = occupant.local_addr().unwrap().to_string();

    for name in ["FLASHSALE_LISTEN", "FLASHSALE_ADMIN_LISTEN"] {
        let mut command = serve(&shop);
        command.env(name, &address);
        assert_stops(&shop, command, name, &address).await;
    }
}

#[tokio::test]
async fn neither_help_nor_a_log_shows_a_secret() {
    let shop = Shop::start().await;
    shop.buyer("ann").bought(shop.goods(json!({})).await).await;
    shop.balanced().await;

    let help = shop.run(&["serve", "--help"]).await.succeeded();

    assert!(help.contains("FLASHSALE_MYSQL_URL"), "{help}");
    assert_no_secret(&shop, &(help + &shop.node(Serve).log()));
}
