//! The load generator: many connections on one thread, each taking the next turn as soon as it has finished its last.

use std::cell::Cell;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use futures_util::future::try_join_all;

use crate::http::{Connection, Expected, Request};

const CONNECTIONS: usize = 256;
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Crowd(Vec<Connection>);

impl Crowd {
    /// Opens the usual number of connections, spread over `addresses`.
    pub async fn gather(addresses: &[SocketAddr]) -> Result<Self> {
        Self::of(CONNECTIONS, addresses).await
    }

    pub async fn of(connections: usize, addresses: &[SocketAddr]) -> Result<Self> {
        let mut open = Vec::new();
        for &address in addresses.iter().cycle().take(connections) {
            open.push(Connection::open(address).await?);
        }
        Ok(Self(open))
    }

    /// Runs `turn` once for each number below `turns`, and stops at the first error.
    pub async fn take_turns(
        self,
        turns: usize,
        turn: impl AsyncFn(&mut Connection, usize) -> Result<()>,
    ) -> Result<()> {
        let (next, turn) = (&Cell::new(0), &turn);
        let everyone = try_join_all(self.0.into_iter().map(|mut connection| async move {
            while next.get() < turns {
                turn(&mut connection, next.replace(next.get() + 1)).await?;
            }
            anyhow::Ok(())
        }));
        tokio::select! {
            ended = everyone => ended.map(drop),
            () = stalled(next) => bail!("no answer for {PATIENCE:?}, after {} of {turns} turns", next.get()),
        }
    }

    /// Sends `count` requests, going round `requests` as often as that takes.
    pub async fn flood(self, requests: &[Request], count: usize, expected: Expected) -> Result<()> {
        self.take_turns(count, async |connection, turn| {
            connection.ask(&requests[turn % requests.len()]).await?.require(expected)
        })
        .await
    }
}

/// One watchdog for the whole crowd is cheaper than a timer for each request.
async fn stalled(progress: &Cell<usize>) {
    let mut seen = None;
    while seen != Some(progress.get()) {
        seen = Some(progress.get());
        tokio::time::sleep(PATIENCE).await;
    }
}

/// Sends the requests one at a time, and returns how long each took.
pub async fn time_each(address: SocketAddr, requests: &[Request], expected: Expected) -> Result<Vec<Duration>> {
    let times = vec![Cell::default(); requests.len()];
    let timed = async |connection: &mut Connection, turn: usize| {
        let sent = Instant::now();
        connection.ask(&requests[turn]).await?.require(expected)?;
        times[turn].set(sent.elapsed());
        Ok(())
    };
    Crowd::of(1, &[address]).await?.take_turns(requests.len(), timed).await?;
    Ok(times.into_iter().map(Cell::into_inner).collect())
}
