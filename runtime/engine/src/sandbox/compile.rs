//! From a mod's wasm to code that is ready to instantiate, by way of the cache.

use std::{
    fs::File,
    hash::{DefaultHasher, Hash, Hasher},
    io::{self, Read},
    path::PathBuf,
    sync::LazyLock,
};

use modhost_policy::{Digest, Home, Wasm};
use parking_lot::Mutex;
use wasmtime::{
    Config, Engine, Strategy,
    component::{Component, HasSelf, InstancePre, Linker},
};

use super::{Instance, PrivateCache, cpu::Ticker};
use crate::{Notice, bindings, capability::Gate};

/// More than any bundled mod has, and less than an interpreter.
const HEAVY_BYTES: usize = 3 << 20;

/// Which compiler to use for wasm that is not in the cache.
pub(crate) enum Tier {
    /// Cranelift. Its code is cached.
    Optimised,
    /// Winch, which is several times quicker, for when an author waits on a reload.
    Quick,
    /// Neither: a version that is running has the same wasm, and this is its code.
    Reused(Code),
}

#[derive(Clone)]
pub(crate) struct Code {
    pub(super) linked: InstancePre<Instance>,
    pub(super) ticker: &'static Ticker,
}

struct Backend {
    linker: Linker<Instance>,
    ticker: Ticker,
}

type Shared = LazyLock<wasmtime::Result<Backend>>;
static CRANELIFT: Shared = LazyLock::new(|| Backend::new(Strategy::Cranelift));
static WINCH: Shared = LazyLock::new(|| Backend::new(Strategy::Winch));

impl Backend {
    fn new(strategy: Strategy) -> wasmtime::Result<Self> {
        let mut config = Config::new();
        config.strategy(strategy).epoch_interruption(true);
        // Registering unwind tables is a good part of a cached load, and wasmtime does not use them.
        config.native_unwind_info(cfg!(windows));
        let engine = Engine::new(&config)?;
        let mut linker = Linker::new(&engine);
        wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
        bindings::Guest::add_to_linker::<_, HasSelf<Instance>>(&mut linker, |instance| instance)?;
        let ticker = Ticker::start(engine)?;
        Ok(Self { linker, ticker })
    }

    fn compile(&self, wasm: &[u8]) -> Result<Component, String> {
        Component::from_binary(self.linker.engine(), wasm).map_err(|error| {
            let cause = error.root_cause().to_string();
            let cause = cause.lines().next().unwrap_or_default();
            format!("its wasm is damaged, or is no component ({cause})")
        })
    }

    fn link(&'static self, component: &Component) -> Result<Code, String> {
        let linked = self.linker.instantiate_pre(component);
        let linked =
            linked.map_err(|error| format!("it needs what this modhost lacks: {error}"))?;
        let ticker = &self.ticker;
        Ok(Code { linked, ticker })
    }
}

/// It blocks, for up to seconds.
pub(super) fn compile(gate: &Gate, tier: Tier) -> Result<Code, String> {
    let job = Job {
        wasm: &gate.spec.wasm,
        home: gate.session.scope.home(),
        announce: &|| gate.announce(Notice::Compiling),
        complain: &|error| gate.complain("cache", &format!("could not use the cache: {error}")),
    };
    job.run(tier)
}

/// Compiles an interpreter before any mod needs it. It blocks, and calls `announce` first if that
/// will be for long.
pub fn precompile(wasm: &Wasm, home: &Home, announce: &dyn Fn()) -> Result<(), String> {
    let job = Job {
        wasm,
        home,
        announce,
        // Without a cache, the code is still kept for this process.
        complain: &|_| {},
    };
    job.run(Tier::Optimised).map(drop)
}

struct Job<'a> {
    wasm: &'a Wasm,
    home: &'a Home,
    announce: &'a dyn Fn(),
    complain: &'a dyn Fn(&io::Error),
}

impl Job<'_> {
    fn run(&self, tier: Tier) -> Result<Code, String> {
        static HEAVY: Mutex<Vec<(Digest, Code)>> = Mutex::new(Vec::new());
        match tier {
            Tier::Reused(code) => Ok(code),
            _ if !self.is_heavy() => self.fetch(tier),
            _ => {
                let (mut kept, digest) = (HEAVY.lock(), self.wasm.digest());
                if let Some((_, code)) = kept.iter().find(|(other, _)| *other == digest) {
                    return Ok(code.clone());
                }
                let code = self.fetch(Tier::Optimised)?;
                kept.push((digest, code.clone()));
                Ok(code)
            }
        }
    }

    /// Whether it is an interpreter: many mods share it, it never changes, and it takes long to compile.
    fn is_heavy(&self) -> bool {
        self.wasm.is_bundled() && self.wasm.bytes().len() > HEAVY_BYTES
    }

    fn fetch(&self, tier: Tier) -> Result<Code, String> {
        let cranelift = CRANELIFT
            .as_ref()
            .map_err(|error| format!("wasmtime did not start: {error}"))?;
        let entry = CacheEntry::of(self.wasm, self.home, cranelift.linker.engine())
            .inspect_err(self.complain)
            .ok();
        let cached = || entry.as_ref().and_then(CacheEntry::load);
        if let Some(component) = cached() {
            return cranelift.link(&component);
        }
        let mut _turn = None;
        if self.is_heavy() {
            (self.announce)();
            _turn = entry
                .as_ref()
                .and_then(|entry| entry.lock().inspect_err(self.complain).ok());
            if let Some(component) = cached() {
                return cranelift.link(&component);
            }
        }
        // Winch lacks some platforms and some instructions; Cranelift has the last word.
        if matches!(tier, Tier::Quick)
            && let Ok(winch) = WINCH.as_ref()
            && let Ok(component) = winch.compile(self.wasm.bytes())
        {
            return winch.link(&component);
        }
        let component = cranelift.compile(self.wasm.bytes())?;
        if let Some(Err(error)) = entry.as_ref().map(|entry| entry.save(&component)) {
            (self.complain)(&error);
        }
        cranelift.link(&component)
    }
}

/// Native code for one wasm under one engine, followed by its CRC-32.
struct CacheEntry {
    engine: &'static Engine,
    cache: PrivateCache,
    file: PathBuf,
}

impl CacheEntry {
    fn of(wasm: &Wasm, home: &Home, engine: &'static Engine) -> io::Result<Self> {
        let cache = PrivateCache::open(home, "compiled")?;
        let mut version = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut version);
        let file = cache.path(&format!("{}-{:016x}.v1", wasm.digest(), version.finish()));
        Ok(Self {
            engine,
            cache,
            file,
        })
    }

    /// Waits until no other process is compiling this entry.
    fn lock(&self) -> io::Result<File> {
        let lock = File::create(self.file.with_extension("lock"))?;
        lock.lock()?;
        Ok(lock)
    }

    #[allow(unsafe_code, reason = "wasmtime cannot check native code")]
    fn load(&self) -> Option<Component> {
        if !File::open(&self.file).and_then(is_whole).ok()? {
            return None;
        }
        // SAFETY: only this user can write to the folder, the checksum shows that these are the
        // bytes that `save` got from wasmtime, and an entry is replaced, never changed in place.
        unsafe { Component::deserialize_file(self.engine, &self.file) }.ok()
    }

    fn save(&self, component: &Component) -> io::Result<()> {
        let mut contents = component.serialize().map_err(io::Error::other)?;
        contents.extend(crc32fast::hash(&contents).to_le_bytes());
        self.cache.write(&self.file, &contents)
    }
}

/// Whether a file ends in the CRC-32 of the rest. It is read in pieces and then mapped, since
/// touching fresh memory for a whole copy takes several times as long.
fn is_whole(mut file: File) -> io::Result<bool> {
    /// The CRC-32 of any data that is followed by its own.
    const RESIDUE: u32 = 0x2144_df1c;
    let (mut checksum, mut piece) = (crc32fast::Hasher::new(), vec![0; 64 << 10]);
    loop {
        match file.read(&mut piece)? {
            0 => return Ok(checksum.finalize() == RESIDUE),
            length => checksum.update(&piece[..length]),
        }
    }
}
