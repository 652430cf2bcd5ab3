//! What an order consists of, and which warehouses fill it.

use crate::support::*;

#[tokio::test]
async fn an_order_has_the_fields_of_the_contract() {
    let shop = Shop::start().await;
    let tea = shop.goods(json!({"name": "龙井茶 🍵", "sku": "T-1", "price": 1999, "limit_per_buyer": 2})).await;
    let cup = shop.goods(json!({"name": "Cup", "price": 500})).await;
    let ann = shop.buyer("ann");

    let accepted = ann.order(json!({"items": [{"goods_id": tea, "quantity": 2}, {"goods_id": cup}]})).await.expect(202);
    let sn = accepted["sn"].as_str().unwrap();
    assert_eq!(accepted.json, json!({"sn": sn, "status": 1}));

    let order = ann.stored(sn).await;
    let expected = json!({
        "sn": sn, "buyer": "ann", "state": "unpaid", "version": order["version"].as_i64().unwrap(),
        "items": [
            {"goods_id": tea, "sku": "T-1", "name": "龙井茶 🍵", "quantity": 2, "unit_price": 1999, "warehouse": "main"},
            {"goods_id": cup, "sku": null, "name": "Cup", "quantity": 1, "unit_price": 500, "warehouse": "main"},
        ],
        "total": 4498, "amount_due": 4498, "amount_refunded": 0, "currency": "CNY",
        "paid_at": null, "payment_id": null, "metadata": null, "shop_metadata": null,
    });
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(order.get(field), Some(value), "{field}");
    }
    assert!(time(&order["created_at"]) < time(&order["pay_by"]));
    assert_eq!(shop.admin().get(&format!("/orders/{sn}")).await.ok(), order);
    shop.balanced().await;
}

#[tokio::test]
async fn an_order_that_one_line_cannot_fill_takes_nothing_from_the_others() {
    let shop = Shop::start().await;
    let tea = shop.goods(json!({"stock": 1})).await;
    let ann = shop.buyer("ann");

    for (fields, code) in [
        (json!({"stock": 0}), "sold_out"),
        (json!({"paused": true}), "paused"),
        (json!({"ends_at": in_seconds(-1)}), "ended"),
    ] {
        let other = shop.goods(fields).await;
        assert_eq!(ann.order(items(&[(tea, 1), (other, 1)])).await.refused(409, code)["goods_id"], other);
    }
    ann.order(items(&[(tea, 1), (999, 1)])).await.refused(404, "goods_not_found");

    ann.bought(tea).await;
    shop.balanced().await;
}

#[tokio::test]
async fn an_order_that_fails_in_mysql_frees_all_its_lines() {
    let shop = super::without_consumer().await;
    let (tea, cup) = (shop.goods(json!({"stock": 1})).await, shop.goods(json!({"stock": 1})).await);
    let ann = shop.buyer("ann");
    let sn = ann.order(items(&[(tea, 1), (cup, 1)])).await.accepted();
    shop.restock(cup, -1).await;

    shop.add(Consumer).await;

    assert_eq!(ann.result(&sn).await["reason"], "sold_out");
    assert_eq!(shop.stock(tea).await, [1, 0, 0]);
    ann.bought(tea).await;
    shop.balanced().await;
}

#[tokio::test]
async fn a_line_goes_to_the_first_warehouse_that_can_fill_it_and_is_split_only_if_none_can() {
    let shop = Shop::start().await;
    let goods = shop.goods(json!({"stock": {"east": 2, "north": 5, "west": 3}, "limit_per_buyer": null})).await;
    let ann = shop.buyer("ann");
    let filled = async |quantity| {
        let order = ann.stored(&ann.order(items(&[(goods, quantity)])).await.accepted()).await;
        assert_eq!(order["total"], 100 * quantity);
        order["items"]
            .as_array()
            .unwrap()
            .iter()
            .map(|item| json!([item["warehouse"], item["quantity"]]))
            .collect::<Value>()
    };

    assert_eq!(filled(3).await, json!([["north", 3]]));
    assert_eq!(filled(1).await, json!([["east", 1]]));
    assert_eq!(filled(5).await, json!([["east", 1], ["north", 2], ["west", 2]]));

    let restock = json!({"delta": 4, "warehouse": "south"});
    let warehouses = &shop.admin().post(&format!("/goods/{goods}/stock"), restock).await.ok()["warehouses"];
    for (name, available, locked) in [("east", 0, 2), ("north", 0, 5), ("south", 4, 0), ("west", 1, 2)] {
        assert_eq!(warehouses[name], json!({"available": available, "locked": locked, "sold": 0}), "{name}");
    }
    assert_eq!(shop.stock(goods).await, [5, 9, 0]);
    shop.balanced().await;
}

#[tokio::test]
async fn metadata_comes_back_on_the_order_and_its_event_with_every_digit() {
    let shop = Shop::start().await;
    let goods = shop.goods(json!({})).await;
    let ann = shop.buyer("ann");
    let metadata = json!({"address_id": 9_007_199_254_740_993_u64, "note": "放门口 🚪\n'\"\\", "gift": [true, null]});

    let sn = ann.order(json!({"items": [{"goods_id": goods}], "metadata": metadata})).await.accepted();

    assert_eq!(ann.stored(&sn).await["metadata"], metadata);
    assert_eq!(ann.list("/v1/orders").await[0]["metadata"], metadata);
    let announced =
        async || shop.messages(ORDER_EVENTS).await.pop().map(|event| event.json["data"]["metadata"].clone());
    eventually_eq(announced, Some(metadata)).await;
    shop.balanced().await;
}
