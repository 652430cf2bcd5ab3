//! Bare connections, which send and read only what a test says.

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;

use crate::support::*;

pub const PING: &str = "GET /v1/time HTTP/1.1\r\nhost: shop\r\n\r\n";
pub const HALF_A_HEAD: &str = "POST /v1/orders HTTP/1.1\r\nhost: shop\r\nx-slow: ";

/// Lifts this process's limit on open files.
pub fn allow_many() {
    let most = getrlimit(Resource::Nofile).maximum;
    setrlimit(Resource::Nofile, Rlimit { current: most, maximum: most }).unwrap();
}

pub async fn connect_and_send(node: &Node, text: &str) -> TcpStream {
    let mut connection = TcpStream::connect(node.url.trim_start_matches("http://")).await.unwrap();
    connection.write_all(text.as_bytes()).await.unwrap();
    connection
}

pub fn half_a_body(buyer: &str) -> String {
    let head = format!(
        "authorization: Bearer {}\r\ncontent-type: application/json\r\ncontent-length: 60000",
        buyer_token(buyer)
    );
    format!("POST /v1/orders HTTP/1.1\r\nhost: shop\r\n{head}\r\n\r\n{{")
}

pub fn long_poll(buyer: &str, sn: &str) -> String {
    format!(
        "GET /v1/orders/{sn}?wait=30 HTTP/1.1\r\nhost: shop\r\nauthorization: Bearer {}\r\n\r\n",
        buyer_token(buyer)
    )
}

/// The first piece of an answer, or "" if the server has closed the connection.
pub async fn answer(connection: &mut (impl AsyncReadExt + Unpin)) -> String {
    let mut bytes = Vec::with_capacity(4096);
    let _ = timeout(PATIENCE, connection.read_buf(&mut bytes)).await.expect("the server neither answers nor closes");
    String::from_utf8(bytes).unwrap()
}

pub fn is_unanswered(connection: &TcpStream) -> bool {
    connection.try_read(&mut [0]).is_err_and(|error| error.kind() == std::io::ErrorKind::WouldBlock)
}
