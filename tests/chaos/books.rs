//! What MySQL and the event topics hold, read straight from them.

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};

use jiff::Timestamp;
use sqlx::Row;
use sqlx::mysql::MySqlRow;

use super::history::{Sn, State};
use crate::support::*;

pub struct Books {
    pub orders: HashMap<Sn, Order>,
    pub payments: HashMap<String, Payment>,
    pub refunds: HashMap<i64, Refund>,
    pub stock: Stock,
    pub goods_versions: HashMap<i64, i64>,
    /// In order within each partition.
    pub events: Vec<Event>,
}

/// `[available, locked, sold]` for each goods.
pub type Stock = HashMap<i64, [i64; 3]>;

#[derive(Debug)]
pub struct Order {
    pub sn: Sn,
    pub buyer: String,
    /// Empty in an order that failed as a duplicate.
    pub key: String,
    pub state: State,
    pub version: i64,
    /// Goods and quantity, by goods.
    pub lines: Vec<(i64, i64)>,
    pub amount_due: i64,
    pub amount_refunded: i64,
    pub pay_by: Timestamp,
    pub payment_id: String,
    pub restocked: bool,
}

#[derive(Debug, PartialEq)]
pub struct Payment {
    pub sn: Sn,
    pub amount: i64,
    pub paid: bool,
}

#[derive(Debug)]
pub struct Refund {
    pub payment_id: String,
    pub amount: i64,
    pub completed: bool,
    pub version: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    Order(Sn),
    Refund(i64),
    Goods(i64),
}

#[derive(Debug)]
pub struct Event {
    pub id: String,
    pub subject: Subject,
    pub version: i64,
    /// For an order.
    pub state: Option<State>,
    pub key: String,
    pub partition: i32,
    pub digest: u64,
}

impl Books {
    pub async fn read(shop: &Shop) -> Self {
        let orders = "SELECT sn, buyer, request_key, state, version, items, amount_due, amount_refunded, pay_by_ms,
                      payment_id, restocked FROM orders";
        let payments = "SELECT payment_id, sn, amount, outcome = 'paid' FROM payments";
        let refunds = "SELECT id, payment_id, amount, state = 'completed', version FROM refunds";
        let mut events = shop.map_messages(ORDER_EVENTS, event).await;
        events.append(&mut shop.map_messages(GOODS_EVENTS, event).await);
        Self {
            orders: table(shop, orders, |row| (number(row, 0), order(row))).await,
            payments: table(shop, payments, |row| {
                (text(row, 0), Payment { sn: number(row, 1), amount: number(row, 2), paid: number(row, 3) == 1 })
            })
            .await,
            refunds: table(shop, refunds, |row| {
                let [id, amount, completed, version] = [0, 2, 3, 4].map(|column| number(row, column));
                (id, Refund { payment_id: text(row, 1), amount, completed: completed == 1, version })
            })
            .await,
            stock: stock(shop).await,
            goods_versions: table(shop, "SELECT id, doc FROM goods", |row| {
                (number(row, 0), document(row, 1)["version"].as_i64().unwrap())
            })
            .await,
            events,
        }
    }

    pub fn summary(&self) -> String {
        let mut states = BTreeMap::<State, usize>::new();
        self.orders.values().for_each(|order| *states.entry(order.state).or_default() += 1);
        let [orders, payments, refunds] = [self.orders.len(), self.payments.len(), self.refunds.len()];
        format!("{orders} orders {states:?}, {payments} payments, {refunds} refunds, {} events", self.events.len())
    }
}

pub async fn stock(shop: &Shop) -> Stock {
    table(shop, "SELECT goods_id, warehouses FROM stock", |row| {
        let warehouses = document(row, 1);
        let sum = |count| warehouses.as_object().unwrap().values().map(|units| units[count].as_i64().unwrap()).sum();
        (number(row, 0), ["available", "locked", "sold"].map(sum))
    })
    .await
}

async fn table<K: Eq + Hash, V>(shop: &Shop, sql: &'static str, entry: fn(&MySqlRow) -> (K, V)) -> HashMap<K, V> {
    sqlx::raw_sql(sql).fetch_all(&mut shop.db().await).await.unwrap().iter().map(entry).collect()
}

fn order(row: &MySqlRow) -> Order {
    let mut lines = BTreeMap::new();
    for item in document(row, 5).as_array().unwrap() {
        *lines.entry(item[0].as_i64().unwrap()).or_default() += item[3].as_i64().unwrap();
    }
    Order {
        sn: number(row, 0),
        buyer: text(row, 1),
        key: text(row, 2),
        state: State::STORED[number(row, 3) as usize - 1],
        version: number(row, 4),
        lines: lines.into_iter().collect(),
        amount_due: number(row, 6),
        amount_refunded: number(row, 7),
        pay_by: Timestamp::from_millisecond(number(row, 8)).unwrap(),
        payment_id: text(row, 9),
        restocked: number(row, 10) == 1,
    }
}

fn event(Message { partition, key, json, .. }: Message) -> Event {
    let (data, mut digest) = (&json["data"], DefaultHasher::new());
    json.hash(&mut digest);
    let id = |field: &str| data[field].as_str().unwrap().parse().unwrap();
    let subject = match json["type"].as_str().unwrap().split('.').next() {
        Some("order") => Subject::Order(id("sn")),
        Some("refund") => Subject::Refund(id("id")),
        _ => Subject::Goods(data["id"].as_i64().unwrap()),
    };
    let (version, state) = (data["version"].as_i64().unwrap(), data["state"].as_str().and_then(State::named));
    Event { id: json["id"].as_str().unwrap().into(), subject, version, state, key, partition, digest: digest.finish() }
}

/// Null reads as empty, and as zero.
fn text(row: &MySqlRow, column: usize) -> String {
    String::from_utf8_lossy(row.get_unchecked::<Option<&[u8]>, _>(column).unwrap_or_default()).into_owned()
}

fn number(row: &MySqlRow, column: usize) -> i64 {
    row.get_unchecked::<Option<i64>, _>(column).unwrap_or_default()
}

fn document(row: &MySqlRow, column: usize) -> Value {
    serde_json::from_str(&text(row, column)).unwrap()
}
