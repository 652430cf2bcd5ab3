//! A client of Kafka that is replaced when it can never work again.
//!
//! A broker that wakes from a long pause may answer that the cluster has no brokers. librdkafka then forgets them all,
//! the bootstrap ones too (its issue 5301). From outside that looks like an outage, and a new client does no harm in one.

use std::sync::{Arc, Mutex, RwLock, RwLockReadGuard};
use std::time::{Duration, Instant};

use anyhow::Result;
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode};

/// Longer than a connection may take to be set up.
const PATIENCE: Duration = Duration::from_millis(5500);

pub(super) struct Client<C> {
    current: RwLock<Arc<C>>,
    create: Box<dyn Fn() -> KafkaResult<C> + Send + Sync>,
    without_brokers_since: Mutex<Option<Instant>>,
}

impl<C: Send + Sync + 'static> Client<C> {
    pub fn new(create: impl Fn() -> KafkaResult<C> + Send + Sync + 'static) -> Result<Self> {
        let current = RwLock::new(Arc::new(create()?));
        Ok(Self { current, create: Box::new(create), without_brokers_since: Mutex::default() })
    }

    pub fn get(&self) -> RwLockReadGuard<'_, Arc<C>> {
        self.current.read().expect("never poisoned")
    }

    /// For a call that blocks, and that begins by fetching metadata.
    pub async fn ask<T: Send + 'static>(&self, call: impl FnOnce(&C) -> Result<T> + Send + 'static) -> Result<T> {
        let (client, began) = (self.get().clone(), Instant::now());
        let answer = tokio::task::spawn_blocking(move || call(&client)).await?;
        let no_broker = KafkaError::MetadataFetch(RDKafkaErrorCode::BrokerTransportFailure);
        let mut since = self.without_brokers_since.lock().expect("never poisoned");
        *since = since.or(Some(began)).filter(|_| answer.as_ref().is_err_and(|e| e.downcast_ref() == Some(&no_broker)));
        if since.take_if(|since| since.elapsed() > PATIENCE).is_some() {
            self.replace()?;
        }
        answer
    }

    pub fn replace(&self) -> Result<()> {
        let fresh = Arc::new((self.create)()?);
        let old = std::mem::replace(&mut *self.current.write().expect("never poisoned"), fresh);
        // Dropping a client waits for its threads.
        std::thread::spawn(move || drop(old));
        Ok(())
    }
}
