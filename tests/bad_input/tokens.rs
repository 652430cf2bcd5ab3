//! Callers who are not who they must be.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

use super::{assert_untouched, shop_and_goods};
use crate::support::*;

const FAR_AHEAD: i64 = 4_000_000_000;

#[tokio::test]
async fn a_buyer_needs_a_token_that_is_signed_complete_and_current() {
    let (shop, goods) = shop_and_goods().await;
    let encode = |part: Value| URL_SAFE_NO_PAD.encode(part.to_string());
    let claims = |sub: Value| json!({"sub": sub, "exp": FAR_AHEAD});
    let genuine = sign(&claims(json!("ann")), JWT_SECRET);
    let [header, payload, signature] = genuine.split('.').collect::<Vec<_>>().try_into().unwrap();
    // Whatever the server remembers of a good token must not help its altered copies.
    shop.stranger().with_token(&genuine).get("/v1/orders").await.ok();

    for token in [
        "nonsense".to_owned(),
        ADMIN_TOKEN.to_owned(),
        format!("{header}.{payload}."),
        format!("{}.{payload}.", encode(json!({"alg": "none", "typ": "JWT"}))),
        format!("{header}.{}.{signature}", encode(claims(json!("bob")))),
        sign(&claims(json!("ann")), "some-other-secret-of-at-least-32-bytes"),
        sign(&json!({"sub": "ann"}), JWT_SECRET),
        sign(&json!({"exp": FAR_AHEAD}), JWT_SECRET),
        sign(&claims(json!("")), JWT_SECRET),
        sign(&claims(json!("x".repeat(65))), JWT_SECRET),
        sign(&claims(json!(["ann"])), JWT_SECRET),
        sign(&claims(json!(1.5)), JWT_SECRET),
    ] {
        let reply = shop.stranger().with_token(&token).buy(goods).await;
        assert_eq!(reply.status, 401, "{token}");
        reply.refused(401, "token_invalid");
    }
    shop.stranger().buy(goods).await.refused(401, "token_invalid");
    shop.stranger().get("/v1/orders").await.refused(401, "token_invalid");
    shop.buyer_with(json!({"sub": "ann", "exp": 1_700_000_000})).buy(goods).await.refused(401, "token_expired");

    assert_untouched(&shop, goods).await;
}

#[tokio::test]
async fn the_admin_api_needs_the_admin_token_and_is_not_on_the_buyers_port() {
    let (shop, goods) = shop_and_goods().await;
    let path = format!("/admin/v1/goods/{goods}");
    let free = |client: Client| client.patch(&path, json!({"price": 0}));
    let admin_port = shop.node(Api).admin_port();
    let buyers_token = sign(&json!({"sub": "ann", "exp": FAR_AHEAD}), JWT_SECRET);

    free(admin_port.clone()).await.refused(401, "token_invalid");
    for token in [&buyers_token, JWT_SECRET, &ADMIN_TOKEN[..ADMIN_TOKEN.len() - 1], &format!("{ADMIN_TOKEN}x")] {
        free(admin_port.with_token(token)).await.refused(401, "token_invalid");
    }
    free(admin_port.with_token(SERVICE_TOKEN)).await.refused(403, "forbidden");
    free(shop.stranger().with_token(ADMIN_TOKEN)).await.refused(404, "not_found");

    assert_untouched(&shop, goods).await;
}
