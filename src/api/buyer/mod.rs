//! The buyers' routes.

mod goods;
mod orders;
mod wechat;

use utoipa_axum::routes;

pub(super) use self::orders::{Cancellation, Poll};
pub(super) use self::wechat::Session;
use super::Routes;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(orders::create_order, orders::list_own_orders))
        .routes(routes!(orders::poll_order))
        .routes(routes!(orders::my_order))
        .routes(routes!(orders::cancel_own_order))
        .routes(routes!(goods::list_offers))
        .routes(routes!(goods::get_offer))
        .routes(routes!(goods::get_time))
        .routes(routes!(wechat::log_in))
        .routes(routes!(wechat::pay_order))
        .routes(routes!(wechat::notify))
}
