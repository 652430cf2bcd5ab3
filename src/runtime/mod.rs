//! What every role runs on: batching, supervised tasks, and knowing which servers are up.

mod batcher;
mod health;
mod tasks;

pub use batcher::Batcher;
pub use health::{Health, Misconfigured};
pub use tasks::Tasks;
