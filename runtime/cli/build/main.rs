//! Builds the bundled mods from source, and writes the list that `src/bundled.rs` includes.

mod mods;

use std::{env, error::Error, fmt::Write, fs, path::PathBuf, process::ExitCode};

use sha2::{Digest, Sha256};

/// Each mod under `mods/` that the binary carries, and whether it is on with no config.
const BUNDLED: &[(&str, bool)] = &[
    ("vps-guard", true),
    ("prod-radar", false),
    ("prod-query", false),
    ("finish-task", true),
];

fn main() -> ExitCode {
    if let Err(error) = bundle() {
        println!("cargo::error={error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn bundle() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    // OUT_DIR is TARGET/PROFILE/build/PACKAGE/out. One folder then serves check, test and release.
    let target_dir = out.ancestors().nth(4).unwrap_or(&out).join("mods");
    println!("cargo::rustc-env=MODS_TARGET_DIR={}", target_dir.display());
    for source in ["wit", "sdk", "Cargo.toml", "Cargo.lock"] {
        println!("cargo::rerun-if-changed=../../{source}");
    }

    let names: Vec<_> = BUNDLED.iter().map(|(name, _)| *name).collect();
    let built = mods::build_mods(&names, &target_dir)?;
    let mut list = String::new();
    for (name, on_by_default) in BUNDLED {
        for source in ["src", "Cargo.toml"] {
            println!("cargo::rerun-if-changed=../../mods/{name}/{source}");
        }
        let wasm = fs::read(built.join(name.replace('-', "_")).with_extension("wasm"))?;
        let digest = hex::encode(Sha256::digest(&wasm));
        fs::write(out.join(format!("{name}.wasm")), wasm)?;
        writeln!(list, "carried!({name:?}, {digest:?}, {on_by_default}),")?;
    }
    Ok(fs::write(out.join("bundled.rs"), format!("[{list}]"))?)
}
