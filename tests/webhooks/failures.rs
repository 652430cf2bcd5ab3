//! A delivery climbs the ladder, and ends delivered or as a dead letter.

use super::*;

#[tokio::test]
async fn a_delivery_keeps_its_id_up_the_ladder_and_is_then_dead_until_it_is_resent() {
    let shop = Shop::with(&[Serve, Worker]).start().await;
    let receiver = Receiver::subscribe(&shop, json!(null)).await;
    receiver.behave(Manner::Answers(500));

    shop.goods(json!({})).await;

    eventually_eq(async || receiver.dead_letters(&shop).await.len(), 1).await;
    let (attempts, dead) = (receiver.attempts(), receiver.dead_letters(&shop).await.remove(0));
    assert_eq!([&dead["attempts"], &dead["last_status"]], [5, 500]);
    assert_eq!(attempts.len(), 5);
    for (pair, rung_ms) in attempts.windows(2).zip([100, 200, 400, 800]) {
        assert_eq!((&pair[0].id, &pair[0].body), (&pair[1].id, &pair[1].body));
        assert!((pair[1].at - pair[0].at).as_millis() >= rung_ms - 1, "retried before {rung_ms} ms");
    }
    assert_ne!(attempts[0].headers["webhook-timestamp"], attempts[4].headers["webhook-timestamp"]);
    assert_eq!([&dead["subject"], &dead["payload"]], [&attempts[0].id, str::from_utf8(&attempts[0].body).unwrap()]);
    let listed = receiver.listed(&shop).await;
    assert_eq!([&listed["backlog"], &listed["dead"]], [0, 1]);
    assert_eq!(listed["last_error"], dead["last_error"]);

    let resend = shop.admin().post(&format!("/dead-letters/{}/resend", dead["id"]), json!({}));
    resend.clone().await.expect(202);
    eventually("it climbs the ladder again", async || receiver.attempts().len() >= 7).await;
    receiver.behave(Manner::Answers(200));
    resend.await;

    drained(&shop).await;
    assert_eq!(Vec::from_iter(receiver.events().keys()), [&attempts[0].id]);
    shop.balanced().await;
}

#[tokio::test]
async fn only_a_2xx_confirms_and_no_reply_is_followed_waited_for_or_read_without_end() {
    let shop = Shop::with(&[Serve]).set("RETRY_LADDER", "100ms").set("WEBHOOK_TIMEOUT", "2s").start().await;
    let elsewhere = Receiver::subscribe(&shop, json!(["order.paid"])).await;
    let cases = [
        (Manner::Answers(202), None),
        (Manner::Talks(200, 500), None),
        (Manner::Stalls(200), None),
        (Manner::Answers(404), Some(json!(404))),
        (Manner::RedirectsTo(elsewhere.url.clone()), Some(json!(307))),
        (Manner::Talks(500, 500), Some(json!(500))),
        (Manner::Stalls(503), Some(json!(503))),
        (Manner::Hangs, Some(json!(null))),
    ];
    let mut receivers = Vec::new();
    for (manner, _) in &cases {
        receivers.push(Receiver::subscribe(&shop, json!(null)).await);
        receivers.last().unwrap().behave(manner.clone());
    }

    shop.goods(json!({})).await;

    relayed(&shop).await;
    eventually_eq(async || shop.number("SELECT COUNT(*) FROM deliveries WHERE NOT dead").await, 0).await;
    for (number, (receiver, (_, last_status))) in receivers.iter().zip(cases).enumerate() {
        let dead = receiver.dead_letters(&shop).await.pop();
        assert_eq!(dead.as_ref().map(|dead| &dead["last_status"]), last_status.as_ref(), "case {number}: {dead:?}");
        assert!(dead.is_none_or(|dead| (1..=2000).contains(&dead["last_error"].as_str().unwrap().len())));
        assert!(receiver.megabytes_sent() < 100, "case {number}: {} MB were read", receiver.megabytes_sent());
    }
    assert!(elsewhere.attempts().is_empty());
    shop.balanced().await;
}

#[tokio::test]
async fn an_operator_discards_one_dead_letter_and_resends_the_rest_of_one_subscriber() {
    let shop = Shop::with(&[Serve]).set("RETRY_LADDER", "10ms").start().await;
    let (mended, broken) =
        (Receiver::subscribe(&shop, json!(null)).await, Receiver::subscribe(&shop, json!(null)).await);
    mended.link.cut();
    broken.link.cut();
    shop.crowd(shop.goods(json!({"stock": 59})).await, 59).await;
    eventually_eq(async || shop.admin().list("/dead-letters").await.len(), 120).await;
    let unwanted = mended.dead_letters(&shop).await.remove(0);
    mended.link.restore();
    broken.link.restore();

    shop.admin().delete(&format!("/dead-letters/{}", unwanted["id"])).await.expect(204);
    let resent = shop.admin().post(&format!("/dead-letters/resend?webhook_id={}", mended.id), json!({})).await;

    assert_eq!(resent.expect(202).json, json!({"resent": 59}));
    eventually_eq(async || shop.number("SELECT COUNT(*) FROM deliveries").await, 60).await;
    assert_eq!([mended.count(), broken.count(), broken.dead_letters(&shop).await.len()], [59, 0, 60]);
    assert!(!mended.events().contains_key(unwanted["subject"].as_str().unwrap()));
    shop.admin().post(&format!("/dead-letters/{}/resend", unwanted["id"]), json!({})).await.refused(404, "not_found");
    assert!(shop.admin().list("/dead-letters?kind=search").await.is_empty());
    shop.balanced().await;
}

#[tokio::test]
async fn a_delivery_outlasts_the_worker_that_was_killed_while_making_it() {
    let shop = persistent(&[Api, Worker]).set("WEBHOOK_TIMEOUT", "1s").start().await;
    let receiver = Receiver::subscribe(&shop, json!(null)).await;
    receiver.behave(Manner::Hangs);
    shop.goods(json!({})).await;
    eventually("it is under way", async || !receiver.attempts().is_empty()).await;

    shop.node(Worker).kill();
    receiver.behave(Manner::Answers(200));
    shop.add(Worker).await;

    drained(&shop).await;
    assert_eq!(Vec::from_iter(receiver.events().keys()), [&receiver.attempts()[0].id]);
    shop.balanced().await;
}

#[tokio::test]
async fn removing_a_subscriber_in_mid_sale_stops_its_deliveries_and_leaves_none_behind() {
    let shop = persistent(&[Serve, Worker]).start().await;
    let goods = shop.goods(json!({"stock": 100_000})).await;
    let (removed, kept) =
        (Receiver::subscribe(&shop, json!(null)).await, Receiver::subscribe(&shop, json!(null)).await);
    removed.behave(Manner::Answers(500));
    let rush = shop.crowd(goods, 100_000).per_second(300).start();
    eventually("it has a backlog", async || removed.listed(&shop).await["backlog"].as_i64() > Some(50)).await;

    shop.admin().delete(&format!("/webhooks/{}", removed.id)).await.expect(204);

    let sale = rush.stop().await;
    eventually_eq(async || kept.count(), sale.accepted.len()).await;
    drained(&shop).await;
    let sn = shop.buyer("ann").bought(goods).await;
    drained(&shop).await;
    assert_eq!(kept.count(), sale.accepted.len() + 1);
    assert!(removed.attempts().iter().all(|attempt| !attempt.id.contains(&sn)));
    assert_eq!(shop.admin().list("/webhooks").await.len(), 1);
    shop.admin().delete(&format!("/webhooks/{}", removed.id)).await.refused(404, "not_found");
    shop.balanced().await;
}

#[tokio::test]
#[ignore = "slow: needs a MySQL of its own"]
async fn a_backlog_of_large_events_does_not_outgrow_what_mysql_takes_at_once() {
    let shop = Shop::with(&[Api]).mysql(Own("max-allowed-packet=4M")).start().await;
    let receiver = Receiver::subscribe(&shop, json!(null)).await;
    for _ in 0..150 {
        shop.goods(json!({"description": "茶".repeat(10_000)})).await;
    }

    shop.add(Worker).await;

    eventually_eq(async || receiver.count(), 150).await;
    shop.balanced().await;
}
