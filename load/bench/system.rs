//! A system under test: one deployment of a program, with a database, a namespace and secrets of its own.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use flashsale::runtime::secret;
use jsonwebtoken::{EncodingKey, Header};
use reqwest::Method;
use serde_json::{Value, json};

use crate::backends::Backends;
use crate::http::Request;
use crate::node::Node;
use crate::usage::Meter;
use crate::wait::{until, until_count};

pub const YARDSTICK: &str = "yardstick";

/// The name of the yardstick's figure for the same work as `figure`.
pub fn of_yardstick(figure: &str) -> String {
    format!("{figure} ({YARDSTICK})")
}

pub struct System<'a> {
    pub backends: &'a Backends,
    pub namespace: String,
    pub nodes: Vec<Node>,
    pub admin_token: String,
    jwt_secret: String,
    program: PathBuf,
    client: reqwest::Client,
}

impl<'a> System<'a> {
    /// A deployment with no process yet.
    pub async fn new(backends: &'a Backends, program: &Path) -> Result<Self> {
        Ok(Self {
            backends,
            namespace: backends.new_deployment().await?,
            nodes: Vec::new(),
            admin_token: secret(),
            jwt_secret: secret(),
            program: program.to_owned(),
            client: reqwest::Client::builder().no_proxy().build()?,
        })
    }

    /// The program with this deployment's settings, and every other setting at its default.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        for (name, _) in std::env::vars_os() {
            if name.to_string_lossy().starts_with("FLASHSALE_") {
                command.env_remove(name);
            }
        }
        command.envs(self.backends.settings(&self.namespace));
        command.env("FLASHSALE_JWT_SECRET", &self.jwt_secret).env("FLASHSALE_ADMIN_TOKEN", &self.admin_token);
        command
    }

    /// Starts a process without waiting for it.
    pub fn spawn(&mut self, role: &'static str, settings: &[(&str, &str)]) -> Result<&Node> {
        let mut command = self.command();
        command.args((role != YARDSTICK).then_some(role)).envs(settings.iter().copied());
        let log = self.backends.logs.join(format!("{}-{role}.log", self.namespace));
        self.nodes.push(Node::spawn(role, command, log)?);
        self.nodes.last().context("no process")
    }

    /// Starts a process for each of `roles`, and waits until they are ready and the consumers share the partitions.
    pub async fn start(&mut self, roles: &[&'static str], settings: &[(&str, &str)]) -> Result<()> {
        for role in roles {
            self.spawn(role, settings)?.ready().await?;
        }
        let consumers = roles.iter().filter(|role| matches!(**role, "consumer" | "serve")).count();
        if consumers > 0 {
            until_count("consumers with partitions", consumers, async || self.busy_consumers().await).await?;
        }
        Ok(())
    }

    async fn busy_consumers(&self) -> Result<usize> {
        let status = self.get("/status").await?;
        let consumers = status["consumers"].as_array().into_iter().flatten();
        Ok(consumers.filter(|consumer| !consumer["partitions"][0].is_null()).count())
    }

    pub fn is_yardstick(&self) -> bool {
        self.nodes.iter().any(|node| node.role == YARDSTICK)
    }

    /// The name of this system's `figure` in the report.
    pub fn figure(&self, figure: &str) -> String {
        if self.is_yardstick() { of_yardstick(figure) } else { figure.to_owned() }
    }

    pub fn meter(&self) -> Meter {
        Meter::start(self.nodes.iter().map(|node| (node.role, node.process.pid())).chain(self.backends.pids()))
    }

    pub fn buyer_addresses(&self) -> Vec<SocketAddr> {
        let apis = self.nodes.iter().filter(|node| !matches!(node.role, "consumer" | "worker"));
        apis.map(|node| node.buyer_address).collect()
    }

    /// The admin port of the first process, which always has an API.
    pub fn admin_address(&self) -> SocketAddr {
        self.nodes[0].admin_address
    }

    /// Tokens of buyers never seen before. Their ids come in no order, as real ones do, which is dearer for an index.
    pub fn new_buyers(&self, count: usize) -> Result<Vec<String>> {
        let key = EncodingKey::from_secret(self.jwt_secret.as_bytes());
        let exp = jsonwebtoken::get_current_timestamp() + 7200;
        let claims = (0..count).map(|_| json!({"sub": format!("{:016x}", fastrand::u64(..)), "exp": exp}));
        claims.map(|claims| Ok(jsonwebtoken::encode(&Header::default(), &claims, &key)?)).collect()
    }

    /// An admin request for the load generator; `path` is below `/admin/v1`.
    pub fn admin_request(&self, method: &str, path: &str, body: &Value) -> Request {
        Request::send(method, &format!("/admin/v1{path}"), &self.admin_token, &body.to_string())
    }

    /// An admin call through a full HTTP client; `path` is below `/admin/v1`.
    pub fn call(&self, method: Method, path: &str) -> reqwest::RequestBuilder {
        let url = format!("http://{}/admin/v1{path}", self.admin_address());
        self.client.request(method, url).bearer_auth(&self.admin_token)
    }

    pub async fn get(&self, path: &str) -> Result<Value> {
        json_of(self.call(Method::GET, path)).await
    }

    pub async fn post(&self, path: &str, body: &Value) -> Result<Value> {
        json_of(self.call(Method::POST, path).json(body)).await
    }

    /// Fails unless the books balance once nothing is pending. The yardstick keeps none.
    pub async fn audit(&self) -> Result<()> {
        if self.is_yardstick() {
            return Ok(());
        }
        until("pending orders to settle", async || {
            let audit = self.get("/audit").await?;
            ensure!(audit["balanced"] == true, "the books do not balance: {audit}");
            Ok(audit["pending"] == 0)
        })
        .await
    }
}

pub async fn json_of(call: reqwest::RequestBuilder) -> Result<Value> {
    let response = call.send().await?;
    let (status, path) = (response.status(), response.url().path().to_owned());
    ensure!(status.is_success(), "{path} answered {status}: {}", response.text().await?);
    Ok(response.json().await?)
}
