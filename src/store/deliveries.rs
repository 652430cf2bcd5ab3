//! The one table of whatever can fail on its own later.

use super::Session;
use super::columns::{Columns, Record};
use super::sql::{Sql, all, joined, list};
use crate::model::{DeadLetterFilter, Delivery, DeliveryKind, Lane, Page, Paging, Result, Time, WebhookId, Word};

const DELIVERY: Sql =
    Sql::fixed("id, kind, webhook_id, subject, payload, dead, attempts, next_ms, last_status, last_error, created_ms");
/// Rows that one statement changes, so that none holds many locks for long.
const AT_ONCE: usize = 1000;

/// How a subscriber is doing.
#[derive(Default)]
pub struct Backlog {
    pub waiting: i64,
    pub dead: i64,
    pub last_error: Option<String>,
}

impl Record for Lane {
    fn read(row: &mut Columns) -> anyhow::Result<Self> {
        Ok(Self { kind: row.word()?, webhook_id: row.next()? })
    }
}

impl Record for Delivery {
    fn read(row: &mut Columns) -> anyhow::Result<Self> {
        let ((id, lane, subject, payload), (dead, attempts, next), (last_status, last_error, created)) = row.next()?;
        Ok(Self { id, lane, subject, payload, dead, attempts, next, last_status, last_error, created })
    }
}

fn in_lane(lane: Lane) -> Sql {
    sql!("kind = {} AND webhook_id = {}", lane.kind.word(), lane.webhook_id)
}

fn dead(filter: DeadLetterFilter) -> Sql {
    all([
        Some(sql!("dead = TRUE")),
        filter.kind.map(|kind| sql!("kind = {}", kind.word())),
        filter.webhook_id.map(|id| in_lane(Lane::of_webhook(id))),
    ])
}

/// Sending.
impl Session<'_> {
    /// A subject that its lane has already is left as it is.
    pub fn insert_deliveries(&mut self, deliveries: &[Delivery]) {
        let values = deliveries.iter().map(|d| {
            let payload = str::from_utf8(&d.payload).map_or_else(|_| sql!("{}", d.payload), |text| sql!("{}", text));
            let Delivery { lane, subject, dead, attempts, next, last_error, created, .. } = d;
            let kind = lane.kind.word();
            sql!(
                "({},{},{},{},{},{},{},{},{})",
                kind,
                lane.webhook_id,
                subject,
                payload,
                dead,
                attempts,
                next,
                last_error,
                created
            )
        });
        self.queue_for(values, |rows| {
            sql!(
                "INSERT INTO deliveries (kind, webhook_id, subject, payload, dead, attempts, next_ms, last_error, created_ms) \
                 VALUES {} ON DUPLICATE KEY UPDATE id = id",
                rows,
            )
        });
    }

    pub(super) fn wake_deliveries(&mut self, subjects: &[(DeliveryKind, String)], now: Time) {
        self.queue_for(subjects.iter().map(|(kind, subject)| sql!("({},0,{})", kind.word(), subject)), |keys| {
            sql!(
                "UPDATE deliveries FORCE INDEX (by_subject) SET dead = FALSE, next_ms = {} \
                 WHERE (kind, webhook_id, subject) IN ({})",
                now,
                keys,
            )
        });
    }

    /// Those of `lanes` that have something to do.
    pub async fn due_lanes(&mut self, lanes: &[Lane], now: Time) -> Result<Vec<Lane>> {
        let first = |lane: &Lane| {
            let due = sql!("dead = FALSE AND {} AND next_ms <= {}", in_lane(*lane), now);
            sql!("(SELECT kind, webhook_id FROM deliveries FORCE INDEX (by_turn) WHERE {} LIMIT 1)", due)
        };
        let due = self.ask_for(joined(lanes.iter().map(first), " UNION ALL "), |select| select);
        self.send().await?.take(due)
    }

    /// Takes what is due by putting its next attempt off to `until`, when it falls to whoever is still alive.
    pub async fn claim_deliveries(
        &mut self,
        lane: Lane,
        now: Time,
        until: Time,
        limit: usize,
    ) -> Result<Vec<Delivery>> {
        let select = sql!(
            "SELECT {} FROM deliveries FORCE INDEX (by_turn) WHERE dead = FALSE AND {} AND next_ms <= {} \
             ORDER BY next_ms LIMIT {} FOR UPDATE SKIP LOCKED",
            DELIVERY,
            in_lane(lane),
            now,
            limit,
        );
        let claimed: Vec<Delivery> = self.rows(select).await?;
        self.queue_for(claimed.iter().map(|delivery| delivery.id), |ids| {
            sql!("UPDATE deliveries FORCE INDEX (PRIMARY) SET next_ms = {} WHERE id IN ({})", until, ids)
        });
        Ok(claimed)
    }

    /// Leaves any that has been woken or claimed again since it was claimed `until` then.
    pub fn reschedule_deliveries(&mut self, deliveries: &[Delivery], until: Time) {
        for Delivery { id, dead, attempts, next, last_status, last_error, .. } in deliveries {
            self.queue(sql!(
                "UPDATE deliveries SET dead = {}, attempts = {}, next_ms = {}, last_status = {}, last_error = {} \
             WHERE id = {} AND next_ms = {}",
                dead,
                attempts,
                next,
                last_status,
                last_error,
                id,
                until,
            ));
        }
    }

    pub fn delete_deliveries(&mut self, ids: &[i64]) {
        self.queue_for(ids, |ids| {
            sql!("DELETE deliveries FROM deliveries FORCE INDEX (PRIMARY) WHERE id IN ({})", ids)
        });
    }
}

/// What operators see and do.
impl Session<'_> {
    pub async fn backlog(&mut self, webhook_id: WebhookId) -> Result<Backlog> {
        let lane = in_lane(Lane::of_webhook(webhook_id));
        // What has failed waits longest, so it is last in turn.
        let select = sql!(
            "SELECT (SELECT COUNT(*) FROM {0} FALSE AND {1}), (SELECT COUNT(*) FROM {0} TRUE AND {1}), COALESCE(\
                 (SELECT MAX(last_error) FROM (SELECT last_error FROM {0} FALSE AND {1} ORDER BY next_ms DESC LIMIT 300) w), \
                 (SELECT last_error FROM {0} TRUE AND {1} ORDER BY next_ms DESC LIMIT 1))",
            sql!("deliveries FORCE INDEX (by_turn) WHERE dead ="),
            lane,
        );
        let (waiting, dead, last_error) = self.row(select).await?.unwrap_or_default();
        Ok(Backlog { waiting, dead, last_error })
    }

    pub async fn dead_letters(&mut self, filter: DeadLetterFilter, paging: Paging) -> Result<Page<Delivery>> {
        let select = sql!(
            "SELECT {}, 0, id FROM deliveries WHERE {} AND id < {} ORDER BY id DESC",
            DELIVERY,
            dead(filter),
            paging.cursor.id
        );
        self.page(select, paging).await
    }

    pub async fn dead_letter(&mut self, id: i64) -> Result<Option<Delivery>> {
        self.row(sql!("SELECT {} FROM deliveries WHERE id = {} AND dead", DELIVERY, id)).await
    }

    pub async fn count_dead_letters(&mut self) -> Result<i64> {
        Ok(self.row(sql!("SELECT COUNT(*) FROM deliveries WHERE dead = TRUE")).await?.unwrap_or_default())
    }

    pub async fn dead_ids_after(&mut self, filter: DeadLetterFilter, after: i64) -> Result<Vec<i64>> {
        self.rows(sql!(
            "SELECT id FROM deliveries WHERE {} AND id > {} ORDER BY id LIMIT {}",
            dead(filter),
            after,
            AT_ONCE
        ))
        .await
    }

    /// Puts dead letters back at the foot of the ladder, and says how many they were.
    pub async fn revive(&mut self, ids: &[i64], now: Time) -> Result<u64> {
        let update = sql!(
            "UPDATE deliveries FORCE INDEX (PRIMARY) SET dead = FALSE, attempts = 0, next_ms = {} WHERE id IN ({}) AND dead",
            now,
            list(ids),
        );
        Ok(self.run(update).await?.rows_affected())
    }

    /// Deletes some that died before then, and says whether there were any.
    pub async fn prune_dead_letters(&mut self, before: Time) -> Result<bool> {
        let owed = list(DeliveryKind::OWED.map(Word::word));
        self.prune(sql!("dead = TRUE AND kind NOT IN ({}) AND next_ms < {}", owed, before)).await
    }

    /// Deletes some whose subscriber is gone, and says whether there were any.
    pub async fn prune_unsubscribed(&mut self) -> Result<bool> {
        let kind = DeliveryKind::Webhook.word();
        let lanes = sql!("SELECT DISTINCT webhook_id FROM deliveries FORCE INDEX (by_subject) WHERE kind = {}", kind);
        let gone = sql!("SELECT webhook_id FROM ({}) l WHERE webhook_id NOT IN (SELECT id FROM webhooks)", lanes);
        let gone: Vec<WebhookId> = self.rows(gone).await?;
        self.prune(sql!("kind = {} AND webhook_id IN ({})", kind, list(gone))).await
    }

    async fn prune(&mut self, condition: Sql) -> Result<bool> {
        let ids = self.rows(sql!("SELECT id FROM deliveries WHERE {} LIMIT {}", condition, AT_ONCE)).await?;
        self.delete_deliveries(&ids);
        self.send().await.map(|_| !ids.is_empty())
    }
}
