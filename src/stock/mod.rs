//! The gate in Redis: it turns the losers of a sale away, holds units for the winners, and caches their results.
//!
//! MySQL sends only running totals, which can be applied late, twice or out of order:
//!
//! ```text
//! free = stocked + returned - admitted
//! admit:          admitted += quantity, and write the hold
//! settled 2:      delete the hold
//! settled 3:      if the hold was still there, delete it and admitted -= quantity
//! every project:  take the totals if they are newer; admitted = max(admitted, ordered)
//! ```
//!
//! A buyer's limit is the same arithmetic. `keys.rs` lists what is stored, and `common.lua` starts every script.

mod admit;
mod batch;
mod call;
mod counts;
mod entries;
mod keys;
mod link;
mod poll;
mod project;
mod pulse;
mod scan;
mod source;

use std::time::Duration;

pub use admit::{Admission, Cart, Ticket};
pub use counts::{BuyerCount, Counts};
pub use entries::{Entry, LoadStep};
pub use link::Link;
pub use pulse::{Pulse, Totals};
pub use source::Source;

use self::keys::Keys;
use crate::model::Deployment;

pub struct Gate {
    link: &'static Link,
    keys: Keys,
    pending_ttl: Duration,
    result_ttl: Duration,
}

impl Gate {
    pub fn new(link: &'static Link, deployment: &Deployment, pending_ttl: Duration, result_ttl: Duration) -> Self {
        Self { link, keys: Keys::new(deployment), pending_ttl, result_ttl }
    }
}
