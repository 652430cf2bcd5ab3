//! A port: it accepts connections up to a limit, and lets none take long to send a request or read an answer.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result};
use axum::Router;
use axum::response::IntoResponse;
use futures_util::TryFutureExt;
use futures_util::future::{Either, ready};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio_util::sync::CancellationToken;
use tower_service::Service;

use super::counts::Route;
use super::impatient::Impatient;
use super::problem::{PROBLEM_JSON, Problem, RETRY_AFTER_S};
use crate::model::{Code, Error};
use crate::runtime::Tasks;

const MAX_HEADER_BYTES: usize = 16 * 1024;
/// A head that does not even fit here is refused by hyper, without a body.
const BUFFER_BYTES: usize = 2 * MAX_HEADER_BYTES;
/// A crowd connects all at once. The system may allow less.
const BACKLOG: u32 = 8192;
const TURN_AWAY_WITHIN: Duration = Duration::from_secs(2);
/// Each takes an open file, so any more are closed without an answer.
static TURNING_AWAY: Semaphore = Semaphore::const_new(256);

#[derive(Clone, Copy)]
pub struct Limits {
    pub connections: usize,
    pub request_timeout: Duration,
}

pub struct Port {
    pub address: SocketAddr,
    listener: TcpListener,
}

/// A port answers from the start, and gets its real routes once the servers have been reached.
pub struct Switch {
    starting: Router,
    pub ready: OnceLock<Router>,
}

impl Port {
    pub fn bind(setting: &str, address: SocketAddr) -> Result<Self> {
        let listen = || {
            let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
            socket.set_reuseaddr(true)?;
            socket.bind(address)?;
            socket.listen(BACKLOG)
        };
        let listener = listen().with_context(|| format!("{setting}: cannot listen on {address}"))?;
        Ok(Self { address: listener.local_addr()?, listener })
    }

    pub fn serve(self, starting: Router, limits: Limits, tasks: &Tasks) -> &'static Switch {
        let starting = starting.fallback(async || Error::unavailable("the server is starting"));
        let switch: &Switch = Box::leak(Box::new(Switch { starting, ready: OnceLock::new() }));
        let (places, spawner) = (Arc::new(Semaphore::new(limits.connections)), tasks.clone());
        tasks.spawn_draining("listener", async move {
            loop {
                let accepted = tokio::select! {
                    accepted = self.listener.accept() => accepted,
                    () = spawner.stopped() => return Ok(()),
                };
                match accepted.map(|(stream, _)| (stream, places.clone().try_acquire_owned())) {
                    Ok((stream, Ok(place))) => spawner.spawn_brief(async move |stop| {
                        converse(stream, switch, limits, stop).await;
                        drop(place);
                    }),
                    Ok((stream, Err(_))) => {
                        if let Ok(turn) = TURNING_AWAY.try_acquire() {
                            tokio::spawn(turn_away(stream, turn));
                        }
                    }
                    // Out of file descriptors, most likely, which closing connections will cure.
                    Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
                }
            }
        });
        switch
    }
}

async fn converse(stream: TcpStream, switch: &'static Switch, limits: Limits, stop: CancellationToken) {
    let _ = stream.set_nodelay(true);
    let service = service_fn(|request: hyper::Request<Incoming>| {
        let header_bytes =
            request.headers().iter().map(|(name, value)| name.as_str().len() + value.len()).sum::<usize>();
        let route = Route::of(request.uri().path());
        let answer = if header_bytes > MAX_HEADER_BYTES {
            let refusal = Error::new(Code::HeadersTooLarge, "the headers are over 16 KiB");
            Either::Left(ready(Ok::<_, Infallible>(refusal.into_response())))
        } else {
            Either::Right(switch.ready.get().unwrap_or(&switch.starting).clone().call(request))
        };
        answer.inspect_ok(|response| route.count(response))
    });
    let connection = (http1::Builder::new().timer(TokioTimer::new()).header_read_timeout(limits.request_timeout))
        // Answers are small, and one plain write costs the kernel less than a gathered one.
        .writev(false)
        .max_buf_size(BUFFER_BYTES)
        .serve_connection(TokioIo::new(Impatient::new(stream, limits.request_timeout)), service);
    tokio::pin!(connection);
    if stop.run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        let _ = connection.await;
    }
}

async fn turn_away(mut stream: TcpStream, _turn: SemaphorePermit<'_>) {
    let body = Problem::of(&Error::unavailable("too many connections")).json();
    let head =
        format!("HTTP/1.1 503 Service Unavailable\r\ncontent-type: {PROBLEM_JSON}\r\nretry-after: {RETRY_AFTER_S}");
    let answer = format!("{head}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}", body.len());
    // The answer is lost if it comes before the request, or if closing with some of that unread resets the connection.
    let exchange = async {
        stream.peek(&mut [0]).await?;
        stream.write_all(answer.as_bytes()).await?;
        stream.shutdown().await?;
        tokio::io::copy(&mut stream, &mut tokio::io::sink()).await
    };
    let _ = tokio::time::timeout(TURN_AWAY_WITHIN, exchange).await;
}
