//! The other tests rely on the stand-in to object. Here the adapter is used wrongly, to show that it does.

use clap::{Args, Command, FromArgMatches};
use flashsale::wechat::{Error, Pay, Payer, Prepay, Refund, Settings};

use crate::support::*;
use crate::wechat_stand_in::{Failure, WeChat};

const PREPAY: Prepay =
    Prepay { sn: 1, payer: &Payer::App, description: "Tea", amount: 100, currency: "CNY", expires_at_ms: 4 << 40 };

fn adapter(wechat: &WeChat, key_file: &str) -> Pay {
    let flag = |(name, value): (String, String)| {
        let name = name.replace("FLASHSALE_", "").replace('_', "-").to_lowercase();
        format!("--{name}={}", value.replace("merchant_key.pem", key_file))
    };
    let command = Settings::augment_args(Command::new("test").no_binary_name(true));
    let matches = command.get_matches_from(wechat.settings().into_iter().map(flag));
    Settings::from_arg_matches(&matches).unwrap().pay().unwrap().unwrap()
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, Error>, Failure(_, expected): Failure) {
    assert!(matches!(&result, Err(Error::Refused { code, .. }) if code == expected), "{result:?}");
}

#[tokio::test]
async fn it_objects_to_a_wrong_key_a_changed_prepay_an_edited_sheet_and_too_large_a_refund() {
    let wechat = WeChat::start().await;
    let pay = adapter(&wechat, "merchant_key.pem");

    assert_refused(adapter(&wechat, "certificate_key.pem").prepay(PREPAY).await, Failure::SIGN_ERROR);
    let sheet = pay.prepay(PREPAY).await.unwrap();
    assert_refused(pay.prepay(Prepay { amount: 99, ..PREPAY }).await, Failure::INVALID_REQUEST);

    let mut edited = sheet.clone();
    edited["nonceStr"] = json!("another");
    assert_eq!(wechat.pay(&edited).unwrap_err(), Failure::SIGN_ERROR);

    let transaction_id = &wechat.pay(&sheet).unwrap().transaction_id;
    let refund = Refund { refund_id: 1, transaction_id, amount: 60, paid: 100, currency: "CNY", reason: "" };
    pay.refund(refund).await.unwrap();
    assert_refused(pay.refund(Refund { refund_id: 2, ..refund }).await, Failure::INVALID_REQUEST);
    assert_eq!(wechat.mistakes().len(), 3);
}
