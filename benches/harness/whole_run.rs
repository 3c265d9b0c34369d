//! A whole headless run with no tool call: its time and its peak memory.

use std::time::Duration;

use tokio::task::block_in_place;

use super::{Bench, PEER, Side};
use crate::measure::{compare, peak_memory, process};

const MEMORY_GOAL: f64 = 1.0 / 5.0;

pub async fn run() {
    let ((time, ours), (their_time, theirs)) =
        (measure(Side::Ours).await, measure(Side::Theirs).await);
    compare(
        "a headless run with no tool call",
        time,
        (PEER, their_time),
        1.0 / 10.0,
    );
    let (work, ratio) = ("its peak memory", ours / theirs);
    let verdict = if ratio <= MEMORY_GOAL {
        "met"
    } else {
        "MISSED"
    };
    println!(
        "  {work:58}{ours:>7.1}MiB  {PEER} {theirs:.1}MiB, ratio {ratio:.3}, goal {MEMORY_GOAL:.3}: {verdict}"
    );
}

async fn measure(side: Side) -> (Duration, f64) {
    let bench = Bench::new(side, Vec::new()).await;
    let mut agent = bench.command();
    let time = block_in_place(|| process(&mut agent, 0));
    bench.check_mods();
    (time, block_in_place(|| peak_memory(&agent, None)))
}
