//! WeChat login and WeChat Pay, against the stand-in.

mod closing;
mod login;
mod notifications;
mod paying;
mod refunds;
mod stand_in;

use std::ops::Deref;

use crate::support::*;
use crate::wechat_stand_in::{API_V3_KEY, APP_SECRET, Notice, SESSION_KEY, Trade, WeChat};

/// A shop that is a merchant at its own stand-in.
pub struct Merchant {
    shop: Shop,
    pub wechat: WeChat,
}

/// A buyer with one unpaid order, for the only unit of some goods at a price of 100.
struct Winner {
    buyer: Client,
    goods: i64,
    sn: String,
}

/// Leaves a payment to its notification: no query comes first.
const NO_QUERIES: (&str, &str) = ("TRADE_CHECK", "1h");

impl Merchant {
    pub async fn start(changes: &[(&str, &str)]) -> Self {
        Self::start_from(Shop::with(&[Serve]), changes).await
    }

    /// Unless `changes` say otherwise, deliveries are retried for longer than a test lasts.
    async fn start_from(builder: ShopBuilder, changes: &[(&str, &str)]) -> Self {
        let wechat = WeChat::start().await;
        let builder = builder.set("RETRY_LADDER", &["300ms"; 500].join(","));
        let builder = wechat.settings().iter().fold(builder, |builder, (name, value)| builder.env(name, value));
        let shop = changes.iter().fold(builder, |builder, (name, value)| builder.set(name, value)).start().await;
        wechat.find_shop_at(&shop.node(Api).url);
        Self { shop, wechat }
    }

    fn log_in_with(&self, code: &str) -> Request {
        self.stranger().post("/v1/login/wechat", json!({"code": code}))
    }

    async fn log_in(&self, openid: &str) -> Client {
        let session = self.log_in_with(&self.wechat.login_code(openid)).await.ok();
        self.stranger().with_token(session["token"].as_str().unwrap())
    }

    async fn winner(&self) -> Winner {
        self.winner_of(json!({"stock": 1})).await
    }

    async fn winner_of(&self, goods: Value) -> Winner {
        let (goods, buyer) = (self.goods(goods).await, self.log_in("o-ann").await);
        Winner { sn: buyer.bought(goods).await, buyer, goods }
    }

    /// Pays at WeChat, which does not tell the shop.
    async fn pay_quietly(&self, winner: &Winner) -> Trade {
        self.wechat.pay(&winner.sheet().await).unwrap()
    }

    async fn announce(&self, trade: &Trade) {
        assert_eq!(self.wechat.notify(&Notice::of(trade)).await, 204);
    }

    async fn paid_winner(&self) -> Winner {
        let winner = self.winner().await;
        self.announce(&self.pay_quietly(&winner).await).await;
        winner
    }

    /// Waits until WeChat has this many refunds, lets them succeed, and waits until the shop knows.
    async fn complete_refunds(&self, count: usize) -> Vec<Value> {
        eventually_eq(async || self.wechat.refunds().len(), count).await;
        self.wechat.end_refunds("SUCCESS");
        let completed = async || self.admin().list("/refunds?state=completed").await;
        eventually_eq(async || completed().await.len(), count).await;
        completed().await
    }

    /// The end of every test: the books balance, WeChat has no complaint, and no secret is in the log.
    pub async fn finish(&self) {
        self.balanced().await;
        assert_eq!(self.wechat.mistakes(), [""; 0]);
        assert_keeps_secrets(&self.node(Api).log());
    }
}

impl Deref for Merchant {
    type Target = Shop;

    fn deref(&self) -> &Shop {
        &self.shop
    }
}

impl Winner {
    fn ask_to_pay(&self, channel: &str) -> Request {
        self.buyer.post(&format!("/v1/orders/{}/pay", self.sn), json!({"channel": channel}))
    }

    async fn sheet(&self) -> Value {
        self.ask_to_pay("mini_program").await.ok()["params"].take()
    }

    async fn state(&self) -> Value {
        self.buyer.stored(&self.sn).await["state"].take()
    }
}

#[track_caller]
fn assert_keeps_secrets(text: &str) {
    for secret in [APP_SECRET, SESSION_KEY, API_V3_KEY] {
        assert!(!text.contains(secret), "{secret} is in: {text}");
    }
}

#[tokio::test]
async fn half_a_configuration_stops_the_start_and_names_what_is_missing() {
    let (wechat, shop) = (WeChat::start().await, Shop::with(&[]).start().await);
    let required = ["APP_ID", "MCH_ID", "MCH_SERIAL", "MCH_KEY_FILE", "API_V3_KEY", "PLATFORM_KEYS", "NOTIFY_URL"];
    for missing in required.map(|name| format!("FLASHSALE_WECHAT_{name}")) {
        let mut command = shop.command(&["serve", "--listen=127.0.0.1:0", "--admin-listen=127.0.0.1:0"]);
        command.envs(wechat.settings()).env_remove(&missing);
        let output = run(command).await;
        assert!(output.code == Some(1) && output.stderr.contains(&missing), "without {missing}: {output:?}");
        assert_keeps_secrets(&output.stderr);
    }
}

#[tokio::test]
async fn wechat_is_off_until_configured() {
    let shop = Shop::start().await;
    let ann = shop.buyer_with(json!({"sub": "ann", "openid": "o-ann"}));
    let sn = ann.bought(shop.goods(json!({})).await).await;

    shop.stranger().post("/v1/login/wechat", json!({"code": "c"})).await.refused(404, "not_configured");
    shop.stranger().post("/v1/notifications/wechat", json!({})).await.refused(404, "not_configured");
    ann.post(&format!("/v1/orders/{sn}/pay"), json!({})).await.refused(404, "not_configured");
    shop.balanced().await;
}
