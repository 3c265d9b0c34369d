//! The mods that are carried inside the binary. The build script builds and lists them.

use modhost_policy::{Bundled, Wasm};

macro_rules! carried {
    ($name:literal, $sha256:literal, $on_by_default:literal) => {
        Bundled {
            name: $name,
            manifest: include_str!(concat!(
                env!("CARGO_MANIFEST_DIR"),
                "/../../mods/",
                $name,
                "/mod.toml"
            )),
            wasm: Wasm::bundled(
                include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".wasm")),
                $sha256.parse().expect("the build script writes a SHA-256"),
            ),
            on_by_default: $on_by_default,
        }
    };
}

pub fn mods() -> Vec<Bundled> {
    include!(concat!(env!("OUT_DIR"), "/bundled.rs")).into()
}

/// The component that runs TypeScript mods.
pub fn interpreter() -> Wasm {
    let digest = env!("INTERPRETER_SHA256").parse();
    Wasm::bundled(
        include_bytes!(concat!(env!("OUT_DIR"), "/modhost-interpreter.wasm")),
        digest.expect("the build script writes a SHA-256"),
    )
}
