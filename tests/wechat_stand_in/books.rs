//! WeChat's records of logins, trades and refunds, and the rules by which they change.

use std::collections::HashMap;

use jiff::Timestamp;
use jiff::tz::Offset;
use serde_json::{Value, json};

use super::forms::{Failure, Prepay, RefundRequest};
use super::keys::{merchant_signed, random_text};
use super::{APP_ID, APP_SECRET, MCH_ID, SESSION_KEY};

#[derive(Default)]
pub struct Books {
    /// The openid behind each login code, until the code is used.
    codes: HashMap<String, Option<String>>,
    pub trades: HashMap<String, Trade>,
    pub refunds: Vec<Refund>,
}

#[derive(Debug, Clone)]
pub struct Trade {
    pub prepay: Prepay,
    pub state: &'static str,
    pub transaction_id: String,
    prepay_id: String,
    paid_at: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Refund {
    pub request: RefundRequest,
    pub status: &'static str,
    pub id: String,
}

impl Books {
    pub fn issue_code(&mut self, openid: &str) -> String {
        // With characters that a careless caller would not escape.
        let code = format!("{}&+#", random_text(29));
        self.codes.insert(code.clone(), Some(openid.to_owned()));
        code
    }

    /// A success has no `errcode`.
    pub fn login(&mut self, query: &HashMap<String, String>) -> Value {
        let given = |name| query.get(name).map_or("", String::as_str);
        let errcode = match self.codes.get_mut(given("js_code")) {
            _ if given("appid") != APP_ID => 40013,
            _ if given("secret") != APP_SECRET => 40125,
            _ if given("grant_type") != "authorization_code" => 40002,
            None => 40029,
            Some(unused) => match unused.take() {
                Some(openid) => return json!({ "openid": openid, "session_key": SESSION_KEY }),
                None => 40163,
            },
        };
        json!({ "errcode": errcode, "errmsg": format!("invalid request, rid: {}", random_text(8)) })
    }

    pub fn prepay(&mut self, prepay: Prepay) -> Result<Value, Failure> {
        let trade = self.trades.entry(prepay.out_trade_no.clone()).or_insert_with(|| Trade {
            prepay: prepay.clone(),
            state: "NOTPAY",
            transaction_id: format!("42000{:023}", fastrand::u64(..)),
            prepay_id: format!("wx{}", random_text(32)),
            paid_at: None,
        });
        trade.still_open()?;
        Failure::INVALID_REQUEST.unless(trade.prepay == prepay)?;
        Ok(json!({ "prepay_id": trade.prepay_id }))
    }

    pub fn trade(&mut self, trade_no: &str) -> Result<&mut Trade, Failure> {
        self.trades.get_mut(trade_no).ok_or(Failure::ORDER_NOT_EXIST)
    }

    pub fn close(&mut self, trade_no: &str) -> Result<Value, Failure> {
        let trade = self.trade(trade_no)?;
        Failure::ORDER_PAID.unless(trade.paid_at.is_none())?;
        trade.state = "CLOSED";
        Ok(Value::Null)
    }

    /// The buyer confirms a payment sheet, of a mini-program or of an app. WeChat leaves at least a minute to pay
    /// whatever `time_expire` says, which is longer than any test, so only closing the trade stops a payment.
    pub fn pay(&mut self, sheet: &Value) -> Result<Trade, Failure> {
        let field = |name| sheet[name].as_str().ok_or(Failure::PARAM_ERROR);
        let (signed_id, prepay_id, signature) = if let Ok(package) = field("package") {
            Failure::PARAM_ERROR.unless(field("signType")? == "RSA")?;
            (package, package.strip_prefix("prepay_id=").ok_or(Failure::PARAM_ERROR)?, field("paySign")?)
        } else {
            Failure::PARAM_ERROR.unless(field("partnerId")? == MCH_ID && field("packageValue")? == "Sign=WXPay")?;
            (field("prepayId")?, field("prepayId")?, field("sign")?)
        };
        let trade = self.trades.values_mut().find(|trade| trade.prepay_id == prepay_id);
        let trade = trade.ok_or(Failure::ORDER_NOT_EXIST)?;
        let app_id = field("appId").unwrap_or(APP_ID);
        let message = format!("{app_id}\n{}\n{}\n{signed_id}\n", field("timeStamp")?, field("nonceStr")?);
        Failure::SIGN_ERROR.unless(app_id == trade.prepay.appid && merchant_signed(&message, signature))?;
        trade.still_open()?;
        (trade.state, trade.paid_at) = ("SUCCESS", Some(now_in_china()));
        Ok(trade.clone())
    }

    /// One refund number pays once, however often it is sent.
    pub fn refund(&mut self, request: RefundRequest) -> Result<Value, Failure> {
        if let Ok(known) = self.known_refund(&request.out_refund_no) {
            return Failure::INVALID_REQUEST.unless(known.request == request).map(|()| known.to_json());
        }
        let paid = |trade: &&mut Trade| trade.paid_at.is_some() && trade.transaction_id == request.transaction_id;
        let trade = self.trades.values_mut().find(paid).ok_or(Failure::RESOURCE_NOT_EXISTS)?;
        let earlier = self.refunds.iter().filter(|refund| refund.request.transaction_id == request.transaction_id);
        let asked = request.amount.refund + earlier.map(|refund| refund.request.amount.refund).sum::<i64>();
        let total = trade.prepay.amount.total;
        Failure::INVALID_REQUEST.unless(request.amount.total == total && asked <= total)?;
        trade.state = "REFUND";
        let refund = Refund { request, status: "PROCESSING", id: format!("50000{:024}", fastrand::u64(..)) };
        self.refunds.push(refund.clone());
        Ok(refund.to_json())
    }

    pub fn known_refund(&self, refund_no: &str) -> Result<&Refund, Failure> {
        self.refunds.iter().find(|refund| refund.request.out_refund_no == refund_no).ok_or(Failure::RESOURCE_NOT_EXISTS)
    }
}

impl Trade {
    fn still_open(&self) -> Result<(), Failure> {
        Failure::ORDER_PAID.unless(self.paid_at.is_none())?;
        Failure::ORDER_CLOSED.unless(self.state != "CLOSED")
    }

    /// As queries and notifications describe it. Every buyer has a coupon of one fen, so `payer_total` is a trap.
    pub fn to_json(&self) -> Value {
        let Prepay { appid, out_trade_no, amount, payer, .. } = &self.prepay;
        let mut trade =
            json!({ "appid": appid, "mchid": MCH_ID, "out_trade_no": out_trade_no, "trade_state": self.state });
        if let Some(paid_at) = &self.paid_at {
            trade["transaction_id"] = json!(self.transaction_id);
            trade["success_time"] = json!(paid_at);
            trade["payer"] = json!({ "openid": payer.as_ref().map_or("o-app-user", |payer| &payer.openid) });
            trade["amount"] = json!({ "total": amount.total, "payer_total": amount.total - 1, "currency": "CNY" });
        }
        trade
    }
}

impl Refund {
    pub fn to_json(&self) -> Value {
        let RefundRequest { transaction_id, out_refund_no, amount, .. } = &self.request;
        let mut refund = json!({
            "refund_id": self.id,
            "out_refund_no": out_refund_no,
            "transaction_id": transaction_id,
            "status": self.status,
            "amount": { "total": amount.total, "refund": amount.refund, "currency": "CNY" },
        });
        if self.status == "SUCCESS" {
            refund["success_time"] = json!(now_in_china());
        }
        refund
    }
}

pub fn now_in_china() -> String {
    format!("{:.0}", Timestamp::now().display_with_offset(Offset::constant(8)))
}
