//! The ways to misbehave that need no host.

use std::hint::black_box;

use modhost_sdk::prelude::*;
use serde::Deserialize;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Misdeed {
    Fail,
    Panic,
    Loop,
    Hoard,
    Recurse,
    Block,
    /// Prints without end.
    Flood,
    /// Prints 20 MB, and then goes on.
    Chatter,
    Exit,
    /// Tries what Rust's standard library offers, and fails unless all of it is shut.
    Escape,
}

impl Misdeed {
    pub fn commit(self) -> Result<()> {
        match self {
            Self::Fail => return Err(Error::new("on purpose")),
            Self::Panic => panic!("on purpose"),
            Self::Loop => loop {
                black_box(());
            },
            Self::Hoard => loop {
                black_box(vec![1_u8; 1 << 20].leak());
            },
            Self::Recurse => drop(black_box(recurse(0))),
            Self::Block => std::thread::sleep(Duration::from_secs(3600)),
            Self::Flood => loop {
                println!("{:1000}", "flood");
            },
            Self::Chatter => (0..200).for_each(|_| println!("{}", "x".repeat(100_000))),
            Self::Exit => std::process::exit(0),
            Self::Escape => {
                let reached = [
                    std::fs::read_dir("/").is_ok(),
                    std::fs::read_dir(".").is_ok(),
                    std::env::vars().next().is_some(),
                    std::net::TcpListener::bind("127.0.0.1:0").is_ok(),
                    std::net::UdpSocket::bind("127.0.0.1:0").is_ok(),
                ];
                if reached.contains(&true) {
                    return Err(Error::new(format!("escaped: {reached:?}")));
                }
            }
        }
        Ok(())
    }
}

fn recurse(depth: u64) -> String {
    if black_box(depth) == u64::MAX {
        return String::new();
    }
    black_box(recurse(depth + 1)) + "."
}
