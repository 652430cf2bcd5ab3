//! Three brokers, TLS with SCRAM, and the properties file.

use std::fs;
use std::path::Path;

use flashsale::local::{Kafka, Server, free_port};
use futures_util::future::try_join_all;

use super::{LOOPBACK, ROLES, assert_never_serves, assert_sale_outlasts};
use crate::support::*;

const PASSWORD: &str = "the-password-of-the-shop-at-kafka";

async fn three_brokers(dir: &Path) -> Vec<Server> {
    let mut nodes = [0, 1, 2].map(|id| Kafka::new(dir.join(format!("kafka-{id}"))).unwrap());
    let voters = [0, 1, 2].map(|id| format!("{id}@127.0.0.1:{}", nodes[id].controller_port)).join(",");
    let cluster_id = nodes[0].cluster_id.clone();
    for (id, node) in nodes.iter_mut().enumerate() {
        node.cluster_id = cluster_id.clone();
        node.config = format!(
            "node.id={id}\n\
             controller.quorum.voters={voters}\n\
             default.replication.factor=3\n\
             offsets.topic.replication.factor=3\n\
             min.insync.replicas=2\n\
             broker.session.timeout.ms=4000"
        );
    }
    try_join_all(nodes.iter().map(Kafka::start)).await.unwrap()
}

/// The leader of a topic's first partition, and the number of its replicas that are in sync.
async fn leadership(shop: &Shop, topic: &str) -> (usize, usize) {
    let (admin, topic) = (shop.kafka_admin(), topic.to_owned());
    let read = move || {
        let metadata = admin.inner().fetch_metadata(Some(&topic), PATIENCE).unwrap();
        let partition = &metadata.topics()[0].partitions()[0];
        (partition.leader() as usize, partition.isr().len())
    };
    tokio::task::spawn_blocking(read).await.unwrap()
}

#[tokio::test]
#[ignore = "slow: starts three brokers"]
async fn a_sale_outlasts_the_leading_broker_and_then_the_groups_coordinator() {
    let dir = Scratch::new().await;
    let brokers = three_brokers(&dir).await;
    let addresses = brokers.iter().map(Server::address).collect::<Vec<_>>().join(",");
    let mut shop = Shop::with(ROLES).kafka(At(addresses)).start().await;

    assert_sale_outlasts(&mut shop, async |shop, rush| {
        let intake = shop.topic_name(INTAKE);
        let (leader, in_sync) = leadership(shop, &intake).await;
        assert_eq!(in_sync, 3);
        brokers[leader].kill();
        rush.advance(300).await;
        brokers[leader].restart().await.unwrap();
        for topic in [&intake, "__consumer_offsets"] {
            eventually_eq(async || leadership(shop, topic).await.1, 3).await;
        }
        brokers[leadership(shop, "__consumer_offsets").await.0].kill();
    })
    .await;
}

/// A broker whose second listener wants TLS and SCRAM. The first stays open, for the test's own eyes.
pub struct Guarded {
    pub server: Server,
    /// The settings of the account `shop`.
    pub brokers: String,
    pub properties: String,
}

impl Guarded {
    pub async fn start(dir: &Path, more_config: &str) -> Self {
        let Certificate { key, certificate, authority } = Certificate::issue(dir, LOOPBACK).await;
        let keystore = dir.join("keystore.pem");
        fs::write(&keystore, [fs::read(key).unwrap(), fs::read(certificate).unwrap()].concat()).unwrap();
        let mut kafka = Kafka::new(dir.join("kafka")).unwrap();
        let (plain, controller, brokers) =
            (kafka.port, kafka.controller_port, format!("127.0.0.1:{}", free_port().unwrap()));
        kafka.format_args = vec![format!("--add-scram=SCRAM-SHA-512=[name=shop,password={PASSWORD}]")];
        kafka.config = format!(
            "listeners=PLAINTEXT://127.0.0.1:{plain},CONTROLLER://127.0.0.1:{controller},SHOP://{brokers}\n\
             listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SHOP:SASL_SSL\n\
             listener.name.shop.sasl.enabled.mechanisms=SCRAM-SHA-512\n\
             listener.name.shop.scram-sha-512.sasl.jaas.config=\
                org.apache.kafka.common.security.scram.ScramLoginModule required;\n\
             ssl.keystore.type=PEM\n\
             ssl.keystore.location={}\n\
             {more_config}",
            keystore.display()
        );
        Self { server: kafka.start().await.unwrap(), brokers, properties: login(dir, &authority, PASSWORD) }
    }
}

fn login(dir: &Path, authority: &str, password: &str) -> String {
    let lines = format!(
        "# As a hosted Kafka hands it out.\n\
         security.protocol=SASL_SSL\n\
         ssl.ca.location={authority}\n\
         sasl.mechanism = SCRAM-SHA-512\n\n\
         sasl.username=shop\n\
         sasl.password={password}\n"
    );
    write_file(dir, &lines)
}

#[tokio::test]
#[ignore = "slow: starts a broker"]
async fn kafka_works_with_tls_and_scram_but_not_with_a_wrong_password_or_authority() {
    let dir = Scratch::new().await;
    let kafka = Guarded::start(&dir, "").await;
    let shop = Shop::with(ROLES).kafka(At(kafka.server.address())).set("LOG", "debug");
    let mut shop = shop.set("KAFKA_BROKERS", &kafka.brokers).set("KAFKA_CONFIG", &kafka.properties).start().await;

    assert_sale_outlasts(&mut shop, async |_, _| {}).await;

    let wrong_password = fs::read_to_string(&kafka.properties).unwrap().replace(PASSWORD, &format!("{PASSWORD}-old"));
    assert_never_serves(&shop, &[("KAFKA_CONFIG", &write_file(&dir, &wrong_password))], "authentication").await;
    let stranger = Certificate::issue(&dir, LOOPBACK).await.authority;
    assert_never_serves(&shop, &[("KAFKA_CONFIG", &login(&dir, &stranger, PASSWORD))], "certificate").await;
    assert!(shop.nodes().iter().all(|node| !node.log().contains(PASSWORD)));
}

#[tokio::test]
async fn a_property_that_would_break_a_promise_is_refused_by_name() {
    let shop = Shop::with(&[]).start().await;

    for (name, value) in [
        ("acks", "0"),
        ("acks", "1"),
        ("request.required.acks", "0"),
        ("topic.acks", "0"),
        ("enable.idempotence", "false"),
        ("enable.auto.offset.store", "true"),
        ("enable.auto.commit", "false"),
        ("auto.offset.reset", "latest"),
        ("group.id", "another"),
        ("delivery.report.only.error", "true"),
        ("partitioner", "random"),
        ("no.such.property", "1"),
    ] {
        let node = shop.spawn(Serve, &[("KAFKA_CONFIG", &write_file(&shop.dir, &format!("{name}={value}\n")))]);
        node.refused_to_start(&["FLASHSALE_KAFKA_CONFIG", name]).await;
    }

    let harmless = write_file(&shop.dir, "acks=all\nenable.idempotence=true\nclient.rack=a\nsocket.timeout.ms=50000\n");
    shop.spawn(Serve, &[("KAFKA_CONFIG", &harmless)]).ready().await;
    shop.buyer("ann").bought(shop.goods(json!({})).await).await;
    shop.balanced().await;
}
