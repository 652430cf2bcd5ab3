//! SQL as text, so that one round trip carries many statements, of any number of rows, with nothing to prepare.
//!
//! The only way in is [`sql!`], whose template is a literal and whose values are all written as [`Literal`]s. No
//! value is ever escaped: one that has a character with a meaning is written in hex, whatever the server's SQL mode.

use std::borrow::Cow;
use std::fmt::{self, Display, Formatter, Write};
use std::sync::Arc;

use crate::model::{Cursor, Metadata, Sn, Time};

#[derive(Clone, Debug)]
pub struct Sql(Cow<'static, str>);

macro_rules! sql {
    ($template:literal $(, $value:expr)* $(,)?) => {{
        // `concat!` keeps the template from capturing a variable unquoted.
        $crate::store::sql::Sql::of(format_args!(concat!($template) $(, $crate::store::sql::Quoted(&$value))*))
    }};
}

impl Sql {
    pub const fn fixed(text: &'static str) -> Self {
        Self(Cow::Borrowed(text))
    }

    pub(super) fn of(filled: fmt::Arguments) -> Self {
        Self(fmt::format(filled).into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// Values with commas between them. None at all are a `NULL`, which matches nothing.
pub fn list(values: impl IntoIterator<Item: Literal>) -> Sql {
    joined(values, ",").unwrap_or(Sql::fixed("NULL"))
}

/// The conditions that are given, joined by `AND`.
pub fn all(conditions: impl IntoIterator<Item = Option<Sql>>) -> Sql {
    joined(conditions.into_iter().flatten(), " AND ").unwrap_or(Sql::fixed("TRUE"))
}

/// None if there are no values.
pub fn joined(values: impl IntoIterator<Item: Literal>, separator: &'static str) -> Option<Sql> {
    let mut text = String::new();
    for value in values {
        let _ = write!(text, "{}{}", if text.is_empty() { "" } else { separator }, Quoted(&value));
    }
    (!text.is_empty()).then(|| Sql(text.into()))
}

/// The rows after a cursor and inside a period, in a list that is sorted by `time` and then `id`, newest first.
pub fn window(time: Sql, id: Sql, cursor: Cursor, from: Option<Time>, to: Option<Time>) -> Sql {
    all([
        Some(sql!("({0} < {2} OR {0} = {2} AND {1} < {3})", time, id, cursor.time, cursor.id)),
        from.map(|from| sql!("{} >= {}", time, from)),
        to.map(|to| sql!("{} < {}", time, to)),
    ])
}

pub trait Literal {
    fn write(&self, f: &mut Formatter) -> fmt::Result;
}

pub struct Quoted<'a, T: ?Sized>(pub &'a T);

impl<T: Literal + ?Sized> Display for Quoted<'_, T> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.0.write(f)
    }
}

impl Literal for str {
    fn write(&self, f: &mut Formatter) -> fmt::Result {
        // Without an early exit, this compiles to vector instructions.
        if self.bytes().fold(false, |special, byte| special | (byte < b' ') | (byte == b'\'') | (byte == b'\\')) {
            return write!(f, "_utf8mb4 {}", Quoted(self.as_bytes()));
        }
        write!(f, "'{self}'")
    }
}

impl Literal for [u8] {
    fn write(&self, f: &mut Formatter) -> fmt::Result {
        let digit = |nibble: u8| char::from(b"0123456789abcdef"[usize::from(nibble)]);
        let mut hex = String::with_capacity(2 * self.len());
        self.iter().for_each(|byte| hex.extend([digit(byte >> 4), digit(byte & 15)]));
        write!(f, "X'{hex}'")
    }
}

impl Literal for i64 {
    fn write(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(itoa::Buffer::new().format(*self))
    }
}

impl Literal for Sql {
    fn write(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl<T: Literal> Literal for Option<T> {
    fn write(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Some(value) => value.write(f),
            None => f.write_str("NULL"),
        }
    }
}

impl<T: Literal + ?Sized> Literal for &T {
    fn write(&self, f: &mut Formatter) -> fmt::Result {
        (**self).write(f)
    }
}

impl<A: Literal, B: Literal> Literal for (A, B) {
    fn write(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "({},{})", Quoted(&self.0), Quoted(&self.1))
    }
}

macro_rules! written_as {
    ($($type:ty: |$value:ident| $plain:expr,)+) => {$(
        impl Literal for $type {
            fn write(&self, f: &mut Formatter) -> fmt::Result {
                let $value = self;
                Literal::write($plain, f)
            }
        }
    )+};
}

written_as! {
    String: |text| text.as_str(),
    Arc<str>: |text| &**text,
    Metadata: |json| json.as_str(),
    Vec<u8>: |bytes| bytes.as_slice(),
    bool: |flag| &i64::from(*flag),
    usize: |count| &(*count as i64),
    Sn: |sn| &sn.0,
    Time: |time| &time.0,
}

#[cfg(test)]
mod tests {
    #[test]
    fn text_cannot_leave_its_quotes() {
        assert_eq!(sql!("{} {}", "茶 \"a\" %_;", None::<i64>).as_str(), "'茶 \"a\" %_;' NULL");
        for (text, hex) in [("'", "27"), ("a\\", "615c"), ("\0", "00"), ("\n", "0a")] {
            assert_eq!(sql!("{}", text).as_str(), format!("_utf8mb4 X'{hex}'"));
        }
    }
}
