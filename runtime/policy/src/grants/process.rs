//! Programs: which one runs, where, and with what.

use std::ffi::OsString;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::glob::{Placed, covering};
use super::latitude::Latitude;
use super::{Grants, NotGranted, Template, Word, fs, template};
use crate::{Scope, disk};

/// What git is run with, each after `-c`. Guards and the harness run it before anyone has allowed
/// anything, in a folder that the model may have filled.
pub const GIT_SETTINGS: [&str; 4] = [
    "safe.bareRepository=explicit",
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "protocol.ext.allow=never",
];

/// What every program inherits, besides PATH and `LC_*`.
const INHERITED: [&str; 10] = [
    "HOME",
    "USER",
    "LOGNAME",
    "LANG",
    "LANGUAGE",
    "TZ",
    "TMPDIR",
    "SSH_AUTH_SOCK",
    "XDG_CONFIG_HOME",
    "XDG_RUNTIME_DIR",
];

/// Having no terminal is not enough: these programs would ask through a window.
const NO_PROMPTS: [(&str, &str); 5] = [
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GIT_ASKPASS", ""),
    ("GCM_INTERACTIVE", "never"),
    ("SSH_ASKPASS_REQUIRE", "never"),
    ("GH_PROMPT_DISABLED", "1"),
];

/// The options of ssh that take a value.
const SSH_VALUE_OPTIONS: &str = "BbcDEeFIiJLlmOoPpQRSWw";

/// A command line that a mod may run.
#[derive(Debug, Clone)]
pub struct GrantedProgram {
    /// Never empty.
    argv: Vec<String>,
    folder: PathBuf,
    variables: Vec<String>,
    is_narrow: bool,
    scope: Scope,
}

impl Grants {
    /// May the mod run this command line in this folder? With no folder it runs in the project's
    /// root, which is also where a relative one starts.
    pub fn program(
        &self,
        argv: Vec<String>,
        folder: Option<&str>,
        scope: &Scope,
    ) -> Result<GrantedProgram, NotGranted> {
        let tried = || format!("running `{:.500}`", argv.join(" "));
        if !argv.first().is_some_and(|name| template::is_program(name)) {
            let why = "a program is named as it is on PATH, or by its whole path";
            return Err(NotGranted::ever(tried(), why));
        }
        if argv.iter().any(|word| word.contains('\0')) {
            return Err(NotGranted::ever(tried(), "an argument cannot hold a NUL"));
        }
        let matching = self
            .process
            .iter()
            .filter(|template| template.matches(&argv));
        // What was agreed to as narrow must still be so with its slots filled.
        let filled: Vec<_> = argv.iter().cloned().map(Word::Fixed).collect();
        let holds = |latitude: &Latitude| {
            *latitude != Latitude::Narrow || Latitude::of(&filled) == Latitude::Narrow
        };
        let latitudes = matching.map(|template| Latitude::of(&template.0));
        let latitude = latitudes.filter(holds).min();
        let Some(latitude) = latitude.or(self.is_open.then_some(Latitude::Full)) else {
            let line = format!("process = [{}]", Template::suggest(&argv));
            return Err(self.table.unless(tried(), line));
        };
        let project = scope.project();
        let folder = match folder {
            None => project.root().to_owned(),
            Some(folder) => {
                let tried = || format!("{} in `{folder:.500}`", tried());
                let (_, real) =
                    fs::locate(folder, scope).map_err(|why| NotGranted::ever(tried(), why))?;
                if !project.contains(&real) {
                    covering(
                        (&self.table, "folders", &self.folders),
                        &real,
                        Placed::matches,
                        tried(),
                        scope,
                    )?;
                }
                real
            }
        };
        Ok(GrantedProgram {
            argv,
            folder,
            variables: self.env.iter().cloned().collect(),
            is_narrow: latitude == Latitude::Narrow,
            scope: scope.clone(),
        })
    }
}

impl GrantedProgram {
    /// The command line as the mod gave it.
    pub fn asked(&self) -> &[String] {
        &self.argv
    }

    /// Whether its template is one of those known only to look things up.
    pub fn is_narrow(&self) -> bool {
        self.is_narrow
    }

    /// The program as the mod named it.
    pub fn name(&self) -> &str {
        &self.argv[0]
    }

    /// The arguments to pass, without the program. git is told to run nothing of the repository's,
    /// and the words that ssh hands to a remote shell are quoted for it.
    pub fn arguments(&self) -> Vec<String> {
        harden(&self.argv)
    }

    /// Where it runs, with symlinks resolved. The folder need not exist.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Finds the program on PATH, and never in the project or by a relative entry.
    pub fn locate(&self) -> io::Result<PathBuf> {
        let is_foreign = self.outside_project();
        let is_runnable = |file: &PathBuf| {
            let mode = file.metadata().ok().filter(|metadata| metadata.is_file());
            mode.is_some_and(|mode| mode.permissions().mode() & 0o111 != 0) && is_foreign(file)
        };
        let found = match self.name() {
            whole if whole.starts_with('/') => Some(whole.into()).filter(is_runnable),
            name => search_path(&is_foreign)
                .map(|folder| folder.join(name))
                .find(is_runnable),
        };
        found.ok_or_else(|| {
            let problem = format!("`{}` is not installed outside the project", self.name());
            io::Error::new(io::ErrorKind::NotFound, problem)
        })
    }

    /// The program's whole environment: a small base, the variables granted by name, and settings
    /// that keep it from prompting.
    pub fn environment(&self) -> Vec<(OsString, OsString)> {
        let is_inherited = |name: &str| {
            let is_set_here = name == "PATH" || NO_PROMPTS.iter().any(|(set, _)| *set == name);
            let is_granted = self.variables.iter().any(|granted| granted == name);
            !is_set_here && (is_granted || INHERITED.contains(&name) || name.starts_with("LC_"))
        };
        // An empty PATH would mean the current folder.
        let path = std::env::join_paths(search_path(&self.outside_project())).ok();
        let path = path.filter(|path| !path.is_empty());
        std::env::vars_os()
            .filter(|(name, _)| name.to_str().is_some_and(is_inherited))
            .chain([("PATH".into(), path.unwrap_or_else(|| "/dev/null".into()))])
            .chain(NO_PROMPTS.map(|(name, value)| (name.into(), value.into())))
            .collect()
    }

    fn outside_project(&self) -> impl Fn(&Path) -> bool + use<> {
        let project = self.scope.project();
        let mut tops = project.worktrees();
        tops.push(project.root().to_owned());
        tops.extend(project.repository().map(|(top, _)| top.to_owned()));
        // Started in `/` or the home folder, the person's own programs would count as a project's.
        tops.retain(|top| !self.scope.is_too_wide(top));
        move |path| {
            let real = disk::real(path);
            let holds = |top: &PathBuf| path.starts_with(top) || real.starts_with(top);
            path.is_absolute() && !tops.iter().any(holds)
        }
    }
}

fn search_path(is_foreign: &impl Fn(&Path) -> bool) -> impl Iterator<Item = PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_else(|| "/usr/bin:/bin".into());
    let folders: Vec<_> = std::env::split_paths(&path).collect();
    folders.into_iter().filter(|folder| is_foreign(folder))
}

/// The arguments to pass for a command line that is not empty.
fn harden(argv: &[String]) -> Vec<String> {
    let arguments = &argv[1..];
    match file_name(&argv[0]) {
        "git" => {
            let settings = GIT_SETTINGS.iter().flat_map(|setting| ["-c", setting]);
            let settings = settings.map(str::to_owned);
            settings.chain(arguments.iter().cloned()).collect()
        }
        "ssh" => {
            let words = arguments.iter().map(String::as_str);
            let (local, remote) = arguments.split_at(ssh_local_words(words));
            let quoter = shlex::Quoter::new().allow_nul(true);
            let quoted = remote.iter().flat_map(|word| quoter.quote(word));
            local
                .iter()
                .cloned()
                .chain(quoted.map(String::from))
                .collect()
        }
        _ => arguments.to_vec(),
    }
}

pub(super) fn file_name(program: &str) -> &str {
    program.rsplit('/').next().unwrap_or(program)
}

/// How many of ssh's arguments are its own options and the destination. Options may also follow
/// the destination, until `--` or the first other word.
pub(super) fn ssh_local_words<'a>(arguments: impl ExactSizeIterator<Item = &'a str>) -> usize {
    let count = arguments.len();
    let (mut has_destination, mut takes_options) = (false, true);
    let mut arguments = arguments.enumerate();
    while let Some((index, argument)) = arguments.next() {
        match argument.strip_prefix('-') {
            Some("-") if takes_options => takes_options = false,
            Some(letters) if takes_options && !letters.is_empty() => {
                if letters.find(|c| SSH_VALUE_OPTIONS.contains(c)) == Some(letters.len() - 1) {
                    arguments.next();
                }
            }
            _ if has_destination => return index,
            _ => has_destination = true,
        }
    }
    count
}
