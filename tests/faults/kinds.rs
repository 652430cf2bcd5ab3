//! Every kind of fault, for the tests here and for the chaos run.

use std::fs::{self, File};
use std::path::PathBuf;

use rdkafka::admin::{AdminOptions, NewPartitions};

use crate::support::*;

/// With the default, Redis may answer before it has written, so that a `kill -9` would be a loss of data too.
pub const LOSSLESS_REDIS: &str = "appendfsync no";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Server {
    MySql,
    Redis,
    Kafka,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// `kill -9`.
    Kill(Role),
    /// SIGTERM, so a consumer leaves its group and joins it again.
    Stop(Role),
    Freeze(Role),
    AddPartitions,
    /// `kill -9`.
    Crash(Server),
    Cut(Server),
    Hang(Server),
    /// A few commits, scripts or messages take effect, and their connections close in place of the reply.
    LoseReplies(Server),
    FlushRedis,
    /// While consumers have batches in hand, so that only their offsets keep those orders alive.
    FlushRedisAndKillConsumers,
    /// Redis comes back with the snapshot that it took when the fault began.
    RollBackRedis,
    /// Kafka comes back without the intake messages that it has acknowledged since the fault began.
    TruncateIntake,
    Garbage,
}

impl Server {
    pub fn of(self, shop: &Shop) -> &Backend {
        match self {
            Self::MySql => &shop.mysql,
            Self::Redis => &shop.redis,
            Self::Kafka => &shop.kafka,
        }
    }
}

impl Fault {
    pub fn loses(self) -> Option<Server> {
        match self {
            Self::FlushRedis | Self::FlushRedisAndKillConsumers | Self::RollBackRedis => Some(Server::Redis),
            Self::TruncateIntake => Some(Server::Kafka),
            _ => None,
        }
    }

    /// Starts the fault, waits for `meanwhile`, and ends it. `victim` counts among the processes of a role.
    pub async fn strike(self, shop: &Shop, victim: usize, meanwhile: impl Future<Output = ()>) {
        let nodes = |role| shop.nodes().into_iter().filter(move |node| node.role == role);
        let node = |role| nodes(role).nth(victim).expect("the shop has no such process");
        match self {
            Self::Kill(role) => {
                node(role).kill();
                meanwhile.await;
                node(role).respawn().unwrap();
            }
            Self::Stop(role) => {
                node(role).stop().await;
                meanwhile.await;
                node(role).respawn().unwrap();
            }
            Self::Freeze(role) => {
                node(role).freeze();
                meanwhile.await;
                node(role).resume();
            }
            Self::AddPartitions => {
                add_partition(shop).await;
                meanwhile.await;
            }
            Self::Crash(server) => {
                server.of(shop).server().kill();
                meanwhile.await;
                server.of(shop).server().restart().await.unwrap();
            }
            Self::Cut(server) | Self::Hang(server) => {
                let link = server.of(shop).proxy();
                if self == Self::Cut(server) {
                    link.cut()
                } else {
                    link.hang()
                }
                meanwhile.await;
                link.restore();
            }
            Self::LoseReplies(server) => {
                lose_replies(shop, server).await;
                meanwhile.await;
            }
            Self::FlushRedis => {
                shop.flush_redis().await;
                meanwhile.await;
            }
            Self::FlushRedisAndKillConsumers => {
                shop.mysql.proxy().hang();
                meanwhile.await;
                shop.flush_redis().await;
                nodes(Consumer).for_each(|consumer| consumer.respawn().unwrap());
                shop.mysql.proxy().restore();
            }
            Self::RollBackRedis => roll_back_redis(shop, meanwhile).await,
            Self::TruncateIntake => truncate_intake(shop, meanwhile).await,
            Self::Garbage => {
                shop.produce(INTAKE, "nobody", &[], b"\xff\x00 not an order").await;
                shop.produce(INTAKE, "somebody", &[("sn", &fastrand::i64(1..).to_string())], br#"{"v":1}"#).await;
                meanwhile.await;
            }
        }
    }
}

async fn add_partition(shop: &Shop) {
    let (admin, topic) = (shop.kafka_admin(), shop.topic_name(INTAKE));
    let count = admin.inner().fetch_metadata(Some(&topic), PATIENCE).unwrap().topics()[0].partitions().len();
    let outcomes = admin.create_partitions(&[NewPartitions::new(&topic, count + 1)], &AdminOptions::new()).await;
    outcomes.unwrap().remove(0).unwrap();
}

async fn lose_replies(shop: &Shop, server: Server) {
    let link = server.of(shop).proxy();
    let request = match server {
        Server::MySql => "COMMIT;",
        Server::Redis => "EVAL",
        Server::Kafka => "deployment",
    };
    for _ in 0..3 {
        let lost = link.lost_replies();
        let is_lost = async || {
            let is_lost = link.lost_replies() > lost;
            // Again each time, since another fault may close the connection first.
            if !is_lost {
                link.lose_reply_to(request);
            }
            is_lost
        };
        eventually("a reply is lost", is_lost).await;
    }
}

async fn roll_back_redis(shop: &Shop, meanwhile: impl Future<Output = ()>) {
    let (redis, dir) = (shop.redis.server(), shop.dir.join("redis"));
    shop.redis::<()>(&["SAVE"]).await;
    meanwhile.await;
    redis.kill();
    // Redis takes a snapshot under this name as the start of a new append-only file.
    fs::remove_dir_all(dir.join("appendonlydir")).unwrap();
    fs::rename(dir.join("dump.rdb"), dir.join("appendonly.aof")).unwrap();
    redis.restart().await.unwrap();
}

/// MySQL's link hangs for the end of it, so that consumers have settled some of the lost messages, and not others.
async fn truncate_intake(shop: &Shop, meanwhile: impl Future<Output = ()>) {
    let entries = |dir: PathBuf| fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
    let partitions = entries(shop.dir.join("kafka/data")).filter(|dir| dir.to_string_lossy().contains(INTAKE));
    let segments = partitions.flat_map(entries).filter(|file| file.extension().is_some_and(|ending| ending == "log"));
    let lengths: Vec<_> = segments.map(|file| (file.metadata().unwrap().len(), file)).collect();
    meanwhile.await;
    shop.mysql.proxy().hang();
    tokio::time::sleep(Duration::from_millis(500)).await;
    shop.kafka.server().kill();
    // One consumer forgets what it has fetched. Any other goes on from a position that is no longer in the log.
    shop.nodes().iter().filter(|node| node.role == Consumer).take(1).for_each(|node| node.respawn().unwrap());
    shop.mysql.proxy().restore();
    for (length, file) in lengths {
        File::options().write(true).open(file).unwrap().set_len(length).unwrap();
    }
    shop.kafka.server().restart().await.unwrap();
}
