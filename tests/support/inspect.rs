//! Reads and damages a shop's data in MySQL and Redis, behind the product's back and past the proxies.
//!
//! Every call connects anew, so none is upset by a server that a test has restarted.

use redis::{AsyncConnectionConfig, FromRedisValue};
use sqlx::{AssertSqlSafe, Connection, MySqlConnection, Row};

use super::{PATIENCE, Shop};

const DELETE_KEYS: &str = "for _, key in ipairs(redis.call('KEYS', ARGV[1])) do redis.call('UNLINK', key) end";

impl Shop {
    /// A connection to the shop's database, with every right.
    pub async fn db(&self) -> MySqlConnection {
        MySqlConnection::connect(&self.mysql.address).await.unwrap()
    }

    /// Runs one or more statements.
    pub async fn execute(&self, sql: &str) {
        execute_at(&self.mysql.address, sql).await;
    }

    /// The first column of each row, as text.
    pub async fn column(&self, sql: &str) -> Vec<String> {
        let rows = sqlx::raw_sql(AssertSqlSafe(sql)).fetch_all(&mut self.db().await).await;
        let rows = rows.unwrap_or_else(|error| panic!("{sql}: {error}"));
        let text = |bytes: Option<&[u8]>| String::from_utf8_lossy(bytes.unwrap_or(b"NULL")).into_owned();
        rows.iter().map(|row| text(row.get_unchecked(0))).collect()
    }

    /// The one number that a query gives, such as a `COUNT(*)`.
    pub async fn number(&self, sql: &str) -> i64 {
        let column = self.column(sql).await;
        column.first().and_then(|text| text.parse().ok()).unwrap_or_else(|| panic!("{sql} gave {column:?}"))
    }

    /// Runs one Redis command.
    pub async fn redis<T: FromRedisValue>(&self, command: &[&str]) -> T {
        redis_at(&self.redis.address, command).await
    }

    /// The full name of one of the shop's Redis keys, such as `holds`.
    pub async fn key(&self, name: &str) -> String {
        let epoch = self.column("SELECT epoch FROM deployment").await.remove(0);
        format!("{}:{{fs.{epoch}}}:{name}", self.namespace)
    }

    /// The number of holds, which are the orders at status 1.
    pub async fn pending(&self) -> usize {
        self.redis(&["HLEN", &self.key("holds").await]).await
    }

    /// What `FLUSHALL` does, to this shop alone.
    pub async fn flush_redis(&self) {
        self.redis(&["EVAL", DELETE_KEYS, "0", &format!("{}:*", self.namespace)]).await
    }

    pub(super) async fn leave_shared_servers(&self) {
        if self.redis.shared {
            self.flush_redis().await;
        }
        if self.kafka.shared {
            self.delete_topics().await;
        }
        if self.mysql.shared {
            // A connection that the test has left in a transaction would block this for a year.
            let name = &self.namespace;
            let drop = format!("DROP USER IF EXISTS {name}@'127.0.0.1'; DROP DATABASE {name}");
            self.execute(&format!("SET lock_wait_timeout = 10; {drop}")).await;
        }
    }
}

pub async fn execute_at(url: &str, sql: &str) {
    let mut connection = MySqlConnection::connect(url).await.unwrap();
    sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut connection).await.unwrap_or_else(|error| panic!("{sql}: {error}"));
    connection.close().await.unwrap();
}

pub async fn redis_at<T: FromRedisValue>(url: &str, command: &[&str]) -> T {
    let patient = AsyncConnectionConfig::new().set_connection_timeout(Some(PATIENCE));
    let patient = patient.set_response_timeout(Some(PATIENCE));
    let client = redis::Client::open(url).unwrap();
    let mut connection = client.get_multiplexed_async_connection_with_config(&patient).await.unwrap();
    let reply = redis::cmd(command[0]).arg(&command[1..]).query_async(&mut connection).await;
    reply.unwrap_or_else(|error| panic!("{command:?}: {error}"))
}
