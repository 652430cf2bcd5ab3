//! Which web pages may call the API from a browser.

use reqwest::Method;

use crate::support::*;

const ORIGIN: &str = "https://shop.example";
const ALLOWED: &str = "access-control-allow-origin";

fn preflight(client: &Client, path: &str, origin: &str) -> Request {
    let request = client.request(Method::OPTIONS, path).header("origin", origin);
    let request = request.header("access-control-request-method", "POST");
    request.header("access-control-request-headers", "authorization,content-type,idempotency-key")
}

#[tokio::test]
async fn no_other_origin_is_allowed_by_default() {
    let shop = Shop::start().await;

    assert_eq!(preflight(&shop.stranger(), "/v1/orders", ORIGIN).await.header(ALLOWED), "");
    assert_eq!(shop.stranger().get("/v1/goods").header("origin", ORIGIN).await.expect(200).header(ALLOWED), "");
    shop.balanced().await;
}

#[tokio::test]
async fn named_origins_may_order_and_read_refusals_but_not_call_the_admin_api() {
    let shop = Shop::with(&[Serve]).set("CORS_ORIGINS", &format!("http://localhost:3000, {ORIGIN}")).start().await;
    let (ann, goods) = (shop.buyer("ann"), shop.goods(json!({})).await);

    let allowed = preflight(&shop.stranger(), "/v1/orders", ORIGIN).await.expect(200);
    assert_eq!(allowed.header(ALLOWED), ORIGIN);
    for header in ["authorization", "content-type", "idempotency-key"] {
        assert!(allowed.header("access-control-allow-headers").contains(header), "{:?}", allowed.headers);
    }
    for (request, status) in
        [(ann.buy(goods), 202), (ann.buy(goods), 409), (shop.stranger().buy(goods), 401), (ann.get("/v1/nothing"), 404)]
    {
        let reply = request.header("origin", ORIGIN).await.expect(status);
        assert_eq!(reply.header(ALLOWED), ORIGIN);
        assert!(reply.header("access-control-expose-headers").contains("retry-after"), "{:?}", reply.headers);
        assert!(reply.header("vary").contains("origin"), "{:?}", reply.headers);
    }

    for origin in ["https://shop.example.other.example", "http://shop.example", "null"] {
        assert_eq!(preflight(&shop.stranger(), "/v1/orders", origin).await.header(ALLOWED), "");
    }
    assert_eq!(preflight(&shop.admin(), "/goods", ORIGIN).await.header(ALLOWED), "");
    shop.balanced().await;
}

#[tokio::test]
async fn an_origin_that_no_browser_would_send_stops_the_start() {
    let shop = Shop::with(&[]).start().await;

    for origin in ["shop.example", "https://shop.example/sale", "*"] {
        shop.spawn(Api, &[("CORS_ORIGINS", origin)]).refused_to_start(&["FLASHSALE_CORS_ORIGINS"]).await;
    }
}
