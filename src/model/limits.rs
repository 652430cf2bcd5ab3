//! The stated limits on input, and the checks that name the field which broke one.

use std::ops::RangeInclusive;

use super::{Error, Result};

/// The largest integer that JavaScript and Lua hold exactly.
pub const MAX_SAFE: i64 = (1 << 53) - 1;

pub const MONEY: RangeInclusive<i64> = 0..=MAX_SAFE;
pub const QUANTITY: RangeInclusive<i64> = 1..=1_000_000;
pub const STOCK: RangeInclusive<i64> = 0..=1_000_000_000_000;
pub const PAY_WITHIN_SECONDS: RangeInclusive<i64> = 1..=30 * 86_400;
pub const WAIT_SECONDS: RangeInclusive<i64> = 0..=30;
pub const LINES: usize = 20;
pub const WAREHOUSES: usize = 100;
pub const WEBHOOKS: usize = 100;
pub const PAGE_SIZE: RangeInclusive<i64> = 1..=200;

pub const BUYER_BYTES: usize = 64;
pub const KEY_BYTES: usize = 128;
pub const METADATA_BYTES: usize = 1024;

pub const LABEL_CHARS: usize = 64;
pub const NAME_CHARS: usize = 200;
pub const REASON_CHARS: usize = 500;
pub const URL_CHARS: usize = 2000;
pub const DESCRIPTION_CHARS: usize = 10_000;

pub fn is_buyer_id(id: &str) -> bool {
    (1..=BUYER_BYTES).contains(&id.len())
}

pub fn within(field: &str, value: i64, range: RangeInclusive<i64>) -> Result<i64> {
    if range.contains(&value) {
        return Ok(value);
    }
    Err(Error::invalid(field, format_args!("must be from {} to {}", range.start(), range.end())))
}

/// The text without the spaces around it. Blank counts as absent.
pub fn optional_text(field: &str, text: Option<&str>, max_chars: usize) -> Result<Option<String>> {
    match text.map(str::trim) {
        None | Some("") => Ok(None),
        Some(text) if text.chars().count() <= max_chars => Ok(Some(text.to_owned())),
        Some(_) => Err(Error::invalid(field, format_args!("must not be longer than {max_chars} characters"))),
    }
}

pub fn text(field: &str, text: &str, max_chars: usize) -> Result<String> {
    optional_text(field, Some(text), max_chars)?.ok_or_else(|| Error::invalid(field, "must not be blank"))
}

pub fn reason(text: Option<&str>) -> Result<Option<String>> {
    optional_text("reason", text, REASON_CHARS)
}

/// Another system's id, without the spaces around it.
pub fn foreign_id(field: &str, id: &str) -> Result<String> {
    match id.trim() {
        id if (1..=KEY_BYTES).contains(&id.len()) => Ok(id.to_owned()),
        _ => Err(Error::invalid(field, format_args!("must have 1 to {KEY_BYTES} bytes"))),
    }
}
