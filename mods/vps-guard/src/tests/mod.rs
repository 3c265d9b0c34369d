//! The rules, run natively with the options and grants of the real `mod.toml`, and with real git.

mod cases;
mod repositories;

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::process::Command;

use futures::FutureExt;
use modhost_policy::{Home, Manifest, ModSpec, Project, Scope, Wasm};
use modhost_sdk::Result;
use modhost_sdk::shell::Dialect;
use tempfile::TempDir;

use crate::options::Options;
use crate::repository::Machine;
use crate::rules::Refusal;

/// A scratch home folder, with an empty project in `app`.
struct World {
    home: TempDir,
    project: String,
    spec: ModSpec,
    options: Options,
    lookups: Cell<usize>,
}

impl World {
    fn new(options: &str) -> Self {
        let manifest =
            Manifest::parse(include_str!("../../mod.toml"), Path::new("mod.toml")).unwrap();
        let spec = ModSpec::new(manifest, Wasm::new(Vec::new()), options).unwrap();
        let home = TempDir::new().unwrap();
        let project = home.path().join("app");
        std::fs::create_dir(&project).unwrap();
        let options = serde_json::from_value(spec.options.clone()).unwrap();
        Self {
            home,
            project: project.to_str().unwrap().into(),
            spec,
            options,
            lookups: Cell::new(0),
        }
    }

    fn judge(&self, line: &str, dialect: Dialect) -> Result<Option<Refusal>> {
        crate::judge::line(line, dialect, &self.options, self)
            .now_or_never()
            .unwrap()
    }

    /// The rule that refuses a Bash line, or `allow`.
    fn verdict(&self, line: &str) -> String {
        self.judge(line, Dialect::Bash)
            .unwrap()
            .map_or("allow".into(), |refusal| refusal.rule)
    }

    fn reason(&self, line: &str) -> String {
        self.judge(line, Dialect::Bash).unwrap().unwrap().reason
    }

    fn path(&self, folder: &str) -> PathBuf {
        self.home.path().join(folder)
    }

    fn git_in(&self, folder: &Path) -> Command {
        let mut git = Command::new("git");
        git.current_dir(folder)
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap());
        git.env("HOME", self.home.path())
            .env("GIT_CONFIG_NOSYSTEM", "1");
        git.env("GIT_CEILING_DIRECTORIES", self.home.path());
        git
    }
}

impl Machine for World {
    fn project(&self) -> String {
        self.project.clone()
    }

    fn cwd(&self) -> &str {
        &self.project
    }

    async fn git(&self, folder: &str, args: &[&str]) -> Result<Option<String>> {
        self.lookups.set(self.lookups.get() + 1);
        let project = Project::discover(Path::new(&self.project));
        let scope =
            Scope::new(project, Home::at(self.path("modhost"))).with_user_folder(self.home.path());
        let argv = ["git"]
            .iter()
            .chain(args)
            .map(|arg| arg.to_string())
            .collect();
        let granted = self
            .spec
            .grants
            .program(argv, Some(folder), &scope)
            .unwrap();
        let output = self
            .git_in(granted.folder())
            .args(granted.arguments())
            .output()
            .ok();
        let output = output.filter(|output| output.status.success());
        Ok(output.map(|output| {
            String::from_utf8_lossy(&output.stdout)
                .trim_end_matches('\n')
                .into()
        }))
    }
}
