//! A points service that follows a shop, by webhook or from Kafka. A buyer has a point for each fen paid.
//!
//! Events can arrive twice, and webhooks in any order. So an event's id is stored in the transaction that applies it,
//! and the sum does not depend on the order. `docs/events.md` has the commands that run it.

use std::env;
use std::sync::Arc;

use anyhow::{Context, Result};
use axum::http::{HeaderMap, StatusCode};
use axum::{Router, routing::post};
use bytes::Bytes;
use rdkafka::consumer::{Consumer, StreamConsumer};
use rdkafka::{ClientConfig, Message};
use serde_json::Value;
use sqlx::MySqlPool;
use standardwebhooks::Webhook;
use tokio::net::TcpListener;

#[tokio::main]
async fn main() -> Result<()> {
    let setting = |name: &str| env::var(name).with_context(|| format!("set {name}"));
    let db = open(&setting("POINTS_MYSQL_URL")?).await?;
    match setting("POINTS_KAFKA_BROKERS") {
        Ok(brokers) => follow_kafka(db, &brokers, "ORDER-EVENT-TOPIC", "points").await,
        Err(_) => receive_webhooks(db, TcpListener::bind("127.0.0.1:9000").await?, &setting("POINTS_SECRET")?).await,
    }
}

pub async fn open(url: &str) -> Result<MySqlPool> {
    let db = MySqlPool::connect(url).await?;
    let tables = "CREATE TABLE IF NOT EXISTS points (buyer VARBINARY(64) PRIMARY KEY, balance BIGINT NOT NULL);
                  CREATE TABLE IF NOT EXISTS points_events (id VARBINARY(128) PRIMARY KEY)";
    sqlx::raw_sql(tables).execute(&db).await?;
    Ok(db)
}

async fn apply_once(db: &MySqlPool, event: &[u8]) -> Result<()> {
    let event: Value = serde_json::from_slice(event)?;
    let order = &event["data"];
    let points = match event["type"].as_str() {
        Some("order.paid") => order["amount_due"].as_i64(),
        Some("order.refunded") => order["amount_refunded"].as_i64().map(|amount| -amount),
        _ => return Ok(()),
    };
    let mut transaction = db.begin().await?;
    let remember = sqlx::query("INSERT INTO points_events VALUES (?)").bind(event["id"].as_str());
    match remember.execute(&mut *transaction).await {
        Err(sqlx::Error::Database(error)) if error.is_unique_violation() => return Ok(()),
        other => other?,
    };
    let add = sqlx::query("INSERT INTO points VALUES (?, ?) ON DUPLICATE KEY UPDATE balance = balance + ?");
    add.bind(order["buyer"].as_str()).bind(points).bind(points).execute(&mut *transaction).await?;
    Ok(transaction.commit().await?)
}

pub async fn receive_webhooks(db: MySqlPool, listener: TcpListener, secret: &str) -> Result<()> {
    anyhow::ensure!(secret.len() >= 32, "the library would accept even an empty secret");
    let verifier = Arc::new(Webhook::new(secret)?);
    let receive = async move |headers: HeaderMap, body: Bytes| {
        if verifier.verify(&body, &headers).is_err() {
            return StatusCode::UNAUTHORIZED;
        }
        // In a task of its own, so that a sender who hangs up cannot leave a transaction open.
        match tokio::spawn(async move { apply_once(&db, &body).await }).await {
            Ok(Ok(())) => StatusCode::NO_CONTENT,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        }
    };
    Ok(axum::serve(listener, Router::new().route("/", post(receive))).await?)
}

/// If applying an event fails, this ends, and the next start begins at that event or before it.
pub async fn follow_kafka(db: MySqlPool, brokers: &str, topic: &str, group: &str) -> Result<()> {
    let consumer: StreamConsumer = ClientConfig::new()
        .set("bootstrap.servers", brokers)
        .set("group.id", group)
        .set("auto.offset.reset", "earliest")
        .set("enable.auto.offset.store", "false")
        .create()?;
    consumer.subscribe(&[topic])?;
    loop {
        let message = consumer.recv().await?;
        apply_once(&db, message.payload().unwrap_or_default()).await?;
        // This fails only if the partition has gone to another member, which gets the event again.
        let _ = consumer.store_offset_from_message(&message);
    }
}
