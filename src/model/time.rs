//! Instants, to the millisecond: RFC 3339 with any offset in, UTC out.

use std::fmt;
use std::ops::{Add, Sub};
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// Milliseconds since 1970.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, utoipa::ToSchema)]
#[schema(value_type = String, format = DateTime, description = "RFC 3339", example = "2027-01-02T10:00:00.000Z")]
pub struct Time(pub i64);

impl Time {
    pub fn now() -> Self {
        Self(Timestamp::now().as_millisecond())
    }

    /// Zero if `earlier` is not.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis(self.0.saturating_sub(earlier.0).max(0) as u64)
    }

    fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        // In a query string, the + of an offset arrives as a space.
        let with_plus = || text.rsplit_once(' ').and_then(|(time, offset)| format!("{time}+{offset}").parse().ok());
        let timestamp: Timestamp = text.parse().ok().or_else(with_plus)?;
        Some(Self(timestamp.as_millisecond())).filter(|time| time.0 >= 0)
    }
}

impl Add<Duration> for Time {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(duration.as_millis() as i64))
    }
}

impl Sub<Duration> for Time {
    type Output = Self;

    fn sub(self, duration: Duration) -> Self {
        Self(self.0.saturating_sub(duration.as_millis() as i64))
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:.3}", Timestamp::from_millisecond(self.0).unwrap_or(Timestamp::MAX))
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let expected = "expected a time since 1970 with its offset, such as 2027-01-02T10:00:00+08:00";
        Self::parse(&String::deserialize(deserializer)?).ok_or_else(|| de::Error::custom(expected))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_offset_is_read_and_utc_is_written() {
        for text in ["2027-01-02T10:00:00+08:00", "2027-01-02 10:00:00 08:00", " 2027-01-02t02:00:00z "] {
            assert_eq!(Time::parse(text).unwrap().to_string(), "2027-01-02T02:00:00.000Z", "{text}");
        }
        assert_eq!(Time::parse("2027-01-02T10:00:00"), None);
        assert_eq!(Time::parse("2027-01-02 10:00"), None);
    }
}
