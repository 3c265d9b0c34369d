//! Running cargo for a mod, whatever its own manifest and its surroundings say about profiles.

use std::{
    env,
    hash::{DefaultHasher, Hash, Hasher},
    io,
    path::{Path, PathBuf},
    process::Stdio,
};

use modhost_protocol::Plain;
use serde::Deserialize;
use tokio::process::Command;

use super::{Build, BuildError, Crate, Output, Profile, about};

pub const TARGET: &str = "wasm32-wasip2";

/// The variables that cargo gets, where `*` stands for any ending. Build scripts see them too, so
/// the list has what finds the toolchain and the registry, and no model's key.
const PASSED: &[&str] = &[
    "PATH",
    "HOME",
    "USER",
    "TMPDIR",
    "LANG",
    "LC_*",
    "TERM",
    "NO_COLOR",
    "XDG_*",
    "SSH_AUTH_SOCK",
    "RUSTUP_*",
    "RUSTC_WRAPPER",
    "CARGO_HOME",
    "CARGO_BUILD_JOBS",
    "CARGO_HTTP_*",
    "CARGO_NET_*",
    "CARGO_REGISTRIES_*",
    "CARGO_TERM_*",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
    "SSL_CERT_*",
    "SDKROOT",
    "DEVELOPER_DIR",
    "NIX_*",
];

/// One line of cargo's output.
#[derive(Deserialize)]
struct Artifact {
    manifest_path: PathBuf,
    filenames: Vec<PathBuf>,
}

/// Gives the wasm's place in the target folder.
pub async fn build(
    source: &Crate,
    package: &str,
    target: &Path,
    build: Build,
) -> Result<PathBuf, BuildError> {
    let mut cargo = command("cargo", &source.folder);
    cargo.args(["build", "--lib", "--target", TARGET, "--profile", "modhost"]);
    cargo.arg("--message-format=json-render-diagnostics");
    for setting in profile(source.workspace(), package, build.profile) {
        cargo
            .arg("--config")
            .arg(format!("profile.modhost.{setting}"));
    }
    cargo
        .env("CARGO_TARGET_DIR", target)
        .env("CARGO_BUILD_BUILD_DIR", target);
    // Flags that a config means for the host would break the wasm.
    cargo.env("CARGO_ENCODED_RUSTFLAGS", "");
    match build.output {
        Output::Shown => cargo.stderr(Stdio::inherit()),
        Output::Kept => cargo
            .args(["--quiet", "--color=never"])
            .stderr(Stdio::piped()),
    };
    let ended = async {
        cargo
            .stdout(Stdio::piped())
            .spawn()?
            .wait_with_output()
            .await
    };
    let ended = ended.await.map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => BuildError::NoCargo,
        _ => about(Path::new("cargo"))(error),
    })?;
    if !ended.status.success() {
        let said = Plain::new(String::from_utf8_lossy(&ended.stderr).trim_end());
        return Err(if lacks_target(&source.folder).await {
            BuildError::NoTarget
        } else {
            BuildError::Failed(said)
        });
    }
    let manifest = source.folder.join("Cargo.toml");
    let lines = ended.stdout.rsplit(|byte| *byte == b'\n');
    let artifacts = lines.filter_map(|line| serde_json::from_slice::<Artifact>(line).ok());
    let mut files = artifacts
        .filter(|artifact| artifact.manifest_path == manifest)
        .flat_map(|own| own.filenames);
    files
        .find(|file| crate::is_named(file, "wasm"))
        .ok_or_else(|| {
            let error = modhost_policy::FileError::new(&manifest, "this crate makes no wasm");
            error
                .with_cure("add `crate-type = [\"cdylib\"]` under [lib]")
                .into()
        })
}

fn profile(workspace: &Path, package: &str, profile: Profile) -> Vec<String> {
    // cargo knows a workspace's crates by their paths within it, so in a shared target folder it would
    // take one clone's build for another's. A profile that differs keeps them apart, and this setting
    // is only a ceiling, far above what any crate reaches. Other crates get the usual one, and are shared.
    let mut hasher = DefaultHasher::new();
    workspace.hash(&mut hasher);
    let own_units = 256 + hasher.finish() % (1 << 30);

    let shared = [
        "inherits='release'",
        "opt-level=3",
        "lto=false",
        "debug=false",
        "strip='debuginfo'",
    ];
    let mut settings = Vec::from(shared.map(str::to_owned));
    settings.extend([
        format!("codegen-units={own_units}"),
        "package.'*'.codegen-units=16".to_owned(),
    ]);
    if profile == Profile::Quick {
        settings.extend(
            ["opt-level=0", "incremental=true"].map(|own| format!("package.'{package}'.{own}")),
        );
    }
    settings
}

async fn lacks_target(folder: &Path) -> bool {
    let mut rustc = command("rustc", folder);
    let asked = rustc
        .args(["--print", "target-libdir", "--target", TARGET])
        .output()
        .await;
    asked.is_ok_and(|answer| {
        answer.status.success()
            && !Path::new(String::from_utf8_lossy(&answer.stdout).trim()).is_dir()
    })
}

fn command(program: &str, folder: &Path) -> Command {
    let is_passed = |name: &str| {
        let name = name.to_ascii_uppercase();
        PASSED.iter().any(|passed| {
            passed
                .strip_suffix('*')
                .map_or(name == *passed, |start| name.starts_with(start))
        })
    };
    let passed = env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_passed));
    let mut command = Command::new(program);
    command.current_dir(folder).env_clear().envs(passed);
    command.stdin(Stdio::null()).kill_on_drop(true);
    command
}
