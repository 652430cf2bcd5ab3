//! The three servers: waiting for them at the start, and knowing from then on which are up.

use anyhow::{Context, Result, ensure};

use crate::model::Deployment;
use crate::queue::Queue;
use crate::runtime::Tasks;
use crate::stock::Link;
use crate::store::{Pool, Store};

pub struct Servers {
    pub store: Store,
    pub redis: Link,
    pub queue: Queue,
}

impl Servers {
    /// Waits for all three, and keeps checking them.
    pub async fn connect(&'static self, wanted: &Deployment, may_migrate: bool, tasks: &Tasks) -> Result<Deployment> {
        let (deployment, ()) =
            tokio::try_join!(self.prepare(wanted, may_migrate), self.redis.health.wait_for(|| self.redis.check()))?;
        tasks.watch(&self.store.health, || self.store.probe());
        tasks.watch(&self.redis.health, || self.redis.check());
        tasks.watch(&self.queue.health, move || self.queue.check(may_migrate));
        Ok(deployment)
    }

    /// Waits until the schema, the deployment and the topics are there. If there is no deployment yet, it is `wanted`.
    pub async fn prepare(&self, wanted: &Deployment, may_migrate: bool) -> Result<Deployment> {
        let store = &self.store;
        let found = store.health.wait_for(|| async {
            store.prepare_schema(may_migrate).await?;
            store.probe().await?;
            store.health.report(&anyhow::Ok(()));
            if store.session(Pool::Core).deployment().await?.is_none() {
                let mut transaction = store.begin(Pool::Core);
                transaction.found(wanted);
                transaction.commit().await?;
            }
            store.session(Pool::Core).deployment().await?.context("it has no deployment")
        });
        // Only then may a topic be created, in case the namespace is wrong.
        let deployment = same_as(found.await?, wanted)?;
        self.queue.health.wait_for(|| self.queue.check(may_migrate)).await?;
        Ok(deployment)
    }

    /// For a command that only reads: it changes nothing and does not wait.
    pub(super) async fn attach(store: &Store, redis: &Link, wanted: &Deployment) -> Result<Deployment> {
        store.prepare_schema(false).await.context("cannot use MySQL")?;
        redis.check().await.context("cannot use Redis")?;
        same_as(store.session(Pool::Core).deployment().await?.context("the database has never been used")?, wanted)
    }

    pub async fn begin_epoch(&self, epoch: &str) -> Result<()> {
        Ok(self.store.session(Pool::Core).begin_epoch(epoch).await?)
    }
}

fn same_as(found: Deployment, wanted: &Deployment) -> Result<Deployment> {
    for (name, found, wanted) in
        [("NAMESPACE", &*found.namespace, &*wanted.namespace), ("CURRENCY", &found.currency, &wanted.currency)]
    {
        ensure!(found == wanted, "FLASHSALE_{name} is {wanted:?}, but this database was set up with {found:?}");
    }
    Ok(found)
}
