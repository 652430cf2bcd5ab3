//! What committed transactions have yet to announce: one row for each, compressed.

use lz4_flex::block::{compress_prepend_size, decompress_size_prepended};

use super::Session;
use super::columns::{Columns, Record};
use super::sql::list;
use crate::model::{Events, Projection, Result, Time, to_json};

const ROWS_PER_TURN: usize = 1000;
const EVENTS_PER_TURN: i64 = 4000;

pub struct Outgoing {
    pub id: i64,
    pub events: Events,
    pub projection: Option<Projection>,
}

impl Record for Outgoing {
    fn read(row: &mut Columns) -> anyhow::Result<Self> {
        let (id, count): (_, i64) = row.next()?;
        let lines = String::from_utf8(decompress_size_prepended(row.bytes()?)?)?;
        let projection = row.optional(|row| Ok(serde_json::from_slice(&decompress_size_prepended(row.bytes()?)?)?))?;
        Ok(Self { id, events: Events { lines, count: count as usize }, projection })
    }
}

impl Session<'_> {
    pub fn announce(&mut self, events: &Events, projection: Option<&Projection>, now: Time) {
        if events.count > 0 || projection.is_some() {
            self.queue(sql!(
                "INSERT INTO outbox (created_ms, count, events, projection) VALUES ({},{},{},{})",
                now,
                events.count,
                compress_prepend_size(events.lines.as_bytes()),
                projection.map(|projection| compress_prepend_size(to_json(projection).as_bytes())),
            ));
        }
    }

    /// Becomes the one relay until the transaction ends, and reads the oldest rows. Nothing, if another is the relay.
    pub async fn take_relay_turn(&mut self) -> Result<Vec<Outgoing>> {
        let turn = self.ask::<i64>(sql!("SELECT one FROM relay_turn FOR UPDATE SKIP LOCKED"));
        let oldest = self.ask::<(i64, i64)>(sql!("SELECT id, count FROM outbox ORDER BY id LIMIT {}", ROWS_PER_TURN));
        let replies = self.send().await?;
        let (turn, oldest): (Vec<_>, Vec<_>) = (replies.take(turn)?, replies.take(oldest)?);
        let mut room = if turn.is_empty() { 0 } else { EVENTS_PER_TURN };
        let ids = oldest.into_iter().map_while(|(id, count)| (room > 0).then(|| room -= count).map(|()| id));
        let rows = self.ask_for(ids, |ids| {
            sql!(
                "SELECT id, count, events, projection FROM outbox FORCE INDEX (PRIMARY) WHERE id IN ({}) ORDER BY id",
                ids
            )
        });
        self.send().await?.take(rows)
    }

    /// By their ids, because a row with a lower one may have been committed since.
    pub fn delete_outgoing(&mut self, rows: &[Outgoing]) {
        let ids = list(rows.iter().map(|row| row.id));
        self.queue(sql!("DELETE outbox FROM outbox FORCE INDEX (PRIMARY) WHERE id IN ({})", ids));
    }

    pub async fn oldest_outgoing(&mut self) -> Result<Option<Time>> {
        self.row(sql!("SELECT created_ms FROM outbox ORDER BY id LIMIT 1")).await
    }
}
