//! The commands that do one thing and end.

use std::io::{ErrorKind, Write, stdout};

use anyhow::Result;

use super::observe;
use super::settings::{LogSettings, ServerSettings, SigningSettings};
use crate::service::Audit;

pub async fn migrate(settings: &ServerSettings, logs: &LogSettings, restored: bool) -> Result<()> {
    observe::logs(logs)?;
    let (servers, fresh) = (settings.servers()?, settings.deployment());
    servers.prepare(&fresh, true).await?;
    if restored {
        servers.begin_epoch(&fresh.epoch).await?;
        print(&format!("Epoch {} has begun: nothing that Redis has from before counts.\n", fresh.epoch))?;
    }
    print("The schema and the topics are up to date.\n")
}

pub fn token(buyer: &str, count: Option<u32>, settings: &SigningSettings) -> Result<()> {
    let tokens = settings.tokens()?;
    for number in 1..=count.unwrap_or(1) {
        let buyer = if count.is_some() { format!("{buyer}-{number}") } else { buyer.to_owned() };
        print(&(tokens.issue(&buyer, None)?.0 + "\n"))?;
    }
    Ok(())
}

/// Returns the exit code.
pub async fn audit(settings: &ServerSettings, json: bool) -> Result<i32> {
    let (store, redis) = (settings.store()?, &*Box::leak(Box::new(settings.redis()?)));
    let audit = Audit::of(&store, redis, &settings.deployment()).await?;
    print(&if json { serde_json::to_string(&audit)? + "\n" } else { report(&audit) })?;
    Ok(i32::from(!audit.balanced))
}

fn report(Audit { balanced, pending, goods, orders, findings }: &Audit) -> String {
    let lines = findings.iter().map(|finding| format!("{}: {}\n", finding.check, finding.detail.escape_debug()));
    let verdict = if *balanced { "The books balance" } else { "The books do NOT balance" };
    lines.chain([format!("{verdict}: {goods} goods, {orders} orders, {pending} pending.\n")]).collect()
}

/// A reader that has had enough, as `head` does, is no error.
pub fn print(text: &str) -> Result<()> {
    match stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => Ok(written?),
    }
}
