//! Secrets rotate, come from files, and are never shown.

use url::Url;

use super::soon;
use crate::support::*;

const SECRETS: [(&str, &str, &str); 3] = [
    ("JWT_SECRET", JWT_SECRET, "the-next-secret-that-signs-buyers"),
    ("ADMIN_TOKEN", ADMIN_TOKEN, "the-next-token-of-the-operator-here"),
    ("SERVICE_TOKEN", SERVICE_TOKEN, "the-next-token-of-the-shops-backend"),
];

fn set(shop: &mut Shop, name: &str, value: &str) {
    shop.settings.insert(format!("FLASHSALE_{name}"), value.to_owned());
}

/// The statuses that a buyer, an operator and the shop's backend get with these secrets.
async fn statuses(shop: &Shop, [jwt, admin, service]: [&str; 3]) -> [u16; 3] {
    let buyer = shop.stranger().with_token(&sign(&json!({"sub": "ann", "exp": soon()}), jwt)).get("/v1/orders");
    let (admin, service) =
        (shop.admin().with_token(admin).get("/goods"), shop.admin().with_token(service).get("/refunds"));
    [buyer.await.status, admin.await.status, service.await.status]
}

#[tokio::test]
async fn during_a_rotation_both_secrets_are_accepted_and_afterwards_only_the_new_one() {
    let mut shop = Shop::with(&[]).start().await;
    let (old, new) = (SECRETS.map(|(_, old, _)| old), SECRETS.map(|(_, _, new)| new));
    for (name, old, new) in SECRETS {
        set(&mut shop, name, new);
        set(&mut shop, &format!("{name}_ALSO"), old);
    }

    let during = shop.add(Api).await;
    assert_eq!([statuses(&shop, old).await, statuses(&shop, new).await], [[200; 3]; 2]);
    shop.service().get("/goods").await.refused(403, "forbidden");
    let issued = shop.run(&["token", "ann"]).await.succeeded();

    during.kill();
    shop.settings.retain(|name, _| !name.ends_with("_ALSO"));
    shop.add(Api).await;
    assert_eq!([statuses(&shop, old).await, statuses(&shop, new).await], [[401; 3], [200; 3]]);
    shop.stranger().with_token(issued.trim()).get("/v1/orders").await.ok();
    shop.balanced().await;
}

#[tokio::test]
async fn every_secret_can_come_from_a_file_that_ends_in_a_newline() {
    let mut shop = Shop::with(&[]).start().await;
    for (name, _, also) in SECRETS {
        set(&mut shop, &format!("{name}_ALSO"), also);
    }
    for name in ["MYSQL_URL", "REDIS_URL", "JWT_SECRET", "ADMIN_TOKEN", "SERVICE_TOKEN"] {
        for (name, value) in shop.settings.clone().into_iter().filter(|(setting, _)| setting.contains(name)) {
            shop.settings.remove(&name);
            shop.settings.insert(format!("{name}_FILE"), write_file(&shop.dir, &format!("{value}\n")));
        }
    }

    shop.add(Serve).await;

    shop.buyer("ann").bought(shop.goods(json!({})).await).await;
    for secrets in [SECRETS.map(|(_, secret, _)| secret), SECRETS.map(|(_, _, also)| also)] {
        assert_eq!(statuses(&shop, secrets).await, [200; 3]);
    }
    let (missing, short) = (shop.dir.join("missing").display().to_string(), write_file(&shop.dir, "short\n"));
    shop.spawn(Api, &[("ADMIN_TOKEN_FILE", &missing)])
        .refused_to_start(&["FLASHSALE_ADMIN_TOKEN_FILE", "cannot read"])
        .await;
    shop.spawn(Api, &[("ADMIN_TOKEN_ALSO_FILE", &short)]).refused_to_start(&["FLASHSALE_ADMIN_TOKEN_ALSO", "32"]).await;
    shop.spawn(Api, &[("ADMIN_TOKEN", ADMIN_TOKEN)]).refused_to_start(&["FLASHSALE_ADMIN_TOKEN_FILE"]).await;
    shop.balanced().await;
}

#[tokio::test]
async fn no_secret_is_in_the_fullest_log_an_error_the_metrics_or_the_help_even_while_servers_are_down() {
    let mut shop = Shop::with(&[]).proxies().set("LOG", "trace").start().await;
    // The proxied account has no password, and the usual one has.
    let mut mysql = Url::parse(&shop.mysql.address).unwrap();
    mysql.set_port(Some(shop.mysql.proxy().port)).unwrap();
    set(&mut shop, "MYSQL_URL", mysql.as_str());
    for (name, _, also) in SECRETS {
        set(&mut shop, &format!("{name}_ALSO"), also);
    }
    let (node, token) = (shop.add(Serve).await, buyer_token("ann"));
    let (ann, goods) = (shop.stranger().with_token(&token), shop.goods(json!({})).await);
    let subscription = json!({"url": format!("{}/nowhere", node.admin_url)});
    let webhook = shop.admin().post("/webhooks", subscription).await.expect(201);
    ann.bought(goods).await;
    eventually("a delivery has died", async || !shop.admin().list("/dead-letters").await.is_empty()).await;

    let mut shown = Vec::new();
    for path in ["/webhooks", "/dead-letters", "/status"] {
        shown.push(shop.admin().get(path).await.expect(200).text);
    }
    shown.push(shop.admin().with_token(&token).get("/goods").await.expect(401).text);
    shown.push(shop.stranger().with_token(ADMIN_TOKEN).buy(goods).await.expect(401).text);
    let proxies = [shop.mysql.proxy(), shop.redis.proxy()];
    proxies.iter().for_each(|proxy| proxy.cut());
    let latecomer = shop.spawn(Worker, &[]);
    let (buy, list, status) = (ann.buy(goods), shop.admin().get("/orders"), shop.admin().get("/status"));
    let (buy, list, status, audit) =
        tokio::join!(buy.into_future(), list.into_future(), status.into_future(), shop.run(&["audit"]));
    assert_eq!((buy.status, list.status, audit.code), (503, 503, Some(2)));
    shown.extend([buy.text, list.text, status.text, audit.stdout, audit.stderr]);
    for path in ["/metrics", "/readyz"] {
        shown.push(node.admin_port().get(path).await.text);
    }
    proxies.iter().for_each(|proxy| proxy.restore());
    latecomer.ready().await;
    for words in [
        "--help",
        "serve --help",
        "migrate --help",
        "token --help",
        "audit --help",
        "dev --help",
        "settings",
        "serve --wrong",
    ] {
        let output = shop.run(&words.split(' ').collect::<Vec<_>>()).await;
        shown.push(output.stdout + &output.stderr);
    }
    shown.extend([node.log(), latecomer.log()]);

    let redis = Url::parse(&shop.redis.address).unwrap();
    let others = [mysql.password().unwrap(), redis.password().unwrap(), &token, webhook["secret"].as_str().unwrap()];
    for secret in SECRETS.into_iter().flat_map(|(_, secret, also)| [secret, also]).chain(others) {
        assert_eq!(shown.iter().flat_map(|text| text.lines()).find(|line| line.contains(secret)), None);
    }
    shop.balanced().await;
}
