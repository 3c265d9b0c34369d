//! Each way of calling modhost, on a large input and on a tenth of it.

pub mod calls;
pub mod projects;
pub mod records;

use std::{
    path::PathBuf,
    process::Command,
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use tokio::task::block_in_place;

use crate::{
    measure::{peak_memory, standard_input},
    support::{Model, Scratch, assert_has},
};

/// A process to time, and what shows that it did the work.
struct Job {
    command: Command,
    input: Option<PathBuf>,
    /// A part of what it prints.
    prints: &'static str,
    _model: Option<Model>,
}

struct Cost {
    time: Duration,
    mebibytes: f64,
}

impl Job {
    fn new(command: Command, prints: &'static str) -> Self {
        Self {
            command,
            input: None,
            prints,
            _model: None,
        }
    }

    /// A process that reads this JSON.
    fn fed(scratch: &Scratch, command: Command, input: &Value, prints: &'static str) -> Self {
        Self {
            input: Some(scratch.write("../input.json", input.to_string())),
            ..Self::new(command, prints)
        }
    }

    /// A headless run in which the model makes these calls. It prints their results.
    async fn headless(scratch: &Scratch, calls: Vec<Value>, prints: &'static str) -> Self {
        let permissions = json!({"allow": ["Bash"], "defaultMode": "default"});
        scratch.settings(json!({"permissions": permissions}));
        let model = Model::start(calls).await;
        let flags = ["Begin.", "--output-format", "stream-json"];
        let command = scratch.agent(&model.server.url, &flags);
        Self {
            _model: Some(model),
            ..Self::new(command, prints)
        }
    }

    /// The median of three runs, after one that warms up and gives the memory.
    fn cost(mut self) -> Cost {
        block_in_place(|| {
            let mebibytes = peak_memory(&self.command, self.input.as_deref());
            let mut times = [(); 3].map(|()| self.time());
            times.sort();
            let time = times[1];
            Cost { time, mebibytes }
        })
    }

    fn time(&mut self) -> Duration {
        self.command.stdin(standard_input(self.input.as_deref()));
        let start = Instant::now();
        // Otherwise the scripted model could be stuck behind this thread.
        let output = block_in_place(|| self.command.output()).unwrap();
        let time = start.elapsed();
        let printed = [output.stdout, output.stderr].concat();
        assert_has(&String::from_utf8_lossy(&printed), self.prints);
        time
    }
}

/// Prints a row for each job that `costs` measures, at a tenth of `size` and at the whole.
async fn scale<Costs>(input: &str, size: usize, costs: impl Fn(usize) -> Costs)
where
    Costs: Future<Output = Vec<(&'static str, Cost)>>,
{
    let tenths = costs(size / 10).await;
    for ((way, whole), (_, tenth)) in costs(size).await.into_iter().zip(tenths) {
        println!(
            "  {:58}{:>10.1?} {:>6.0} MiB  a tenth of it: {:.1?}, {:.0} MiB",
            format!("{input}, {way}"),
            whole.time,
            whole.mebibytes,
            tenth.time,
            tenth.mebibytes,
        );
    }
}
