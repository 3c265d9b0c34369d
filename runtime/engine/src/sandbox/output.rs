//! The tail of what a mod prints. It never fills, so printing cannot fail or hoard memory.

use std::{collections::VecDeque, sync::Arc};

use bytes::Bytes;
use modhost_protocol::Plain;
use parking_lot::Mutex;
use wasmtime_wasi::{
    cli::{IsTerminal, StdoutStream},
    p2::{OutputStream, Pollable, StreamResult},
};

const KEPT: usize = 4 << 10;

#[derive(Clone, Default)]
pub(super) struct Output(Arc<Mutex<VecDeque<u8>>>);

impl Output {
    pub fn take(&self) -> String {
        let bytes = Vec::from(std::mem::take(&mut *self.0.lock()));
        Plain::new(&String::from_utf8_lossy(&bytes)).into()
    }

    /// Takes the place and message of the panic that Rust's standard library last printed.
    pub fn take_panic(&self) -> Option<String> {
        let mut tail = self.0.lock();
        let opening = b"panicked at ";
        let start = tail
            .make_contiguous()
            .windows(opening.len())
            .rposition(|text| text == opening)?;
        let report = Vec::from(tail.split_off(start));
        let report = String::from_utf8_lossy(&report);
        let lines = report
            .lines()
            .take_while(|line| !line.starts_with("note: run with"));
        Some(lines.collect::<Vec<_>>().join(" "))
    }
}

impl IsTerminal for Output {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for Output {
    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }

    /// Only WASI 0.3 would write here, and it is not linked.
    fn async_stream(&self) -> Box<dyn tokio::io::AsyncWrite + Send + Sync> {
        Box::new(tokio::io::sink())
    }
}

impl OutputStream for Output {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        let mut tail = self.0.lock();
        tail.extend(&bytes[bytes.len().saturating_sub(KEPT)..]);
        let excess = tail.len().saturating_sub(KEPT);
        tail.drain(..excess);
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(64 << 10)
    }
}

#[async_trait::async_trait]
impl Pollable for Output {
    async fn ready(&mut self) {}
}
