//! Mints numbers inside a span leased from MySQL. It never reads this machine's clock, so setting that does no harm.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::retrying;
use crate::model::{Error, Result, Sn, Span, Time};
use crate::store::{Pool, Store};

/// The difference is how long orders can be taken without MySQL.
const SPAN: Duration = Duration::from_secs(20 * 60);
const RENEW_AFTER: Duration = Duration::from_secs(5 * 60);

pub struct Mint {
    store: &'static Store,
    lease: Mutex<Lease>,
}

struct Lease {
    span: Span,
    taken: Instant,
    /// How far the span is ahead of MySQL's clock, because the last one of this worker id had not ended.
    lead: Duration,
}

impl Mint {
    pub async fn start(store: &'static Store) -> anyhow::Result<Self> {
        let first = store.health.wait_for(|| async { Ok(lease(store).await?) }).await?;
        Ok(Self { store, lease: Mutex::new(first) })
    }

    /// A number that has never been given, and the time.
    pub fn next(&self) -> Result<(Sn, Time)> {
        let mut lease = self.lease.lock().expect("never poisoned");
        let elapsed = lease.taken.elapsed();
        let sn = lease.span.mint(elapsed).ok_or(Error::unavailable("MySQL has been unavailable for too long"))?;
        Ok((sn, sn.time() - lease.lead))
    }

    pub async fn renew_early(&self) {
        let age = self.lease.lock().expect("never poisoned").taken.elapsed();
        if age >= RENEW_AFTER
            && let Ok(next) = lease(self.store).await
        {
            *self.lease.lock().expect("never poisoned") = next;
        }
    }
}

async fn lease(store: &Store) -> Result<Lease> {
    retrying(|| async {
        let mut transaction = store.begin(Pool::Core);
        let (span, now) = transaction.lease_span(SPAN).await?;
        let lease = Lease { taken: Instant::now(), lead: span.from().since(now), span };
        transaction.commit().await.map(|()| lease)
    })
    .await
}
