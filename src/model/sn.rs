//! Order numbers: snowflakes of 41 bits of milliseconds, 10 of worker id and 12 of sequence.
//!
//! They pass 2^53, so everywhere outside Rust and MySQL they are strings.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::Time;

/// 2019-01-01, which gives every number 19 digits until 2088.
const EPOCH: Time = Time(1_546_300_800_000);
const SEQUENCE_BITS: u32 = 12;
const TIME_SHIFT: u32 = 22;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, utoipa::ToSchema)]
#[schema(value_type = String, pattern = "^[0-9]{1,19}$", example = "1059473624103321600")]
pub struct Sn(pub i64);

/// Payments, refunds and history entries are numbered by the same mint as orders.
pub type RecordId = Sn;

impl Sn {
    pub const WORKERS: i64 = 1 << (TIME_SHIFT - SEQUENCE_BITS);

    /// The lowest number of that millisecond.
    pub fn first_at(time: Time) -> Self {
        Self((time.0 - EPOCH.0).max(0).saturating_mul(1 << TIME_SHIFT))
    }

    pub fn time(self) -> Time {
        Time((self.0 >> TIME_SHIFT) + EPOCH.0)
    }

    /// Whether its order may still be in Kafka alone. The margin ahead covers spans that lead the clock.
    pub fn is_recent(self, now: Time) -> bool {
        let hour = Duration::from_secs(3600);
        (now - hour..now + hour).contains(&self.time())
    }
}

/// A worker id, leased for a stretch of timestamps that no other lease of that id overlaps.
#[derive(Clone, Debug)]
pub struct Span {
    worker: i64,
    from: Time,
    until: Time,
    /// Milliseconds and sequence of the next number, as one counter.
    next_tick: i64,
}

impl Span {
    /// The span that follows one that ended at `previous_end`, whatever the clock says.
    pub fn after(worker: i64, previous_end: Time, now: Time, length: Duration) -> Self {
        let from = previous_end.max(now);
        Self { worker, from, until: from + length, next_tick: 0 }
    }

    pub fn from(&self) -> Time {
        self.from
    }

    pub fn until(&self) -> Time {
        self.until
    }

    /// A number above all that this span has given, or none if it is used up.
    pub fn mint(&mut self, elapsed: Duration) -> Option<Sn> {
        let tick = self.next_tick.max(((self.from + elapsed).0 - EPOCH.0) << SEQUENCE_BITS);
        self.next_tick = tick + 1;
        let (ms, sequence) = (tick >> SEQUENCE_BITS, tick & ((1 << SEQUENCE_BITS) - 1));
        Some(Sn(ms << TIME_SHIFT | self.worker << SEQUENCE_BITS | sequence)).filter(|sn| sn.time() < self.until)
    }
}

impl fmt::Display for Sn {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(itoa::Buffer::new().format(self.0))
    }
}

impl FromStr for Sn {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.trim().parse().ok().filter(|number| *number >= 0).map(Self).ok_or("expected a number of up to 19 digits")
    }
}

impl Serialize for Sn {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(itoa::Buffer::new().format(self.0))
    }
}

impl<'de> Deserialize<'de> for Sn {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: Time = Time(1_800_000_000_000);
    const SECOND: Duration = Duration::from_secs(1);

    #[test]
    fn no_number_repeats_when_the_clock_steps_back_while_running_or_across_a_restart() {
        let mut first = Span::after(7, Time(0), NOW, 10 * SECOND);
        let mut numbers: Vec<_> = [5, 5, 2, 0, 9].map(|seconds| first.mint(seconds * SECOND).unwrap()).into();
        let mut restarted = Span::after(7, first.until(), NOW - 3600 * SECOND, 10 * SECOND);
        numbers.extend((0..10_000).map(|_| restarted.mint(Duration::ZERO).unwrap()));
        assert!(numbers.is_sorted_by(|a, b| a < b));
        assert!(numbers.iter().all(|sn| sn.0 >> SEQUENCE_BITS & (Sn::WORKERS - 1) == 7 && sn.to_string().len() == 19));
    }

    #[test]
    fn a_span_gives_nothing_past_its_end() {
        assert_eq!(Span::after(0, Time(0), NOW, SECOND).mint(SECOND), None);
        let mut one_ms = Span::after(0, Time(0), NOW, Duration::from_millis(1));
        assert_eq!(std::iter::from_fn(|| one_ms.mint(Duration::ZERO)).count(), 4096);
    }
}
