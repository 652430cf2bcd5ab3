//! Every other test ends in the audit, so the audit must be able to fail.

use super::*;

/// A table, and a statement that damages it.
const DAMAGE: &[(&str, &str)] = &[
    ("payments", "DELETE FROM payments WHERE outcome = 'paid'"),
    ("payments", "DELETE FROM payments WHERE outcome = 'refund_due'"),
    ("payments", "UPDATE payments SET amount = amount + 1 WHERE outcome = 'paid'"),
    ("payments", "UPDATE payments SET outcome = 'paid', refund_id = NULL"),
    ("refunds", "DELETE FROM refunds WHERE payment_id = 'second'"),
    ("refunds", "DELETE FROM refunds WHERE payment_id = 'first'"),
    ("refunds", "UPDATE refunds SET amount = 99 WHERE payment_id = 'second'"),
    ("orders", "UPDATE orders SET amount_refunded = 0"),
    ("orders", "UPDATE orders SET state = 6 WHERE state = 2"),
    ("orders", "UPDATE orders SET state = 3 WHERE state = 1"),
    ("stock", "UPDATE stock SET warehouses = JSON_SET(warehouses, '$.east.sold', 0, '$.east.locked', 1)"),
    (
        "stock",
        "UPDATE stock SET warehouses = \
         JSON_SET(warehouses, '$.east.sold', 0, '$.east.locked', 1, '$.west.sold', 1, '$.west.locked', 0)",
    ),
];

#[tokio::test]
async fn the_audit_finds_money_that_does_not_add_up_and_units_in_the_wrong_warehouse() {
    let shop = Shop::start().await;
    let goods = shop.goods(json!({"stock": {"east": 1, "west": 1}})).await;
    let sn = shop.buyer("ann").bought(goods).await;
    shop.buyer("bob").bought(goods).await;
    pay(&shop, &sn, "first", 100).await.ok();
    pay(&shop, &sn, "second", 100).await.ok();
    refund(&shop, &sn, json!({"amount": 30})).await.expect(201);

    let mut unnoticed = Vec::new();
    for (table, damage) in DAMAGE {
        shop.execute(&format!("CREATE TABLE intact AS SELECT * FROM {table}; {damage}")).await;
        if shop.admin().get("/audit").await.ok()["balanced"] != false {
            unnoticed.push(damage);
        }
        shop.execute(&format!("REPLACE INTO {table} SELECT * FROM intact; DROP TABLE intact")).await;
        assert_eq!(shop.admin().get("/audit").await.ok()["findings"], json!([]));
    }

    assert!(unnoticed.is_empty(), "{unnoticed:#?}");
    shop.balanced().await;
}
