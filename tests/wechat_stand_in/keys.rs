//! WeChat's side of the cryptography. It shares no code with the product, so that a mistake cannot cancel out.

use std::collections::HashMap;

use aws_lc_rs::aead::{AES_256_GCM, Aad, LessSafeKey, Nonce, UnboundKey};
use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{RSA_PKCS1_2048_8192_SHA256, RSA_PKCS1_SHA256, RsaKeyPair, UnparsedPublicKey};
use axum::http::{HeaderMap, HeaderName, request};
use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{API_V3_KEY, MCH_ID, MCH_SERIAL};

pub const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/wechat");

#[derive(Clone, Copy)]
pub struct Signer {
    pub serial: &'static str,
    key_file: &'static str,
}

impl Signer {
    pub const PUBLIC_KEY: Self = Self { serial: "PUB_KEY_ID_0119000001092027", key_file: "platform_key.pem" };
    pub const CERTIFICATE: Self =
        Self { serial: "5157F09EFDC096DE15EBE81A47057A7232F1B8E1", key_file: "certificate_key.pem" };
    /// Names WeChat's key, and signs with another.
    pub const FORGER: Self = Self { serial: Self::PUBLIC_KEY.serial, key_file: "merchant_key.pem" };

    /// The headers that vouch for a reply or a notification.
    pub fn headers(self, body: &str, at: Timestamp) -> HeaderMap {
        let (seconds, nonce) = (at.as_second().to_string(), random_text(32));
        let key = RsaKeyPair::from_pkcs8(&der(self.key_file)).unwrap();
        let mut signature = vec![0; key.public_modulus_len()];
        let message = format!("{seconds}\n{nonce}\n{body}\n");
        key.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), message.as_bytes(), &mut signature).unwrap();
        [
            ("wechatpay-serial", self.serial.to_owned()),
            ("wechatpay-timestamp", seconds),
            ("wechatpay-nonce", nonce),
            ("wechatpay-signature", BASE64_STANDARD.encode(signature)),
            ("content-type", "application/json".to_owned()),
        ]
        .into_iter()
        .map(|(name, value)| (HeaderName::from_static(name), value.parse().unwrap()))
        .collect()
    }
}

/// Spoils a signature as WeChat does now and then, to see whether the merchant verifies at all.
pub fn make_probe(headers: &mut HeaderMap) {
    let probe = format!("WECHATPAY/SIGNTEST/{}", headers["wechatpay-signature"].to_str().unwrap());
    headers.insert("wechatpay-signature", probe.parse().unwrap());
}

pub fn merchant_signed(message: &str, signature: &str) -> bool {
    let key = UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, der("merchant_public.pem"));
    BASE64_STANDARD.decode(signature).is_ok_and(|signature| key.verify(message.as_bytes(), &signature).is_ok())
}

/// Whether the `Authorization` header is the merchant's, recent, and made for exactly this request.
pub fn authorized(request: &request::Parts, body: &str) -> Option<bool> {
    let list = request.headers.get("authorization")?.to_str().ok()?.strip_prefix("WECHATPAY2-SHA256-RSA2048 ")?;
    let fields: HashMap<_, _> =
        list.split(',').map(|field| field.strip_suffix('"')?.split_once("=\"")).collect::<Option<_>>()?;
    let (seconds, nonce) = (fields.get("timestamp")?, fields.get("nonce_str")?);
    let message = format!("{}\n{}\n{seconds}\n{nonce}\n{body}\n", request.method, request.uri);
    Some(
        (*fields.get("mchid")?, *fields.get("serial_no")?) == (MCH_ID, MCH_SERIAL)
            && Timestamp::now().as_second().abs_diff(seconds.parse().ok()?) < 300
            && merchant_signed(&message, fields.get("signature")?),
    )
}

/// The `resource` of a notification.
pub fn encrypt(transaction: &Value) -> Value {
    let key = LessSafeKey::new(UnboundKey::new(&AES_256_GCM, API_V3_KEY.as_bytes()).unwrap());
    let (nonce, mut text) = (random_text(12), transaction.to_string().into_bytes());
    let once = Nonce::try_assume_unique_for_key(nonce.as_bytes()).unwrap();
    key.seal_in_place_append_tag(once, Aad::from("transaction"), &mut text).unwrap();
    json!({
        "original_type": "transaction",
        "algorithm": "AEAD_AES_256_GCM",
        "associated_data": "transaction",
        "nonce": nonce,
        "ciphertext": BASE64_STANDARD.encode(text),
    })
}

pub fn random_text(length: usize) -> String {
    std::iter::repeat_with(fastrand::alphanumeric).take(length).collect()
}

fn der(file: &str) -> Vec<u8> {
    let pem = std::fs::read_to_string(format!("{FIXTURES}/{file}")).unwrap();
    BASE64_STANDARD.decode(pem.lines().filter(|line| !line.starts_with("-----")).collect::<String>()).unwrap()
}
