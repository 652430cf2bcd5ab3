//! The test harness. A test starts a [`Shop`], acts as its buyers and operators, and ends with [`Shop::balanced`].
//!
//! ```ignore
//! let shop = Shop::start().await;
//! let goods = shop.goods(json!({"stock": 1})).await;
//! shop.buyer("ann").bought(goods).await;
//! shop.buyer("bob").buy(goods).await.refused(409, "sold_out");
//! shop.balanced().await;
//! ```

mod builder;
mod client;
mod crowd;
mod inspect;
mod node;
mod openssl;
mod program;
mod proxy;
mod reply;
mod servers;
mod shop;
mod topics;
mod wait;

pub use std::time::Duration;

pub use serde_json::{Value, json};

pub use self::builder::{SMALL_MYSQL, ShopBuilder};
pub use self::client::{Client, Request, items, sign};
pub use self::crowd::{Crowd, Rush, Sale};
pub use self::inspect::{execute_at, redis_at};
pub use self::node::Node;
pub use self::node::Role::{self, Api, Consumer, Serve, Worker};
pub use self::openssl::{Certificate, openssl};
pub use self::program::{Output, flashsale, run};
pub use self::proxy::Proxy;
pub use self::reply::Reply;
pub use self::servers::Source::{self, At, Own};
pub use self::servers::{Backend, Scratch, read_env, write_file};
pub use self::shop::{ADMIN_TOKEN, JWT_SECRET, SERVICE_TOKEN, Shop, buyer_token};
pub use self::topics::{GOODS_EVENTS, INTAKE, Message, ORDER_EVENTS};
pub use self::wait::{PATIENCE, eventually, eventually_eq, in_seconds, time};
