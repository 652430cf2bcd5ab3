//! How much one buyer may have.

use futures_util::future::join_all;

use crate::support::*;

#[tokio::test]
async fn a_limit_counts_units_across_orders() {
    let shop = Shop::start().await;
    let goods = shop.goods(json!({"limit_per_buyer": 3})).await;
    let ann = shop.buyer("ann");

    ann.order(items(&[(goods, 4)])).await.refused(409, "limit_reached");
    let sn = ann.order(items(&[(goods, 2)])).await.accepted();
    assert_eq!(ann.order(items(&[(goods, 2)])).await.refused(409, "limit_reached")["sn"], sn);
    ann.bought(goods).await;
    ann.buy(goods).await.refused(409, "limit_reached");

    shop.balanced().await;
    assert_eq!(shop.stock(goods).await, [7, 3, 0]);
}

#[tokio::test]
async fn the_same_goods_on_two_lines_count_together() {
    let shop = Shop::start().await;
    let limited = shop.goods(json!({"limit_per_buyer": 2})).await;
    let scarce = shop.goods(json!({"stock": 3, "limit_per_buyer": null})).await;
    let ann = shop.buyer("ann");

    ann.order(items(&[(limited, 2), (scarce, 1), (limited, 1)])).await.refused(409, "limit_reached");
    ann.order(items(&[(scarce, 2), (scarce, 2)])).await.refused(409, "sold_out");
    let sn = ann.order(items(&[(limited, 1), (limited, 1)])).await.accepted();

    assert_eq!(ann.stored(&sn).await["total"], 200);
    ann.buy(limited).await.refused(409, "limit_reached");
    shop.balanced().await;
}

#[tokio::test]
async fn goods_of_one_group_share_a_limit_and_others_do_not() {
    let shop = Shop::start().await;
    let red = shop.goods(json!({"limit_group": "phone"})).await;
    let blue = shop.goods(json!({"limit_group": "phone"})).await;
    let case = shop.goods(json!({"limit_group": "case"})).await;
    let ann = shop.buyer("ann");

    ann.order(items(&[(red, 1), (blue, 1)])).await.refused(409, "limit_reached");
    let sn = ann.bought(blue).await;

    assert_eq!(ann.buy(red).await.refused(409, "limit_reached")["sn"], sn);
    ann.bought(case).await;
    shop.buyer("bob").bought(red).await;
    assert_eq!(ann.list("/v1/goods?limit_group=phone").await.len(), 2);
    shop.balanced().await;
}

#[tokio::test]
async fn a_buyer_who_asks_at_every_api_at_once_gets_no_more_than_the_limit() {
    let shop = Shop::with(&[Serve, Api]).start().await;
    let fields = json!({"stock": 100, "limit_per_buyer": 5, "limit_group": "phone"});
    let colours = [shop.goods(fields.clone()).await, shop.goods(fields).await];
    let ann = shop.buyer("ann");

    let replies = join_all(
        colours.repeat(30).into_iter().map(|goods| ann.buy(goods).key(&flashsale::runtime::secret()).insist()),
    )
    .await;

    assert_eq!(replies.iter().filter(|reply| reply.code() == "limit_reached").count(), 55);
    shop.balanced().await;
    assert_eq!(ann.list("/v1/orders").await.len(), 5);
}

#[tokio::test]
async fn without_a_limit_one_buyer_may_take_everything() {
    let shop = Shop::start().await;
    let goods = shop.goods(json!({"stock": 1000, "limit_per_buyer": null})).await;
    let ann = shop.buyer("ann");

    ann.stored(&ann.order(items(&[(goods, 999)])).await.accepted()).await;
    ann.bought(goods).await;

    ann.buy(goods).await.refused(409, "sold_out");
    shop.balanced().await;
}

#[tokio::test]
async fn buyer_ids_are_compared_byte_for_byte_and_an_integer_is_its_digits() {
    let shop = Shop::start().await;
    let goods = shop.goods(json!({"stock": 20})).await;

    for name in ["ann", "Ann", "ann ", "ánn", "安", "a'n\"n\\", "a n:n", "ann\0", "🙂", "42", "042", &"x".repeat(64)]
    {
        let buyer = shop.buyer(name);
        let sn = buyer.buy(goods).key("k").await.accepted();
        assert_eq!(buyer.stored(&sn).await["buyer"], name);
        assert_eq!(buyer.list("/v1/orders").await.len(), 1, "{name:?}");
    }

    shop.buyer_with(json!({"sub": 42})).buy(goods).await.refused(409, "limit_reached");
    shop.balanced().await;
}
