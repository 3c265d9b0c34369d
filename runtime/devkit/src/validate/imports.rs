//! What a mod's code imports, held against what its manifest declares.
//!
//! The linker drops each import that the code cannot reach, so the rest is what it may use.

use std::collections::BTreeSet;

use modhost_policy::{Interface, ModSpec, UiKind};
use wasmparser::{BinaryReaderError, Parser, Payload};

const WORLD: &str = include_str!("../../../../wit/world.wit");
const PACKAGE: &str = "modhost:mods/";

/// Each interface that needs a grant, with a line of `[capabilities]` that declares it.
const GRANTED: [(Interface, &str); 7] = [
    (Interface::Http, r#"http = ["https://HOST"]"#),
    (Interface::Process, r#"process = [["PROGRAM", "ARGUMENT"]]"#),
    (Interface::Ui, r#"ui = ["status"]"#),
    (Interface::Tool, r#"tools = ["NAME"]"#),
    (Interface::Command, r#"commands = ["NAME"]"#),
    (Interface::Fs, r#"read = ["GLOB"], or write = ["GLOB"]"#),
    (Interface::Env, r#"env = ["NAME"]"#),
];

#[derive(Default)]
pub struct Imports<'a> {
    versions: BTreeSet<&'a str>,
    /// The component's own, which are all that it can call.
    interfaces: BTreeSet<&'a str>,
    /// The functions of `ui` that its inner modules name.
    ui: BTreeSet<&'a str>,
}

impl<'a> Imports<'a> {
    pub fn of(wasm: &'a [u8]) -> Result<Self, BinaryReaderError> {
        let ours = |name: &'a str| name.strip_prefix(PACKAGE)?.split_once('@');
        let mut imports = Self::default();
        for payload in Parser::new(0).parse_all(wasm) {
            match payload? {
                Payload::ComponentImportSection(section) => {
                    for import in section {
                        if let Some((interface, version)) = ours(import?.name.name) {
                            imports.interfaces.insert(interface);
                            imports.versions.insert(version);
                        }
                    }
                }
                Payload::ImportSection(section) => {
                    for import in section.into_imports() {
                        let import = import?;
                        if let Some(("ui", _)) = ours(import.module) {
                            imports
                                .ui
                                .insert(import.name.trim_start_matches("[async-lower]"));
                        }
                    }
                }
                _ => {}
            }
        }
        Ok(imports)
    }

    /// The error for code that was built for a version of the contract that this is not compatible with.
    pub fn foreign_version(&self) -> Option<String> {
        let own = WORLD.split(['@', ';']).nth(1).unwrap_or_default();
        let series = |version: &'a str| match version.split_once('.') {
            Some(("0", _)) => version.rsplit_once('.').map(|(series, _)| series),
            other => other.map(|(major, _)| major),
        };
        let foreign = self
            .versions
            .iter()
            .find(|version| series(version) != series(own))?;
        Some(format!(
            "it was built for version {foreign} of the mod API, and this modhost has {own}; \
             build it again with `modhost plugin build`, or change modhost"
        ))
    }

    /// What is used but not declared, and what is declared but not used.
    pub fn compare(&self, spec: &ModSpec) -> (Vec<String>, Vec<String>) {
        let declared = spec.manifest.interfaces();
        let mut parts = Vec::new();
        for (interface, line) in GRANTED {
            if interface == Interface::Ui && !self.ui.is_empty() {
                parts.extend(UiKind::ALL.map(|kind| {
                    let (is_used, is_declared) = (
                        self.ui.contains(&*kind.to_string()),
                        spec.grants.ui(kind).is_ok(),
                    );
                    (
                        format!("the `{kind}` part of the UI"),
                        is_used,
                        is_declared,
                        format!("ui = [\"{kind}\"]"),
                    )
                }));
            } else {
                let is_used = self.interfaces.contains(&*interface.to_string());
                parts.push((
                    format!("`{interface}`"),
                    is_used,
                    declared.contains(&interface),
                    line.to_owned(),
                ));
            }
        }
        let (mut undeclared, mut unused) = (Vec::new(), Vec::new());
        for (part, is_used, is_declared, line) in parts {
            // A program gets the variables that are granted, though the mod never reads them.
            let is_passed_on = part == "`env`" && self.interfaces.contains("process");
            if is_used && !is_declared {
                undeclared.push(format!("its code uses {part}, which is not declared; add to [capabilities] in mod.toml: {line}"));
            } else if is_declared && !is_used && !is_passed_on {
                unused.push(format!(
                    "its code never uses {part}; take it out of [capabilities] in mod.toml"
                ));
            }
        }
        (undeclared, unused)
    }
}
