//! What a search finds, whichever server answers. Results are newest first.

use super::*;

macro_rules! on_both {
    ($($test:ident,)+) => {
        mod mysql {$(
            #[tokio::test]
            async fn $test() {
                super::$test(super::Catalogue::on_mysql().await).await;
            }
        )+}

        mod opensearch {$(
            #[tokio::test]
            #[ignore = "slow: needs OpenSearch"]
            async fn $test() {
                super::$test(super::Catalogue::on_opensearch().await).await;
            }
        )+}
    };
}

on_both! {
    all_words_must_occur_in_any_field_language_and_letter_case,
    wildcards_quotes_and_operators_are_just_text,
    filters_narrow_a_search_and_pages_continue_it,
    search_follows_goods_as_they_are_added_edited_and_withdrawn,
}

async fn all_words_must_occur_in_any_field_language_and_letter_case(shop: Catalogue) {
    let (tea, phone, kettle) = ("西湖龙井茶", "iPhone15手机壳", "Électric Kettle");
    let long = format!("{} Boils water for tea. 🍵 Чайник", "很长".repeat(4900));
    shop.goods(json!({"name": tea, "brand": "Lion Peak", "category": "Green TEA", "sku": "hidden"})).await;
    shop.goods(json!({"name": phone, "brand": "华为", "description": "防摔，适合ＡＢＣ机型 a1b2 b2c3"})).await;
    shop.goods(json!({"name": kettle, "category": "厨房", "description": long})).await;

    for (q, expected) in [
        ("TEA", &[kettle, tea][..]),
        ("龙井", &[tea]),
        ("茶", &[tea]),
        ("西湖龙井茶", &[tea]),
        ("lion", &[tea]),
        ("华为", &[phone]),
        ("厨房", &[kettle]),
        ("IPHONE", &[phone]),
        ("phone15手", &[phone]),
        ("ｉＰｈｏｎｅ１５", &[phone]),
        ("abc", &[phone]),
        ("éLECTRIC", &[kettle]),
        ("чайник", &[kettle]),
        ("🍵", &[kettle]),
        ("k", &[kettle, tea]),
        ("  green\u{3000}龙井 ", &[tea]),
        (" ", &[kettle, phone, tea]),
        ("tea 华为", &[]),
        ("井龙", &[]),
        ("a1b2c3", &[]),
        ("茶lion", &[]),
        ("hidden", &[]),
    ] {
        shop.finds(&[("q", q)], expected).await;
    }
    shop.finds(&[("q", &"很长".repeat(100))], &[kettle]).await;
    shop.balanced().await;
}

async fn wildcards_quotes_and_operators_are_just_text(shop: Catalogue) {
    let names = ["100% wool", "a_b", "it's", "6\" pot", "back\\slash", "c++ (2nd)", "why?*", "wow!", "x|y"];
    for name in ["1000 wool", "axb"].iter().chain(&names) {
        shop.goods(json!({"name": name})).await;
    }

    for (q, name) in ["%", "_", "'", "\"", "\\", "++ (", "?*", "!", "|"].into_iter().zip(names) {
        shop.finds(&[("q", q)], &[name]).await;
    }
    shop.finds(&[("q", "100%")], &["100% wool"]).await;
    for q in ["a%b", "a?b", "a*", "wool OR pot", "-wool", "name:wool", "\"wool\"", "\\%"] {
        shop.finds(&[("q", q)], &[]).await;
    }
    shop.balanced().await;
}

async fn filters_narrow_a_search_and_pages_continue_it(shop: Catalogue) {
    for (name, mut fields) in [
        (
            "Open",
            json!({"brand": "Lion Peak", "category": "绿茶", "starts_at": in_seconds(-60), "ends_at": in_seconds(3600)}),
        ),
        ("Always", json!({"brand": "Lion", "category": "绿茶", "limit_group": "Spring"})),
        ("Paused", json!({"brand": "Lion Peak", "category": "红茶", "paused": true})),
        ("Coming", json!({"starts_at": in_seconds(3600), "limit_group": "Spring"})),
        ("Over", json!({"ends_at": in_seconds(-60)})),
        ("Draft", json!({"brand": "Lion", "approved": false})),
    ] {
        (fields["name"], fields["description"]) = (json!(name), json!("tea"));
        shop.goods(fields).await;
    }

    for (filters, expected) in [
        (&[("limit", "2")][..], &["Over", "Coming", "Paused", "Always", "Open"][..]),
        (&[("brand", "LION peak")], &["Paused", "Open"]),
        (&[("brand", "lion")], &["Always"]),
        (&[("category", "绿茶"), ("limit", "1")], &["Always", "Open"]),
        (&[("category", "绿茶"), ("brand", "Lion Peak")], &["Open"]),
        (&[("category", "茶")], &[]),
        (&[("limit_group", "Spring")], &["Coming", "Always"]),
        (&[("on_sale", "true"), ("limit", "1")], &["Always", "Open"]),
        (&[("on_sale", "false")], &["Over", "Coming", "Paused"]),
    ] {
        shop.finds(&[filters, &[("q", "tea")]].concat(), expected).await;
        shop.finds(filters, expected).await;
    }
    let peek = search(&shop, &[("q", "tea"), ("approved", "false")]).await;
    assert!(peek.iter().all(|goods| goods["name"] != "Draft"), "{peek:?}");
    shop.balanced().await;
}

async fn search_follows_goods_as_they_are_added_edited_and_withdrawn(shop: Catalogue) {
    let goods = shop.goods(json!({"name": "Green tea", "approved": false})).await;
    shop.goods(json!({"name": "Black tea"})).await;
    shop.finds(&[("q", "tea")], &["Black tea"]).await;

    shop.edit(goods, json!({"approved": true})).await;
    shop.finds(&[("q", "tea")], &["Black tea", "Green tea"]).await;

    shop.edit(goods, json!({"name": "Coffee"})).await;
    shop.finds(&[("q", "tea")], &["Black tea"]).await;
    shop.finds(&[("q", "coffee")], &["Coffee"]).await;

    shop.buyer("ann").bought(goods).await;
    eventually_eq(async || search(&shop, &[("q", "coffee")]).await[0]["available"].clone(), 9).await;

    shop.edit(goods, json!({"approved": false})).await;
    finds(&shop, &[("q", "coffee")], &[]).await;
    shop.balanced().await;
}
