//! `/healthz`, `/readyz` and `/metrics`, which every role answers with no token.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use axum::extract::State;
use axum::http::StatusCode;
use axum::{Json, Router};
use metrics_exporter_prometheus::PrometheusHandle;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::runtime::{Health, Tasks};
use crate::service::{Servers, ServersUp};

pub struct Probes {
    pub servers: &'static Servers,
    /// Of `api`, `consumer` and `worker`, in that order.
    pub roles: &'static [&'static str],
    pub started: AtomicBool,
    pub metrics: PrometheusHandle,
    pub tasks: Tasks,
}

#[derive(Serialize, ToSchema)]
struct Readiness {
    ready: bool,
    #[schema(value_type = BTreeMap<String, bool>)]
    roles: BTreeMap<&'static str, bool>,
    servers: ServersUp,
}

pub fn routes() -> OpenApiRouter<&'static Probes> {
    OpenApiRouter::new().routes(routes!(healthz)).routes(routes!(readyz)).routes(routes!(metrics))
}

impl Probes {
    pub fn routes<S>(&'static self) -> Router<S> {
        Router::from(routes()).with_state(self)
    }

    /// The admin port of a process that has no API.
    pub fn alone(&'static self) -> Router {
        super::finished(self.routes())
    }
}

/// The process runs
#[utoipa::path(get, path = "/healthz", tag = "Probes", responses((status = 200, description = "It does", body = String)))]
async fn healthz() -> &'static str {
    "ok\n"
}

/// The process can do its work
///
/// An API needs Redis and Kafka; a consumer or a worker needs MySQL too. A process with an API is ready when that is.
#[utoipa::path(get, path = "/readyz", tag = "Probes", responses(
    (status = 200, description = "It can", body = Readiness),
    (status = 503, description = "It is starting, stopping, or without a server", body = Readiness),
))]
async fn readyz(State(probes): State<&'static Probes>) -> (StatusCode, Json<Readiness>) {
    let Servers { store, redis, queue } = probes.servers;
    let [mysql, redis, kafka] = [&store.health, &redis.health, &queue.health].map(Health::has_answered);
    let servers = ServersUp { mysql, redis, kafka };
    let running = probes.started.load(Relaxed) && !probes.tasks.is_stopping();
    let is_ready = |role: &str| running && servers.redis && servers.kafka && (servers.mysql || role == "api");
    let (ready, roles) = (is_ready(probes.roles[0]), probes.roles.iter().map(|role| (*role, is_ready(role))).collect());
    (if ready { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE }, Json(Readiness { ready, roles, servers }))
}

/// Metrics for Prometheus
#[utoipa::path(get, path = "/metrics", tag = "Probes", responses((status = 200, description = "In text format", body = String)))]
async fn metrics(State(probes): State<&'static Probes>) -> String {
    probes.metrics.render()
}
