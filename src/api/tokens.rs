//! Buyers' tokens: HS256 under the shop's secret, or RS256 and ES256 from its own login service.

use std::time::Duration;

use anyhow::{Context, ensure};
use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, AlgorithmFamily, DecodingKey, EncodingKey, Header, Validation};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::model::{Buyer, Code, Error, Result, Time, limits};

/// For an issuer whose clock is ahead.
const LEEWAY_S: u64 = 60;

pub struct Tokens {
    signing: Option<EncodingKey>,
    accepted: Vec<(DecodingKey, Validation)>,
    lifetime: Duration,
}

pub struct PublicKeys(Vec<(DecodingKey, Validation)>);

#[derive(Deserialize)]
struct Claims {
    sub: Value,
    openid: Option<String>,
    grants: Option<Vec<String>>,
}

impl Tokens {
    /// The first secret signs, and all are accepted.
    pub fn new(secrets: &[SecretString], public_keys: Option<PublicKeys>, lifetime: Duration) -> Self {
        let secrets = || secrets.iter().map(|secret| secret.expose_secret().as_bytes());
        let shared = secrets().map(|secret| (DecodingKey::from_secret(secret), validation(Algorithm::HS256)));
        let accepted = shared.chain(public_keys.into_iter().flat_map(|keys| keys.0)).collect();
        Self { signing: secrets().next().map(EncodingKey::from_secret), accepted, lifetime }
    }

    /// The token, and when it expires.
    pub fn issue(&self, buyer: &str, openid: Option<&str>) -> Result<(String, Time)> {
        if !is_buyer_id(buyer) {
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
        let mut complaint = "its signature is not accepted".to_owned();
        for (key, validation) in &self.accepted {
            match jsonwebtoken::decode::<Claims>(token, key, validation).map_err(|error| error.into_kind()) {
                Ok(token) => return token.claims.buyer(),
                Err(ErrorKind::InvalidSignature | ErrorKind::InvalidAlgorithm) => {}
                Err(ErrorKind::ExpiredSignature) => {
                    return Err(Error::new(Code::TokenExpired, "the token has expired"));
                }
                Err(other) => complaint = explained(&other),
            }
        }
        Err(invalid(&complaint))
    }
}

impl Claims {
    fn buyer(self) -> Result<Buyer> {
        let id = match self.sub {
            Value::String(id) if is_buyer_id(&id) => id,
            Value::Number(id) if !id.is_f64() => id.to_string(),
            _ => return Err(invalid("`sub` must be a string of 1 to 64 bytes, or an integer")),
        };
        let openid = self.openid.filter(|openid| (1..=limits::KEY_BYTES).contains(&openid.len()));
        Ok(Buyer { id, openid, grants: self.grants.unwrap_or_default() })
    }
}

impl PublicKeys {
    /// `file` is a JWKS, or PEM public keys one after another.
    pub fn new(file: &str, issuer: &str, audience: &str) -> anyhow::Result<Self> {
        ensure!(!file.contains("PRIVATE KEY"), "it has a private key; give it the public ones only");
        let keys: Vec<_> = if file.trim_start().starts_with('{') {
            signing_keys(&serde_json::from_str(file)?)?
        } else {
            let pems = file.split("-----BEGIN").skip(1).map(|rest| format!("-----BEGIN{rest}").into_bytes());
            pems.map(|pem| DecodingKey::from_rsa_pem(&pem).or_else(|_| DecodingKey::from_ec_pem(&pem)))
                .collect::<Result<_, _>>()?
        };
        ensure!(!keys.is_empty(), "expected RSA or P-256 public keys, as a JWKS or in PEM");
        let checked = |key: DecodingKey| {
            let algorithms = [(AlgorithmFamily::Rsa, Algorithm::RS256), (AlgorithmFamily::Ec, Algorithm::ES256)];
            let (_, algorithm) = algorithms
                .into_iter()
                .find(|(family, _)| *family == key.family())
                .context("expected RSA or EC keys")?;
            let mut validation = validation(algorithm);
            validation.validate_aud = true;
            validation.set_required_spec_claims(&["exp", "iss", "aud"]);
            validation.set_issuer(&[issuer]);
            validation.set_audience(&[audience]);
            Ok((key, validation))
        };
        keys.into_iter().map(checked).collect::<anyhow::Result<_>>().map(Self)
    }
}

/// A login service also publishes keys for encryption and for other algorithms, which are passed over.
fn signing_keys(jwks: &Value) -> anyhow::Result<Vec<DecodingKey>> {
    let usable = |key: &&Value| key["use"] != "enc" && (key["kty"] == "RSA" || key["crv"] == "P-256");
    let keys = jwks["keys"].as_array().into_iter().flatten().filter(usable);
    keys.map(|key| Ok(DecodingKey::from_jwk(&Jwk::deserialize(key)?)?)).collect()
}

fn validation(algorithm: Algorithm) -> Validation {
    let mut validation = Validation::new(algorithm);
    (validation.validate_aud, validation.validate_nbf) = (false, true);
    // The second takes the leeway back from `exp`.
    (validation.leeway, validation.reject_tokens_expiring_in_less_than) = (LEEWAY_S, LEEWAY_S);
    validation
}

fn explained(error: &ErrorKind) -> String {
    match error {
        ErrorKind::MissingRequiredClaim(claim) => format!("it has no `{claim}`"),
        ErrorKind::InvalidIssuer => "it is from another issuer".into(),
        ErrorKind::InvalidAudience => "it is for another audience".into(),
        ErrorKind::ImmatureSignature => "it is not valid yet".into(),
        ErrorKind::Json(error) if error.is_data() => error.to_string(),
        _ => "it is not a well-formed JWT".into(),
    }
}

fn is_buyer_id(id: &str) -> bool {
    (1..=limits::BUYER_BYTES).contains(&id.len())
}

fn invalid(complaint: &str) -> Error {
    Error::new(Code::TokenInvalid, format!("the token is refused: {complaint}"))
}
