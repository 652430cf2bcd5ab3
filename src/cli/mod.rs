//! The command line: settings in, a role or a command run, an exit code out.

mod commands;
mod demo_goods;
mod dev;
mod flags;
mod observe;
mod roles;
mod settings;
mod wiring;

use std::path::PathBuf;

use anyhow::Result;
use clap::{ArgMatches, FromArgMatches, Parser};

use self::settings::{LogSettings, ServerSettings, Settings, SigningSettings};

/// An ordering backend for flash sales
#[derive(Parser)]
#[command(name = "flashsale", version)]
enum Command {
    /// Install and start private Kafka, Redis and MySQL servers, then everything else, with demo goods
    Dev {
        /// Where the data and the generated settings are kept
        #[arg(long, default_value = ".flashsale")]
        dir: PathBuf,
        #[command(flatten)]
        settings: Settings,
    },
    /// Run an API, a consumer and a worker in one process
    Serve(Settings),
    /// Take orders, and serve the admin API and the console
    Api(Settings),
    /// Settle orders from Kafka into MySQL
    Consumer(Settings),
    /// Close overdue orders, resend lost ones, and publish and deliver events
    Worker(Settings),
    /// Create or update the schema and the topics
    Migrate {
        /// MySQL was restored from a backup, and every process is stopped: begin a new epoch
        #[arg(long)]
        restored: bool,
        #[command(flatten)]
        servers: ServerSettings,
        #[command(flatten)]
        logs: LogSettings,
    },
    /// Print buyer tokens
    Token {
        buyer: String,
        /// Print so many, for BUYER-1, BUYER-2 and so on
        #[arg(long)]
        count: Option<u32>,
        #[command(flatten)]
        signing: SigningSettings,
    },
    /// Check the books, also mid-sale. Exits with 0 if they balance, 1 if not, and 2 if it could not check
    Audit {
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        servers: ServerSettings,
    },
    /// Print every setting as a Markdown table
    Settings,
}

/// Returns the exit code.
pub async fn run() -> i32 {
    let failure = if std::env::args_os().nth(1).is_some_and(|command| command == "audit") { 2 } else { 1 };
    let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
    let error = match async { dispatch(&flags::parse()?).await }.await {
        Ok(code) => return code,
        Err(error) => error,
    };
    match error.downcast::<clap::Error>() {
        Ok(usage) => usage.print().map_or(failure, |()| if usage.use_stderr() { failure } else { 0 }),
        Err(error) => {
            eprintln!("error: {error:#}");
            failure
        }
    }
}

async fn dispatch(matches: &ArgMatches) -> Result<i32> {
    match Command::from_arg_matches(matches)? {
        Command::Dev { dir, settings } => dev::run(&dir, settings, flags::values(matches)).await?,
        Command::Serve(settings) => roles::run(settings, roles::ALL).await?,
        Command::Api(settings) => roles::run(settings, &["api"]).await?,
        Command::Consumer(settings) => roles::run(settings, &["consumer"]).await?,
        Command::Worker(settings) => roles::run(settings, &["worker"]).await?,
        Command::Migrate { restored, servers, logs } => commands::migrate(&servers, &logs, restored).await?,
        Command::Token { buyer, count, signing } => commands::token(&buyer, count, &signing)?,
        Command::Audit { json, servers } => return commands::audit(&servers, json).await,
        Command::Settings => commands::print(&flags::table())?,
    }
    Ok(0)
}
