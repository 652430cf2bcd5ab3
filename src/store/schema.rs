//! Brings the schema up to date. A schema that is current needs no right to change it.

use std::io::ErrorKind;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use sqlx::migrate::{MigrateError, Migrator};
use sqlx::mysql::MySqlDatabaseError;
use sqlx::{ConnectOptions, Executor, MySqlConnection};

use super::Store;
use crate::runtime::Misconfigured;

const NO_SUCH_TABLE: u16 = 1146;
/// No right to the database, a wrong password, no such database, no right to the statement, a host that may not
/// connect, and TLS required.
const REFUSALS: [u16; 7] = [1044, 1045, 1049, 1142, 1130, 1698, 3159];

impl Store {
    /// Unless it `may_migrate`, it fails until somebody else has.
    pub async fn prepare_schema(&self, may_migrate: bool) -> Result<()> {
        let connecting = tokio::time::timeout(Duration::from_secs(5), self.options.connect());
        let mut connection = connecting.await.context("no answer")?.map_err(explained)?;
        let mut migrator = sqlx::migrate!();
        if is_current(&mut connection, &migrator).await.map_err(explained)? {
            return Ok(());
        }
        ensure!(may_migrate, "its schema is not up to date: run `flashsale migrate`");

        // sqlx's own lock does nothing on MariaDB. This one ends with the connection.
        let lock = "SELECT 1 FROM DUAL WHERE GET_LOCK(CONCAT('flashsale ', LEFT(DATABASE(), 50)), 60)";
        ensure!(connection.fetch_optional(lock).await?.is_some(), "another process is still migrating");
        // Every migration can be repeated, so one that was interrupted is forgotten.
        unless_no_table(connection.execute("DELETE FROM _sqlx_migrations WHERE NOT success").await)
            .map_err(explained)?;
        match migrator.set_locking(false).set_ignore_missing(true).run_direct(None, &mut connection, false).await {
            Ok(()) => Ok(()),
            Err(MigrateError::Execute(error) | MigrateError::ExecuteMigration(error, _)) => Err(explained(error)),
            Err(error) => {
                bail!(Misconfigured(format!("FLASHSALE_MYSQL_URL: the schema is not this product's: {error}")))
            }
        }
    }
}

/// A newer release's migrations may be there as well, during a rolling upgrade.
async fn is_current(connection: &mut MySqlConnection, migrator: &Migrator) -> sqlx::Result<bool> {
    let applied = sqlx::query_as("SELECT version, checksum FROM _sqlx_migrations WHERE success").fetch_all(connection);
    let applied: Vec<(i64, Vec<u8>)> = unless_no_table(applied.await)?;
    Ok(migrator.iter().all(|migration| applied.contains(&(migration.version, migration.checksum.to_vec()))))
}

fn unless_no_table<T: Default>(result: sqlx::Result<T>) -> sqlx::Result<T> {
    result.or_else(|error| if number(&error) == Some(NO_SUCH_TABLE) { Ok(T::default()) } else { Err(error) })
}

fn number(error: &sqlx::Error) -> Option<u16> {
    error.as_database_error()?.try_downcast_ref().map(MySqlDatabaseError::number)
}

fn explained(error: sqlx::Error) -> anyhow::Error {
    let lasting = match &error {
        sqlx::Error::Configuration(_) | sqlx::Error::Tls(_) => true,
        // A certificate that is not trusted, or a file that is not there.
        sqlx::Error::Io(error) => matches!(error.kind(), ErrorKind::InvalidData | ErrorKind::NotFound),
        error => number(error).is_some_and(|number| REFUSALS.contains(&number)),
    };
    if lasting { Misconfigured(format!("FLASHSALE_MYSQL_URL: {error}")).into() } else { anyhow::anyhow!("{error}") }
}
