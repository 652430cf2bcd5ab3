//! Holds signing, verifying and decrypting against what WeChat Pay's own SDK did with the same inputs.

use clap::{Args, Command, FromArgMatches};
use jiff::Timestamp;
use reqwest::header::HeaderMap;
use serde_json::{Value, json};

use super::crypto::Stamp;
use super::prepay::sheet;
use super::{Pay, Payer, Prepay, Refund, Settings};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/wechat");

fn vectors() -> Value {
    serde_json::from_str(include_str!("../../tests/fixtures/wechat/vectors.json")).unwrap()
}

fn pay() -> Pay {
    let flags = [
        "test",
        "--wechat-app-id=wx0000000000000001",
        "--wechat-native-app-id=wx0000000000000002",
        "--wechat-mch-id=1900000109",
        "--wechat-mch-serial=3775B6A45ACD588826D15E583A95F5DD00000001",
        &format!("--wechat-mch-key-file={FIXTURES}/merchant_key.pem"),
        "--wechat-api-v3-key=test-only-api-v3-key-0123456789a",
        &format!(
            "--wechat-platform-keys=5157f09efdc096de15ebe81a47057a7232f1b8e1={FIXTURES}/certificate.pem,\
             PUB_KEY_ID_0119000001092027010200000000000001={FIXTURES}/platform_public.pem"
        ),
        "--wechat-notify-url=https://shop.example/notify",
        "--wechat-trade-prefix=test-",
        "--wechat-pay-url=http://127.0.0.1",
    ];
    let matches = Settings::augment_args(Command::new("test")).get_matches_from(flags);
    Settings::from_arg_matches(&matches).unwrap().pay().unwrap().unwrap()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn cases(name: &str) -> Vec<Value> {
    let cases = vectors()[name].as_array().unwrap().clone();
    assert!(!cases.is_empty());
    cases
}

fn headers(case: &Value) -> HeaderMap {
    let headers = case["headers"].as_object().unwrap();
    headers.iter().map(|(name, value)| (name.parse().unwrap(), text(value).parse().unwrap())).collect()
}

fn recorded_at() -> Timestamp {
    Timestamp::from_second(vectors()["now"].as_i64().unwrap()).unwrap()
}

fn mini_program() -> Payer {
    Payer::MiniProgram { openid: "o-test-buyer".into() }
}

#[test]
fn requests_are_signed_as_the_sdk_signs_them() {
    let pay = pay();
    for request in cases("requests") {
        let expected = text(&request["authorization"]);
        let quoted: Vec<_> = expected.split('"').collect();
        let stamp = Stamp { nonce: quoted[3].into(), seconds: quoted[5].into() };
        let [method, target, body] = ["method", "target", "body"].map(|field| text(&request[field]));
        assert_eq!(pay.api.merchant.authorization(method, target, body, &stamp), expected);
    }
}

#[test]
fn request_bodies_have_the_fields_that_the_sdk_sends() {
    let (pay, requests) = (pay(), cases("requests"));
    let sent = |index: usize| serde_json::from_str::<Value>(text(&requests[index]["body"])).unwrap();
    for (index, payer) in [mini_program(), Payer::App].iter().enumerate() {
        let prepay = Prepay {
            sn: 1234567890123456789,
            payer,
            description: "限量球鞋 \"42\" <红>",
            amount: 19900,
            currency: "CNY",
            expires_at_ms: 1_800_000_000_999,
        };
        assert_eq!(pay.prepay_body(pay.app_id_for(payer).unwrap(), prepay).unwrap(), sent(index));
    }
    let transaction_id = "4200000001202701020000000001";
    let refund = Refund { refund_id: 7, transaction_id, amount: 900, paid: 19900, currency: "CNY", reason: "缺货" };
    assert_eq!(pay.refund_body(refund), sent(2));
}

#[test]
fn the_mini_program_sheet_is_the_sdks() {
    let mut vectors = vectors();
    let mut expected = vectors["mini_program_sheet"].take();
    // The SDK's sheet also serves web pages. `wx.requestPayment` knows its own app id.
    let app_id = expected.as_object_mut().unwrap().remove("appId").unwrap();
    let stamp = Stamp { seconds: text(&expected["timeStamp"]).into(), nonce: text(&expected["nonceStr"]).into() };
    let ours = sheet(&pay().api.merchant, &mini_program(), text(&app_id), text(&vectors["prepay_id"]), &stamp);
    assert_eq!(ours, expected);
}

#[test]
fn the_app_sheet_is_the_sdks() {
    let vectors = vectors();
    let expected = &vectors["app_sheet"];
    let stamp = Stamp { seconds: text(&expected["timestamp"]).into(), nonce: text(&expected["noncestr"]).into() };
    let ours = sheet(&pay().api.merchant, &Payer::App, text(&expected["appid"]), text(&vectors["prepay_id"]), &stamp);
    let names = [("partnerId", "partnerid"), ("prepayId", "prepayid"), ("packageValue", "package"), ("sign", "sign")];
    for (our_name, their_name) in names {
        assert_eq!(text(&ours[our_name]), text(&expected[their_name]));
    }
}

#[test]
fn replies_are_trusted_exactly_when_the_sdk_trusts_them() {
    let pay = pay();
    for reply in cases("replies") {
        let verdict = pay.api.platform.verify(&headers(&reply), text(&reply["body"]).as_bytes(), recorded_at());
        assert_eq!(reply["accepted"], verdict.is_ok(), "{}: {verdict:?}", reply["name"]);
    }
}

#[test]
fn notifications_are_read_as_the_sdk_reads_them() {
    let pay = pay();
    for case in cases("notifications") {
        let paid = pay.notification_at(&headers(&case), text(&case["body"]).as_bytes(), recorded_at());
        let read = paid.as_ref().map_or(Value::Null, |paid| {
            json!({
                "trade_no": paid.trade_no,
                "transaction_id": paid.transaction_id,
                "openid": paid.openid,
                "amount": paid.amount,
                "currency": paid.currency,
                "paid_at_ms": paid.paid_at_ms,
            })
        });
        assert_eq!(read, case["read"], "{}: {paid:?}", case["name"]);
    }
}
