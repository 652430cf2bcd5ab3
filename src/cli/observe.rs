//! Sets up the log and the metrics of a process.

use std::io::{IsTerminal, stderr};
use std::time::Duration;

use anyhow::{Context, Result};
use metrics::{describe_counter, describe_gauge, describe_histogram};
use metrics_exporter_prometheus::{Matcher, PrometheusBuilder, PrometheusHandle};
use tracing_subscriber::EnvFilter;
use tracing_subscriber::filter::LevelFilter;

use super::settings::{LogFormat, LogSettings};
use crate::runtime::Tasks;

const SECONDS: [f64; 14] = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 300.0];
const SIZES: [f64; 9] = [1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1000.0, 2000.0, 5000.0];

pub fn logs(settings: &LogSettings) -> Result<()> {
    // A bare word that is no level would be taken for a module's name, and silence the log.
    let levels = settings.log.split(',').filter_map(|directive| directive.rsplit('=').next());
    levels
        .map(|level| level.trim().parse::<LevelFilter>())
        .try_for_each(|level| level.map(drop))
        .context("FLASHSALE_LOG")?;
    let filter = EnvFilter::builder().parse(format!("error,{}", settings.log)).context("FLASHSALE_LOG")?;
    let log = tracing_subscriber::fmt().with_env_filter(filter).with_writer(stderr).with_target(false);
    match settings.log_format {
        LogFormat::Text => log.with_ansi(stderr().is_terminal()).init(),
        LogFormat::Json => log.json().flatten_event(true).init(),
    }
    Ok(())
}

pub fn metrics(tasks: &Tasks) -> Result<PrometheusHandle> {
    let sizes = Matcher::Suffix("_size".into());
    let handle =
        PrometheusBuilder::new().set_buckets(&SECONDS)?.set_buckets_for_metric(sizes, &SIZES)?.install_recorder()?;
    // Until this runs, every sample of a histogram is kept.
    let samples = handle.clone();
    tasks.repeat("metrics", Duration::from_secs(1), move || {
        samples.run_upkeep();
        std::future::ready(())
    });
    describe_metrics();
    for rare in ["flashsale_version_conflicts_total", "flashsale_holds_resent_total"] {
        metrics::counter!(rare).increment(0);
    }
    Ok(handle)
}

fn describe_metrics() {
    describe_counter!("flashsale_requests_total", "Requests, by route and by ok or the error's code");
    describe_counter!("flashsale_orders_settled_total", "Orders that got their result");
    describe_counter!("flashsale_version_conflicts_total", "Stock updates that met a newer version and were redone");
    describe_counter!("flashsale_holds_resent_total", "Accepted orders that were sent to Kafka again");
    describe_counter!("flashsale_deliveries_total", "Attempts at webhooks, refunds, search updates and the like");
    describe_histogram!("flashsale_create_to_result_seconds", "The time from accepting an order to settling it");
    describe_histogram!("flashsale_batch_size", "How many were taken at once");
    describe_gauge!("flashsale_server_up", "1 if this process reaches the server");
    describe_gauge!("flashsale_consumer_lag", "Order messages that consumers have yet to commit");
    describe_gauge!("flashsale_pending_orders", "Orders at status 1");
    describe_gauge!("flashsale_oldest_hold_seconds", "The age of the oldest order at status 1");
    describe_gauge!("flashsale_outbox_age_seconds", "The age of the oldest change that is not yet published");
    describe_gauge!("flashsale_dead_letters", "Deliveries that ran out of attempts");
    describe_gauge!("flashsale_refunds_due", "Refunds that are not yet confirmed");
    describe_gauge!("flashsale_oldest_refund_due_seconds", "The age of the oldest refund that is not yet confirmed");
}
