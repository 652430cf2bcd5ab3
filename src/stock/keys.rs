//! The keys. They share one hash tag, as cluster proxies demand, and it has the deployment's epoch.
//!
//! | Key | Holds |
//! |---|---|
//! | `holds` | order number -> intake message, for every pending order; never expires |
//! | `s:SN` | status digit, run, length of the buyer's id as one byte, the id, and at 2 or 3 the poll's answer |
//! | `g:GOODS` | the entry: the goods, MySQL's totals, `admitted`, and whether it is `loaded` |
//! | `o:GOODS` | buyer -> latest order number |
//! | `l:GROUP` | buyer -> `ADMITTED RETURNED ORDERED LAST_SN` |
//! | `r:DAY` | buyer and request key -> `SN FINGERPRINT` |
//! | `gate` | counters, and the generation |
//! | `consumers` | consumer -> its last heartbeat |

use crate::model::{Deployment, GoodsId, GroupId, Sn, Time};

const DAY_MS: i64 = 86_400_000;

pub struct Keys {
    prefix: String,
    pub holds: String,
    pub gate: String,
    pub consumers: String,
}

impl Keys {
    pub fn new(Deployment { namespace, epoch, .. }: &Deployment) -> Self {
        let prefix = format!("{namespace}{}{{fs.{epoch}}}:", if namespace.is_empty() { "" } else { ":" });
        let [holds, gate, consumers] = ["holds", "gate", "consumers"].map(|name| [&prefix, name].concat());
        Self { prefix, holds, gate, consumers }
    }

    pub fn status(&self, sn: Sn) -> String {
        self.numbered("s:", sn.0)
    }

    pub fn entry(&self, goods: GoodsId) -> String {
        self.numbered("g:", goods)
    }

    pub fn latest(&self, goods: GoodsId) -> String {
        self.numbered("o:", goods)
    }

    pub fn limits(&self, group: GroupId) -> String {
        self.numbered("l:", group)
    }

    /// Today's request keys, yesterday's, and tomorrow's for the sake of a process whose clock is ahead.
    pub fn requests(&self, now: Time) -> [String; 3] {
        [0, -1, 1].map(|days| self.numbered("r:", now.0 / DAY_MS + days))
    }

    /// Which of [`Self::requests`] an order's key belongs in, counting from 1. None if it is too old to keep.
    pub fn request_day(sn: Sn, now: Time) -> Option<usize> {
        match now.0 / DAY_MS - sn.time().0 / DAY_MS {
            ..=0 => Some(1),
            1 => Some(2),
            _ => None,
        }
    }

    fn numbered(&self, kind: &str, number: i64) -> String {
        [&self.prefix, kind, itoa::Buffer::new().format(number)].concat()
    }
}

/// The length keeps one buyer's keys apart from those of a buyer with a longer id.
pub fn request_field(buyer: &str, key: &str) -> String {
    [char::from(buyer.len() as u8).encode_utf8(&mut [0; 2]), buyer, key].concat()
}

pub fn request_value(sn: Sn, fingerprint: i64) -> String {
    [itoa::Buffer::new().format(sn.0), " ", itoa::Buffer::new().format(fingerprint)].concat()
}
