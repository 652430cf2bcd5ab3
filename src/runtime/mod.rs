//! What every role runs on: batching, supervised tasks, and knowing which servers are up.

mod batcher;
mod health;
mod tasks;

pub use batcher::{Batcher, Batches};
pub use health::Health;
pub use tasks::Tasks;
