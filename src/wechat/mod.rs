//! WeChat: mini-program login and WeChat Pay API v3.
//!
//! An adapter and nothing more. It signs, verifies, decrypts and keeps inside WeChat's rate limits, and leaves
//! what a payment means for an order to its caller. Every call to WeChat Pay is safe to repeat.

mod api;
mod crypto;
mod http;
mod login;
mod notification;
mod pay;
mod prepay;
mod refund;
mod settings;
#[cfg(test)]
mod vectors;

pub use login::Login;
pub use pay::{Paid, Pay, Trade};
pub use prepay::{Payer, Prepay};
pub use refund::{Refund, Refunding};
pub use settings::Settings;

/// Why a call gave no result. No variant ever holds a secret.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// Our rate limit or WeChat's was reached, and nothing was done.
    #[error("too many calls to WeChat; try again shortly")]
    Busy,
    /// A timeout, a server error or a reply that cannot be trusted. The call may have taken effect: repeat it.
    #[error("no usable answer from WeChat: {0}")]
    Unknown(String),
    /// The call was understood and turned down.
    #[error("WeChat refused: {code}: {message}")]
    Refused { code: String, message: String },
    /// A notification that is not WeChat's word on a payment to this shop. It must be answered with a 4xx.
    #[error("not a payment notification for this shop: {0}")]
    Forged(String),
}

impl Error {
    fn refused(code: impl Into<String>, message: impl Into<String>) -> Self {
        Self::Refused { code: code.into(), message: message.into() }
    }

    fn has_code(&self, wanted: &str) -> bool {
        matches!(self, Self::Refused { code, .. } if code == wanted)
    }
}
