//! Reads a row from left to right. A plain value takes one column, and a record or a tuple as many as it has parts.

use std::sync::Arc;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use sqlx::Row;
use sqlx::mysql::MySqlRow;

use crate::model::{Cursor, Metadata, Sn, Time, Word};

pub struct Columns<'a> {
    pub(super) row: &'a MySqlRow,
    pub(super) at: usize,
    /// Rows do not repeat it.
    pub(super) currency: &'a Arc<str>,
}

pub trait Record: Sized {
    fn read(row: &mut Columns) -> Result<Self>;
}

impl<'a> Columns<'a> {
    pub fn next<T: Record>(&mut self) -> Result<T> {
        T::read(self)
    }

    pub fn word<T: Word>(&mut self) -> Result<T> {
        let word = self.text()?;
        T::from_word(word).with_context(|| format!("{word:?} has no meaning here"))
    }

    pub fn json<T: DeserializeOwned>(&mut self) -> Result<T> {
        Ok(serde_json::from_slice(self.bytes()?)?)
    }

    /// `read`, unless the next column is NULL.
    pub fn optional<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        if self.row.try_get_unchecked::<Option<&[u8]>, _>(self.at)?.is_some() {
            return read(self).map(Some);
        }
        self.at += 1;
        Ok(None)
    }

    pub fn bytes(&mut self) -> Result<&'a [u8]> {
        self.at += 1;
        Ok(self.row.try_get_unchecked(self.at - 1)?)
    }

    fn text(&mut self) -> Result<&'a str> {
        Ok(str::from_utf8(self.bytes()?)?)
    }
}

impl<T: Record> Record for Option<T> {
    fn read(row: &mut Columns) -> Result<Self> {
        row.optional(T::read)
    }
}

macro_rules! read_as {
    ($($type:ty: |$row:ident| $value:expr,)+) => {$(
        impl Record for $type {
            fn read($row: &mut Columns) -> Result<Self> {
                Ok($value)
            }
        }
    )+};
}

read_as! {
    i64: |row| row.text()?.parse()?,
    bool: |row| row.text()? != "0",
    String: |row| row.text()?.to_owned(),
    Vec<u8>: |row| row.bytes()?.to_owned(),
    Sn: |row| Sn(row.next()?),
    Time: |row| Time(row.next()?),
    Metadata: |row| row.json()?,
    Cursor: |row| Cursor { time: row.next()?, id: row.next()? },
}

macro_rules! tuples {
    ($(($($part:ident),+))+) => {$(
        impl<$($part: Record),+> Record for ($($part,)+) {
            fn read(row: &mut Columns) -> Result<Self> {
                Ok(($(row.next::<$part>()?,)+))
            }
        }
    )+};
}

tuples!((A, B)(A, B, C)(A, B, C, D));
