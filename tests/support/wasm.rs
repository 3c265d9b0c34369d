//! The mods under `tests/mods`, built once for each run.

use std::{path::Path, sync::LazyLock};

#[path = "../../runtime/cli/build/mods.rs"]
mod build;

static BUILT: LazyLock<std::path::PathBuf> = LazyLock::new(|| {
    build::build_mods(
        &["puppet", "empty", "no-env", "mask-tokens"],
        "mod",
        Path::new(env!("MODS_TARGET_DIR")),
    )
    .unwrap()
});

pub fn test_mod(name: &str) -> Vec<u8> {
    std::fs::read(BUILT.join(name.replace('-', "_")).with_extension("wasm")).unwrap()
}
