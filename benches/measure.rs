//! Timing, and printing the rows.

use std::{
    fs::File,
    path::Path,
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

/// The peak memory of one run, in MiB. The command's environment must be wholly its own.
pub fn peak_memory(command: &Command, input: Option<&Path>) -> f64 {
    let variables = command.get_envs();
    let mut timed = Command::new("/usr/bin/time");
    timed
        .env_clear()
        .envs(variables.filter_map(|(name, value)| Some((name, value?))))
        .current_dir(command.get_current_dir().unwrap())
        .arg("--format=%M")
        .arg(command.get_program())
        .args(command.get_args());
    let timed = timed.stdin(standard_input(input)).stdout(Stdio::null());
    let printed = String::from_utf8(timed.output().unwrap().stderr).unwrap();
    printed.lines().last().unwrap().parse::<f64>().unwrap() / 1024.0
}

pub fn standard_input(file: Option<&Path>) -> Stdio {
    file.map_or_else(Stdio::null, |file| File::open(file).unwrap().into())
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
