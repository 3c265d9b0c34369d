//! The limit on CPU: a ticker that interrupts running wasm, and a meter that charges each call.

use std::{
    cell::Cell,
    future::poll_fn,
    io,
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
    thread::{self, Thread},
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use rustix::time::{ClockId, clock_gettime};
use wasmtime::Engine;

pub(super) const TICK: Duration = Duration::from_millis(10);

/// Advances an engine's epoch while any of its stores runs, and sleeps otherwise.
pub(super) struct Ticker {
    demand: Arc<Demand>,
    thread: Thread,
}

#[derive(Default)]
struct Demand {
    running: AtomicUsize,
    since_last_tick: AtomicBool,
}

impl Ticker {
    pub fn start(engine: Engine) -> io::Result<Self> {
        let demand = Arc::<Demand>::default();
        let seen = Arc::clone(&demand);
        let tick = move || loop {
            if !seen.since_last_tick.swap(false, SeqCst) && seen.running.load(SeqCst) == 0 {
                thread::park();
            }
            thread::sleep(TICK);
            engine.increment_epoch();
        };
        let handle = thread::Builder::new()
            .name("epoch-ticker".to_owned())
            .spawn(tick)?;
        let thread = handle.thread().clone();
        Ok(Self { demand, thread })
    }

    fn during<T>(&self, run: impl FnOnce() -> T) -> T {
        self.demand.running.fetch_add(1, SeqCst);
        if !self.demand.since_last_tick.swap(true, SeqCst) {
            self.thread.unpark();
        }
        let result = run();
        self.demand.running.fetch_sub(1, SeqCst);
        result
    }
}

/// Measures the CPU that one store uses between ticks.
///
/// Reading a thread's CPU clock is a system call, too dear for each poll. So the meter takes the
/// lesser of two bounds: the wall time for which the store was polled, which is tight on an idle
/// machine, and the CPU that this thread has used since it was last read, which is tight on a busy one.
#[derive(Clone)]
pub(super) struct Meter(Arc<Mutex<Polled>>);

struct Polled {
    before: Duration,
    since: Instant,
}

thread_local! {
    static THREAD_CPU: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

impl Meter {
    pub fn new() -> Self {
        Self(Arc::new(Mutex::new(Polled {
            before: Duration::ZERO,
            since: Instant::now(),
        })))
    }

    /// Runs the future that drives the store.
    pub async fn run<T>(&self, ticker: &Ticker, future: impl Future<Output = T>) -> T {
        let mut future = pin!(future);
        poll_fn(|context| {
            self.0.lock().since = Instant::now();
            let poll = ticker.during(|| future.as_mut().poll(context));
            let mut polled = self.0.lock();
            polled.before = polled.before + polled.since.elapsed();
            poll
        })
        .await
    }

    /// The CPU used since the last sample. Call it from within the store.
    pub fn sample(&self) -> Duration {
        let mut polled = self.0.lock();
        let wall = std::mem::take(&mut polled.before) + polled.since.elapsed();
        polled.since = Instant::now();
        let now = Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap_or_default();
        wall.min(now.saturating_sub(THREAD_CPU.replace(now)))
    }
}
