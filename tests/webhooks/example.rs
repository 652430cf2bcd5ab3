//! `examples/points.rs` applies each event once, by webhook and from Kafka. Its tables are in the shop's database.

#[expect(dead_code, reason = "its main only reads the settings")]
#[path = "../../examples/points.rs"]
mod points;

use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

use super::*;

/// Ann pays twice. Bob pays and is refunded.
async fn trade(shop: &Shop) {
    let goods = shop.goods(json!({"limit_per_buyer": null})).await;
    for buyer in ["ann", "ann", "bob"] {
        let sn = shop.buyer(buyer).bought(goods).await;
        pay(shop, &sn).await;
        if buyer == "bob" {
            refund_and_confirm(shop, &sn).await;
        }
    }
    relayed(shop).await;
}

async fn balances(shop: &Shop) -> Vec<String> {
    shop.column("SELECT CONCAT(buyer, ' ', balance) FROM points ORDER BY buyer").await
}

#[tokio::test]
async fn the_points_service_counts_a_webhook_once_through_a_failed_write_and_a_lost_reply() {
    let shop = persistent(&[Serve]).start().await;
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let link = Proxy::to(&listener.local_addr().unwrap().to_string()).await;
    let url = format!("http://127.0.0.1:{}", link.port);
    let added = shop.admin().post("/webhooks", json!({"url": url})).await.expect(201);
    let db = points::open(&shop.mysql.address).await.unwrap();
    let service = async move { points::receive_webhooks(db, listener, added["secret"].as_str().unwrap()).await };
    let _service = AbortOnDropHandle::new(tokio::spawn(service));

    shop.execute("RENAME TABLE points TO away").await;
    trade(&shop).await;
    eventually_eq(async || shop.number("SELECT COUNT(*) FROM deliveries WHERE last_status = 500").await, 4).await;
    shop.execute("RENAME TABLE away TO points").await;
    drained(&shop).await;
    assert_eq!(balances(&shop).await, ["ann 200", "bob 0"]);

    link.lose_reply_to("order.paid");
    pay(&shop, &shop.buyer("cat").bought(shop.goods(json!({})).await).await).await;
    drained(&shop).await;
    assert_eq!(link.lost_replies(), 1);
    let unsigned = json!({"id": "evt_1", "type": "order.paid", "data": {"buyer": "ann", "amount_due": 1}});
    Client::at(&url).post("/", unsigned).await.expect(401);
    assert_eq!(balances(&shop).await, ["ann 200", "bob 0", "cat 100"]);
    shop.balanced().await;
}

#[tokio::test]
async fn the_points_service_counts_a_kafka_event_once_and_each_group_gets_them_all() {
    let shop = Shop::with(&[Serve]).set("PARTITIONS", "1").start().await;
    let other_database = Shop::with(&[]).start().await;
    trade(&shop).await;
    let paid = shop.messages(ORDER_EVENTS).await.into_iter().find(|event| event.json["type"] == "order.paid").unwrap();
    shop.produce(ORDER_EVENTS, &paid.key, &[], paid.json.to_string().as_bytes()).await;
    let last = paid.json.to_string().replace("evt_", "last_").replace("ann", "cat");
    shop.produce(ORDER_EVENTS, &paid.key, &[], last.as_bytes()).await;

    let topic = shop.topic_name(ORDER_EVENTS);
    let follow = async |home: &Shop| {
        let db = points::open(&home.mysql.address).await.unwrap();
        tokio::select! {
            ended = points::follow_kafka(db, &shop.kafka.address, &topic, &home.namespace) => panic!("{ended:?}"),
            () = eventually_eq(async || balances(home).await, ["ann 200", "bob 0", "cat 100"]) => {}
        }
    };
    tokio::join!(follow(&shop), follow(&other_database));
    shop.balanced().await;
}
