//! CSV that Excel opens as it was meant.

use std::collections::BTreeMap;

use super::*;

type Row = BTreeMap<String, String>;

/// The rows of an export, none of whose cells Excel would run or round.
async fn export(shop: &Shop, path: &str) -> Vec<Row> {
    let reply = shop.admin().get(path).header("accept", "text/csv").await.expect(200);
    assert!(reply.header("content-type").starts_with("text/csv"), "{reply:?}");
    let text = reply.text.strip_prefix('\u{feff}').expect("without a byte order mark, Excel garbles Chinese");
    assert!(text.ends_with("\r\n"), "{reply:?}");
    assert!(!text.contains(",\t") && !text.contains("\n\t"), "a tab protects a cell only inside quotes");
    let rows: Vec<Row> = csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect();
    for cell in rows.iter().flat_map(Row::values) {
        assert!(!cell.starts_with(['=', '+', '-', '@']), "{cell:?} may run as a formula");
        assert!(cell.len() <= 15 || cell.parse::<u128>().is_err(), "{cell:?} would be rounded");
    }
    rows
}

fn cells<const N: usize>(row: &Row, columns: [&str; N]) -> [String; N] {
    columns.map(|column| row.get(column).unwrap_or_else(|| panic!("no {column} in {row:?}")).clone())
}

#[tokio::test]
async fn exports_keep_chinese_text_long_numbers_and_amounts() {
    let shop = Shop::start().await;
    let name = "龙井, \"特级\"\n🍵";
    let tea = shop.goods(json!({"name": name, "sku": "007", "price": 1999, "stock": {"杭州仓": 1}})).await;
    let cup = shop.goods(json!({"name": "Cup", "price": 5})).await;
    let buyer = shop.buyer("1234567890123456789");
    let sn = buyer.order(items(&[(tea, 1), (cup, 1)])).await.accepted();
    let payment_id = "4200001234202701041234567890";
    pay(&shop, &sn, payment_id, 2004).await.ok();
    let due = refund(&shop, &sn, json!({"amount": 50, "reason": "运费"})).await.expect(201);
    confirm(&shop, &due["id"], "5030000123420270104123456").await.ok();
    let (sn, payment_id) = (&format!("\t{sn}"), &format!("\t{payment_id}"));

    let orders = export(&shop, "/orders").await;
    assert_eq!(orders.len(), 2);
    assert_eq!(cells(&orders[0], ["sn", "buyer", "payment_id"]), [sn, "\t1234567890123456789", payment_id]);
    assert_eq!(cells(&orders[0], ["name", "sku", "warehouse", "unit_price"]), [name, "\t007", "杭州仓", "19.99"]);
    assert_eq!(cells(&orders[1], ["sn", "state", "name", "unit_price"]), [sn, "paid", "Cup", "0.05"]);
    let payments = export(&shop, "/payments").await;
    assert_eq!(cells(&payments[0], ["sn", "payment_id", "amount", "outcome"]), [sn, payment_id, "20.04", "paid"]);
    let refunds = export(&shop, "/refunds").await;
    let refunded = cells(&refunds[0], ["sn", "provider_id", "amount", "reason"]);
    assert_eq!(refunded, [sn, "\t5030000123420270104123456", "0.50", "运费"]);
    shop.balanced().await;
}

#[tokio::test]
async fn no_text_from_outside_becomes_a_formula_or_a_rounded_number() {
    let shop = Shop::start().await;
    let texts = ["=1+1", "+1+1", "-1+1", "@SUM(1)", "1234567890123456789"];
    for text in texts {
        let goods = shop.goods(json!({"name": text, "sku": text, "stock": {text: 1}})).await;
        let sn = shop.buyer(text).bought(goods).await;
        pay(&shop, &sn, text, 100).await.ok();
        let due = refund(&shop, &sn, json!({"reason": text})).await.expect(201);
        confirm(&shop, &due["id"], text).await.ok();
    }

    for (path, column) in
        [("/orders", "buyer"), ("/orders", "name"), ("/payments", "payment_id"), ("/refunds", "reason")]
    {
        let rows = export(&shop, path).await;
        let kept: Vec<_> = rows.iter().rev().map(|row| row[column].trim_start_matches(['\t', '\''])).collect();
        assert_eq!(kept, texts, "{path}");
    }
    shop.balanced().await;
}

#[tokio::test]
async fn an_export_has_every_row_that_its_filter_matches_once() {
    let shop = Shop::start().await;
    let (goods, other) = (shop.goods(json!({"stock": 2500})).await, shop.goods(json!({})).await);
    let sale = shop.crowd(goods, 2500).await;
    shop.buyer("ann").bought(other).await;
    eventually_eq(async || shop.stock(goods).await, [0, 2500, 0]).await;

    let rows = export(&shop, &format!("/orders?goods_id={goods}")).await;

    assert!(rows.iter().rev().map(|row| row["sn"].trim()).eq(sale.accepted.keys()), "{} rows", rows.len());
    assert!(export(&shop, "/orders?state=paid").await.is_empty());
    shop.admin().get("/orders?state=lost").header("accept", "text/csv").await.refused(422, "invalid_request");
    shop.balanced().await;
}

#[tokio::test]
async fn amounts_have_as_many_decimals_as_their_currency() {
    let shop = Shop::with(&[Serve]).set("CURRENCY", "JPY").start().await;
    let sn = shop.buyer("ann").bought(shop.goods(json!({"price": 1999})).await).await;
    pay(&shop, &sn, "first", 1999).await.ok();

    assert_eq!(cells(&export(&shop, "/payments").await[0], ["amount", "currency"]), ["1999", "JPY"]);
    shop.balanced().await;
}
