//! The metrics of the whole deployment. One whose server is down keeps its last value.

use metrics::gauge;

use crate::service::Overview;

pub fn set(status: &Overview) {
    let count = |count: Option<i64>| count.map(|count| count as f64);
    let seconds = |ms: Option<u64>| ms.map(|ms| ms as f64 / 1000.0);
    for (name, value) in [
        ("flashsale_pending_orders", count(status.pending)),
        ("flashsale_oldest_hold_seconds", seconds(status.oldest_pending_ms)),
        ("flashsale_outbox_age_seconds", seconds(status.outbox_age_ms)),
        ("flashsale_dead_letters", count(status.dead_letters)),
        ("flashsale_refunds_due", count(status.refunds_due)),
        ("flashsale_oldest_refund_due_seconds", seconds(status.oldest_refund_due_ms)),
    ] {
        if let Some(value) = value {
            gauge!(name).set(value);
        }
    }
    for partition in status.partitions.iter().flatten() {
        gauge!("flashsale_consumer_lag", "partition" => partition.partition.to_string()).set(partition.lag as f64);
    }
}
