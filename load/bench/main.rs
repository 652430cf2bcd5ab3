//! The benchmark: runs sales against real processes and servers, checks every answer, and prints each figure beside
//! its goal. `load/README.md` describes the method.

mod backends;
mod bench;
mod crowd;
mod delay;
mod http;
mod node;
mod report;
mod sale;
mod scenarios;
mod subscriber;
mod system;
mod usage;
mod wait;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, anyhow, ensure};
use clap::Parser;

use crate::backends::{Backends, Given};
use crate::bench::Bench;
use crate::scenarios::Scenario;

/// Measures flashsale. A wrong answer fails the run; a missed goal is only reported.
#[derive(Parser)]
#[command(bin_name = "cargo bench --")]
struct Options {
    /// What to measure [default: everything]
    #[arg(value_name = "SCENARIO")]
    scenarios: Vec<Scenario>,
    /// The flashsale program [default: this package's]
    #[arg(long, value_name = "PATH", default_value = env!("CARGO_BIN_EXE_flashsale"), hide_default_value = true)]
    binary: PathBuf,
    /// Another program to run the same sales, in alternating rounds
    #[arg(long, value_name = "PATH")]
    yardstick: Option<PathBuf>,
    /// Stored orders a second of a system that was measured by other means, to compare with
    #[arg(long, value_name = "RATE", value_parser = positive)]
    peer_rate: Option<f64>,
    /// Multiplies every size
    #[arg(long, default_value_t = 1.0, value_parser = positive)]
    scale: f64,
    /// Rounds after the warm-up
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u16).range(1..))]
    rounds: u16,
    /// Also writes every sample to this file
    #[arg(long, value_name = "PATH")]
    json: Option<PathBuf>,
    /// OpenSearch or Elasticsearch, for the `search` scenario
    #[arg(long, value_name = "URL", env = "FLASHSALE_SEARCH_URL", hide_env_values = true)]
    search_url: Option<String>,
    #[command(flatten)]
    servers: Option<Given>,
    /// Cargo passes this to every benchmark.
    #[arg(long = "bench", hide = true)]
    _bench: bool,
}

fn positive(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|number: &f64| number.is_finite() && *number > 0.0).ok_or("expected a number above 0")
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let options = Options::parse();
    let backends = Backends::open(options.servers.clone()).await?;
    let bench = Bench { options, backends, report: Default::default() };
    let outcome = tokio::select! {
        outcome = run(&bench) => outcome,
        _ = tokio::signal::ctrl_c() => bench.backends.clean_up().await.and(Err(anyhow!("interrupted"))),
    };
    let report = bench.report.borrow();
    println!("\n{}", report.summary());
    if let Some(path) = &bench.options.json {
        std::fs::write(path, serde_json::to_string_pretty(&report.summary())?)?;
    }
    outcome
}

/// Runs the chosen scenarios. One that fails does not stop the others.
async fn run(bench: &Bench) -> Result<()> {
    let mut failed = Vec::new();
    for scenario in Scenario::with_baselines(&bench.options.scenarios) {
        eprintln!("{scenario}");
        let started = Instant::now();
        if let Err(error) = scenario.run(bench).await {
            eprintln!("  FAILED: {error:#}");
            failed.push(scenario.to_string());
        }
        bench.backends.clean_up().await?;
        eprintln!("  took {:.0?}", started.elapsed());
    }
    ensure!(failed.is_empty(), "{} failed; logs are in {}", failed.join(", "), bench.backends.logs.display());
    Ok(())
}
