//! What every role runs on: batching, supervised tasks, randomness, and knowing which servers are up.

mod batcher;
mod health;
mod random;
mod tasks;

pub use batcher::Batcher;
pub use health::{Health, Misconfigured};
pub use random::{random_bytes, secret};
pub use tasks::Tasks;
