//! Kafka: the durable queue in front of MySQL, and the topics on which changes are announced.

mod client;
mod cluster;
mod config;
mod offsets;
mod producer;
mod reader;

pub use cluster::Queue;
pub use config::Config;
pub use offsets::{Offsets, Progress};
pub use producer::Receipt;
pub use reader::Reader;
