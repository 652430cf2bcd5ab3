//! `flashsale dev`: private servers, generated secrets, every role, and goods to try it on.

use std::collections::BTreeMap;
use std::net::{SocketAddr, TcpListener};
use std::path::Path;

use anyhow::Result;
use secrecy::ExposeSecret;

use super::roles::{self, Ports};
use super::settings::{ADMIN_LISTEN, LISTEN, Settings};
use super::{commands, demo_goods, observe};
use crate::local::{Servers, free_port, write_private};
use crate::model::GoodsId;
use crate::runtime::{Tasks, secret};

/// `env` has the settings as they were given, and becomes the folder's `env` file.
pub async fn run(dir: &Path, mut settings: Settings, mut env: BTreeMap<String, String>) -> Result<()> {
    observe::logs(&settings.logs)?;
    move_if_taken(&mut settings.http.listen, LISTEN)?;
    move_if_taken(&mut settings.http.admin_listen, ADMIN_LISTEN)?;
    let (tasks, ports) = (Tasks::default(), Ports::bind(&settings, roles::ALL)?);
    let (shop, console) = (ports.buyer.as_ref().map_or(settings.http.listen, |port| port.address), ports.admin.address);
    env.extend([("FLASHSALE_LISTEN".into(), shop.to_string()), ("FLASHSALE_ADMIN_LISTEN".into(), console.to_string())]);

    let mut running = None;
    let life = async {
        tracing::info!("starting MySQL, Redis and Kafka in {}", dir.display());
        let servers = running.insert(Servers::start(dir).await?);
        complete(&mut settings, &mut env, servers, dir)?;
        let start = async {
            let started =
                roles::start(&settings, roles::ALL, ports, Some(format!("http://{console}/")), &tasks).await?;
            commands::print(&welcome(&settings, demo_goods::stock(started).await?, shop, console, dir)?)
        };
        tokio::select! {
            Err(error) = start => Err(error),
            death = servers.died() => Err(death),
        }
    };
    let ended = roles::until_stopped(&tasks, life).await;
    if let Some(servers) = running {
        servers.stop().await;
    }
    ended
}

/// An address that was asked for stays, so that it is named if it is taken.
fn move_if_taken(address: &mut SocketAddr, default: &str) -> Result<()> {
    if address.to_string() == default && TcpListener::bind(*address).is_err() {
        address.set_port(free_port()?);
    }
    Ok(())
}

/// Points the settings at the private servers, fills in the secrets that were not given, and writes them all down.
fn complete(settings: &mut Settings, env: &mut BTreeMap<String, String>, servers: &Servers, dir: &Path) -> Result<()> {
    let mut set = |name: &str, value: String| {
        env.insert(format!("FLASHSALE_{name}"), value.clone());
        value
    };
    settings.servers.mysql_url = Some(set("MYSQL_URL", servers.mysql_url()).into());
    settings.servers.redis_url = Some(set("REDIS_URL", servers.redis_url()).into());
    settings.servers.kafka_brokers = Some(set("KAFKA_BROKERS", servers.kafka_brokers()));

    let earlier = std::fs::read_to_string(dir.join("env")).unwrap_or_default();
    for (name, setting) in [
        ("JWT_SECRET", &mut settings.signing.jwt_secret),
        ("ADMIN_TOKEN", &mut settings.access.admin_token),
        ("SERVICE_TOKEN", &mut settings.access.service_token),
    ] {
        let kept = earlier.lines().find_map(|line| line.strip_prefix(&format!("export FLASHSALE_{name}=")));
        setting.get_or_insert_with(|| {
            set(name, kept.filter(|kept| is_plain(kept)).map_or_else(secret, String::from)).into()
        });
    }
    let quoted =
        |value: &String| if is_plain(value) { value.clone() } else { format!("'{}'", value.replace('\'', r"'\''")) };
    write_private(
        dir.join("env"),
        env.iter().map(|(name, value)| format!("export {name}={}\n", quoted(value))).collect::<String>(),
    )
}

/// Whether a shell takes it as it is.
fn is_plain(value: &str) -> bool {
    value.chars().all(|c| c.is_ascii_alphanumeric() || "_-.,:/@".contains(c))
}

fn welcome(settings: &Settings, goods: GoodsId, shop: SocketAddr, console: SocketAddr, dir: &Path) -> Result<String> {
    let (token, _) = settings.signing.tokens()?.issue("newcomer", None)?;
    let admin_token = settings.access.admin_token.as_ref().map_or("", ExposeSecret::expose_secret);
    let admin_token: String = url::form_urlencoded::byte_serialize(admin_token.as_bytes()).collect();
    let (bearer, env) = (format!("-H 'Authorization: Bearer {token}'"), dir.join("env"));
    Ok(format!(
        r#"
flashsale is ready.

  Demo shop  http://{shop}/demo/
  Console    http://{console}/#token={admin_token}
  Settings   {env}

Create an order, and poll it until its status is 2:

SN=$(curl -s http://{shop}/v1/orders {bearer} -d '{{"items":[{{"goods_id":{goods}}}]}}' | cut -d'"' -f4)
curl -s "http://{shop}/v1/orders/$SN?wait=30" {bearer}

Ctrl-C stops everything.
"#,
        env = env.display(),
    ))
}
