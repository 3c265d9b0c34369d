//! Builds mods of this workspace from within another cargo run.

use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
};

const TARGET: &str = "wasm32-wasip2";

/// Gives the folder that holds the `.wasm` files. `target_dir` must not be the outer cargo's, whose
/// lock this one would wait on for ever.
pub fn build_mods(packages: &[&str], profile: &str, target_dir: &Path) -> Result<PathBuf, String> {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let rustc = env::var_os("RUSTC").unwrap_or("rustc".into());
    let asked = Command::new(rustc)
        .args(["--print", "target-libdir", "--target", TARGET])
        .output();
    let libraries = asked
        .map_err(|error| format!("cannot run rustc: {error}"))?
        .stdout;
    if !Path::new(String::from_utf8_lossy(&libraries).trim()).is_dir() {
        return Err(format!(
            "Mods need Rust's wasm target. Add it with: rustup target add {TARGET}"
        ));
    }

    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(workspace).args([
        "build",
        "--quiet",
        "--locked",
        "--profile",
        profile,
        "--target",
        TARGET,
    ]);
    cargo.arg("--target-dir").arg(target_dir);
    cargo.args(packages.iter().flat_map(|package| ["--package", package]));
    // Flags that are meant for the host, and clippy in place of rustc, would break the wasm.
    for name in [
        "RUSTFLAGS",
        "RUSTC_WORKSPACE_WRAPPER",
        "CARGO_BUILD_BUILD_DIR",
    ] {
        cargo.env_remove(name);
    }
    cargo.env("CARGO_ENCODED_RUSTFLAGS", "");
    match cargo.status() {
        Ok(status) if status.success() => Ok(target_dir.join(TARGET).join(profile)),
        Ok(_) => Err(format!("building {} failed", packages.join(", "))),
        Err(error) => Err(format!("cannot run cargo: {error}")),
    }
}
