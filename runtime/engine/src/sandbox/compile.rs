//! From a mod's wasm to code that is ready to instantiate, by way of the cache.

use std::{
    fs::File,
    hash::{DefaultHasher, Hash, Hasher},
    io::{self, Read},
    path::PathBuf,
    sync::LazyLock,
};

use wasmtime::{
    Config, Engine, Strategy,
    component::{Component, HasSelf, InstancePre, Linker},
};

use super::{Instance, PrivateCache, cpu::Ticker};
use crate::{bindings, capability::Gate};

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
    if let Tier::Reused(code) = tier {
        return Ok(code);
    }
    let wasm = gate.spec.wasm.bytes();
    let cranelift = CRANELIFT
        .as_ref()
        .map_err(|error| format!("wasmtime did not start: {error}"))?;
    let complain =
        |error: &io::Error| gate.complain("cache", &format!("could not use the cache: {error}"));
    let entry = CacheEntry::of(gate, cranelift.linker.engine())
        .inspect_err(complain)
        .ok();
    if let Some(component) = entry.as_ref().and_then(CacheEntry::load) {
        return cranelift.link(&component);
    }
    // Winch lacks some platforms and some instructions; Cranelift has the last word.
    if matches!(tier, Tier::Quick)
        && let Ok(winch) = WINCH.as_ref()
        && let Ok(component) = winch.compile(wasm)
    {
        return winch.link(&component);
    }
    let component = cranelift.compile(wasm)?;
    if let Some(Err(error)) = entry.map(|entry| entry.save(&component)) {
        complain(&error);
    }
    cranelift.link(&component)
}

/// Native code for one wasm under one engine, followed by its CRC-32.
struct CacheEntry {
    engine: &'static Engine,
    cache: PrivateCache,
    file: PathBuf,
}

impl CacheEntry {
    fn of(gate: &Gate, engine: &'static Engine) -> io::Result<Self> {
        let cache = PrivateCache::open(gate.session.scope.home(), "compiled")?;
        let mut version = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut version);
        let file = cache.path(&format!(
            "{}-{:016x}.v1",
            gate.spec.wasm.digest(),
            version.finish()
        ));
        Ok(Self {
            engine,
            cache,
            file,
        })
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
