//! Checking a mod before it is loaded, and saying what it does.

mod imports;
mod source;

use std::{path::Path, sync::Arc};

use imports::Imports;
use modhost_engine::{Mod, Runtime, Services, ShutWorld};
use modhost_policy::{Ability, Entry, FileError, Home, ModSpec, Package, Role, Scripts};
use modhost_protocol::{Control, Plain};
use modhost_typescript::TypeScript;
use serde::Serialize;
pub use source::{Findings, Lacking};

use crate::{Crate, Output, build::TARGET, nowhere};

/// What was found of a mod. All of its text is safe to print.
#[derive(Debug, Default, Serialize)]
pub struct Validation {
    /// What it does, if it could be read.
    #[serde(rename = "mod")]
    pub summary: Option<Summary>,
    /// What its source shows, if it is in TypeScript.
    #[serde(flatten)]
    pub findings: Option<Findings>,
    /// The lines of a config's `grants` that it calls for, if it declares nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proposal: Option<Plain>,
    /// Why it cannot be loaded, or would be refused what it needs.
    pub errors: Vec<Plain>,
    /// What is most likely a mistake.
    pub warnings: Vec<Plain>,
}

/// What a mod does, in plain words.
#[derive(Debug, Serialize)]
pub struct Summary {
    /// Its name.
    pub name: String,
    /// Its version.
    pub version: String,
    /// What its author says of it.
    pub description: String,
    /// Guard or observer.
    pub role: Role,
    /// Each hook's events and conditions.
    pub hooks: Vec<Plain>,
    /// The tools that it offers the model.
    pub tools: Vec<String>,
    /// The commands that it offers the person.
    pub commands: Vec<String>,
    /// What it may reach and change.
    pub abilities: Vec<Ability>,
    /// What happens when it fails.
    pub on_failure: &'static str,
}

impl Validation {
    /// Checks a mod's folder or a packed file, with `options` as they would stand in a config.
    ///
    /// The mod may be a stranger's. Its `register` runs in the sandbox with the outside world shut,
    /// and its source is built only if this user has built it before.
    pub async fn of(
        path: &Path,
        options: &str,
        typescript: &TypeScript,
        home: &Home,
        output: Output,
    ) -> Self {
        let mut validation = Self::default();
        let built = validation.build(path, home, output).await;
        match built.and_then(|()| validation.open(path, options, typescript)) {
            Ok(spec) => validation.check(spec, home).await,
            Err(error) => validation.errors.push(error.into()),
        }
        validation
    }

    /// Whether it has no error and, if `strict`, no warning and nothing that modhost lacks.
    pub fn passes(&self, strict: bool) -> bool {
        let lacks = self
            .findings
            .as_ref()
            .is_some_and(|found| !found.lacks.is_empty());
        self.errors.is_empty() && !(strict && (lacks || !self.warnings.is_empty()))
    }

    async fn build(&mut self, path: &Path, home: &Home, output: Output) -> Result<(), String> {
        let stale = Crate::find(path, home).filter(Crate::is_stale);
        if let Some(source) = &stale {
            let (_, wasm) = Package::open_source(path).map_err(told)?;
            let how = format!(
                "`modhost plugin build {}` would run `cargo build --target {TARGET}` there, and with it \
                 any build script, macro or cargo config that the folder names, with all of your rights",
                path.display()
            );
            if source.was_built_here() {
                source
                    .refresh(output)
                    .await
                    .map_err(|error| error.to_string())?;
            } else if wasm.is_some() {
                self.warn(format!(
                    "this is about a mod.wasm that may be older than its source. {how}"
                ));
            } else {
                return Err(format!(
                    "it is not built, and validating builds only what you have built before. {how}"
                ));
            }
        }
        Ok(())
    }

    fn open(
        &mut self,
        path: &Path,
        options: &str,
        typescript: &TypeScript,
    ) -> Result<ModSpec, String> {
        let package = typescript.open(path).map_err(told)?;
        let script = typescript.script(&package).map_err(told)?;
        self.findings = script.as_deref().map(Findings::of);
        let Package { manifest, wasm } = package;
        let mut table = options.to_owned();
        if let Some(script) = script.as_ref().filter(|_| manifest.is_inferred) {
            let proposal = script.proposal();
            table += &format!("\n[grants]\n{proposal}");
            self.proposal = Some(proposal.into());
        }
        let manifest_file = manifest.file().to_owned();
        let spec = ModSpec::new(manifest, wasm, &table).map_err(|error| {
            match error.file() == manifest_file {
                true => told(error),
                false => format!("{error}\n  here, give each option as --option 'KEY = VALUE'"),
            }
        })?;
        let undeclared = script
            .iter()
            .flat_map(|script| source::undeclared(script, &spec));
        self.errors.extend(undeclared.map(Plain::from));
        typescript.launch(spec, &mut Vec::new()).map_err(told)
    }

    async fn check(&mut self, spec: ModSpec, home: &Home) {
        // Loading tells best what is wrong with code that cannot be read.
        if self.findings.is_none()
            && let Ok(imports) = Imports::of(spec.wasm.bytes())
        {
            if let Some(error) = imports.foreign_version() {
                return self.errors.push(error.into());
            }
            let (undeclared, unused) = imports.compare(&spec);
            self.errors.extend(undeclared.into_iter().map(Plain::from));
            self.warnings.extend(unused.into_iter().map(Plain::from));
        }
        match load_shut(spec.clone(), home).await {
            Ok(runtime) => {
                for loaded in runtime.mods().iter() {
                    self.describe(&spec, loaded, &runtime);
                }
            }
            Err(error) => self.errors.push(error),
        }
    }

    fn describe(&mut self, spec: &ModSpec, loaded: &Mod, runtime: &Runtime) {
        let manifest = &spec.manifest;
        let mut kinds = loaded.hooks().iter().flat_map(|hook| hook.kinds());
        let fails_closed = manifest.role == Role::Guard
            && kinds
                .clone()
                .any(|kind| kind.control == Control::FailsClosed);
        let summary = Summary {
            name: manifest.name.clone(),
            version: manifest.version.clone(),
            description: manifest.description.clone(),
            role: manifest.role,
            hooks: loaded
                .hooks()
                .iter()
                .map(|hook| Plain::line(&hook.to_string()))
                .collect(),
            tools: runtime
                .tools()
                .iter()
                .map(|tool| tool.name().to_owned())
                .collect(),
            commands: runtime
                .commands()
                .iter()
                .map(|command| command.name().to_owned())
                .collect(),
            abilities: spec.powers().describe(),
            on_failure: match (fails_closed, loaded.hooks()) {
                (true, _) => "the tool call or prompt that it was judging is refused",
                (false, []) => "its caller gets the error, and nothing else changes",
                (false, _) => "you are told once, and the event goes on without it",
            },
        };
        // With other options it may do more.
        let is_settled = spec
            .options
            .as_object()
            .is_some_and(|options| options.is_empty());
        if is_settled && summary.hooks.len() + summary.tools.len() + summary.commands.len() == 0 {
            self.warn("it sets no hook and offers nothing, so it will never run".to_owned());
        } else if is_settled
            && manifest.role == Role::Guard
            && kinds.all(|kind| kind.control == Control::Watched)
        {
            self.warn(
                "it hooks nothing that a guard can refuse; write `role = \"observer\"`".to_owned(),
            );
        }
        self.summary = Some(summary);
    }

    fn warn(&mut self, text: String) {
        self.warnings.push(text.into());
    }
}

fn told(error: FileError) -> String {
    error.to_string()
}

/// Loads a built mod by itself, with the outside world shut, or says why it does not load.
pub async fn load_shut(spec: ModSpec, home: &Home) -> Result<Runtime, Plain> {
    let services = Services {
        world: Arc::new(ShutWorld),
        ..Services::default()
    };
    let runtime = Runtime::load(nowhere::session(home), services, [Entry::from(spec)]).await;
    for loaded in runtime.mods().iter() {
        if let Err(unavailable) = loaded.spec() {
            return Err(format!("it does not load: {}", unavailable.reason).into());
        }
    }
    Ok(runtime)
}
