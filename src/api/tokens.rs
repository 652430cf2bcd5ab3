//! Buyers' tokens: HS256 under the shop's secret, or RS256 and ES256 from its own login service.

use std::time::Duration;

use aws_lc_rs::hmac;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use jsonwebtoken::{EncodingKey, Header};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::{Value, json};

use super::PublicKeys;
use crate::model::{Buyer, Code, Error, Result, Time, limits};

/// For an issuer whose clock is ahead.
const LEEWAY_S: f64 = 60.0;

pub struct Tokens {
    signing: Option<EncodingKey>,
    secrets: Vec<hmac::Key>,
    public_keys: Option<PublicKeys>,
    lifetime: Duration,
}

#[derive(Deserialize)]
struct Claims {
    sub: Value,
    exp: f64,
    nbf: Option<f64>,
    openid: Option<String>,
    grants: Option<Vec<String>>,
}

impl Tokens {
    /// The first secret signs, and all are accepted.
    pub fn new(secrets: &[SecretString], public_keys: Option<PublicKeys>, lifetime: Duration) -> Self {
        let bytes = || secrets.iter().map(|secret| secret.expose_secret().as_bytes());
        let secrets = bytes().map(|secret| hmac::Key::new(hmac::HMAC_SHA256, secret)).collect();
        Self { signing: bytes().next().map(EncodingKey::from_secret), secrets, public_keys, lifetime }
    }

    /// The token, and when it expires.
    pub fn issue(&self, buyer: &str, openid: Option<&str>) -> Result<(String, Time)> {
        if !limits::is_buyer_id(buyer) {
            return Err(Error::invalid("buyer", format_args!("must have 1 to {} bytes", limits::BUYER_BYTES)));
        }
        let key = self.signing.as_ref().ok_or(Error::new(Code::NotConfigured, "FLASHSALE_JWT_SECRET is not set"))?;
        let exp = (Time::now() + self.lifetime).0 / 1000;
        let mut claims = json!({"sub": buyer, "exp": exp});
        if let Some(openid) = openid {
            claims["openid"] = openid.into();
        }
        let token = jsonwebtoken::encode(&Header::default(), &claims, key);
        Ok((token.map_err(|error| Error::unavailable(error.to_string()))?, Time(exp * 1000)))
    }

    pub fn verify(&self, token: &[u8]) -> Result<Buyer> {
        let claims: Claims = match (self.signed_with_secret(token), &self.public_keys) {
            (Some(json), _) => serde_json::from_slice(&json).map_err(invalid)?,
            (None, Some(keys)) => keys.claims(token).map_err(invalid)?,
            (None, None) => return Err(invalid("it is not a JWT signed with this shop's secret")),
        };
        claims.buyer(Time::now().0 as f64 / 1000.0)
    }

    /// The claims of an HS256 token. Its header is not read: whoever has the secret may sign what they like, and
    /// nobody else gets past the signature. A JWT library would parse four times, on every request.
    fn signed_with_secret(&self, token: &[u8]) -> Option<Vec<u8>> {
        let (signed, signature) = str::from_utf8(token).ok()?.rsplit_once('.')?;
        let mut tag = [0; 33];
        let length = URL_SAFE_NO_PAD.decode_slice(signature, &mut tag).ok()?;
        self.secrets.iter().find(|key| hmac::verify(key, signed.as_bytes(), &tag[..length]).is_ok())?;
        URL_SAFE_NO_PAD.decode(signed.split_once('.')?.1).ok()
    }
}

impl Claims {
    fn buyer(self, now_s: f64) -> Result<Buyer> {
        if self.exp < now_s.floor() {
            return Err(Error::new(Code::TokenExpired, "the token has expired"));
        }
        if self.nbf.is_some_and(|nbf| nbf > now_s + LEEWAY_S) {
            return Err(invalid("it is not valid yet"));
        }
        let id = match self.sub {
            Value::String(id) if limits::is_buyer_id(&id) => id,
            Value::Number(id) if !id.is_f64() => id.to_string(),
            _ => return Err(invalid("`sub` must be a string of 1 to 64 bytes, or an integer")),
        };
        let openid = self.openid.filter(|openid| (1..=limits::KEY_BYTES).contains(&openid.len()));
        Ok(Buyer { id, openid, grants: self.grants.unwrap_or_default() })
    }
}

fn invalid(complaint: impl std::fmt::Display) -> Error {
    Error::new(Code::TokenInvalid, format!("the token is refused: {complaint}"))
}
