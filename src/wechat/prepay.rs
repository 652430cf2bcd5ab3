//! Opens a trade, and signs what the buyer's device needs to show WeChat's payment sheet.

use jiff::Timestamp;
use jiff::tz::Offset;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::api::fit;
use super::crypto::{Merchant, Stamp};
use super::{Error, Pay};

const MAX_DESCRIPTION_BYTES: usize = 127;
const CHINA: Offset = Offset::constant(8);

/// Where the buyer pays.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Payer {
    MiniProgram { openid: String },
    App,
}

/// WeChat refuses a second prepay for an order unless all of this is the same as in the first.
#[derive(Debug, Clone, Copy)]
pub struct Prepay<'a> {
    pub sn: u64,
    pub payer: &'a Payer,
    pub description: &'a str,
    pub amount: i64,
    pub currency: &'a str,
    pub expires_at_ms: i64,
}

#[derive(Deserialize)]
struct Prepaid {
    prepay_id: String,
}

impl Pay {
    /// The parameters for `wx.requestPayment` or the native SDK. A buyer is waiting, so over the rate limit
    /// this is `Busy` at once.
    pub async fn prepay(&self, prepay: Prepay<'_>) -> Result<Value, Error> {
        let app_id = self.app_id_for(prepay.payer)?;
        let body = self.prepay_body(app_id, prepay)?;
        let target = match prepay.payer {
            Payer::MiniProgram { .. } => "/v3/pay/transactions/jsapi",
            Payer::App => "/v3/pay/transactions/app",
        };
        self.limits.prepay.check().map_err(|_| Error::Busy)?;
        let Prepaid { prepay_id } = self.api.post(target, &body).await?;
        Ok(sheet(&self.api.merchant, prepay.payer, app_id, &prepay_id, &Stamp::now()))
    }

    /// The app id under which this payer pays, or a refusal if the shop has not set one.
    pub fn app_id_for(&self, payer: &Payer) -> Result<&str, Error> {
        let (app_id, setting) = match payer {
            Payer::MiniProgram { .. } => (&self.app_id, "FLASHSALE_WECHAT_APP_ID"),
            Payer::App => (&self.native_app_id, "FLASHSALE_WECHAT_NATIVE_APP_ID"),
        };
        app_id.as_deref().ok_or_else(|| Error::refused("NO_APP_ID", format!("{setting} is not set")))
    }

    pub(super) fn prepay_body(&self, app_id: &str, prepay: Prepay) -> Result<Value, Error> {
        let trade_no = self.trade_no(prepay.sn);
        let description = fit(prepay.description, MAX_DESCRIPTION_BYTES);
        let expires_at = Timestamp::from_second(prepay.expires_at_ms / 1000)
            .map_err(|_| Error::refused("PARAM_ERROR", "the time to pay by is out of range"))?;
        let mut body = json!({
            "appid": app_id,
            "mchid": self.api.merchant.id,
            "description": if description.is_empty() { &trade_no } else { &description },
            "out_trade_no": trade_no,
            "time_expire": expires_at.display_with_offset(CHINA).to_string(),
            "notify_url": self.notify_url.as_str(),
            "amount": { "total": prepay.amount, "currency": prepay.currency },
        });
        if let Payer::MiniProgram { openid } = prepay.payer {
            body["payer"] = json!({ "openid": openid });
        }
        Ok(body)
    }
}

pub(super) fn sheet(merchant: &Merchant, payer: &Payer, app_id: &str, prepay_id: &str, stamp: &Stamp) -> Value {
    let Stamp { seconds, nonce } = stamp;
    match payer {
        Payer::MiniProgram { .. } => {
            let package = format!("prepay_id={prepay_id}");
            json!({
                "timeStamp": seconds,
                "nonceStr": nonce,
                "package": package,
                "signType": "RSA",
                "paySign": merchant.sign(&[app_id, seconds, nonce, &package]),
            })
        }
        Payer::App => json!({
            "appId": app_id,
            "partnerId": merchant.id,
            "prepayId": prepay_id,
            "packageValue": "Sign=WXPay",
            "timeStamp": seconds,
            "nonceStr": nonce,
            "sign": merchant.sign(&[app_id, seconds, nonce, prepay_id]),
        }),
    }
}
