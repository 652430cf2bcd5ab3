//! Accounts with exactly the rights that `docs/operations.md` lists.

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use url::Url;

use super::kafka::Guarded;
use super::{ROLES, assert_never_serves, tour};
use crate::support::*;

const PASSWORD: &str = "the-password-of-the-limited-accounts";
const AUTHORIZER: &str = "authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer\n\
                          super.users=User:ANONYMOUS";

/// The rest of the manual's line that starts so, which keeps the manual true.
fn manual(start: &str) -> &'static str {
    let mut lines = include_str!("../../docs/operations.md").lines();
    lines.find_map(|line| line.strip_prefix(start)).unwrap_or_else(|| panic!("the manual does not say {start}"))
}

fn logged_in(address: &str, user: &str) -> String {
    let mut url = Url::parse(address).unwrap();
    url.set_username(user).and_then(|()| url.set_password(Some(PASSWORD))).unwrap();
    url.into()
}

async fn mysql_account(shop: &Shop) -> String {
    let (name, rights) = (&shop.namespace, manual("GRANT ").split(" ON ").next().unwrap());
    shop.execute(&format!("CREATE USER {name}@'127.0.0.1' IDENTIFIED BY '{PASSWORD}'")).await;
    shop.execute(&format!("GRANT {rights} ON {name}.* TO {name}@'127.0.0.1'")).await;
    logged_in(&shop.mysql.address, name)
}

async fn redis_account(shop: &Shop) -> String {
    let rules =
        manual("ACL SETUSER flashsale ").replace("PASSWORD", PASSWORD).replace('~', &format!("~{}:", shop.namespace));
    shop.redis::<()>(&["ACL", "SETUSER", "shop"].into_iter().chain(rules.split(' ')).collect::<Vec<_>>()).await;
    logged_in(&shop.redis.address, "shop")
}

/// Sends Kafka's `CreateAcls`, version 1, which the client library lacks.
async fn allow_at_kafka(shop: &Shop) {
    let (topic, group, read, write, literal, allow) = (2, 3, 3, 4, 3, 3);
    let rights = [
        (topic, INTAKE, read),
        (topic, INTAKE, write),
        (topic, ORDER_EVENTS, write),
        (topic, GOODS_EVENTS, write),
        (group, "flashsale-orders", read),
    ];
    let text = |text: &str| [&(text.len() as u16).to_be_bytes(), text.as_bytes()].concat();
    let mut request = [&[0, 30, 0, 1, 0, 0, 0, 1][..], &text("test"), &(rights.len() as u32).to_be_bytes()].concat();
    for (kind, name, operation) in rights {
        let name = text(&shop.topic_name(name));
        request.extend([&[kind][..], &name, &[literal], &text("User:shop"), &text("*"), &[operation, allow]].concat());
    }
    let mut broker = TcpStream::connect(&shop.kafka.address).await.unwrap();
    broker.write_all(&[&(request.len() as u32).to_be_bytes()[..], &request].concat()).await.unwrap();
    // The answer comes when they are stored. Whether they were, the rest of the test shows.
    broker.read_u32().await.unwrap();
}

#[tokio::test]
#[ignore = "slow: starts a broker"]
async fn everything_works_without_the_right_to_ddl_topic_creation_or_config() {
    let dir = Scratch::new().await;
    let kafka = Guarded::start(&dir, AUTHORIZER).await;
    let mut shop = Shop::with(&[]).kafka(At(kafka.server.address())).redis(Own("")).start().await;
    allow_at_kafka(&shop).await;
    let (mysql_url, redis_url) = (mysql_account(&shop).await, redis_account(&shop).await);
    let limited = [
        ("MYSQL_URL", &*mysql_url),
        ("REDIS_URL", &redis_url),
        ("KAFKA_BROKERS", &kafka.brokers),
        ("KAFKA_CONFIG", &kafka.properties),
    ];

    // Until an administrator has migrated, each account is too weak, and the process says so.
    assert_never_serves(&shop, &limited[..1], "denied").await;
    assert_never_serves(&shop, &limited[2..], "authorization").await;
    shop.run(&["migrate"]).await.succeeded();

    shop.settings.extend(limited.map(|(name, value)| (format!("FLASHSALE_{name}"), value.to_owned())));
    for &role in ROLES {
        shop.add(role).await;
    }
    tour::everything(&shop).await;

    assert_eq!(shop.redis::<Vec<redis::Value>>(&["ACL", "LOG"]).await, []);
    shop.balanced().await;
}
