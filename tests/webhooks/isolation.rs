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
    let shop = Shop::with(&[Serve]).set("WEBHOOK_TIMEOUT", "10m").start().await;
    let goods = shop.goods(json!({"stock": 500})).await;
    // More of them than the process has connections to MySQL.
    let mut hanging = Vec::new();
    for _ in 0..40 {
        hanging.push(Receiver::subscribe(&shop, json!(["order.created"])).await);
        hanging.last().unwrap().behave(Manner::Hangs);
    }
    shop.buyer("ann").bought(goods).await;
    eventually("all hang", async || hanging.iter().all(|receiver| !receiver.attempts().is_empty())).await;
    let healthy = Receiver::subscribe(&shop, json!(null)).await;

    shop.crowd(goods, 299).await.all_stored(&shop).await;

    eventually_eq(async || healthy.count(), 299).await;
    let most = hanging.iter().map(|receiver| receiver.attempts().len()).max().unwrap();
    assert!(most <= 64, "{most} deliveries at once to one subscriber");
    assert_eq!(hanging[0].listed(&shop).await["backlog"], 300);
    shop.balanced().await;
}

#[tokio::test]
async fn one_delivery_that_hangs_does_not_hold_up_the_subscribers_later_ones() {
    let shop = Shop::with(&[Serve]).set("WEBHOOK_TIMEOUT", "10m").start().await;
    let receiver = Receiver::subscribe(&shop, json!(null)).await;
    receiver.behave(Manner::Hangs);
    let goods = shop.goods(json!({})).await;
    eventually("it hangs", async || !receiver.attempts().is_empty()).await;
    receiver.behave(Manner::Answers(200));

    shop.crowd(goods, 10).await;

    eventually_eq(async || receiver.count(), 10).await;
    shop.balanced().await;
}
