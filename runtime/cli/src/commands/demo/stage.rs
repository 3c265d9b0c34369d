//! The demo's throw-away world: a home, a repository with a remote, and stand-in programs.

use std::{
    collections::BTreeMap,
    env,
    ffi::OsString,
    fs, io,
    os::unix::fs::{PermissionsExt, symlink},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use modhost_policy::write_atomically;
use serde_json::json;

use crate::Result;

const STAGE: &str = "MODHOST_DEMO";
/// All that is taken from the person's environment.
const PASSED: [&str; 5] = ["TERM", "NO_COLOR", "XTERM_VERSION", "TMUX", "STY"];

const FILES: [(&str, &str); 3] = [
    (
        "src/deploy.py",
        "def deploy(image):\n    pull(image)\n    restart(\"shop\")\n    check_health()\n",
    ),
    (
        "docs/wiki/deploys.md",
        "# Deploys\n\nA push to main deploys the shop.\n",
    ),
    ("docs/wiki/log.md", "# Log\n\n- SHOP-11 The first deploy\n"),
];

pub struct Stage(PathBuf);

impl Stage {
    fn environment(&self) -> BTreeMap<OsString, OsString> {
        let own = [
            (STAGE, ""),
            ("HOME", "home"),
            ("MODHOST_HOME", "home/modhost"),
            ("PATH", "bin"),
        ];
        let own =
            own.map(|(name, path)| (name.into(), self.0.join(path).components().as_path().into()));
        let passed = PASSED
            .into_iter()
            .filter_map(|name| Some((name.into(), env::var_os(name)?)));
        passed.chain(own).collect()
    }

    /// This program, in an environment that leads nowhere but to a stage in an empty folder.
    pub fn command(folder: &Path) -> Result<tokio::process::Command> {
        let stage = Self(folder.canonicalize()?);
        fs::create_dir(stage.0.join("bin"))?;
        symlink(locate("bash")?, stage.0.join("bin/bash"))?;
        let git = locate("git")?;
        stage.program(
            "git",
            &format!("GIT_CONFIG_NOSYSTEM=1 exec {} \"$@\"", quoted(&git)),
        )?;
        let mut command = tokio::process::Command::new(env::current_exe()?);
        command
            .env_clear()
            .envs(stage.environment())
            .current_dir(&stage.0);
        Ok(command)
    }

    /// The stage, if [`Self::command`] started this process. It then works in the stage's repository.
    pub fn entered() -> Result<Option<Self>> {
        let Some(stage) = env::var_os(STAGE).map(|folder| Self(folder.into())) else {
            return Ok(None);
        };
        let is_ours = |(name, value)| env::var_os(name) == Some(value);
        if !stage.environment().into_iter().all(is_ours) {
            return Err(format!("{STAGE} is the demo's own; unset it").into());
        }
        // This fails on a home that exists, so the story never plays in one that is in use.
        fs::create_dir(stage.0.join("home"))?;
        fs::create_dir(stage.0.join("home/shop"))?;
        env::set_current_dir(stage.0.join("home/shop"))?;
        Ok(Some(stage))
    }

    /// While this file is not empty, the shop is down.
    pub fn disk(&self) -> PathBuf {
        self.0.join("disk")
    }

    pub fn fill_disk(&self) -> io::Result<()> {
        fs::write(self.disk(), "full")
    }

    pub fn set(&self, url: &str) -> Result<()> {
        let config = format!(
            "[models]\ndefault = \"demo/scripted-model\"\n[providers.demo]\nurl = \"{url}\"\n\
             [mods.vps-guard]\n[mods.prod-radar]\nprojects.shop.health = \"{url}/shop/health\"\n\
             [mods.prod-query.databases.shop]\nuser = \"reader\"\ndatabase = \"shop\"\n"
        );
        let settings = json!({"permissions": {"allow": ["Bash", "prod_query"]}}).to_string();
        let identity = "[user]\nname = Demo\nemail = demo@example.com\n";
        let home = [
            ("modhost/config.toml", &*config),
            (".claude/settings.json", &settings),
            (".gitconfig", identity),
        ];
        for (folder, files) in [("home", home), ("home/shop", FILES)] {
            for (path, text) in files {
                write_atomically(&self.0.join(folder).join(path), text.as_bytes())?;
            }
        }
        self.stand_ins()?;
        self.repository()
    }

    /// Adds a line to a mod's table, as a person would.
    pub fn configure(&self, name: &str, line: &str) -> io::Result<()> {
        let (file, heading) = (
            self.0.join("home/modhost/config.toml"),
            format!("[mods.{name}]\n"),
        );
        let config = fs::read_to_string(&file)?.replace(&heading, &format!("{heading}{line}\n"));
        write_atomically(&file, config.as_bytes())
    }

    fn stand_ins(&self) -> io::Result<()> {
        let log = "write /var/lib/shop/orders.db: no space left on device";
        let docker = format!(
            "if [ \"$1\" = logs ]; then echo '{log}'; else : > {}; echo 'Total reclaimed space: 11.2GB'; fi",
            quoted(&self.disk())
        );
        self.program("docker", &docker)?;
        let rows = json!({"table": {"columns": ["id", "email", "total"], "rows": [
            "(1042,buyer@example.com,59.00)", "(1043,guest@example.org,12.50)",
        ]}});
        self.program(
            "psql",
            &format!("while read -r _; do :; done; echo '{rows}'"),
        )?;
        let runs = json!([{
            "databaseId": 1, "workflowName": "Deploy", "status": "completed", "conclusion": "success",
            "createdAt": "2999-01-01T00:00:00Z",
        }]);
        self.program("gh", &format!("echo '{runs}'"))
    }

    fn program(&self, name: &str, line: &str) -> io::Result<()> {
        let file = self.0.join("bin").join(name);
        fs::write(&file, format!("#!/bin/sh\n{line}\n"))?;
        fs::set_permissions(file, fs::Permissions::from_mode(0o700))
    }

    fn repository(&self) -> Result<()> {
        let steps: [&[&str]; 8] = [
            &["init", "--bare", "../remote.git"],
            &["init"],
            &["checkout", "-b", "main"],
            &["add", "."],
            &["commit", "--message", "SHOP-11 Deploy on each push"],
            &["remote", "add", "origin", "../remote.git"],
            &["push", "--set-upstream", "origin", "main"],
            &["push", "origin", "main:release"],
        ];
        for arguments in steps {
            let mut git = Command::new(self.0.join("bin/git"));
            let ran = git.args(arguments).stdin(Stdio::null()).output()?;
            if !ran.status.success() {
                let said = String::from_utf8_lossy(&ran.stderr);
                return Err(format!("git {} failed: {said}", arguments.join(" ")).into());
            }
        }
        Ok(())
    }
}

fn locate(program: &str) -> Result<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = env::split_paths(&path).chain(["/usr/bin".into(), "/bin".into()]);
    let mut files = folders
        .filter(|folder| folder.is_absolute())
        .map(|folder| folder.join(program));
    Ok(files
        .find(|file| file.is_file())
        .ok_or(format!("the demo needs {program}, which is not installed"))?)
}

fn quoted(path: &Path) -> String {
    format!("'{}'", path.to_string_lossy().replace('\'', r"'\''"))
}
