//! An ordering backend for flash sales.

pub mod wechat;
