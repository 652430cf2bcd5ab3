//! The routes of operators, and of the shop's own backend.

mod csv;
mod dead_letters;
mod exports;
mod goods;
mod money;
mod orders;
mod status;
mod webhooks;

use utoipa_axum::routes;

use super::Routes;

pub fn routes() -> Routes {
    let routes = Routes::new()
        .routes(routes!(goods::create_goods, goods::list_goods))
        .routes(routes!(goods::get_goods, goods::edit_goods))
        .routes(routes!(goods::adjust_stock))
        .routes(routes!(goods::list_adjustments))
        .routes(routes!(orders::list_orders))
        .routes(routes!(orders::get_order, orders::amend_order))
        .routes(routes!(orders::get_history))
        .routes(routes!(orders::cancel_order))
        .routes(routes!(orders::cancel_unpaid))
        .routes(routes!(money::report_payment))
        .routes(routes!(money::list_payments))
        .routes(routes!(money::refund_order))
        .routes(routes!(money::list_refunds))
        .routes(routes!(money::confirm_refund))
        .routes(routes!(webhooks::add_webhook, webhooks::list_webhooks))
        .routes(routes!(webhooks::get_webhook, webhooks::delete_webhook))
        .routes(routes!(webhooks::test_webhook))
        .routes(routes!(dead_letters::list_dead_letters))
        .routes(routes!(dead_letters::resend_dead_letters))
        .routes(routes!(dead_letters::resend_dead_letter))
        .routes(routes!(dead_letters::discard_dead_letter))
        .routes(routes!(status::get_status))
        .routes(routes!(status::get_audit));
    Routes::new().nest("/admin/v1", routes)
}
