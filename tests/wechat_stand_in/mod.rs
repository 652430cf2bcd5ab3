//! A strict stand-in for WeChat's servers, which have no sandbox.
//!
//! It verifies the shop's signatures, keeps trades and refunds by the documented rules, and notes every request
//! that a correct merchant would not have made. Nothing happens by itself: a test pays, notifies and ends refunds.

mod books;
mod forms;
mod keys;
mod server;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use axum::http::{HeaderMap, StatusCode};
use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::net::TcpListener;

use books::Books;
pub use books::{Refund, Trade};
pub use forms::Failure;
use keys::FIXTURES;
pub use keys::Signer;

const APP_ID: &str = "wx0000000000000001";
const NATIVE_APP_ID: &str = "wx0000000000000002";
const MCH_ID: &str = "1900000109";
const MCH_SERIAL: &str = "3775B6A45ACD588826D15E583A95F5DD00000001";
pub const APP_SECRET: &str = "test-only-app-secret-0123456789a";
pub const API_V3_KEY: &str = "test-only-api-v3-key-0123456789a";
pub const SESSION_KEY: &str = "test-only-session-key";
pub const TRADE_PREFIX: &str = "test-";
/// Never looked up: notifications go to the address given to `find_shop_at`.
const PUBLIC_ORIGIN: &str = "https://shop.invalid";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Call {
    Login,
    Prepay,
    Query,
    Close,
    Refund,
    RefundQuery,
}

/// The way between the shop and WeChat.
#[derive(Debug, Default, Clone, Copy, PartialEq)]
pub enum Link {
    #[default]
    Up,
    Down,
    /// Calls get no answer.
    Hangs,
    /// Calls take effect, and the shop hears only of those that fail.
    LosesSuccesses,
    /// Every reply has a deliberately bad signature.
    Probes,
}

#[derive(Clone)]
pub struct WeChat {
    pub url: String,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    books: Books,
    link: Link,
    refusals: HashMap<Call, Failure>,
    calls: Vec<Call>,
    mistakes: Vec<String>,
    shop_url: String,
}

impl State {
    fn admit(&mut self, call: Call) -> Result<&mut Books, Failure> {
        self.calls.push(call);
        self.refusals.get(&call).map_or(Ok(&mut self.books), |failure| Err(*failure))
    }
}

impl WeChat {
    /// Serves until the test's runtime ends.
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let wechat = Self { url: format!("http://{}", listener.local_addr().unwrap()), state: Arc::default() };
        tokio::spawn(server::serve(listener, wechat.clone()));
        wechat
    }

    /// The settings of a shop that logs in and is paid here.
    pub fn settings(&self) -> Vec<(String, String)> {
        let (public_key, certificate) = (Signer::PUBLIC_KEY.serial, Signer::CERTIFICATE.serial);
        let keys = format!("{certificate}={FIXTURES}/certificate.pem,{public_key}={FIXTURES}/platform_public.pem");
        [
            ("LOGIN_URL", self.url.as_str()),
            ("PAY_URL", &self.url),
            ("APP_ID", APP_ID),
            ("APP_SECRET", APP_SECRET),
            ("NATIVE_APP_ID", NATIVE_APP_ID),
            ("MCH_ID", MCH_ID),
            ("MCH_SERIAL", MCH_SERIAL),
            ("MCH_KEY_FILE", &format!("{FIXTURES}/merchant_key.pem")),
            ("API_V3_KEY", API_V3_KEY),
            ("PLATFORM_KEYS", &keys),
            ("NOTIFY_URL", &format!("{PUBLIC_ORIGIN}/v1/notifications/wechat")),
            ("TRADE_PREFIX", TRADE_PREFIX),
        ]
        .map(|(name, value)| (format!("FLASHSALE_WECHAT_{name}"), value.to_owned()))
        .into()
    }

    pub fn find_shop_at(&self, url: &str) {
        self.state().shop_url = url.to_owned();
    }

    pub fn set_link(&self, link: Link) {
        self.state().link = link;
    }

    pub fn refuse(&self, call: Call, failure: Failure) {
        self.state().refusals.insert(call, failure);
    }

    pub fn stop_refusing(&self) {
        self.state().refusals.clear();
    }

    /// What `wx.login` gives this user.
    pub fn login_code(&self, openid: &str) -> String {
        self.state().books.issue_code(openid)
    }

    /// The buyer confirms the payment sheet. The shop is not told.
    pub fn pay(&self, sheet: &Value) -> Result<Trade, Failure> {
        self.state().books.pay(sheet)
    }

    pub async fn notify(&self, notice: &Notice) -> StatusCode {
        let url = format!("{}{}", self.state().shop_url, notice.path);
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        let request = client.post(url).headers(notice.headers.clone()).body(notice.body.clone());
        request.send().await.unwrap().status()
    }

    /// Changes a trade's amount, as if something else had opened it under the shop's trade number.
    pub fn reprice(&self, sn: &str, total: i64) {
        self.state().books.trade(&format!("{TRADE_PREFIX}{sn}")).unwrap().prepay.amount.total = total;
    }

    /// Gives every refund so far this status.
    pub fn end_refunds(&self, status: &'static str) {
        self.state().books.refunds.iter_mut().for_each(|refund| refund.status = status);
    }

    pub fn trade(&self, sn: &str) -> Option<Trade> {
        self.state().books.trades.get(&format!("{TRADE_PREFIX}{sn}")).cloned()
    }

    pub fn refunds(&self) -> Vec<Refund> {
        self.state().books.refunds.clone()
    }

    pub fn calls(&self) -> Vec<Call> {
        self.state().calls.clone()
    }

    pub fn count(&self, call: Call) -> usize {
        self.calls().into_iter().filter(|made| *made == call).count()
    }

    /// The requests that were badly signed, malformed or at odds with an earlier one.
    pub fn mistakes(&self) -> Vec<String> {
        self.state().mistakes.clone()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

/// A payment notification, ready to be posted.
pub struct Notice {
    path: String,
    pub headers: HeaderMap,
    pub body: String,
}

impl Notice {
    pub fn of(trade: &Trade) -> Self {
        Self::altered(trade, |_| {})
    }

    /// Properly encrypted and signed, but about something else.
    pub fn altered(trade: &Trade, alter: impl FnOnce(&mut Value)) -> Self {
        let mut transaction = trade.to_json();
        alter(&mut transaction);
        let body = json!({
            "id": keys::random_text(32),
            "create_time": books::now_in_china(),
            "event_type": "TRANSACTION.SUCCESS",
            "summary": "支付成功",
            "resource_type": "encrypt-resource",
            "resource": keys::encrypt(&transaction),
        });
        let path = trade.prepay.notify_url.strip_prefix(PUBLIC_ORIGIN).unwrap().to_owned();
        // Indented, so that only the bytes as they arrived can be verified.
        Self { path, headers: HeaderMap::new(), body: format!("{body:#}") }.signed(Signer::PUBLIC_KEY, Timestamp::now())
    }

    pub fn signed(self, signer: Signer, at: Timestamp) -> Self {
        Self { headers: signer.headers(&self.body, at), ..self }
    }

    pub fn into_probe(mut self) -> Self {
        keys::make_probe(&mut self.headers);
        self
    }
}
