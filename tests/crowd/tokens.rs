//! Tokens from the shop's own login service, checked with a file of public keys.

use std::path::Path;

use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, EncodingKey, Header};

use super::soon;
use crate::support::*;

const ISSUER: &str = "https://login.shop.example";
const AUDIENCE: &str = "flashsale";

struct Signer {
    header: Header,
    key: EncodingKey,
    public_pem: String,
}

impl Signer {
    async fn new(dir: &Path, algorithm: Algorithm) -> Self {
        let (kind, read): (_, fn(&[u8]) -> _) = match algorithm {
            Algorithm::RS256 => ("RSA -pkeyopt rsa_keygen_bits:2048", EncodingKey::from_rsa_pem),
            _ => ("EC -pkeyopt ec_paramgen_curve:P-256", EncodingKey::from_ec_pem),
        };
        let name = format!("key-{:x}", fastrand::u64(..));
        openssl(dir, &format!("genpkey -out {name} -algorithm {kind}")).await;
        let key = read(&std::fs::read(dir.join(&name)).unwrap()).unwrap();
        let public_pem = openssl(dir, &format!("pkey -pubout -in {name}")).await;
        Self { header: Header { kid: Some(name), ..Header::new(algorithm) }, key, public_pem }
    }

    fn jwk(&self) -> Jwk {
        let mut jwk = Jwk::from_encoding_key(&self.key, self.header.alg).unwrap();
        jwk.common.key_id = self.header.kid.clone();
        jwk
    }

    fn sign(&self, claims: &Value) -> String {
        jsonwebtoken::encode(&self.header, claims, &self.key).unwrap()
    }
}

/// Good claims, but for one that is changed or, with null, left out.
fn claims(name: &str, value: Value) -> Value {
    let mut claims = json!({"sub": "ann", "exp": soon(), "iss": ISSUER, "aud": AUDIENCE});
    claims[name] = value;
    claims.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    claims
}

fn trusting(dir: &Path, keys: &str) -> ShopBuilder {
    let shop = Shop::with(&[Serve]).set("JWT_PUBLIC_KEYS_FILE", &write_file(dir, keys));
    shop.set("JWT_ISSUER", ISSUER).set("JWT_AUDIENCE", AUDIENCE)
}

#[tokio::test]
async fn rs256_and_es256_tokens_need_a_known_key_the_issuer_and_the_audience() {
    let dir = Scratch::new().await;
    let mut signers = Vec::new();
    for algorithm in [Algorithm::RS256, Algorithm::ES256].repeat(3) {
        signers.push(Signer::new(&dir, algorithm).await);
    }
    let (known, unknown) = signers.split_at(4);
    let pems: String = known.iter().map(|signer| &*signer.public_pem).collect();
    let shop = trusting(&dir, &pems).set("JWT_SECRET", "").start().await;
    let goods = shop.goods(json!({"limit_per_buyer": null})).await;
    let buy = |token: String| shop.stranger().with_token(&token).buy(goods);
    let good = claims("grants", json!([]));

    for signer in known {
        buy(signer.sign(&good)).await.accepted();
        buy(signer.sign(&claims("aud", json!(["web", AUDIENCE])))).await.accepted();
        for (name, value) in [
            ("iss", json!("https://login.other.example")),
            ("iss", Value::Null),
            ("aud", json!("forum")),
            ("aud", json!([])),
            ("aud", Value::Null),
            ("exp", Value::Null),
            ("nbf", json!(soon())),
        ] {
            let reply = buy(signer.sign(&claims(name, value.clone()))).await;
            assert_eq!(reply.code(), "token_invalid", "{name}: {value}");
        }
        buy(signer.sign(&claims("exp", json!(1_700_000_000)))).await.refused(401, "token_expired");
        // A public key is no secret, so it must never serve as one.
        buy(sign(&good, &signer.public_pem)).await.refused(401, "token_invalid");
    }
    for token in unknown.iter().map(|signer| signer.sign(&good)).chain([sign(&good, ""), buyer_token("ann")]) {
        buy(token).await.refused(401, "token_invalid");
    }
    assert_eq!(shop.balanced().await["orders"], 8);
}

#[tokio::test]
async fn a_jwks_file_serves_too_and_hs256_tokens_keep_working_beside_it() {
    let dir = Scratch::new().await;
    let signers = [Signer::new(&dir, Algorithm::RS256).await, Signer::new(&dir, Algorithm::ES256).await];
    // A login service also publishes keys for other purposes.
    let other = json!({"kty": "OKP", "crv": "X25519", "use": "enc", "x": "A".repeat(43)});
    let shop = trusting(&dir, &json!({"keys": [other, signers[0].jwk(), signers[1].jwk()]}).to_string()).start().await;
    let sn = shop.buyer("ann").bought(shop.goods(json!({})).await).await;

    for signer in signers {
        let poll = |sub| shop.stranger().with_token(&signer.sign(&claims("sub", json!(sub)))).poll(&sn);
        poll("ann").await.ok();
        poll("bob").await.refused(404, "order_not_found");
    }
    shop.balanced().await;
}

#[tokio::test]
async fn public_keys_without_issuer_or_audience_or_without_a_usable_key_stop_the_start() {
    let shop = Shop::with(&[]).start().await;
    let keys = write_file(&shop.dir, &Signer::new(&shop.dir, Algorithm::ES256).await.public_pem);
    let (issuer, audience) = (("JWT_ISSUER", ISSUER), ("JWT_AUDIENCE", AUDIENCE));

    shop.spawn(Api, &[("JWT_PUBLIC_KEYS_FILE", &keys), issuer]).refused_to_start(&["FLASHSALE_JWT_AUDIENCE"]).await;
    shop.spawn(Api, &[("JWT_PUBLIC_KEYS_FILE", &keys), audience]).refused_to_start(&["FLASHSALE_JWT_ISSUER"]).await;
    let private = openssl(&shop.dir, "genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256").await;
    for unusable in ["", "hello", r#"{"keys": []}"#, r#"{"keys": [{"kty": "oct", "k": "c2VjcmV0"}]}"#, &private] {
        let node = shop.spawn(Api, &[("JWT_PUBLIC_KEYS_FILE", &write_file(&shop.dir, unusable)), issuer, audience]);
        node.refused_to_start(&["FLASHSALE_JWT_PUBLIC_KEYS_FILE"]).await;
    }
}
