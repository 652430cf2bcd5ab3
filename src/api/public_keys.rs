//! The keys of the shop's own login service, for RS256 and ES256 tokens.

use anyhow::{Context, ensure};
use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, AlgorithmFamily, DecodingKey, Validation};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub struct PublicKeys(Vec<(DecodingKey, Validation)>);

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
            let mut validation = Validation::new(algorithm);
            validation.validate_exp = false;
            validation.set_required_spec_claims(&["iss", "aud"]);
            validation.set_issuer(&[issuer]);
            validation.set_audience(&[audience]);
            Ok((key, validation))
        };
        keys.into_iter().map(checked).collect::<anyhow::Result<_>>().map(Self)
    }

    /// Checks the signature, the issuer and the audience. Times are the caller's to check.
    pub(super) fn claims<T: DeserializeOwned>(&self, token: &[u8]) -> Result<T, String> {
        let mut complaint = "its signature is not accepted".to_owned();
        for (key, validation) in &self.0 {
            complaint = match jsonwebtoken::decode(token, key, validation).map_err(|error| error.into_kind()) {
                Ok(token) => return Ok(token.claims),
                Err(ErrorKind::InvalidSignature | ErrorKind::InvalidAlgorithm) => continue,
                Err(ErrorKind::MissingRequiredClaim(claim)) => format!("it has no `{claim}`"),
                Err(ErrorKind::InvalidIssuer) => "it is from another issuer".into(),
                Err(ErrorKind::InvalidAudience) => "it is for another audience".into(),
                Err(ErrorKind::Json(error)) if error.is_data() => error.to_string(),
                Err(_) => "it is not a well-formed JWT".into(),
            };
        }
        Err(complaint)
    }
}

/// A login service also publishes keys for encryption and for other algorithms, which are passed over.
fn signing_keys(jwks: &Value) -> anyhow::Result<Vec<DecodingKey>> {
    let usable = |key: &&Value| key["use"] != "enc" && (key["kty"] == "RSA" || key["crv"] == "P-256");
    let keys = jwks["keys"].as_array().into_iter().flatten().filter(usable);
    keys.map(|key| Ok(DecodingKey::from_jwk(&Jwk::deserialize(key)?)?)).collect()
}
