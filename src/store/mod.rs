//! MySQL, which is the truth. The same SQL serves MySQL 8.4 and MariaDB 10.11.
//!
//! Each file adds the statements of its tables to [`Session`]. Every transaction is READ COMMITTED and locks in one
//! order: goods or orders, buyers' totals, stock. The hot stock row comes last, so it is held only for the commit.

#[macro_use]
mod sql;

mod audit;
mod buyers;
mod changes;
mod columns;
mod connection;
mod deadlines;
mod deliveries;
mod deployment;
mod goods;
mod money;
mod order_lists;
mod orders;
mod outbox;
mod schema;
mod session;
mod stock;
mod webhooks;

pub use audit::Ledger;
pub use connection::{Pool, Store};
pub use deliveries::Backlog;
pub use outbox::Outgoing;
pub use session::Session;
