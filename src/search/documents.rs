//! The index's mapping, its documents and its query.
//!
//! A word matches wherever it occurs in the text, as it does in MySQL: it is a phrase of overlapping pairs of
//! characters, or one character. That needs no dictionary for Chinese, and no plug-in.

use serde_json::{Value, json};

use crate::model::{Goods, GoodsFilter, Paging, Time};

pub fn index(write_alias: &str) -> Value {
    let grams = |size| json!({"type": "ngram", "min_gram": size, "max_gram": size});
    let text = |analyzer| json!({"type": "text", "analyzer": analyzer, "norms": false});
    let mut words = text("pairs");
    words["fields"] = json!({"singles": text("singles")});
    json!({
        "aliases": {write_alias: {}},
        "settings": {
            "index": {"sort.field": "id", "sort.order": "desc", "auto_expand_replicas": "0-1"},
            "analysis": {
                "tokenizer": {"pairs": grams(2), "singles": grams(1)},
                "analyzer": {"pairs": {"tokenizer": "pairs"}, "singles": {"tokenizer": "singles"}},
            },
        },
        "mappings": {"dynamic": "strict", "properties": {
            "id": {"type": "long"},
            "words": words,
            "brand": {"type": "keyword"},
            "category": {"type": "keyword"},
            "limit_group": {"type": "keyword"},
            "approved": {"type": "boolean"},
            "paused": {"type": "boolean"},
            "starts_ms": {"type": "long"},
            "ends_ms": {"type": "long"},
        }},
    })
}

/// Withdrawn goods stay in the index, since a deleted document's version is forgotten after a minute.
pub fn bulk(goods: &[Goods]) -> String {
    let lines = |goods: &Goods| {
        let action =
            json!({"index": {"_id": goods.id.to_string(), "version": goods.version, "version_type": "external"}});
        let document = json!({
            "id": goods.id,
            "words": goods.words(),
            "brand": goods.brand.as_deref().map(Goods::fold),
            "category": goods.category.as_deref().map(Goods::fold),
            "limit_group": goods.limit_group,
            "approved": goods.approved,
            "paused": goods.paused,
            "starts_ms": goods.starts_at.unwrap_or_default().0,
            "ends_ms": goods.ends_at.map_or(i64::MAX, |ends| ends.0),
        });
        format!("{action}\n{document}\n")
    };
    goods.iter().map(lines).collect()
}

pub fn query(filter: &GoodsFilter, paging: Paging, now: Time) -> Value {
    let phrase =
        |word: &str| json!({"match_phrase": {if word.chars().count() == 1 { "words.singles" } else { "words" }: word}});
    let exact = [("brand", &filter.brand), ("category", &filter.category), ("limit_group", &filter.limit_group)];
    let on_sale = json!({"bool": {"filter": [
        {"term": {"paused": false}}, {"range": {"starts_ms": {"lte": now.0}}}, {"range": {"ends_ms": {"gt": now.0}}},
    ]}});
    let mut all = vec![json!({"term": {"approved": true}}), json!({"range": {"id": {"lt": paging.cursor.id}}})];
    all.extend(filter.words().map(phrase));
    all.extend(exact.into_iter().filter_map(|(field, value)| Some(json!({"term": {field: value.as_ref()?}}))));
    all.extend(filter.on_sale.map(|wanted| if wanted { on_sale } else { json!({"bool": {"must_not": on_sale}}) }));
    json!({
        "query": {"bool": {"filter": all}},
        "sort": {"id": "desc"},
        "size": paging.rows(),
        "_source": false,
        "track_total_hits": false,
    })
}
