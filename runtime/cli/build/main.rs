//! Builds the bundled mods and the TypeScript interpreter from source, for `src/bundled.rs`.

mod mods;

use std::{
    env,
    error::Error,
    fmt::Write,
    fs,
    path::{Path, PathBuf},
    process::ExitCode,
};

use sha2::{Digest, Sha256};

/// Each mod under `mods/` that the binary carries, and whether it is on with no config.
const BUNDLED: &[(&str, bool)] = &[
    ("vps-guard", true),
    ("prod-radar", false),
    ("prod-query", false),
    ("finish-task", true),
];

const INTERPRETER: &str = "modhost-interpreter";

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
    let target = out.ancestors().nth(4).unwrap_or(&out);
    let target_dir = target.join("mods");
    println!("cargo::rustc-env=MODS_TARGET_DIR={}", target_dir.display());
    for source in ["wit", "sdk", "Cargo.toml", "Cargo.lock"] {
        println!("cargo::rerun-if-changed=../../{source}");
    }

    let names: Vec<_> = BUNDLED.iter().map(|(name, _)| *name).collect();
    let built = mods::build_mods(&names, "mod", &target_dir)?;
    let mut list = String::new();
    for (name, on_by_default) in BUNDLED {
        for source in ["src", "Cargo.toml"] {
            println!("cargo::rerun-if-changed=../../mods/{name}/{source}");
        }
        let digest = carry(name, &built, &out)?;
        writeln!(list, "carried!({name:?}, {digest:?}, {on_by_default}),")?;
    }
    fs::write(out.join("bundled.rs"), format!("[{list}]"))?;

    // It has a folder of its own, so that building it neither waits for the mods nor disturbs them.
    let built = mods::build_mods(&[INTERPRETER], "interpreter", &target.join("interpreter"))?;
    let digest = carry(INTERPRETER, &built, &out)?;
    println!("cargo::rustc-env=INTERPRETER_SHA256={digest}");
    Ok(())
}

/// Copies a package's wasm to where the binary includes it from, and gives its SHA-256.
fn carry(package: &str, built: &Path, out: &Path) -> std::io::Result<String> {
    let wasm = fs::read(built.join(package.replace('-', "_")).with_extension("wasm"))?;
    fs::write(out.join(format!("{package}.wasm")), &wasm)?;
    Ok(hex::encode(Sha256::digest(&wasm)))
}
