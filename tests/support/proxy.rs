//! A TCP proxy that stands for the network between a shop and one server, and fails on request.

use std::io;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{ReadHalf, WriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{oneshot, watch};
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;

pub struct Proxy {
    pub port: u16,
    link: Arc<Link>,
    _task: AbortOnDropHandle<()>,
}

#[derive(Default)]
struct Link {
    upstream: Mutex<String>,
    state: watch::Sender<State>,
    /// The text of the request whose reply is to be lost.
    trap: Mutex<Option<Vec<u8>>>,
    /// The text of a request that the test waits for.
    lookout: Mutex<Option<(String, oneshot::Sender<()>)>>,
    requests: AtomicUsize,
    lost_replies: AtomicUsize,
}

#[derive(Default)]
struct State {
    cut: bool,
    hung: bool,
    delay: Duration,
    alter: Option<fn(&mut Vec<u8>)>,
    /// Lets a connection notice a cut that was restored at once.
    cuts: usize,
}

impl Proxy {
    /// Forwards a new loopback port to `upstream`, a `host:port`.
    pub async fn to(upstream: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (port, link) = (listener.local_addr().unwrap().port(), Arc::new(Link::default()));
        *link.upstream.lock().unwrap() = upstream.to_owned();
        let task = tokio::spawn(accept(listener, link.clone()));
        Self { port, link, _task: AbortOnDropHandle::new(task) }
    }

    /// New connections go to another server, and open ones stay where they are, as when a DNS name changes.
    pub fn redirect(&self, upstream: &str) {
        *self.link.upstream.lock().unwrap() = upstream.to_owned();
    }

    /// Closes every connection, and each new one at once.
    pub fn cut(&self) {
        self.link.state.send_modify(|state| (state.cut, state.cuts) = (true, state.cuts + 1));
    }

    /// Connections stay open, and what is sent on them waits for [`Proxy::restore`].
    pub fn hang(&self) {
        self.link.state.send_modify(|state| state.hung = true);
    }

    /// Makes every request arrive that much later.
    pub fn delay(&self, delay: Duration) {
        self.link.state.send_modify(|state| state.delay = delay);
    }

    /// Passes each piece of the server's replies through `alter`.
    pub fn alter_replies(&self, alter: fn(&mut Vec<u8>)) {
        self.link.state.send_modify(|state| state.alter = Some(alter));
    }

    /// Ends a cut, a hang, a delay and the altering of replies.
    pub fn restore(&self) {
        self.link.state.send_modify(|state| *state = State { cuts: state.cuts, ..State::default() });
    }

    /// The next request that contains `text` reaches the server, but its connection closes in place of the reply.
    pub fn lose_reply_to(&self, text: &str) {
        *self.link.trap.lock().unwrap() = Some(text.into());
    }

    /// Tells when the next request that contains `text` has left its sender, before any delay.
    pub fn notice(&self, text: &str) -> oneshot::Receiver<()> {
        let (sender, receiver) = oneshot::channel();
        *self.link.lookout.lock().unwrap() = Some((text.into(), sender));
        receiver
    }

    pub fn lost_replies(&self) -> usize {
        self.link.lost_replies.load(Relaxed)
    }

    /// How many pieces of data have gone to the server: about one for each round trip.
    pub fn requests(&self) -> usize {
        self.link.requests.load(Relaxed)
    }
}

async fn accept(listener: TcpListener, link: Arc<Link>) {
    let mut connections = JoinSet::new();
    loop {
        let (client, _) = listener.accept().await.unwrap();
        connections.spawn(link.clone().carry(client, link.upstream.lock().unwrap().clone()));
        while connections.try_join_next().is_some() {}
    }
}

impl Link {
    async fn carry(self: Arc<Self>, mut client: TcpStream, upstream: String) -> io::Result<()> {
        let mut state = self.state.subscribe();
        let cuts = state.borrow().cuts;
        let mut server = TcpStream::connect(upstream).await?;
        client.set_nodelay(true)?;
        server.set_nodelay(true)?;
        let ((from_client, to_client), (from_server, to_server)) = (client.split(), server.split());
        let trapped = AtomicBool::new(false);
        tokio::select! {
            biased;
            _ = state.wait_for(|state| state.cut || state.cuts > cuts) => Ok(()),
            end = self.carry_requests(from_client, to_server, &trapped) => end,
            end = self.carry_replies(from_server, to_client, &trapped) => end,
        }
    }

    async fn carry_requests(
        &self,
        mut from: ReadHalf<'_>,
        mut to: WriteHalf<'_>,
        trapped: &AtomicBool,
    ) -> io::Result<()> {
        while let Some(data) = self.next(&mut from).await? {
            let contains = |text: &[u8]| data.windows(text.len()).any(|window| window == text);
            if let Some((_, test)) = self.lookout.lock().unwrap().take_if(|(text, _)| contains(text.as_bytes())) {
                let _ = test.send(());
            }
            let delay = self.state.borrow().delay;
            if !delay.is_zero() {
                tokio::time::sleep(delay).await;
            }
            to.write_all(&data).await?;
            self.requests.fetch_add(1, Relaxed);
            trapped.fetch_or(self.trap.lock().unwrap().take_if(|text| contains(text)).is_some(), Relaxed);
        }
        Ok(())
    }

    async fn carry_replies(
        &self,
        mut from: ReadHalf<'_>,
        mut to: WriteHalf<'_>,
        trapped: &AtomicBool,
    ) -> io::Result<()> {
        while let Some(mut data) = self.next(&mut from).await? {
            if let Some(alter) = self.state.borrow().alter {
                alter(&mut data);
            }
            if trapped.load(Relaxed) {
                self.lost_replies.fetch_add(1, Relaxed);
                break;
            }
            to.write_all(&data).await?;
        }
        Ok(())
    }

    /// The next data, or `None` at its end. A hung link passes on neither.
    async fn next(&self, from: &mut ReadHalf<'_>) -> io::Result<Option<Vec<u8>>> {
        let mut data = Vec::with_capacity(64 * 1024);
        let read = from.read_buf(&mut data).await;
        self.state.subscribe().wait_for(|state| !state.hung).await.expect("the link holds the sender");
        Ok((read? > 0).then_some(data))
    }
}
