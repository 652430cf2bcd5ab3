//! One deployment of the product, with a database, namespace and ports of its own, and the people who use it.

use std::collections::BTreeMap;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};

use super::{Backend, Client, Node, Output, Role, Scratch, eventually, flashsale, run, sign};

pub const JWT_SECRET: &str = "the-secret-that-signs-buyers-in-tests";
pub const ADMIN_TOKEN: &str = "the-token-of-the-operator-in-tests";
pub const SERVICE_TOKEN: &str = "the-token-of-the-shops-backend-in-tests";

type Nodes = Arc<Mutex<Vec<Arc<Node>>>>;

/// Dropping it kills its processes and removes its data. If the test has failed, it shows their logs.
pub struct Shop {
    /// Also the name of its database.
    pub namespace: String,
    pub mysql: Backend,
    pub redis: Backend,
    pub kafka: Backend,
    /// The environment of its processes.
    pub settings: BTreeMap<String, String>,
    nodes: Nodes,
    buyer_port: Client,
    admin_api: Client,
    /// Has the logs, and room for the test's own files.
    pub dir: Scratch,
}

/// Its processes.
impl Shop {
    pub(super) fn new(
        namespace: String,
        settings: BTreeMap<String, String>,
        servers: [Backend; 3],
        dir: Scratch,
    ) -> Self {
        let ([mysql, redis, kafka], nodes) = (servers, Nodes::default());
        let buyer_port = load_balancer(&nodes, |node| node.url.clone());
        let admin_api = load_balancer(&nodes, |node| format!("{}/admin/v1", node.admin_url));
        Self { namespace, mysql, redis, kafka, settings, nodes, buyer_port, admin_api, dir }
    }

    /// Starts one more process, and waits until it is ready.
    pub async fn add(&self, role: Role) -> Arc<Node> {
        let node = self.spawn(role, &[]);
        node.ready().await;
        node
    }

    /// Starts one more process without waiting for it. `changes` are its own settings, named without `FLASHSALE_`.
    pub fn spawn(&self, role: Role, changes: &[(&str, &str)]) -> Arc<Node> {
        let mut command = self.command(&[]);
        command.envs(changes.iter().map(|(name, value)| (format!("FLASHSALE_{name}"), value)));
        let mut nodes = self.nodes.lock().unwrap();
        let node = Arc::new(Node::spawn(role, nodes.len(), command, &self.dir));
        nodes.push(node.clone());
        node
    }

    /// Every process so far, running or not, oldest first.
    pub fn nodes(&self) -> Vec<Arc<Node>> {
        self.nodes.lock().unwrap().clone()
    }

    /// The first process that does this role's work.
    #[track_caller]
    pub fn node(&self, role: Role) -> Arc<Node> {
        self.nodes().into_iter().find(|node| node.acts_as(role)).expect("the shop has no such process")
    }

    /// `flashsale ARGS` with this shop's settings.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = flashsale(args);
        command.envs(&self.settings);
        command
    }

    pub async fn run(&self, args: &[&str]) -> Output {
        run(self.command(args)).await
    }

    /// The end of every test: no order stays pending, the audit passes, and no process has panicked. Returns the audit.
    pub async fn balanced(&self) -> Value {
        eventually("no order is pending", async || self.pending().await == 0).await;
        let audit: Value = serde_json::from_str(&self.run(&["audit", "--json"]).await.succeeded()).unwrap();
        assert_eq!((&audit["balanced"], &audit["pending"]), (&json!(true), &json!(0)), "{audit}");
        for node in self.nodes() {
            assert!(!node.log().contains("panicked at"), "{}", node.failure("has panicked"));
        }
        audit
    }
}

/// Its users. Each request goes to any API process that is running.
impl Shop {
    /// At the buyers' port, with no token.
    pub fn stranger(&self) -> Client {
        self.buyer_port.clone()
    }

    pub fn buyer(&self, name: &str) -> Client {
        self.buyer_port.with_token(&buyer_token(name))
    }

    /// A buyer whose token has these claims, and an `exp` far ahead unless they have one.
    pub fn buyer_with(&self, claims: Value) -> Client {
        self.buyer_port.with_token(&token(claims))
    }

    /// The operator. Paths leave out `/admin/v1`.
    pub fn admin(&self) -> Client {
        self.admin_api.with_token(ADMIN_TOKEN)
    }

    /// The shop's own backend. Paths leave out `/admin/v1`.
    pub fn service(&self) -> Client {
        self.admin_api.with_token(SERVICE_TOKEN)
    }

    /// Creates goods and returns their id. Unless `fields` differ, they are approved, and 10 units at a price of 100.
    pub async fn goods(&self, fields: Value) -> i64 {
        let body = merged(json!({"name": "Tea", "price": 100, "stock": 10, "approved": true}), fields);
        self.admin().post("/goods", body).await.expect(201)["id"].as_i64().unwrap()
    }

    /// Changes goods, and returns them.
    pub async fn edit(&self, goods: i64, fields: Value) -> Value {
        self.admin().patch(&format!("/goods/{goods}"), fields).await.ok()
    }

    /// Adds or removes units, and returns the goods.
    pub async fn restock(&self, goods: i64, delta: i64) -> Value {
        self.admin().post(&format!("/goods/{goods}/stock"), json!({"delta": delta})).await.ok()
    }

    /// `[available, locked, sold]`, as MySQL has them.
    pub async fn stock(&self, goods: i64) -> [i64; 3] {
        let goods = self.admin().get(&format!("/goods/{goods}")).insist().await.ok();
        ["available", "locked", "sold"].map(|count| goods["stock"][count].as_i64().unwrap())
    }
}

impl Drop for Shop {
    fn drop(&mut self) {
        for node in self.nodes() {
            node.kill();
            if thread::panicking() {
                eprintln!("--- the end of {}\n{}", node.log_path().display(), node.log_tail(30));
            }
        }
        // The test's own runtime cannot be waited on from here. A failure is printed, and must not hide the test's.
        let _ = thread::scope(|scope| {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
            let shop = &*self;
            scope.spawn(move || runtime.block_on(shop.leave_shared_servers())).join()
        });
    }
}

fn load_balancer(nodes: &Nodes, url: fn(&Node) -> String) -> Client {
    let nodes = nodes.clone();
    Client::balancing(move || {
        let apis: Vec<_> = nodes.lock().unwrap().iter().filter(|node| node.acts_as(Role::Api)).cloned().collect();
        let running: Vec<_> = apis.iter().filter(|node| node.exit_status().is_none()).collect();
        url(fastrand::choice(running).or(apis.first()).expect("the shop has no API process"))
    })
}

pub fn buyer_token(name: &str) -> String {
    token(json!({"sub": name}))
}

fn token(claims: Value) -> String {
    sign(&merged(json!({"exp": jiff::Timestamp::now().as_second() + 86_400}), claims), JWT_SECRET)
}

fn merged(mut defaults: Value, mut fields: Value) -> Value {
    defaults.as_object_mut().unwrap().append(fields.as_object_mut().expect("fields are a JSON object"));
    defaults
}
