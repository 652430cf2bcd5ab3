//! A payment pays its order or is due a refund. None is dropped, and none counts twice.

use futures_util::future::join_all;
use futures_util::{StreamExt, stream};

use super::*;

#[tokio::test]
async fn a_notice_that_arrives_many_times_at_several_apis_is_one_payment() {
    let (shop, goods, sn) = unpaid_order().await;
    shop.add(Api).await;

    let answers = join_all((0..20).map(async |_| pay(&shop, &sn, "first", 100).insist().await.ok())).await;

    assert_eq!(pick(&answers[0], &["sn", "outcome", "amount", "currency"]), json!([sn, "paid", 100, "CNY"]));
    assert_eq!(answers, vec![pay(&shop, &sn, "first", 100).await.ok(); 20]);
    assert_eq!(shop.admin().list("/payments").await, answers[..1]);
    let seen = shop.buyer("ann").stored(&sn).await;
    assert_eq!(pick(&seen, &["state", "payment_id", "paid_at"]), json!(["paid", "first", answers[0]["paid_at"]]));
    assert_eq!(shop.stock(goods).await, [0, 0, 1]);
    assert_eq!(announced(&shop, &sn).await, ["order.created", "order.paid"]);
    shop.balanced().await;
}

#[tokio::test]
async fn of_different_payments_at_once_one_pays_and_the_rest_are_due_a_refund() {
    let (shop, goods, sn) = unpaid_order().await;
    shop.add(Api).await;

    join_all((0..10).map(async |n| pay(&shop, &sn, &format!("p{n}"), 100).insist().await.ok())).await;

    let winner = order(&shop, &sn).await["payment_id"].take();
    assert_eq!(listed(&shop, "/payments?outcome=paid", &["payment_id"]).await, json!([[winner]]));
    let refunds = listed(&shop, "/refunds?state=due", &["amount", "reason"]).await;
    assert_eq!(refunds, json!(vec![json!([100, "already_paid"]); 9]));
    assert_eq!(shop.stock(goods).await, [0, 0, 1]);
    shop.balanced().await;
}

#[tokio::test]
async fn a_payment_that_cannot_pay_its_order_is_stored_with_a_refund_due_and_announced() {
    let shop = Shop::with(&[Api]).start().await;
    let (goods, gone) = (shop.goods(json!({"limit_per_buyer": null})).await, shop.goods(json!({"stock": 1})).await);
    let ann = shop.buyer("ann");
    let failed = ann.buy(gone).await.accepted();
    shop.restock(gone, -1).await;
    shop.add(Serve).await;
    let (unpaid, paid, cancelled) = (ann.bought(goods).await, ann.bought(goods).await, ann.bought(goods).await);
    pay(&shop, &paid, "first", 100).await.ok();
    ann.cancel(&cancelled).await.ok();
    let misfits = [
        (unpaid.as_str(), 99, "wrong_amount"),
        (&unpaid, 101, "wrong_amount"),
        (&paid, 100, "already_paid"),
        (&cancelled, 100, "late"),
        (&failed, 100, "order_failed"),
        ("12345", 100, "unknown_order"),
    ];

    for (number, (sn, amount, reason)) in misfits.into_iter().enumerate() {
        let id = format!("misfit-{number}");
        let payment = pay(&shop, sn, &id, amount).await.ok();
        assert_eq!(pick(&payment, &["outcome", "reason"]), json!(["refund_due", reason]));
        assert_eq!(pay(&shop, sn, &id, amount).await.ok(), payment);
        let due = listed(&shop, "/refunds?state=due", &["id", "sn", "payment_id", "amount"]).await;
        assert_eq!(due, json!([[payment["refund_id"], sn, id, amount]]));
        assert_eq!(confirm(&shop, &payment["refund_id"], &id).await.ok()["state"], "completed");
    }

    for (sn, expected) in [(&unpaid, "unpaid"), (&paid, "paid"), (&cancelled, "cancelled"), (&failed, "failed")] {
        assert_eq!(pick(&order(&shop, sn).await, &["state", "amount_refunded"]), json!([expected, 0]));
    }
    assert_eq!([count_announced(&shop, "refund.due").await, count_announced(&shop, "refund.completed").await], [6, 6]);
    assert_eq!(pay(&shop, &unpaid, "right", 100).await.ok()["outcome"], "paid");
    assert_eq!(shop.stock(goods).await, [8, 0, 2]);
    shop.balanced().await;
}

#[tokio::test]
async fn a_payment_id_belongs_to_one_order_and_amount_even_when_claimed_at_once() {
    let shop = Shop::with(&[Serve, Api]).start().await;
    let goods = shop.goods(json!({"stock": 20})).await;
    let sale = shop.crowd(goods, 20).await;
    sale.all_stored(&shop).await;

    let replies = join_all(sale.accepted.keys().map(|sn| pay(&shop, sn, "same", 100).insist())).await;

    let (paid, refused): (Vec<_>, Vec<_>) = replies.into_iter().partition(|reply| reply.status == 200);
    assert_eq!(paid.len(), 1, "{paid:?}");
    for reply in refused {
        reply.refused(409, "payment_conflict");
    }
    pay(&shop, paid[0]["sn"].as_str().unwrap(), "same", 99).await.refused(409, "payment_conflict");
    assert_eq!(shop.stock(goods).await, [0, 19, 1]);
    shop.balanced().await;
}

#[tokio::test]
async fn a_payment_for_a_pending_order_settles_it_first() {
    let shop = Shop::with(&[Api]).set("PARTITIONS", "1").start().await;
    let goods = shop.goods(json!({"stock": 2})).await;
    let (ann, bob) = (shop.buyer("ann"), shop.buyer("bob"));
    let (lucky, unlucky) = (ann.buy(goods).await.accepted(), bob.buy(goods).await.accepted());
    shop.restock(goods, -1).await;

    assert_eq!(pay(&shop, &lucky, "first", 100).await.ok()["outcome"], "paid");
    assert_eq!(pay(&shop, &unlucky, "second", 100).await.ok()["reason"], "order_failed");

    assert_eq!(ann.poll(&lucky).await["order"]["state"], "paid");
    shop.restock(goods, 1).await;
    shop.add(Serve).await;
    // This order is behind the other two, in the one partition.
    shop.buyer("cat").bought(goods).await;
    assert_eq!(ann.poll(&lucky).await["order"]["state"], "paid");
    assert_eq!(bob.poll(&unlucky).await["status"], 3);
    assert_eq!(announced(&shop, &lucky).await, ["order.created", "order.paid"]);
    assert_eq!(shop.stock(goods).await, [0, 1, 1]);
    shop.balanced().await;
}

#[tokio::test]
async fn a_payment_is_not_judged_while_its_order_may_be_pending_in_a_redis_out_of_reach() {
    let shop = Shop::with(&[Api]).proxies().start().await;
    let goods = shop.goods(json!({})).await;
    let sn = shop.buyer("ann").buy(goods).await.accepted();

    shop.redis.proxy().cut();
    pay(&shop, &sn, "first", 100).await.refused(503, "unavailable");
    shop.redis.proxy().restore();

    assert_eq!(pay(&shop, &sn, "first", 100).insist().await.ok()["outcome"], "paid");
    shop.balanced().await;
}

#[tokio::test]
async fn payments_for_one_item_share_transactions() {
    let shop = Shop::with(&[Serve]).proxies().start().await;
    let goods = shop.goods(json!({"stock": 500})).await;
    let sale = shop.crowd(goods, 500).await;
    sale.all_stored(&shop).await;
    let before = shop.number("SELECT version FROM stock").await;
    // However fast the machine is, payments now arrive while others are being written.
    shop.mysql.proxy().delay(Duration::from_millis(5));

    let payments = sale.accepted.keys().map(async |sn| pay(&shop, sn, sn, 100).insist().await.ok());
    stream::iter(payments).buffer_unordered(100).count().await;

    shop.mysql.proxy().restore();
    let writes = shop.number("SELECT version FROM stock").await - before;
    assert!(writes <= 100, "500 payments wrote the stock row {writes} times");
    assert_eq!(shop.stock(goods).await, [0, 0, 500]);
    shop.balanced().await;
}
