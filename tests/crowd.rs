//! An unfriendly crowd: scalpers, floods, connections that lead nowhere, and tokens from elsewhere.

mod connections;
mod cors;
mod floods;
mod lengths;
mod memory;
mod raw;
mod scalpers;
mod secrets;
mod tokens;

use crate::support::*;

fn soon() -> i64 {
    jiff::Timestamp::now().as_second() + 3600
}

#[tokio::test]
async fn a_rolling_restart_of_every_process_under_load_loses_no_accepted_order() {
    let shop = Shop::with(&[Api, Api, Consumer, Consumer, Worker, Worker]).start().await;
    let goods = shop.goods(json!({"stock": 1_000_000})).await;
    let rush = shop.crowd(goods, 1_000_000).per_second(400).start();

    for node in shop.nodes() {
        rush.advance(100).await;
        assert_eq!(node.stop().await.code(), Some(0), "{}", node.failure("did not stop in good order"));
        rush.advance(100).await;
        node.restart().await;
    }
    let sale = rush.stop().await;

    assert_eq!(sale.refused, [].into());
    sale.all_stored(&shop).await;
    assert_eq!(shop.stock(goods).await[1], sale.accepted.len() as i64);
    assert_eq!(shop.number("SELECT COUNT(*) FROM orders").await, sale.accepted.len() as i64);
    shop.balanced().await;
}
