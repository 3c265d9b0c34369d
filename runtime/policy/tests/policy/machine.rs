//! A scratch machine: a user, an administrator and a project.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use modhost_policy::*;
use proptest::test_runner::{Config, RngSeed};

pub const GUARD: &str = r#"
role = "guard"
[options]
branches = { type = "list of string", default = ["main"] }
strict = { type = "boolean", default = true }
site = "optional string"
[capabilities]
http = ["${options.site}"]
"#;

pub fn seeded() -> Config {
    Config {
        cases: 200,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    }
}

/// A component with nothing in it but `mark`.
pub fn component(mark: &str) -> Vec<u8> {
    let length = u8::try_from(mark.len()).unwrap();
    [
        b"\0asm\x0d\0\x01\0",
        &[0, length + 1, length][..],
        mark.as_bytes(),
    ]
    .concat()
}

pub fn manifest_text(name: &str, rest: &str) -> String {
    format!("name = \"{name}\"\nversion = \"1.0.0\"\n{rest}")
}

/// A guard whose manifest goes on, from line 4, with `rest`.
pub fn try_spec(rest: &str, options: &str) -> Result<ModSpec, FileError> {
    let text = manifest_text("sample", &format!("role = \"guard\"\n{rest}"));
    let manifest = Manifest::parse(&text, Path::new("mod.toml"))?;
    ModSpec::new(manifest, Wasm::new(component("")), options)
}

pub fn grants(capabilities: &str) -> Grants {
    try_spec(&format!("[capabilities]\n{capabilities}"), "")
        .unwrap()
        .grants
}

pub fn words(line: &str) -> Vec<String> {
    shlex::split(line).unwrap()
}

pub struct Machine {
    _folder: tempfile::TempDir,
    pub top: PathBuf,
}

impl Machine {
    pub const PROJECT: &str = "my café/.modhost/config.toml";
    pub const USER: &str = "user/.config/modhost/config.toml";
    pub const MANAGED: &str = "etc/config.toml";

    pub fn new() -> Self {
        let folder = tempfile::Builder::new().prefix("policy").tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        fs::create_dir_all(top.join("my café/.git")).unwrap();
        Self {
            _folder: folder,
            top,
        }
    }

    pub fn root(&self) -> PathBuf {
        self.top.join("my café")
    }

    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.top.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        path
    }

    pub fn link(&self, path: &str, target: &str) {
        let path = self.top.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(self.top.join(target), path).unwrap();
    }

    /// A built mod named for its folder.
    pub fn write_mod(&self, folder: &str, rest: &str, mark: &str) -> PathBuf {
        let name = folder.rsplit('/').next().unwrap();
        self.write(&format!("{folder}/mod.toml"), manifest_text(name, rest));
        self.write(&format!("{folder}/mod.wasm"), component(mark));
        self.top.join(folder)
    }

    pub fn scope_in(&self, cwd: &str) -> Scope {
        let home = Home::at(self.top.join("user/.config/modhost"));
        Scope::new(Project::discover(&self.top.join(cwd)), home)
            .with_user_folder(&self.top.join("user"))
    }

    pub fn scope(&self) -> Scope {
        self.scope_in("my café")
    }

    pub fn request_in(&self, cwd: &str) -> Request {
        let bundled = |name, rest, on_by_default| Bundled {
            name,
            manifest: manifest_text(name, rest).leak(),
            wasm: Wasm::new(component(name)),
            on_by_default,
        };
        let radar = "role = 'observer'\n[options]\nsites = 'map of string'";
        Request {
            bundled: vec![
                bundled("vps-guard", GUARD, true),
                bundled("radar", radar, false),
            ],
            ..Request::new(self.scope_in(cwd), self.top.join("etc"))
        }
    }

    pub fn request(&self) -> Request {
        self.request_in("my café")
    }

    pub fn setup(&self) -> Setup {
        Setup::resolve(&self.request()).unwrap()
    }

    pub fn review(&self) -> Review {
        Review::read(&self.request()).unwrap()
    }

    pub fn trusting(&self, config: &str) -> Setup {
        self.write(Self::PROJECT, config);
        self.review().accept(&[]).unwrap();
        self.setup()
    }

    pub fn git(&self, line: &str) {
        let output = Command::new("git")
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .args(["-c", "user.name=test", "-c", "user.email=test@example.com"])
            .args(words(line))
            .current_dir(self.root())
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
    }

    /// Commits the project, and checks it out again in `side`.
    pub fn add_worktree(&self) {
        for line in [
            "init",
            "add -A",
            "commit --allow-empty -m first",
            "worktree add ../side",
        ] {
            self.git(line);
        }
    }
}

/// Each mod's name and state.
pub fn summary(setup: &Setup) -> Vec<String> {
    let state = |one: &Configured| match &one.entry {
        None => "off".to_owned(),
        Some(Entry::Ready(spec)) => spec.mode.to_string(),
        Some(Entry::Unavailable(it)) if it.undecided => "undecided".to_owned(),
        Some(Entry::Unavailable(it)) => format!("unavailable {}", it.role),
    };
    setup
        .mods
        .iter()
        .map(|one| format!("{} {}", one.name, state(one)))
        .collect()
}

fn entry(setup: &Setup, name: &str) -> Entry {
    setup
        .entries()
        .into_iter()
        .find(|entry| entry.name() == name)
        .unwrap()
}

#[track_caller]
pub fn ready(setup: &Setup, name: &str) -> ModSpec {
    match entry(setup, name) {
        Entry::Ready(spec) => *spec,
        other => panic!("{other:?}"),
    }
}

#[track_caller]
pub fn unavailable(setup: &Setup, name: &str) -> Unavailable {
    match entry(setup, name) {
        Entry::Unavailable(unavailable) => unavailable,
        other => panic!("{other:?}"),
    }
}

#[track_caller]
pub fn assert_has(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "no {part:?} in {text:?}");
}
