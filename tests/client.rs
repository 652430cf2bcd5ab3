//! Runs the JavaScript tests in `client/` against a real shop and the stand-in for WeChat.

use std::process::Command;

use crate::support::*;
use crate::wechat::Merchant;

async fn node_test(file: &str, shop: &Merchant) {
    let (mut node, api) = (Command::new("node"), shop.node(Api));
    node.args(["--test-reporter=spec", &format!("{}/tests/client/{file}", env!("CARGO_MANIFEST_DIR"))]).envs([
        ("SHOP_URL", api.url.as_str()),
        ("ADMIN_URL", &api.admin_url),
        ("ADMIN_TOKEN", ADMIN_TOKEN),
        ("JWT_SECRET", JWT_SECRET),
        ("WECHAT_URL", &shop.wechat.url),
    ]);
    println!("{}", run(node).await.succeeded());
    shop.finish().await;
}

#[tokio::test]
#[ignore = "slow: needs Node"]
async fn each_buy_makes_one_order_over_a_link_that_drops_requests_and_replies() {
    node_test("client.test.js", &Merchant::start(&[]).await).await;
}

#[tokio::test]
#[ignore = "slow: needs Node"]
async fn the_mini_program_logs_in_buys_pays_and_cancels() {
    node_test("mini-program.test.js", &Merchant::start(&[]).await).await;
}
