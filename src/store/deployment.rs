//! What the deployment is, and the spans of order numbers that its processes lease.

use std::time::Duration;

use super::Session;
use super::columns::{Columns, Record};
use super::sql::{Sql, list};
use crate::model::{Deployment, Error, Result, Sn, Span, Time};

const NOW_MS: Sql = Sql::fixed("FLOOR(UNIX_TIMESTAMP(NOW(3)) * 1000)");
/// How far the clock of a restored server may be behind that of the lost one.
const CLOCK_MARGIN_MS: i64 = 60_000;

impl Record for Deployment {
    fn read(row: &mut Columns) -> anyhow::Result<Self> {
        let (id, epoch, namespace, currency): (String, _, _, String) = row.next()?;
        Ok(Self { id: id.into(), epoch, namespace, currency: currency.into(), version_floor: row.next()? })
    }
}

impl Session<'_> {
    pub async fn deployment(&mut self) -> Result<Option<Deployment>> {
        self.row(sql!("SELECT id, epoch, namespace, currency, version_floor FROM deployment")).await
    }

    /// Does nothing if another process was first.
    pub fn found(&mut self, deployment: &Deployment) {
        let Deployment { id, epoch, namespace, currency, .. } = deployment;
        self.queue(sql!("INSERT IGNORE INTO deployment VALUES (1,{},{},{},{},0)", id, epoch, namespace, currency));
        let spans = (0..Sn::WORKERS).map(|worker| sql!("({},0,0)", worker));
        self.queue(sql!("INSERT IGNORE INTO number_spans VALUES {}", list(spans)));
        self.queue(sql!("INSERT IGNORE INTO relay_turn VALUES (1)"));
    }

    /// Lifts whatever counts upwards to the clock's milliseconds, which none of it can have reached.
    pub async fn begin_epoch(&mut self, epoch: &str) -> Result<()> {
        let now = self.row::<i64>(sql!("SELECT {}", NOW_MS)).await?.unwrap_or_default();
        let lead = self.number_lead().await?.as_millis() as i64;
        self.queue(sql!("ALTER TABLE goods AUTO_INCREMENT = {}", now));
        self.queue(sql!("UPDATE number_spans SET until_ms = GREATEST(until_ms, {})", now + lead + CLOCK_MARGIN_MS));
        self.run(sql!("UPDATE deployment SET epoch = {}, version_floor = {}", epoch, now)).await.map(drop)
    }

    /// Takes the worker id that has been free for longest. Also returns MySQL's time.
    pub async fn lease_span(&mut self, length: Duration) -> Result<(Span, Time)> {
        let oldest = sql!("SELECT worker, until_ms, {} FROM number_spans ORDER BY until_ms LIMIT 1 FOR UPDATE", NOW_MS);
        let (worker, previous_end, now): (i64, _, _) = self.row(oldest).await?.ok_or_else(Error::contended)?;
        let span = Span::after(worker, previous_end, now, length);
        self.queue(sql!(
            "UPDATE number_spans SET until_ms = {}, lead_ms = GREATEST(lead_ms, {}) WHERE worker = {}",
            span.until(),
            span.from().0 - now.0,
            worker,
        ));
        Ok((span, now))
    }

    /// The furthest that the time in any order's number is ahead of the time of its creation.
    pub(super) async fn number_lead(&mut self) -> Result<Duration> {
        let lead = self.row::<i64>(sql!("SELECT COALESCE(MAX(lead_ms), 0) FROM number_spans")).await?;
        Ok(Duration::from_millis(lead.unwrap_or_default().unsigned_abs()))
    }
}
