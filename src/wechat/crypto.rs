//! The three keys of WeChat Pay: ours to sign, WeChat's to verify, and a shared one to decrypt.
//!
//! Everything signed is a list of lines, each ended by a newline, under RSA PKCS#1 v1.5 with SHA-256.

use anyhow::{Context, bail, ensure};
use aws_lc_rs::aead::{AES_256_GCM, Aad, LessSafeKey, Nonce, UnboundKey};
use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{ParsedPublicKey, RSA_PKCS1_2048_8192_SHA256, RSA_PKCS1_SHA256, RsaKeyPair};
use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use reqwest::header::HeaderMap;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, SubjectPublicKeyInfoDer};
use rustls::server::ParsedCertificate;

const TOLERANCE_SECONDS: u64 = 300;

fn message(lines: &[&[u8]]) -> Vec<u8> {
    lines.iter().flat_map(|line| line.iter().chain(b"\n")).copied().collect()
}

/// The time and the random text that make a signature unique.
pub struct Stamp {
    pub seconds: String,
    pub nonce: String,
}

impl Stamp {
    pub fn now() -> Self {
        let nonce = std::iter::repeat_with(fastrand::alphanumeric).take(32).collect();
        Self { seconds: Timestamp::now().as_second().to_string(), nonce }
    }
}

/// The shop as WeChat Pay knows it.
pub struct Merchant {
    pub id: String,
    serial: String,
    key: RsaKeyPair,
}

impl Merchant {
    pub fn new(id: &str, serial: &str, key_pem: &[u8]) -> anyhow::Result<Self> {
        let key = match PrivateKeyDer::from_pem_slice(key_pem) {
            Ok(PrivateKeyDer::Pkcs8(der)) => RsaKeyPair::from_pkcs8(der.secret_pkcs8_der()),
            Ok(PrivateKeyDer::Pkcs1(der)) => RsaKeyPair::from_der(der.secret_pkcs1_der()),
            _ => bail!("it is not a private key in PEM form, such as apiclient_key.pem"),
        };
        let key = key.context("it is not an RSA key of at least 2048 bits")?;
        Ok(Self { id: id.to_owned(), serial: serial.to_owned(), key })
    }

    pub fn sign(&self, lines: &[&str]) -> String {
        let lines: Vec<_> = lines.iter().map(|line| line.as_bytes()).collect();
        let mut signature = vec![0; self.key.public_modulus_len()];
        self.key
            .sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), &message(&lines), &mut signature)
            .expect("the key was checked when it was read, and the buffer has its size");
        BASE64_STANDARD.encode(signature)
    }

    /// The `Authorization` header of a request. `target` is the path with its query.
    pub fn authorization(&self, method: &str, target: &str, body: &str, Stamp { seconds, nonce }: &Stamp) -> String {
        let (id, serial, signature) = (&self.id, &self.serial, self.sign(&[method, target, seconds, nonce, body]));
        format!(
            "WECHATPAY2-SHA256-RSA2048 mchid=\"{id}\",nonce_str=\"{nonce}\",timestamp=\"{seconds}\",\
             serial_no=\"{serial}\",signature=\"{signature}\""
        )
    }
}

/// A key that WeChat signs with: a WeChat Pay public key, or a platform certificate.
pub struct PlatformKey {
    serial: String,
    key: ParsedPublicKey,
}

impl PlatformKey {
    pub fn new(serial: &str, pem: &[u8]) -> anyhow::Result<Self> {
        let public_key = match CertificateDer::from_pem_slice(pem) {
            Ok(certificate) => ParsedCertificate::try_from(&certificate)?.subject_public_key_info(),
            Err(_) => SubjectPublicKeyInfoDer::from_pem_slice(pem)
                .ok()
                .context("it is neither a public key nor a certificate in PEM form")?,
        };
        let key = ParsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, public_key).context("it is not an RSA key")?;
        Ok(Self { serial: serial.to_owned(), key })
    }

    /// Tools print a certificate's serial in either case, with or without leading zeros.
    pub fn has_serial(&self, serial: &str) -> bool {
        self.serial.trim_start_matches('0').eq_ignore_ascii_case(serial.trim_start_matches('0'))
    }
}

/// All of WeChat's keys. While a merchant changes keys, notifications come signed with either.
pub struct Platform(Vec<PlatformKey>);

impl Platform {
    pub fn new(mut keys: Vec<PlatformKey>) -> anyhow::Result<Self> {
        ensure!(!keys.is_empty(), "there is no WeChat Pay key to verify with");
        keys.sort_by_key(|key| !key.serial.starts_with("PUB_KEY_ID_"));
        Ok(Self(keys))
    }

    /// The key that we ask WeChat to sign its replies with: a public key if there is one, as those do not expire.
    pub fn preferred_serial(&self) -> &str {
        &self.0[0].serial
    }

    /// Checks that WeChat signed this reply or notification, and did so just now.
    pub fn verify(&self, headers: &HeaderMap, body: &[u8], now: Timestamp) -> Result<(), String> {
        let header =
            |name| headers.get(name).and_then(|value| value.to_str().ok()).ok_or(format!("it has no {name} header"));
        let (serial, signature) = (header("Wechatpay-Serial")?, header("Wechatpay-Signature")?);
        let (seconds, nonce) = (header("Wechatpay-Timestamp")?, header("Wechatpay-Nonce")?);
        if signature.starts_with("WECHATPAY/SIGNTEST/") {
            return Err("it is a probe by which WeChat checks that signatures are verified".into());
        }
        if !seconds.parse().is_ok_and(|seconds| now.as_second().abs_diff(seconds) < TOLERANCE_SECONDS) {
            return Err("its timestamp is not within five minutes of this server's clock".into());
        }
        let Some(PlatformKey { key, .. }) = self.0.iter().find(|key| key.has_serial(serial)) else {
            return Err(format!("its key {serial:.64} is not in FLASHSALE_WECHAT_PLATFORM_KEYS"));
        };
        let message = message(&[seconds.as_bytes(), nonce.as_bytes(), body]);
        match BASE64_STANDARD.decode(signature) {
            Ok(signature) if key.verify_sig(&message, &signature).is_ok() => Ok(()),
            _ => Err("its signature is wrong".into()),
        }
    }
}

/// The APIv3 key, under which notifications are encrypted.
pub struct ApiV3Key(LessSafeKey);

impl ApiV3Key {
    pub fn new(key: &str) -> anyhow::Result<Self> {
        let unbound = UnboundKey::new(&AES_256_GCM, key.as_bytes()).ok();
        Ok(Self(LessSafeKey::new(unbound.with_context(|| format!("it has {} bytes instead of 32", key.len()))?)))
    }

    /// Only the ciphertext is base64; the nonce and the associated data are used as they are.
    pub fn decrypt(&self, nonce: &str, associated_data: &str, ciphertext: &str) -> Option<Vec<u8>> {
        let nonce = Nonce::try_assume_unique_for_key(nonce.as_bytes()).ok()?;
        let mut buffer = BASE64_STANDARD.decode(ciphertext).ok()?;
        Some(self.0.open_in_place(nonce, Aad::from(associated_data), &mut buffer).ok()?.to_vec())
    }
}
