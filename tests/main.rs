//! Black-box tests: the real program, on real MySQL, Redis and Kafka. `support` is what they are written with.

pub mod support;

mod arithmetic;
mod audit;
mod bad_input;
mod browser;
mod chaos;
mod client;
mod clusters;
mod crowd;
mod dev;
mod faults;
mod money;
mod reference;
mod restore;
mod sale;
mod search;
mod webhooks;
mod wechat;
mod wechat_stand_in;
