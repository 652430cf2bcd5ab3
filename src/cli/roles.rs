//! The life of a process that runs roles: listen, wait for the servers, work, and drain when told to stop.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use anyhow::Result;
use axum::Router;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::signal::unix::{SignalKind, signal};

use super::observe;
use super::settings::Settings;
use crate::api::{Api, Limits, Port, Probes, RateLimit};
use crate::runtime::Tasks;
use crate::service::Shop;
use crate::{consumer, worker};

pub const ALL: &[&str] = &["api", "consumer", "worker"];
/// Orchestrators commonly allow ten seconds.
const DRAIN: Duration = Duration::from_secs(8);
/// Open files that buyers must leave for the servers, webhooks, the admin port, and turning other buyers away.
const SPARE_FILES: usize = 512;

pub struct Ports {
    pub buyer: Option<Port>,
    pub admin: Port,
}

impl Ports {
    pub fn bind(Settings { http, .. }: &Settings, roles: &[&str]) -> Result<Self> {
        let buyer = roles.contains(&"api").then(|| Port::bind("FLASHSALE_LISTEN", http.listen)).transpose()?;
        Ok(Self { buyer, admin: Port::bind("FLASHSALE_ADMIN_LISTEN", http.admin_listen)? })
    }
}

pub async fn run(settings: Settings, roles: &'static [&'static str]) -> Result<()> {
    observe::logs(&settings.logs)?;
    let (tasks, ports) = (Tasks::default(), Ports::bind(&settings, roles)?);
    until_stopped(&tasks, async { start(&settings, roles, ports, None, &tasks).await.map(drop) }).await
}

/// Runs `startup`, which a signal may cut short, and then waits for a signal or the death of a task.
pub async fn until_stopped(tasks: &Tasks, startup: impl Future<Output = Result<()>>) -> Result<()> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    tokio::select! {
        Err(error) = startup => return Err(error),
        () = tasks.stopped() => {}
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
    }
    tracing::info!("stopping");
    tasks.drain(DRAIN).await
}

pub async fn start(
    settings: &Settings,
    roles: &'static [&'static str],
    ports: Ports,
    demo_console: Option<String>,
    tasks: &Tasks,
) -> Result<&'static Shop> {
    let (http, metrics) = (&settings.http, observe::metrics(tasks)?);
    let access = ports.buyer.as_ref().map(|_| anyhow::Ok((settings.tokens()?, settings.staff()?))).transpose()?;
    let (options, servers) = (settings.options()?, settings.servers.servers()?);

    let probes: &Probes =
        Box::leak(Box::new(Probes { servers, roles, started: false.into(), metrics, tasks: tasks.clone() }));
    let connections = affordable_connections(http.max_connections);
    let limits = Limits { connections, request_timeout: http.request_timeout };
    let admin_address = ports.admin.address;
    let admin_port = ports.admin.serve(probes.routes(), limits, tasks);
    let buyer_port = ports.buyer.map(|port| (port.address, port.serve(Router::new(), limits, tasks)));

    let deployment = servers.connect(&settings.servers.deployment(), settings.work.migrate, tasks).await?;
    let shop = Shop::open(servers, deployment, options, tasks).await?;
    if roles.contains(&"consumer") {
        consumer::start(shop, &servers.queue, tasks)?;
    }
    if roles.contains(&"worker") {
        worker::start(shop, tasks);
    }
    if let Some(((tokens, staff), (address, buyer_port))) = access.zip(buyer_port) {
        let (rate_limit, cors_origins) = (RateLimit::new(http.rate_limit), http.cors_origins.clone());
        let api =
            Api { shop, tokens, staff, rate_limit, request_timeout: http.request_timeout, cors_origins, demo_console };
        let api: &Api = Box::leak(Box::new(api));
        tasks.repeat("rate limit", Duration::from_secs(1), move || async move { api.rate_limit.forget_idle_buyers() });
        buyer_port.ready.get_or_init(|| api.for_buyers());
        admin_port.ready.get_or_init(|| api.for_operators(probes));
        tracing::info!(%address, "taking orders");
    }
    admin_port.ready.get_or_init(|| probes.alone());
    probes.started.store(true, Relaxed);
    tracing::info!(roles = roles.join(","), admin = %admin_address, version = env!("CARGO_PKG_VERSION"), "started");
    Ok(shop)
}

/// Raises the limit on open files as far as it goes, since the usual 1,024 would be the limit on connections.
fn affordable_connections(wanted: usize) -> usize {
    let most = getrlimit(Resource::Nofile).maximum;
    let _ = setrlimit(Resource::Nofile, Rlimit { current: most, maximum: most });
    let files = getrlimit(Resource::Nofile).current.map_or(usize::MAX, |files| files as usize);
    let affordable = files.saturating_sub(SPARE_FILES).max(files / 2);
    if affordable < wanted {
        tracing::info!("a limit of {files} open files lowers FLASHSALE_MAX_CONNECTIONS to {affordable}");
    }
    affordable.min(wanted)
}
