//! When to look at which orders. One row serves many, which spares each order an index entry.

use std::collections::BTreeMap;

use super::Session;
use super::columns::{Columns, Record};
use crate::model::{Result, Sn, Time, to_json};

const ORDERS_PER_ROW: usize = 200;

struct Deadline {
    key: (Time, Sn),
    sns: Vec<i64>,
}

impl Record for Deadline {
    fn read(row: &mut Columns) -> anyhow::Result<Self> {
        Ok(Self { key: row.next()?, sns: row.json()? })
    }
}

impl Session<'_> {
    pub(super) fn insert_deadlines(&mut self, deadlines: &BTreeMap<Time, Vec<Sn>>) {
        let rows = deadlines.iter().flat_map(|(due, sns)| sns.chunks(ORDERS_PER_ROW).map(move |sns| (due, sns)));
        let values = rows
            .map(|(due, sns)| sql!("({},{},{})", due, sns[0], to_json(&sns.iter().map(|sn| sn.0).collect::<Vec<_>>())));
        self.queue_for(values, |rows| sql!("INSERT INTO deadlines VALUES {}", rows));
    }

    /// Takes about `limit` orders whose time has come, and that no other worker is taking.
    pub async fn take_overdue(&mut self, now: Time, limit: usize) -> Result<Vec<Sn>> {
        let select = sql!(
            "SELECT due_ms, first_sn, sns FROM deadlines FORCE INDEX (PRIMARY) WHERE due_ms <= {} \
             ORDER BY due_ms LIMIT 200 FOR UPDATE SKIP LOCKED",
            now,
        );
        let (mut taken, mut overdue) = (Vec::new(), Vec::new());
        for Deadline { key, sns } in self.rows(select).await? {
            overdue.extend(sns.into_iter().map(Sn));
            taken.push(key);
            if overdue.len() >= limit {
                break;
            }
        }
        self.queue_for(taken, |keys| {
            sql!("DELETE deadlines FROM deadlines FORCE INDEX (PRIMARY) WHERE (due_ms, first_sn) IN ({})", keys)
        });
        Ok(overdue)
    }
}
