//! Loopback ports for servers.
//!
//! A port is free for some time before its server binds it, and again while that server restarts, so finding it free is
//! not enough. Each process claims whole blocks of ports, by holding the *UDP* port at the start of the block until it
//! exits, and hands out each port of its blocks once.

use std::net::{Ipv4Addr, TcpListener, UdpSocket};
use std::ops::Range;
use std::sync::Mutex;

use anyhow::{Context, Result};

/// From 32768 up, a client socket may take the port of a server that is restarting.
const PORTS: Range<u16> = 12_288..32_768;
const BLOCK_SIZE: u16 = 64;

struct Claimed {
    blocks: Vec<UdpSocket>,
    unused: Range<u16>,
}

static CLAIMED: Mutex<Claimed> = Mutex::new(Claimed { blocks: Vec::new(), unused: 0..0 });

/// A port below 32768 that nothing listens on, and that no other caller gets, in this process or another.
pub fn free_port() -> Result<u16> {
    let mut claimed = CLAIMED.lock().expect("nothing panics under this lock");
    loop {
        if let Some(port) = claimed.unused.find(|&port| occupy(port).is_some()) {
            return Ok(port);
        }
        let (claim, first) = claim_block().context("no port below 32768 is free on 127.0.0.1")?;
        claimed.blocks.push(claim);
        claimed.unused = first..first + BLOCK_SIZE;
    }
}

fn claim_block() -> Option<(UdpSocket, u16)> {
    let mut firsts: Vec<u16> = PORTS.step_by(BLOCK_SIZE.into()).collect();
    fastrand::shuffle(&mut firsts);
    firsts.into_iter().find_map(|first| Some((UdpSocket::bind((Ipv4Addr::LOCALHOST, first)).ok()?, first)))
}

/// Replaces those of `ports` that something else has taken.
pub(super) fn move_taken<const N: usize>(ports: [&mut u16; N]) -> Result<()> {
    // The ports that stay are occupied meanwhile, so that none of them is drawn as a replacement.
    let kept = ports.each_ref().map(|port| occupy(**port));
    for (port, kept) in ports.into_iter().zip(&kept) {
        if kept.is_none() {
            *port = free_port()?;
        }
    }
    Ok(())
}

fn occupy(port: u16) -> Option<TcpListener> {
    TcpListener::bind((Ipv4Addr::LOCALHOST, port)).ok()
}
