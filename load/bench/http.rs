//! As little HTTP/1.1 as a load generator needs: requests are text made beforehand, and answers are searched rather
//! than parsed. Answers must be compact JSON or other text, with a `Content-Length`.

use std::net::SocketAddr;

use anyhow::{Context, Result, ensure};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

/// A request, ready to be written to a socket.
pub struct Request(String);

impl Request {
    pub fn get(path: &str, token: &str) -> Self {
        Self(format!("GET {path} HTTP/1.1\r\nhost: bench\r\nauthorization: Bearer {token}\r\n\r\n"))
    }

    /// A request with a JSON body, and an `Idempotency-Key` of its own.
    pub fn send(method: &str, path: &str, token: &str, body: &str) -> Self {
        Self(format!(
            "{method} {path} HTTP/1.1\r\nhost: bench\r\nauthorization: Bearer {token}\r\n\
             idempotency-key: {:016x}\r\ncontent-type: application/json\r\ncontent-length: {}\r\n\r\n{body}",
            fastrand::u64(..),
            body.len()
        ))
    }
}

/// What a right answer looks like: its status, and some text in its body.
#[derive(Clone, Copy)]
pub struct Expected(pub u16, pub &'static str);

pub const ACCEPTED: Expected = Expected(202, r#""sn":""#);
pub const SOLD_OUT: Expected = Expected(409, "sold_out");
pub const PENDING: Expected = Expected(200, r#""status":1"#);
pub const DONE: Expected = Expected(200, r#""status":2"#);
pub const OK: Expected = Expected(200, "");

pub struct Answer<'a> {
    pub status: u16,
    body: &'a str,
}

impl Answer<'_> {
    pub fn is(&self, Expected(status, text): Expected) -> bool {
        self.status == status && self.body.contains(text)
    }

    pub fn require(&self, expected: Expected) -> Result<()> {
        let Expected(status, text) = expected;
        ensure!(self.is(expected), "expected {status} with `{text}`, got {} {:.500}", self.status, self.body);
        Ok(())
    }

    /// The order number of an accepted create.
    pub fn sn(&self) -> Result<u64> {
        self.require(ACCEPTED)?;
        let digits = self.body.split_once(ACCEPTED.1).and_then(|(_, rest)| rest.split_once('"'));
        Ok(digits.context("the order number does not end")?.0.parse()?)
    }
}

/// A keep-alive connection with one request in flight.
pub struct Connection {
    stream: TcpStream,
    received: Vec<u8>,
}

impl Connection {
    pub async fn open(address: SocketAddr) -> Result<Self> {
        let stream = TcpStream::connect(address).await.with_context(|| format!("connecting to {address}"))?;
        stream.set_nodelay(true)?;
        Ok(Self { stream, received: Vec::with_capacity(4096) })
    }

    pub async fn ask(&mut self, request: &Request) -> Result<Answer<'_>> {
        self.stream.write_all(request.0.as_bytes()).await?;
        self.received.clear();
        let body_start = loop {
            ensure!(self.stream.read_buf(&mut self.received).await? > 0, "the server closed the connection");
            match lengths(&self.received)? {
                Some((head, body)) if self.received.len() >= head + body => break head,
                _ => {}
            }
        };
        let status = self.received.get(9..12).context("the answer has no status")?;
        Ok(Answer { status: str::from_utf8(status)?.parse()?, body: str::from_utf8(&self.received[body_start..])? })
    }
}

/// The lengths of an answer's head and body, once the whole head is there.
fn lengths(received: &[u8]) -> Result<Option<(usize, usize)>> {
    const LENGTH: &[u8] = b"content-length:";
    let (mut head, mut body) = (0, 0);
    for line in received.split_inclusive(|&byte| byte == b'\n') {
        head += line.len();
        if line == b"\r\n" {
            return Ok(Some((head, body)));
        }
        if let Some((name, value)) = line.split_at_checked(LENGTH.len())
            && name.eq_ignore_ascii_case(LENGTH)
            && value.ends_with(b"\n")
        {
            body = str::from_utf8(value)?.trim().parse()?;
        }
    }
    Ok(None)
}
