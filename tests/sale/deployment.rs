//! Starting on an empty database, and on one that belongs to somebody else.

use crate::support::*;

#[tokio::test]
async fn a_newcomer_with_an_empty_database_gets_a_first_order_without_any_sql() {
    let shop = Shop::with(&[]).start().await;
    assert!(shop.column("SHOW TABLES").await.is_empty());

    shop.add(Serve).await;
    let goods = shop.goods(json!({})).await;
    let token = shop.run(&["token", "ann"]).await.succeeded();

    let ann = shop.stranger().with_token(token.trim());
    let sn = ann.buy(goods).await.accepted();
    assert_eq!(ann.stored(&sn).await["buyer"], "ann");
    shop.balanced().await;
}

#[tokio::test]
async fn token_prints_one_for_each_of_so_many_buyers() {
    let shop = Shop::start().await;
    let goods = shop.goods(json!({})).await;

    for token in shop.run(&["token", "fan", "--count", "3"]).await.succeeded().lines() {
        shop.stranger().with_token(token).bought(goods).await;
    }

    assert_eq!(shop.column("SELECT buyer FROM orders ORDER BY buyer").await, ["fan-1", "fan-2", "fan-3"]);
    shop.balanced().await;
}

#[tokio::test]
async fn migrate_can_be_repeated_and_prepares_for_roles_that_may_not_migrate() {
    let shop = Shop::with(&[]).set("MIGRATE", "false").start().await;

    let (first, second) = tokio::join!(shop.run(&["migrate"]), shop.run(&["migrate"]));
    first.succeeded();
    second.succeeded();
    shop.add(Serve).await;
    let goods = shop.goods(json!({})).await;
    shop.buyer("ann").bought(goods).await;
    shop.run(&["migrate"]).await.succeeded();

    assert_eq!(shop.stock(goods).await, [9, 1, 0]);
    shop.balanced().await;
}

#[tokio::test]
async fn a_process_with_another_namespace_or_currency_refuses_to_start() {
    let shop = Shop::start().await;
    let other_namespace = format!("{}x", shop.namespace);

    for (name, wrong, right) in [("NAMESPACE", &*other_namespace, &*shop.namespace), ("CURRENCY", "USD", "CNY")] {
        for role in [Api, Consumer, Worker] {
            let node = shop.spawn(role, &[(name, wrong)]);
            eventually("it gives up", async || node.exit_status().is_some()).await;
            assert_eq!(node.exited().await.code(), Some(1));
            let log = node.log();
            assert!(log.contains(&format!("FLASHSALE_{name}")) && log.contains(right), "{log}");
        }
    }

    shop.buyer("ann").bought(shop.goods(json!({})).await).await;
    shop.balanced().await;
}

#[tokio::test]
async fn what_an_earlier_deployment_left_in_redis_and_kafka_does_not_count() {
    let shop = Shop::with(&[Api]).set("PARTITIONS", "1").start().await;
    let old_goods = shop.goods(json!({"stock": 1})).await;
    shop.buyer("ann").buy(old_goods).key("k").await.accepted();
    shop.node(Api).kill();

    shop.execute(&format!("DROP DATABASE {0}; CREATE DATABASE {0}", shop.namespace)).await;
    shop.add(Serve).await;
    let goods = shop.goods(json!({"stock": 1})).await;
    assert_eq!(goods, old_goods);

    let ann = shop.buyer("ann");
    let sn = ann.buy(goods).key("k").await.accepted();
    ann.stored(&sn).await;
    assert_eq!(shop.column("SELECT sn FROM orders").await, [sn]);
    shop.balanced().await;
}
