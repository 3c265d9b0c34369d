//! The config, the project's trust, and each mod.

use std::path::Path;

use modhost_policy::{ModSpec, Mode, Role, Scope, Standing};
use serde::Deserialize;

use super::Finding;
use crate::{
    Host,
    host::{is_guard, load_shut},
};

pub async fn examine(host: &dyn Host, folder: &Path) -> Vec<Finding> {
    let setup = match host.setup(folder) {
        Ok(setup) => setup,
        Err(error) => {
            let cure = "Mend it: until then each new session is refused every tool.";
            return vec![Finding::unguarded("config", error, cure)];
        }
    };
    let mut findings = Vec::new();
    let root = setup.scope.project().root().display();
    let trust = "Run `modhost trust` there.";
    match setup.standing {
        Standing::Undecided => findings.push(Finding::unguarded(
            root,
            "this project is not trusted, so its config is not in effect",
            trust,
        )),
        Standing::Edited => findings.push(Finding::doubtful(
            root,
            "it has changed since it was trusted, and the trusted copy holds",
            trust,
        )),
        Standing::Declined => findings.push(Finding::doubtful(
            root,
            "you declined this project's config",
            trust,
        )),
        Standing::NoConfig | Standing::Trusted => {}
    }
    if !setup.entries().iter().any(is_guard) {
        let cure = format!(
            "Switch one on in {}.",
            setup.scope.home().config_file().display()
        );
        findings.push(Finding::unguarded("config", "no guard is on", cure));
    }

    for loaded in load_shut(&setup).await.mods().iter() {
        let (role, mode, problems) = match loaded.spec() {
            Ok(spec) => (
                spec.manifest.role,
                spec.mode,
                missing_programs(spec, &setup.scope),
            ),
            Err(why) => {
                let problem = format!("it does not load: {}", why.reason.trim_end());
                (why.role, why.mode, vec![(problem, why.cure.clone())])
            }
        };
        let name = loaded.name();
        let named = format!("`{name}` ");
        let notices = setup
            .notices
            .iter()
            .filter_map(|notice| notice.strip_prefix(&named));
        findings
            .extend(notices.map(|notice| Finding::doubtful(name, format_args!("it {notice}"), "")));
        if problems.is_empty() {
            let how = if mode == Mode::Shadow {
                ", in shadow mode"
            } else {
                ""
            };
            findings.push(Finding::good(name, format_args!("it loads{how}")));
        }
        findings.extend(
            problems
                .into_iter()
                .map(|(problem, cure)| match (role, mode) {
                    (Role::Guard, Mode::On) => Finding::unguarded(name, problem, cure),
                    _ => Finding::doubtful(name, problem, cure),
                }),
        );
    }
    findings
}

/// Each program that the mod is granted and would not find, with the cure.
fn missing_programs(spec: &ModSpec, scope: &Scope) -> Vec<(String, String)> {
    /// The part of the grants' stored form that holds command lines.
    #[derive(Default, Deserialize)]
    struct Granted {
        process: Vec<Vec<Word>>,
    }
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Word {
        Fixed(String),
        Slot { before: String, after: String },
    }

    let fill = |word| match word {
        Word::Fixed(text) => text,
        Word::Slot { before, after } => format!("{before}x{after}"),
    };
    let granted: Granted = serde_json::to_value(&spec.grants)
        .and_then(serde_json::from_value)
        .unwrap_or_default();
    let missing = |line: Vec<Word>| {
        let program = spec
            .grants
            .program(line.into_iter().map(fill).collect(), None, scope)
            .ok()?;
        let problem = program.locate().err()?.to_string();
        Some((
            problem,
            format!("Install {}, or put it on the PATH.", program.name()),
        ))
    };
    let mut missing: Vec<_> = granted.process.into_iter().filter_map(missing).collect();
    missing.dedup();
    missing
}
