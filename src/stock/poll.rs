//! Reads status keys and holds.

use bytes::Bytes;

use super::Gate;
use super::link::RUN_BYTES;
use crate::model::{Answer, Result, Sn, Status};

impl Gate {
    /// None where the key has expired, was deleted by a change, or dates from another run.
    pub async fn statuses(&self, sns: &[Sn]) -> Result<Vec<Option<Answer>>> {
        let mut connection = self.link.connection()?;
        let mut command = redis::cmd("MGET");
        for sn in sns {
            command.arg(self.keys.status(*sn));
        }
        let values = command.query_async::<Vec<Option<Vec<u8>>>>(&mut connection.redis).await;
        let values = values.map_err(|error| self.link.health.failed(error))?;
        Ok(sns.iter().zip(values).map(|(sn, value)| answer(*sn, value?.into(), &connection.run)).collect())
    }

    pub async fn holds(&self, sns: &[Sn]) -> Result<Vec<Option<Vec<u8>>>> {
        if sns.is_empty() {
            return Ok(Vec::new());
        }
        self.query(redis::cmd("HMGET").arg(&self.keys.holds).arg(sns.iter().map(|sn| sn.0).collect::<Vec<_>>())).await
    }
}

pub(super) fn status_value(Answer { status, buyer, body }: &Answer, run: &str) -> Vec<u8> {
    [&[b'0' + *status as u8], run.as_bytes(), &[buyer.len() as u8], buyer.as_bytes(), body].concat()
}

fn answer(sn: Sn, value: Bytes, run: &str) -> Option<Answer> {
    let (status, rest) = value.split_first()?;
    let (length, rest) = rest.strip_prefix(run.as_bytes())?.split_first()?;
    let buyer = str::from_utf8(rest.get(..usize::from(*length))?).ok()?.to_owned();
    let body = value.slice(2 + RUN_BYTES + buyer.len()..);
    match status {
        b'1' => Some(Answer::pending(sn, buyer)),
        b'2' => Some(Answer { status: Status::Done, buyer, body }),
        b'3' => Some(Answer { status: Status::Failed, buyer, body }),
        _ => None,
    }
}
