//! A buyer or an operator cancels, and the units are on sale again by the time that is answered.

use futures_util::future::join_all;

use super::*;

#[tokio::test]
async fn a_cancel_frees_the_unit_once_however_often_it_is_sent() {
    let (shop, goods, sn) = unpaid_order().await;
    let ann = shop.buyer("ann");
    shop.buyer("bob").cancel(&sn).await.refused(404, "order_not_found");
    shop.buyer("bob").buy(goods).await.refused(409, "sold_out");

    let answers = join_all((0..10).map(async |_| ann.cancel(&sn).await.ok())).await;

    assert_eq!(answers[0]["order"]["state"], "cancelled");
    assert_eq!(answers, vec![ann.poll(&sn).await.ok(); 10]);
    shop.buyer("bob").bought(goods).await;
    assert_eq!(operator_cancel(&shop, &sn, "again").await.ok(), answers[0]["order"]);
    shop.buyer("cat").buy(goods).await.refused(409, "sold_out");
    assert_eq!(shop.stock(goods).await, [0, 1, 0]);
    assert_eq!(announced(&shop, &sn).await, ["order.created", "order.cancelled"]);
    shop.balanced().await;
}

#[tokio::test]
async fn units_go_back_to_the_warehouses_that_they_came_from() {
    let shop = Shop::start().await;
    let tea = shop.goods(json!({"stock": {"east": 2, "west": 3}, "limit_per_buyer": null})).await;
    let cup = shop.goods(json!({"stock": 1})).await;
    let warehouses = async || shop.admin().get(&format!("/goods/{tea}")).await.ok()["warehouses"].take();
    let units = |available, locked, sold| json!({"available": available, "locked": locked, "sold": sold});
    let ann = shop.buyer("ann");
    let split = ann.order(items(&[(tea, 4), (cup, 1)])).await.accepted();
    ann.stored(&split).await;
    let last = ann.bought(tea).await;
    pay(&shop, &last, "first", 100).await.ok();
    assert_eq!(warehouses().await, json!({"east": units(0, 2, 0), "west": units(0, 2, 1)}));

    operator_cancel(&shop, &split, "asked by phone").await.ok();
    assert_eq!(warehouses().await, json!({"east": units(2, 0, 0), "west": units(2, 0, 1)}));
    assert_eq!(shop.stock(cup).await, [1, 0, 0]);

    refund(&shop, &last, json!({"restock": true})).await.expect(201);
    assert_eq!(warehouses().await, json!({"east": units(2, 0, 0), "west": units(3, 0, 0)}));
    shop.balanced().await;
}

#[tokio::test]
async fn units_return_to_the_buyers_limit_unless_the_goods_said_otherwise_when_they_were_ordered() {
    let shop = Shop::start().await;
    let red = shop.goods(json!({"limit_group": "shoes"})).await;
    let blue = shop.goods(json!({"limit_group": "shoes"})).await;
    let once = shop.goods(json!({"stock": 1, "restore_limit": false})).await;
    let ann = shop.buyer("ann");
    let (shoes, only_chance) = (ann.bought(red).await, ann.bought(once).await);
    ann.buy(blue).await.refused(409, "limit_reached");
    shop.edit(once, json!({"restore_limit": true})).await;

    ann.cancel(&shoes).await.ok();
    ann.cancel(&only_chance).await.ok();

    ann.bought(blue).await;
    ann.buy(once).await.refused(409, "limit_reached");
    shop.flush_redis().await;
    ann.buy(red).insist().await.refused(409, "limit_reached");
    ann.buy(once).insist().await.refused(409, "limit_reached");
    shop.buyer("bob").bought(once).await;
    shop.balanced().await;
}

#[tokio::test]
async fn a_cancel_that_cannot_be_done_names_the_orders_state() {
    let shop = Shop::with(&[Api]).start().await;
    let goods = shop.goods(json!({})).await;
    let ann = shop.buyer("ann");
    let sn = ann.buy(goods).await.accepted();
    ann.cancel(&sn).await.refused(409, "order_pending");
    shop.buyer("bob").cancel(&sn).await.refused(404, "order_not_found");
    operator_cancel(&shop, "12345", "typo").await.refused(404, "order_not_found");

    shop.add(Consumer).await;
    assert_eq!(ann.stored(&sn).await["state"], "unpaid");
    pay(&shop, &sn, "first", 100).await.ok();

    for request in [ann.cancel(&sn), operator_cancel(&shop, &sn, "too late")] {
        let problem = request.await.refused(409, "illegal_transition");
        assert_eq!(problem["state"], "paid");
        assert!(problem["detail"].as_str().unwrap().contains("paid"), "{problem}");
    }
    assert_eq!(shop.stock(goods).await, [9, 0, 1]);
    shop.balanced().await;
}

#[tokio::test]
async fn cancelling_a_wrongly_priced_sale_spares_paid_orders_and_other_goods() {
    let shop = Shop::with(&[Serve]).set("BATCH_SIZE", "100").start().await;
    let (goods, other) = (shop.goods(json!({"stock": 502})).await, shop.goods(json!({})).await);
    shop.crowd(goods, 500).await.all_stored(&shop).await;
    let (ann, bob) = (shop.buyer("ann"), shop.buyer("bob"));
    let (paid, unrelated) = (ann.bought(goods).await, ann.bought(other).await);
    pay(&shop, &paid, "first", 100).await.ok();
    let mixed = bob.order(items(&[(goods, 1), (other, 1)])).await.accepted();
    bob.stored(&mixed).await;
    let cancel_all = |goods| shop.admin().post(&format!("/goods/{goods}/cancel-unpaid"), json!({"reason": "typo"}));

    assert_eq!(cancel_all(goods).await.ok(), json!({"cancelled": 501, "left": 0}));

    assert_eq!(bob.stored(&mixed).await["state"], "cancelled");
    assert_eq!([state(&shop, &paid).await, state(&shop, &unrelated).await], ["paid", "unpaid"]);
    assert_eq!([shop.stock(goods).await, shop.stock(other).await], [[501, 0, 1], [9, 1, 0]]);
    assert_eq!(cancel_all(goods).await.ok(), json!({"cancelled": 0, "left": 0}));
    assert_eq!(count_announced(&shop, "order.cancelled").await, 501);
    cancel_all(other + 1).await.refused(404, "goods_not_found");
    shop.balanced().await;
}

#[tokio::test]
async fn a_cancel_that_redis_missed_still_puts_the_unit_on_sale() {
    let shop = Shop::with(&[Api, Consumer]).proxies().start().await;
    let goods = shop.goods(json!({"stock": 1})).await;
    let ann = shop.buyer("ann");
    let sn = ann.bought(goods).await;
    // The lock holds the cancel back until Redis is out of reach.
    let mut db = shop.db().await;
    sqlx::raw_sql("BEGIN; SELECT * FROM stock FOR UPDATE").execute(&mut db).await.unwrap();
    let cancel = tokio::spawn(operator_cancel(&shop, &sn, "asked").into_future());
    let waiting = "SELECT COUNT(*) FROM information_schema.processlist \
                   WHERE db = DATABASE() AND id <> CONNECTION_ID() AND info LIKE '%stock%'";
    eventually("the cancel waits for the row", async || shop.number(waiting).await > 0).await;
    shop.redis.proxy().cut();
    sqlx::raw_sql("ROLLBACK").execute(&mut db).await.unwrap();
    cancel.await.unwrap().refused(503, "unavailable");
    eventually_eq(async || shop.stock(goods).await, [1, 0, 0]).await;
    shop.node(Api).kill();

    shop.redis.proxy().restore();
    shop.add(Serve).await;

    eventually_eq(async || ann.stored(&sn).await["state"].take(), "cancelled").await;
    shop.buyer("bob").bought(goods).await;
    shop.balanced().await;
}
