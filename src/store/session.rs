//! A conversation with MySQL in as few round trips as possible: statements queue up until an answer is needed.
//!
//! MySQL stops at the first statement that fails, so a `COMMIT` never follows an error. A session that is dropped
//! inside a transaction or a round trip closes its connection, which rolls back; so any call may be cancelled.

use std::marker::PhantomData;
use std::time::Duration;

use futures_util::TryStreamExt;
use sqlx::mysql::{MySqlDatabaseError, MySqlQueryResult, MySqlRow};
use sqlx::pool::PoolConnection;
use sqlx::{AssertSqlSafe, Either, MySql};

use super::columns::{Columns, Record};
use super::sql::{Literal, Sql, joined};
use super::{Pool, Store};
use crate::model::{Cursor, Error, Page, Paging, Result};

/// Longer than a wait for a lock.
const TRIP_DEADLINE: Duration = Duration::from_secs(6);
/// A duplicate key, a lock timeout, a deadlock, and a CHECK constraint in MySQL and in MariaDB.
const CONTENTION: [u16; 5] = [1062, 1205, 1213, 3819, 4025];

pub struct Session<'a> {
    store: &'a Store,
    pool: Pool,
    connection: Option<PoolConnection<MySql>>,
    queued: String,
    statements: usize,
    in_transaction: bool,
    in_flight: bool,
    pub(super) deadline: Duration,
}

/// Where the rows of a queued `SELECT` will be among the [`Replies`].
pub struct Slot<T>(usize, PhantomData<fn() -> T>);

pub struct Replies<'a> {
    store: &'a Store,
    each: Vec<(Vec<MySqlRow>, MySqlQueryResult)>,
}

impl<'a> Session<'a> {
    pub(super) fn new(store: &'a Store, pool: Pool) -> Self {
        Self {
            store,
            pool,
            connection: None,
            queued: String::new(),
            statements: 0,
            in_transaction: false,
            in_flight: false,
            deadline: TRIP_DEADLINE,
        }
    }

    pub(super) fn begin(mut self) -> Self {
        self.queue(sql!("START TRANSACTION"));
        self.in_transaction = true;
        self
    }

    /// An error that is not `contended` leaves the outcome unknown.
    pub async fn commit(mut self) -> Result<()> {
        self.queue(sql!("COMMIT"));
        self.send().await?;
        self.in_transaction = false;
        Ok(())
    }

    /// Fails if the transaction has lost its locks, and otherwise keeps it from timing out.
    pub async fn keep_alive(&mut self) -> Result<()> {
        self.run(sql!("DO 0")).await.map(drop)
    }

    pub(super) fn queue(&mut self, statement: Sql) {
        self.queued.push_str(statement.as_str());
        self.queued.push(';');
        self.statements += 1;
    }

    /// Queues a statement around `values`, with commas between them, unless there are none.
    pub(super) fn queue_for(&mut self, values: impl IntoIterator<Item: Literal>, statement: impl FnOnce(Sql) -> Sql) {
        if let Some(values) = joined(values, ",") {
            self.queue(statement(values));
        }
    }

    pub(super) fn ask<T>(&mut self, select: Sql) -> Slot<T> {
        self.queue(select);
        Slot(self.statements - 1, PhantomData)
    }

    /// With no values there are no rows, and MySQL is not asked.
    pub(super) fn ask_for<T>(
        &mut self,
        values: impl IntoIterator<Item: Literal>,
        select: impl FnOnce(Sql) -> Sql,
    ) -> Slot<T> {
        joined(values, ",").map_or(Slot(usize::MAX, PhantomData), |values| self.ask(select(values)))
    }

    pub(super) async fn run(&mut self, statement: Sql) -> Result<MySqlQueryResult> {
        self.queue(statement);
        Ok(self.send().await?.each.pop().unwrap_or_default().1)
    }

    pub(super) async fn rows<T: Record>(&mut self, select: Sql) -> Result<Vec<T>> {
        let slot = self.ask(select);
        self.send().await?.take(slot)
    }

    pub(super) async fn row<T: Record>(&mut self, select: Sql) -> Result<Option<T>> {
        Ok(self.rows(select).await?.pop())
    }

    /// `select` has no `LIMIT`, and its last two columns are the row's position.
    pub(super) async fn page<T: Record>(&mut self, select: Sql, paging: Paging) -> Result<Page<T>> {
        let rows = self.rows::<(T, Cursor)>(sql!("{} LIMIT {}", select, paging.rows())).await?;
        Ok(paging.page(rows, |(_, position)| *position).map(|(record, _)| record))
    }

    pub(super) async fn send(&mut self) -> Result<Replies<'a>> {
        let store = self.store;
        if self.statements == 0 {
            return Ok(Replies { store, each: Vec::new() });
        }
        store.health.require()?;
        self.in_flight = true;
        let trip = tokio::time::timeout(self.deadline, self.round_trip()).await;
        let each = trip.map_err(|_| store.health.failed("no answer in time"))?.map_err(|error| {
            let number = error.as_database_error().and_then(|error| error.try_downcast_ref::<MySqlDatabaseError>());
            if number.is_some_and(|error| CONTENTION.contains(&error.number())) {
                tracing::debug!("a transaction lost a race: {error}");
                return Error::contended();
            }
            store.health.failed(error)
        })?;
        self.in_flight = false;
        Ok(Replies { store, each })
    }

    async fn round_trip(&mut self) -> sqlx::Result<Vec<(Vec<MySqlRow>, MySqlQueryResult)>> {
        let connection = match &mut self.connection {
            Some(connection) => connection,
            none => none.insert(self.store.pools[self.pool as usize].acquire().await?),
        };
        let (mut each, mut rows) = (Vec::with_capacity(std::mem::take(&mut self.statements)), Vec::new());
        let mut replies = sqlx::raw_sql(AssertSqlSafe(std::mem::take(&mut self.queued))).fetch_many(&mut **connection);
        while let Some(reply) = replies.try_next().await? {
            match reply {
                Either::Left(end) => each.push((std::mem::take(&mut rows), end)),
                Either::Right(row) => rows.push(row),
            }
        }
        Ok(each)
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        if self.in_transaction || self.in_flight {
            drop(self.connection.take().map(PoolConnection::detach));
        }
    }
}

impl Replies<'_> {
    pub fn take<T: Record, C: FromIterator<T>>(&self, Slot(index, _): Slot<T>) -> Result<C> {
        let rows = self.each.get(index).into_iter().flat_map(|(rows, _)| rows);
        let records = rows.map(|row| T::read(&mut Columns { row, at: 0, currency: &self.store.currency }));
        let unreadable = |error| format!("a row cannot be read as {}: {error}", std::any::type_name::<T>());
        records.collect::<anyhow::Result<_>>().map_err(|error| self.store.health.failed(unreadable(error)))
    }
}
