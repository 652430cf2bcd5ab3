//! No table grows for ever but those of goods, orders, money and their history.

use super::*;

const RECORDS: &str = "_sqlx_migrations buyer_totals deployment goods limit_groups number_spans order_history \
                       order_lines orders payments refunds relay_turn stock stock_adjustments webhooks";

async fn bookkeeping(shop: &Shop) -> Vec<String> {
    let mut filled = Vec::new();
    for table in shop.column("SHOW TABLES").await {
        let is_record = RECORDS.split(' ').any(|record| record == table);
        if !is_record && shop.number(&format!("SELECT COUNT(*) FROM {table}")).await > 0 {
            filled.push(table);
        }
    }
    filled
}

#[tokio::test]
async fn all_bookkeeping_goes_once_it_is_old() {
    let shop = Shop::with(&[Api, Consumer]).set("RETRY_LADDER", "10ms").start().await;
    let (healthy, down) =
        (Receiver::subscribe(&shop, json!(null)).await, Receiver::subscribe(&shop, json!(null)).await);
    down.link.cut();
    let body = json!({"name": "Tea", "price": 100, "stock": 50, "approved": true, "pay_within_seconds": 1});
    let goods = shop.admin().post("/goods", body).key("tea").await.expect(201)["id"].as_i64().unwrap();
    let sale = shop.crowd(goods, 50).await;
    sale.all_stored(&shop).await;
    pay(&shop, sale.accepted.keys().next().unwrap()).await;
    down.send_test(&shop).await;
    assert_eq!(bookkeeping(&shop).await, ["admin_requests", "deadlines", "deliveries", "outbox"]);

    shop.spawn(Worker, &[("KEEP_DEAD_LETTERS", "1s"), ("KEEP_REQUEST_KEYS", "1s")]);

    eventually_eq(async || bookkeeping(&shop).await.join(" "), "").await;
    assert_eq!(healthy.count(), 101);
    shop.balanced().await;
}

#[tokio::test]
async fn what_is_young_still_trying_or_owed_is_not_pruned() {
    let shop = Shop::with(&[Api]).start().await;
    let receiver = Receiver::subscribe(&shop, json!(["order.paid"])).await;
    let (id, now, never) = (receiver.id, jiff::Timestamp::now().as_millisecond(), i64::MAX);
    shop.execute(&format!(
        "INSERT INTO admin_requests VALUES ('old', 0, 1, 0), ('young', 0, 1, {now});
         INSERT INTO deliveries (kind, webhook_id, subject, payload, dead, next_ms, created_ms) VALUES
             ('webhook', {id}, 'old', '', TRUE, 0, 0), ('webhook', {id}, 'just died', '', TRUE, {now}, 0),
             ('webhook', {id}, 'trying', '', FALSE, {never}, 0),
             ('refund', 0, '1', '', TRUE, 0, 0), ('trade', 0, '2', '', TRUE, 0, 0)"
    ))
    .await;

    shop.add(Worker).await;

    let subjects = async || shop.column("SELECT subject FROM deliveries ORDER BY id").await;
    eventually_eq(subjects, ["just died", "trying", "1", "2"]).await;
    eventually_eq(async || shop.column("SELECT request_key FROM admin_requests").await, ["young"]).await;
    shop.balanced().await;
}
