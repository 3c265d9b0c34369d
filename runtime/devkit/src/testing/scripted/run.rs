//! Running one test file. Each test is one call into the kit, with limits of its own.

use std::{
    collections::BTreeSet,
    io, mem,
    sync::Arc,
    time::{Duration, Instant},
};

use modhost_engine::{Log, Record, Runtime, Services, ShutWorld};
use modhost_policy::{Entry, Home, ModSpec};
use modhost_protocol::TurnStart;
use parking_lot::Mutex;
use serde::Deserialize;

use super::TestFile;
use crate::{
    nowhere,
    testing::{
        play::on_virtual_clock,
        report::{Failure, Outcome},
    },
};

/// As the kit has it for a test that does not say.
const USUAL_TIMEOUT_MS: u64 = 5000;

/// A test gets this many times its timeout in CPU, since the timeout was meant for a compiler.
const SLOWNESS: u32 = 2;

const SKIPPED: &str = "a hook failed and was skipped. In a session, a guard whose hook fails \
    refuses the call";

/// A note from `kit/main.ts`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Told {
    kind: Kind,
    text: String,
    file: String,
    line: usize,
    timeout_ms: u64,
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Test,
    Failure,
    /// What may explain a failure.
    #[default]
    Remark,
    /// What the test used, and a session lacks.
    Lack,
    Skip,
    End,
}

#[derive(Default)]
struct Listener(Mutex<Vec<Told>>);

impl Log for Listener {
    fn record(&self, _: &str, record: Record<'_>) {
        let remark = |text: &str| Told {
            text: text.to_owned(),
            ..Told::default()
        };
        self.0.lock().push(match record {
            Record::Note(json) => serde_json::from_str(json).unwrap_or_else(|_| remark(json)),
            Record::Fault(fault) => {
                remark(fault.trim_start_matches("was skipped for turn.start: "))
            }
            Record::Decision(_) | Record::Count { .. } => return,
        });
    }
}

struct Kit {
    runtime: Runtime,
    listener: Arc<Listener>,
    tests: Vec<Told>,
}

impl Kit {
    async fn load(spec: &ModSpec, timeout_ms: u64, home: &Home) -> Result<Self, String> {
        let (mut spec, timeout) = (spec.clone(), Duration::from_millis(timeout_ms));
        spec.manifest.limits.cpu = timeout * SLOWNESS;
        spec.manifest.limits.wait += timeout;
        let listener = Arc::<Listener>::default();
        let services = Services {
            world: Arc::new(ShutWorld),
            log: listener.clone(),
            ..Services::default()
        };
        let runtime = Runtime::load(nowhere::session(home), services, [Entry::from(spec)]).await;
        if let Some(Err(unavailable)) = runtime.mods().first().map(|kit| kit.spec()) {
            return Err(unavailable.reason.replace("while registering, it ", "it "));
        }
        let mut tests = mem::take(&mut *listener.0.lock());
        tests.retain(|told| told.kind == Kind::Test);
        Ok(Self {
            runtime,
            listener,
            tests,
        })
    }

    async fn play(&self, index: usize) -> Vec<Told> {
        let prompt = index.to_string();
        self.runtime.raise(TurnStart { prompt }).await;
        let mut told = mem::take(&mut *self.listener.0.lock());
        let mods = self.runtime.mods();
        let printed: String = mods.iter().map(|kit| kit.take_output()).collect();
        told.extend((!printed.is_empty()).then(|| Told {
            text: format!("it printed:\n{}", printed.trim_end()),
            ..Told::default()
        }));
        told
    }
}

/// The inner error says why no test of the file could run.
pub fn run(
    file: &TestFile,
    spec: &ModSpec,
    filter: &str,
    home: &Home,
    notes: &mut BTreeSet<String>,
) -> io::Result<Result<Vec<Outcome>, String>> {
    on_virtual_clock(async {
        let mut kit = Kit::load(spec, USUAL_TIMEOUT_MS, home).await?;
        let tests = mem::take(&mut kit.tests);
        let longest = tests.iter().map(|test| test.timeout_ms).max();
        let longest = longest.ok_or("it declares no test()")?;
        let mut kit = (longest == USUAL_TIMEOUT_MS).then_some(kit);
        let mut outcomes = Vec::new();
        for (index, test) in tests.into_iter().enumerate() {
            if !test.text.contains(filter) {
                continue;
            }
            let loaded = match kit.take() {
                Some(kit) => kit,
                None => Kit::load(spec, longest, home).await?,
            };
            let began = Instant::now();
            let told = loaded.play(index).await;
            // One that a test has crashed starts anew, since the host stops a mod that keeps crashing.
            kit = told.iter().any(Told::is_end).then_some(loaded);
            notes.extend(told.iter().filter_map(Told::as_note));
            let line = test.line_in(file).unwrap_or(1);
            outcomes.push(Outcome {
                failures: failures(&told, file, line),
                took: began.elapsed(),
                file: file.path.clone(),
                name: test.text,
                line,
            });
        }
        Ok(outcomes)
    })
}

impl Told {
    fn is_end(&self) -> bool {
        self.kind == Kind::End
    }

    fn line_in(&self, file: &TestFile) -> Option<usize> {
        (self.file == file.key).then_some(self.line)
    }

    fn as_note(&self) -> Option<String> {
        match self.kind {
            Kind::Lack => Some(format!("a test uses {}, which modhost lacks", self.text)),
            Kind::Skip => Some(SKIPPED.to_owned()),
            _ => None,
        }
    }
}

fn failures(told: &[Told], file: &TestFile, test_line: usize) -> Vec<Failure> {
    let of_kind = |kind: Kind| told.iter().filter(move |told| told.kind == kind);
    let failure = |told: &Told| Failure {
        line: told.line_in(file).unwrap_or(test_line),
        text: match told.line_in(file).is_some() || told.file.is_empty() {
            true => told.text.clone(),
            false => format!("{} ({}:{})", told.text, told.file, told.line),
        },
    };
    let mut failures: Vec<_> = of_kind(Kind::Failure).map(failure).collect();
    if !told.iter().any(Told::is_end) {
        let text = "the test was stopped".to_owned();
        let line = test_line;
        failures.push(Failure { line, text });
    }
    if let Some(last) = failures.last_mut() {
        for remark in of_kind(Kind::Remark) {
            last.text += &format!("\n{}", remark.text);
        }
    }
    failures
}
