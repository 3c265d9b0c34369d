//! Many calls at once, while mods crash, hang and reload and callers give up.
//!
//! `SOAK_CALLS` sets how many. `SOAK_SEED` picks what each call does; how they interleave is left to chance.

use std::{
    collections::BTreeMap,
    env, fs,
    future::poll_fn,
    hash::{DefaultHasher, Hash, Hasher},
    ops::Range,
    pin::pin,
    process::Command,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
    task::Poll,
};

use futures::{StreamExt, stream};
use modhost_engine::{Cleared, Dispatched, Runtime, Services, Session};
use modhost_policy::Entry;
use modhost_protocol::{ToolCall, ToolResult};
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::support::{Puppet, Scratch, until};

const AT_ONCE: usize = 6;
const MOST_GROWTH_KIB: u64 = 8 << 10;

/// The mods that misbehave and are reloaded. Between them is the guard `steady`, which does neither.
const OBSERVER: &str = "watcher";
const GUARDS: [&str; 2] = ["outer", "inner"];

struct Soak {
    runtime: Runtime,
    seed: u64,
    versions: tokio::sync::Mutex<[u64; 3]>,
    ends: Mutex<BTreeMap<&'static str, u64>>,
}

/// What one mod does with one call.
struct Part {
    steps: Vec<Value>,
    /// Whether it ever lets the call go on.
    passes: bool,
}

fn mods([watcher, outer, inner]: [u64; 3]) -> [Entry; 4] {
    let frail = |puppet: Puppet, version: u64| {
        let register = (version % 8 == 7).then_some("panic");
        let puppet = puppet.limit("memory_mib = 4\ncpu_ms = 50\nwait_ms = 100");
        puppet.script(json!({"version": version, "register": register}))
    };
    let mods = [
        frail(Puppet::observer(OBSERVER), watcher),
        frail(Puppet::guard(GUARDS[0]), outer),
        Puppet::guard("steady"),
        frail(Puppet::guard(GUARDS[1]), inner),
    ];
    mods.map(|puppet| puppet.grant("context = true").into())
}

impl Soak {
    /// A number below `bound`, which is always the same for one subject.
    fn draw(&self, subject: impl Hash, bound: u64) -> u64 {
        let mut hasher = DefaultHasher::new();
        (self.seed, subject).hash(&mut hasher);
        hasher.finish() % bound
    }

    fn part(&self, call: u64, name: &str) -> Part {
        let mishap = match self.draw((call, name, "mishap"), 1000) {
            0..10 => Some(json!("panic")),
            10..12 => Some(json!("exit")),
            12..14 => Some(json!("recurse")),
            14..16 => Some(json!("hoard")),
            16..17 => Some(json!("loop")),
            17..20 => Some(json!("hang")),
            20..60 => Some(json!("fail")),
            60..200 => Some(json!({"deny": "No."})),
            _ => None,
        };
        let going_on = match self.draw((call, name, "going on"), 8) {
            0..3 => Some(json!("next")),
            3 => Some(json!("next_twice")),
            4 => Some(json!({"next_impatiently": 1})),
            _ => None,
        };
        Part {
            passes: going_on.is_some() || mishap.is_none(),
            steps: Vec::from_iter(
                going_on
                    .into_iter()
                    .chain(mishap)
                    .chain([json!({"context": name})]),
            ),
        }
    }

    async fn reload(&self, call: u64) {
        let mut versions = self.versions.lock().await;
        versions[self.draw((call, "which"), 3) as usize] += 1;
        self.runtime.update(mods(*versions)).await;
    }

    /// Gives nothing if the caller gave up, which it does after a few wakings.
    async fn dispatch(
        &self,
        number: u64,
        call: ToolCall,
        runs: &AtomicU32,
    ) -> Option<Dispatched<ToolCall>> {
        let tool = |_: Cleared<ToolCall>| async {
            runs.fetch_add(1, Relaxed);
            for _ in 0..self.draw((number, "work"), 4) {
                tokio::task::yield_now().await;
            }
            ToolResult::ok("output")
        };
        let mut patience = self.draw((number, "patience"), 60);
        let mut dispatch = pin!(self.runtime.dispatch(call, &tool));
        poll_fn(|context| match dispatch.as_mut().poll(context) {
            Poll::Pending if patience == 0 => Poll::Ready(None),
            polled => {
                patience = patience.saturating_sub(1);
                polled.map(Some)
            }
        })
        .await
    }

    async fn call(&self, number: u64) {
        let mut input = json!({"command": "ls", "steady": ["next", {"context": "steady"}]});
        let mut may_run = true;
        for name in [OBSERVER].into_iter().chain(GUARDS) {
            let part = self.part(number, name);
            may_run &= part.passes || name == OBSERVER;
            input[name] = part.steps.into();
        }
        let (call, runs) = (ToolCall::new("Bash", input.clone(), "/"), AtomicU32::new(0));
        let ended = self.dispatch(number, call, &runs).await;
        let runs = runs.into_inner();
        assert!(
            runs <= u32::from(may_run),
            "call {number} ran {runs} times: {input}"
        );

        let end = match ended.map(|ended| (ended.result, ended.context)) {
            None => "cancelled",
            Some((Ok(_), context)) => {
                let has_judged = |guard: &str| context.iter().any(|added| added.text == guard);
                let is_guarded = GUARDS.into_iter().chain(["steady"]).all(has_judged);
                assert!(
                    runs == 1 && is_guarded,
                    "call {number} has {context:?}: {input}"
                );
                "answered"
            }
            Some((Err(refusal), _)) => {
                let is_by_a_frail_guard = GUARDS.contains(&&*refusal.objection.by);
                assert!(
                    is_by_a_frail_guard && refusal.ran == (runs == 1),
                    "call {number}: {refusal:?}: {input}"
                );
                if refusal.ran { "withheld" } else { "refused" }
            }
        };
        *self.ends.lock().entry(end).or_default() += 1;
    }

    async fn run(self: &Arc<Self>, numbers: Range<u64>) {
        let start = |number| {
            let soak = Arc::clone(self);
            tokio::spawn(async move {
                if soak.draw((number, "reload"), 25) == 0 {
                    soak.reload(number).await;
                    *soak.ends.lock().entry("reloads").or_default() += 1;
                }
                soak.call(number).await;
            })
        };
        let calls = stream::iter(numbers).map(start).buffer_unordered(AT_ONCE);
        calls.for_each(|call| async { call.unwrap() }).await;
        let tasks = tokio::runtime::Handle::current().metrics();
        until("each mod's own task is all that is left", || {
            tasks.num_alive_tasks() <= 4
        })
        .await;
    }
}

/// KiB of memory, and open files.
fn held() -> (u64, usize) {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let mut memory = status.split("RssAnon:").nth(1).unwrap().split_whitespace();
    (
        memory.next().unwrap().parse().unwrap(),
        fs::read_dir("/proc/self/fd").unwrap().count(),
    )
}

async fn load(scratch: &Scratch) -> Runtime {
    let session = Session::new("test", "soak", &scratch.project, scratch.scope());
    Runtime::load(session, Services::default(), mods([0; 3])).await
}

#[test]
#[cfg(target_os = "linux")]
fn each_tool_runs_at_most_once_none_runs_unguarded_and_memory_stays_flat() {
    let setting = |name, usual| env::var(name).map_or(usual, |text| text.parse().unwrap());
    let (calls, seed) = (setting("SOAK_CALLS", 2000), setting("SOAK_SEED", 1));
    let soak = async {
        let scratch = Scratch::new();
        let soak = Arc::new(Soak {
            runtime: load(&scratch).await,
            seed,
            versions: Default::default(),
            ends: Mutex::default(),
        });
        soak.run(0..calls / 5).await;
        let before = held();
        soak.run(calls / 5..calls).await;
        let (after, ends) = (held(), soak.ends.lock().clone());
        eprintln!("{calls} calls: {ends:?}; KiB and open files went from {before:?} to {after:?}");
        assert!(after.0 < before.0 + MOST_GROWTH_KIB && after.1 <= before.1);
        for end in ["answered", "cancelled", "refused", "withheld", "reloads"] {
            assert!(ends[end] > calls / 100, "too few to show anything: {end}");
        }
    };
    super::alone(&mut Command::new("env"), || {
        tokio::runtime::Runtime::new().unwrap().block_on(soak);
    });
}
