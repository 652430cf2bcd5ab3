//! What is generated from the code for people and tools to rely on: the OpenAPI document, the settings, the metrics.

use std::collections::BTreeSet;

use crate::support::*;

/// After a change that is meant, `INSTA_UPDATE=always cargo test reference::` rewrites the snapshot.
#[test]
fn the_openapi_document_changes_only_on_purpose() {
    insta::assert_snapshot!("openapi", format!("{:#}", flashsale::api::document()));
}

#[test]
fn every_schema_that_the_openapi_document_names_is_in_it() {
    let document = flashsale::api::document();
    let text = document.to_string();
    let references: BTreeSet<_> =
        text.split(r##""$ref":"#"##).skip(1).map(|rest| rest.split('"').next().unwrap()).collect();
    assert!(references.len() > 20);
    assert_eq!(Vec::from_iter(references.into_iter().filter(|path| document.pointer(path).is_none())), [""; 0]);
}

#[test]
fn the_openapi_document_spells_codes_as_the_answers_do() {
    let document = flashsale::api::document();
    for (schema, word) in [("Code", "sold_out"), ("State", "unpaid"), ("EventType", "order.paid")] {
        let words = document["components"]["schemas"][schema]["enum"].as_array().unwrap();
        assert!(words.contains(&json!(word)), "{schema} is one of {words:?}");
    }
}

#[tokio::test]
async fn the_settings_page_is_what_the_program_prints() {
    let printed = run(flashsale(&["settings"])).await.succeeded();
    assert!(printed == include_str!("../docs/settings.md"), "run `flashsale settings > docs/settings.md`");
}

#[tokio::test]
async fn every_metric_that_an_alert_uses_is_exported_and_a_good_order_leaves_no_line_in_the_log() {
    let shop = Shop::with(&[Serve]).set("LOG_FORMAT", "json").start().await;
    let (node, goods) = (shop.node(Serve), shop.goods(json!({"stock": 1})).await);
    let sn = shop.buyer("ann").bought(goods).await;
    shop.buyer("bob").buy(goods).await.refused(409, "sold_out");

    let words = include_str!("../deploy/alerts.yml").split(|c: char| !c.is_ascii_lowercase() && c != '_');
    let names: BTreeSet<_> = words.filter(|word| word.starts_with("flashsale_")).collect();
    assert!(names.len() > 5);
    let missing = async || {
        let page = node.admin_port().get("/metrics").await.text;
        names
            .iter()
            .filter(|name| !page.contains(&format!("\n{name}")))
            .map(|name| name.to_string())
            .collect::<Vec<_>>()
    };
    eventually_eq(missing, Vec::<String>::new()).await;
    let page = node.admin_port().get("/metrics").await.text;
    assert_eq!(page.matches("# HELP ").count(), page.matches("# TYPE ").count(), "{page}");
    assert_eq!(node.metric("requests_total", &[("route", "/v1/orders"), ("outcome", "sold_out")]).await, 1.0);
    assert_eq!(node.metric("orders_settled_total", &[("outcome", "done")]).await, 1.0);

    assert!(
        node.log().lines().all(|line| serde_json::from_str::<Value>(line).is_ok_and(|line| line["level"].is_string()))
    );
    assert!(!node.log().contains(&sn));
    shop.balanced().await;
}

#[tokio::test]
async fn serve_has_no_demo_shop_and_gives_nobody_a_token() {
    let shop = Shop::start().await;
    for port in [shop.stranger(), shop.node(Serve).admin_port()] {
        port.get("/demo/").await.refused(404, "not_found");
        for path in ["/demo/token", "/demo/crowd", "/demo/orders/1/pay"] {
            port.post(path, json!({"buyer": "ann"})).await.refused(404, "not_found");
        }
    }
    shop.balanced().await;
}
