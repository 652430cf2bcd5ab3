//! Installs and supervises private MySQL, Redis and Kafka servers, for `flashsale dev`, the tests and the benchmark.
//!
//! [`Servers`] is the usual set of three in one folder. [`MySql`], [`Redis`] and [`Kafka`] each start one [`Server`],
//! for other arrangements. Servers listen on loopback only and never outlive this process. Nothing here knows of orders.

mod files;
mod install;
mod kafka;
mod mysql;
mod ports;
mod process;
mod redis;
mod server;
mod servers;
mod tools;

pub use self::files::write_private;
pub use self::install::Installer;
pub use self::kafka::Kafka;
pub use self::mysql::MySql;
pub use self::ports::free_port;
pub use self::process::Process;
pub use self::redis::Redis;
pub use self::server::{Probe, Server};
pub use self::servers::Servers;
