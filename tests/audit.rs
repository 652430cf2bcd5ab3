//! The audit finds each kind of damage, and nothing in books that are sound.

use crate::support::*;

/// A shop in which every kind of row exists, with no process left to repair anything.
struct Books {
    shop: Shop,
    goods: i64,
}

impl Books {
    async fn new() -> Self {
        let shop = Shop::start().await;
        let goods = shop.goods(json!({"stock": {"east": 2, "west": 8}})).await;
        shop.buyer("unpaid").bought(goods).await;
        let cancelled = shop.buyer("cancelled").bought(goods).await;
        shop.buyer("cancelled").cancel(&cancelled).await.ok();
        let pay = async |sn: &str, id: &str| {
            shop.admin().post(&format!("/orders/{sn}/payments"), json!({"payment_id": id, "amount": 100})).await.ok()
        };
        pay(&cancelled, "late").await;
        for (buyer, refund) in [("paid", json!({"amount": 30})), ("refunding", json!({"restock": true}))] {
            let sn = shop.buyer(buyer).bought(goods).await;
            pay(&sn, buyer).await;
            shop.admin().post(&format!("/orders/{sn}/refunds"), refund).await.expect(201);
        }
        shop.balanced().await;
        shop.node(Serve).stop().await;
        Self { shop, goods }
    }

    async fn assert_found(&self, damage: &str, check: &str) {
        let output = self.shop.run(&["audit", "--json"]).await;
        let audit: Value = serde_json::from_str(&output.stdout).unwrap_or_else(|_| panic!("{damage}: {output:?}"));
        assert_eq!((output.code, &audit["balanced"]), (Some(1), &json!(false)), "{damage}: {audit}");
        assert!(audit["findings"].as_array().unwrap().iter().any(|found| found["check"] == check), "{damage}: {audit}");
    }
}

#[tokio::test]
async fn each_kind_of_damage_to_mysql_is_found() {
    let books = Books::new().await;
    let shop = &books.shop;
    // With no entry loaded, only MySQL is looked at.
    shop.flush_redis().await;
    shop.execute("ALTER TABLE buyer_totals DROP CONSTRAINT within_limit").await;

    for (table, damage, check) in [
        ("stock", "UPDATE stock SET stocked = stocked + 1", "stock"),
        ("stock", "UPDATE stock SET ordered = ordered - 1", "stock"),
        ("stock", "UPDATE stock SET returned = returned + 1", "stock"),
        ("stock", "DELETE FROM stock", "stock"),
        ("stock", "UPDATE stock SET warehouses = JSON_SET(warehouses, '$.east.locked', 0)", "warehouse"),
        (
            "stock",
            "UPDATE stock SET warehouses = JSON_SET(warehouses, '$.east.sold', 0, '$.west.sold', 1)",
            "warehouse",
        ),
        ("stock_adjustments", "UPDATE stock_adjustments SET delta = 1", "oversold"),
        ("orders", "DELETE FROM orders WHERE buyer = 'cancelled'", "order_lines"),
        ("orders", "UPDATE orders SET items = JSON_SET(items, '$[0][3]', 2)", "order_lines"),
        ("orders", "UPDATE orders SET state = 4 WHERE buyer = 'unpaid'", "warehouse"),
        ("order_lines", "DELETE FROM order_lines LIMIT 1", "order_lines"),
        ("buyer_totals", "DELETE FROM buyer_totals WHERE buyer = 'paid'", "buyer_totals"),
        ("buyer_totals", "UPDATE buyer_totals SET returned = 0", "buyer_totals"),
        ("buyer_totals", "UPDATE buyer_totals SET max_units = 0", "limit"),
        ("deadlines", "DELETE FROM deadlines", "deadlines"),
        ("payments", "DELETE FROM payments WHERE payment_id = 'paid'", "payments"),
        ("payments", "UPDATE payments SET amount = 99 WHERE payment_id = 'paid'", "payments"),
        ("payments", "UPDATE payments SET outcome = 'paid'", "payments"),
        ("refunds", "DELETE FROM refunds WHERE payment_id = 'late'", "payments"),
        ("refunds", "UPDATE refunds SET amount = 101 WHERE payment_id = 'late'", "refunds"),
        ("refunds", "DELETE FROM refunds WHERE payment_id = 'paid'", "refunds"),
        ("orders", "UPDATE orders SET state = 6 WHERE buyer = 'refunding'", "refunds"),
    ] {
        shop.execute(&format!("CREATE TABLE sound AS SELECT * FROM {table}; {damage}")).await;
        books.assert_found(damage, check).await;
        shop.execute(&format!("DELETE FROM {table}; INSERT INTO {table} SELECT * FROM sound; DROP TABLE sound")).await;
    }
    shop.balanced().await;
}

#[tokio::test]
async fn each_kind_of_damage_to_redis_is_found() {
    let books = Books::new().await;
    let (shop, goods) = (&books.shop, books.goods);

    for (key, field, value, check) in [
        (format!("g:{goods}"), "admitted", "5", "gate_admitted"),
        (format!("g:{goods}"), "admitted", "3", "gate_admitted"),
        (format!("g:{goods}"), "stocked", "11", "gate_totals"),
        (format!("g:{goods}"), "stock_version", "99", "gate_totals"),
        (format!("l:{goods}"), "cancelled", "1 0 1 0", "gate_buyer"),
        (format!("l:{goods}"), "nobody", "1 0 0 0", "gate_buyer"),
        ("holds".into(), "1000000000000000000", "garbage", "hold"),
    ] {
        let key = shop.key(&key).await;
        let sound: Option<String> = shop.redis(&["HGET", &key, field]).await;
        shop.redis::<()>(&["HSET", &key, field, value]).await;
        books.assert_found(&format!("{key} {field}"), check).await;
        match sound {
            Some(sound) => shop.redis::<()>(&["HSET", &key, field, &sound]).await,
            None => shop.redis::<()>(&["HDEL", &key, field]).await,
        }
    }
    shop.balanced().await;
}

#[tokio::test]
async fn the_books_balance_mid_sale_and_behind_a_backlog() {
    let shop = Shop::with(&[Api]).start().await;
    let goods = shop.goods(json!({"stock": 5000})).await;
    shop.crowd(goods, 50).named("early").await;
    let audit = shop.admin().get("/audit").await.ok();
    assert_eq!([&audit["balanced"], &audit["pending"]], [&json!(true), &json!(50)], "{audit}");

    shop.add(Consumer).await;
    let rush = shop.crowd(goods, 5000).per_second(300).start();
    for _ in 0..3 {
        rush.advance(50).await;
        assert!(shop.run(&["audit"]).await.succeeded().starts_with("The books balance"));
    }
    rush.stop().await;
    shop.balanced().await;
}

#[tokio::test]
async fn an_audit_that_cannot_check_exits_with_2() {
    let shop = Shop::with(&[Api]).proxies().start().await;
    for (proxy, server) in [(shop.mysql.proxy(), "MySQL"), (shop.redis.proxy(), "Redis")] {
        proxy.cut();
        let output = shop.run(&["audit"]).await;
        assert!(output.code == Some(2) && output.stderr.contains(server), "{output:?}");
        proxy.restore();
    }
    assert_eq!(shop.run(&["audit", "--no-such-flag"]).await.code, Some(2));
    shop.balanced().await;
}
