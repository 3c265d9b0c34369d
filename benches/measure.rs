//! Timing, and printing the rows.

use std::{
    process::{Command, Stdio},
    time::{Duration, Instant},
};

/// Enough runs for a steady median: at least five, and then until a second has gone.
pub struct Runs {
    started: Instant,
    times: Vec<Duration>,
}

impl Runs {
    pub fn new() -> Self {
        Self {
            started: Instant::now(),
            times: Vec::new(),
        }
    }

    pub fn want_more(&self) -> bool {
        self.times.len() < 6 || self.started.elapsed() < Duration::from_secs(1)
    }

    pub fn add(&mut self, time: Duration) {
        self.times.push(time);
    }

    /// The first run only warms up.
    pub fn median(mut self) -> Duration {
        self.times[1..].sort();
        self.times[self.times.len().div_ceil(2)]
    }
}

/// The median time from a process's start to its exit, which must be with `code`.
pub fn process(command: &mut Command, code: i32) -> Duration {
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let mut runs = Runs::new();
    while runs.want_more() {
        let start = Instant::now();
        let status = command.status().unwrap();
        runs.add(start.elapsed());
        assert_eq!(status.code(), Some(code), "{command:?}");
    }
    runs.median()
}

pub fn row(work: &str, time: Duration) {
    println!("  {work:58}{time:>10.1?}");
}

/// A row with a goal: `ours` is to take at most `goal` times what `peer` takes.
pub fn compare(work: &str, ours: Duration, (peer, theirs): (&str, Duration), goal: f64) {
    let ratio = ours.div_duration_f64(theirs);
    let verdict = if ratio <= goal { "met" } else { "MISSED" };
    println!(
        "  {work:58}{ours:>10.1?}  {peer} {theirs:.1?}, ratio {ratio:.3}, goal {goal:.3}: {verdict}"
    );
}
