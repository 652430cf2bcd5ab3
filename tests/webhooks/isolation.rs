//! A subscriber in trouble delays no other, and no sale.

use super::*;

#[tokio::test]
async fn a_receiver_that_is_down_and_then_flaky_gets_a_whole_sale_while_a_healthy_one_stays_current() {
    let ladder = format!("500ms,1s,{}", ["2s"; 200].join(","));
    let shop = Shop::with(&[Serve, Worker]).set("RETRY_LADDER", &ladder).start().await;
    let goods = shop.goods(json!({"stock": 10_000})).await;
    let (ailing, healthy) =
        (Receiver::subscribe(&shop, json!(null)).await, Receiver::subscribe(&shop, json!(null)).await);

    ailing.link.cut();
    let mut sns = Vec::from_iter(shop.crowd(goods, 4000).await.accepted.into_keys());
    eventually_eq(async || healthy.count(), 4000).await;
    assert_eq!(ailing.listed(&shop).await["backlog"], 4000);

    ailing.behave(Manner::Flaky);
    ailing.link.restore();
    sns.extend(shop.crowd(goods, 6000).await.accepted.into_keys());
    eventually_eq(async || healthy.count(), 10_000).await;
    eventually("some attempts have failed", async || ailing.attempts().len() > ailing.count() + 2000).await;
    ailing.behave(Manner::Answers(200));

    drained(&shop).await;
    let events = ailing.events();
    assert!(events.values().map(|event| event["data"]["sn"].as_str().unwrap()).eq(&sns), "{} events", events.len());
    assert!(events == healthy.events());
    assert_eq!(healthy.attempts().len(), 10_000, "two workers made the same delivery");
    shop.balanced().await;
}

#[tokio::test]
async fn subscribers_that_hang_tie_up_a_few_connections_each_and_nothing_else() {
    let shop = Shop::with(&[Api, Consumer]).set("WEBHOOK_TIMEOUT", "10m").start().await;
    let goods = shop.goods(json!({"stock": 200})).await;
    // More of them than a process has connections to MySQL for deliveries.
    let mut hanging = Vec::new();
    for _ in 0..6 {
        hanging.push(Receiver::subscribe(&shop, json!(null)).await);
        hanging.last().unwrap().behave(Manner::Hangs);
    }
    shop.crowd(goods, 100).await.all_stored(&shop).await;
    shop.add(Serve).await;
    eventually("all hang", async || hanging.iter().all(|receiver| receiver.attempts().len() >= 32)).await;
    let healthy = Receiver::subscribe(&shop, json!(null)).await;

    shop.crowd(goods, 100).await.all_stored(&shop).await;

    eventually_eq(async || healthy.count(), 100).await;
    assert_eq!(hanging.iter().map(|receiver| receiver.attempts().len()).max(), Some(32));
    assert_eq!(hanging[0].listed(&shop).await["backlog"], 200);
    shop.balanced().await;
}
