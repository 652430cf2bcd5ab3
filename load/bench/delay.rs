//! A TCP proxy that makes a server seem further away.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use anyhow::Result;
use tokio::io::{self, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};
use tokio_util::task::AbortOnDropHandle;

pub struct Delay {
    pub address: SocketAddr,
    _accepting: AbortOnDropHandle<()>,
}

impl Delay {
    /// Adds `delay` to each round trip to `server`.
    pub async fn start(server: SocketAddr, delay: Duration) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let address = listener.local_addr()?;
        let accepting = tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(link(client, server, delay));
            }
        });
        Ok(Self { address, _accepting: AbortOnDropHandle::new(accepting) })
    }
}

async fn link(mut client: TcpStream, server: SocketAddr, delay: Duration) -> io::Result<()> {
    let mut server = TcpStream::connect(server).await?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let ((from_client, mut to_client), (mut from_server, to_server)) = (client.split(), server.split());
    tokio::select! {
        ended = copy_late(from_client, to_server, delay) => ended,
        ended = io::copy(&mut from_server, &mut to_client) => ended.map(drop),
    }
}

/// Reads on while earlier bytes wait, so that a long statement is delayed once and not once for each piece.
async fn copy_late(
    mut from: impl AsyncRead + Unpin,
    mut to: impl AsyncWrite + Unpin,
    delay: Duration,
) -> io::Result<()> {
    let (sender, mut in_flight) = mpsc::channel(256);
    let read = async move {
        let mut buffer = vec![0; 64 * 1024];
        while let length @ 1.. = from.read(&mut buffer).await? {
            sender.send((Instant::now() + delay, buffer[..length].to_vec())).await.map_err(io::Error::other)?;
        }
        io::Result::Ok(())
    };
    let write = async {
        while let Some((due, bytes)) = in_flight.recv().await {
            sleep_until(due).await;
            to.write_all(&bytes).await?;
        }
        Ok(())
    };
    tokio::try_join!(read, write).map(drop)
}
