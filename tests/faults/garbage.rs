//! Intake messages that are at fault themselves, and the dead letters that they become.

use super::*;

const DAMAGED: &[u8] = br#"{"v":1,"deployment":"#;

async fn dead_letters(shop: &Shop, count: usize) -> Vec<Value> {
    eventually_eq(async || shop.admin().list("/dead-letters?limit=2").await.len(), count).await;
    shop.admin().list("/dead-letters").await
}

/// Ann's order for the only unit is accepted, and its message is taken out of the one partition.
async fn shop_with_a_hold() -> (Shop, i64, String, Value) {
    let shop = Shop::with(&[Api]).set("PARTITIONS", "1").start().await;
    let goods = shop.goods(json!({"stock": 1})).await;
    let sn = shop.buyer("ann").buy(goods).await.accepted();
    let message = shop.messages(INTAKE).await.remove(0).json;
    delete_intake_messages(&shop).await;
    (shop, goods, sn, message)
}

#[tokio::test]
async fn garbage_is_set_aside_and_holds_up_no_order() {
    let shop = Shop::with(ROLES).set("PARTITIONS", "1").start().await;
    let load = Load::on(&shop).await;
    let mut foreign = shop.messages(INTAKE).await.remove(0).json;
    (foreign["deployment"], foreign["sn"], foreign["buyer"]) = (json!("another"), json!("43"), json!("stranger"));
    let (foreign, huge, deep) = (foreign.to_string(), vec![0xff; 900_000], "[".repeat(100_000));

    let garbage: [(&[_], &[u8]); 7] = [
        (&[], b"hello"),
        (&[], b""),
        (&[], &huge),
        (&[], deep.as_bytes()),
        (&[("sn", "not a number")], DAMAGED),
        (&[("sn", "42")], DAMAGED),
        (&[("sn", "43")], foreign.as_bytes()),
    ];
    for (headers, value) in garbage {
        shop.produce(INTAKE, &"k".repeat(1000), headers, value).await;
    }

    for letter in dead_letters(&shop, garbage.len()).await {
        assert_eq!(letter["kind"], "intake");
        assert!(letter["last_error"].as_str().is_some_and(|error| !error.is_empty()), "{letter}");
    }
    assert_eq!(shop.number("SELECT COUNT(*) FROM orders WHERE sn < 100").await, 0);
    load.ends_whole().await;
}

#[tokio::test]
async fn a_damaged_message_is_settled_from_its_hold() {
    let (shop, goods, sn, _) = shop_with_a_hold().await;

    shop.produce(INTAKE, "ann", &[("sn", &sn)], DAMAGED).await;
    shop.add(Consumer).await;

    shop.buyer("ann").stored(&sn).await;
    dead_letters(&shop, 0).await;
    assert_eq!(shop.stock(goods).await, [0, 1, 0]);
    shop.balanced().await;
}

#[tokio::test]
async fn an_order_with_both_copies_damaged_fails_and_its_unit_is_sold_again() {
    let (shop, goods, sn, _) = shop_with_a_hold().await;
    let ann = shop.buyer("ann");

    shop.redis::<()>(&["HSET", &shop.key("holds").await, &sn, "damaged"]).await;
    shop.produce(INTAKE, "ann", &[("sn", &sn)], DAMAGED).await;
    shop.add(Consumer).await;

    assert_eq!(ann.result(&sn).await, json!({"sn": sn, "status": 3, "reason": "invalid"}));
    assert_eq!(dead_letters(&shop, 1).await[0]["subject"], sn);
    ann.stored(&ann.buy(goods).insist().await.accepted()).await;
    shop.buyer("bob").buy(goods).await.refused(409, "sold_out");
    balanced_and_announced(&shop).await;
}

#[tokio::test]
async fn a_damaged_copy_fails_no_order_whether_it_comes_before_or_after_the_good_one() {
    let (shop, goods, sn, message) = shop_with_a_hold().await;
    shop.flush_redis().await;
    shop.add(Consumer).await;

    shop.produce(INTAKE, "ann", &[("sn", &sn)], DAMAGED).await;
    dead_letters(&shop, 1).await;
    shop.produce(INTAKE, "ann", &[("sn", &sn)], message.to_string().as_bytes()).await;
    let order = shop.buyer("ann").stored(&sn).await;
    shop.produce(INTAKE, "ann", &[("sn", &sn)], DAMAGED).await;

    // This order is behind the second copy.
    shop.restock(goods, 1).await;
    shop.buyer("bob").bought(goods).await;
    assert_eq!(shop.buyer("ann").stored(&sn).await, order);
    balanced_and_announced(&shop).await;
}

#[tokio::test]
async fn a_newer_format_climbs_the_ladder_and_is_settled_when_it_is_resent_to_a_release_that_reads_it() {
    let (shop, goods, sn, mut message) = shop_with_a_hold().await;
    message["v"] = json!(2);
    shop.redis::<()>(&["HSET", &shop.key("holds").await, &sn, &message.to_string()]).await;

    shop.produce(INTAKE, "ann", &[("sn", &sn)], message.to_string().as_bytes()).await;
    tokio::join!(shop.add(Consumer), shop.add(Worker));

    let letter = dead_letters(&shop, 1).await.remove(0);
    assert_eq!((&letter["subject"], &letter["attempts"]), (&json!(sn), &json!(5)), "{letter}");
    assert_eq!(shop.buyer("ann").poll(&sn).await.ok()["status"], 1);

    // Stands for the upgrade.
    shop.execute(r#"UPDATE deliveries SET payload = REPLACE(payload, '"v":2', '"v":1')"#).await;
    let resend = shop.admin().post(&format!("/dead-letters/{}/resend", letter["id"]), json!({}));
    assert_eq!(resend.await.expect(202).json, json!({"resent": 1}));
    shop.buyer("ann").stored(&sn).await;
    assert_eq!(shop.stock(goods).await, [0, 1, 0]);
    balanced_and_announced(&shop).await;
}

#[tokio::test]
async fn an_operator_lists_filters_resends_and_discards_dead_letters() {
    let shop = Shop::with(&[Api, Consumer]).start().await;
    let admin = shop.admin();
    for sn in ["1", "2", "3"] {
        shop.produce(INTAKE, "nobody", &[("sn", sn)], DAMAGED).await;
    }
    let letters = dead_letters(&shop, 3).await;
    assert_eq!(letters[0]["payload"].as_str().map(str::as_bytes), Some(DAMAGED));
    assert_eq!(admin.list("/dead-letters?kind=intake").await, letters);
    assert!(admin.list("/dead-letters?kind=webhook").await.is_empty());
    let [first, second] = [0, 1].map(|index| format!("/dead-letters/{}", letters[index]["id"]));
    let resend = async |path: &str| admin.post(path, json!({})).await;

    admin.delete(&first).await.expect(204);
    admin.delete(&first).await.refused(404, "not_found");
    resend(&format!("{first}/resend")).await.refused(404, "not_found");
    assert_eq!(resend(&format!("{second}/resend")).await.expect(202)["resent"], 1);
    assert_eq!(dead_letters(&shop, 1).await[0], letters[2]);
    assert_eq!(resend("/dead-letters/resend?kind=webhook").await.expect(202)["resent"], 0);
    assert_eq!(resend("/dead-letters/resend?kind=intake").await.expect(202)["resent"], 1);
    dead_letters(&shop, 0).await;

    // They are no better the second time.
    shop.add(Worker).await;
    dead_letters(&shop, 2).await;
    shop.balanced().await;
}

/// Were it too large for its row or its event, it would be retried for ever, ahead of all other orders.
#[tokio::test]
async fn the_largest_order_that_the_gate_admits_is_stored_and_announced() {
    let shop = Shop::start().await;
    let noise = |chars| (0..chars).map(|_| fastrand::char('\u{20000}'..'\u{2a000}')).collect::<String>();
    let mut lines = Vec::new();
    for _ in 0..20 {
        let stock: Value = (0..100).map(|_| (noise(64), 1)).collect();
        let fields = json!({"name": noise(200), "sku": noise(64), "stock": stock, "limit_per_buyer": null});
        lines.push((shop.goods(fields).await, 100));
    }
    let ann = shop.buyer("ann");

    let sn = ann.order(items(&lines)).await.accepted();

    assert_eq!(ann.stored(&sn).await["items"].as_array().unwrap().len(), 2000);
    ann.cancel(&sn).await.ok();
    balanced_and_announced(&shop).await;
}
