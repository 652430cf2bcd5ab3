//! An ordering backend for flash sales.

pub mod local;
pub mod wechat;
