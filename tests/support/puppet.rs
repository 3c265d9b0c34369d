//! Manifests and options for the mod in `tests/mods/puppet`.

use std::{path::Path, sync::LazyLock};

use modhost_policy::{Entry, Manifest, ModSpec, Mode, Wasm};
use serde_json::Value;

use super::{Scratch, test_mod};

static WASM: LazyLock<Wasm> = LazyLock::new(|| Wasm::new(test_mod("puppet")));

#[derive(Clone)]
pub struct Puppet {
    name: String,
    role: String,
    capabilities: String,
    limits: String,
    options: String,
    mode: Mode,
    wasm: Wasm,
}

impl Puppet {
    pub fn new(role: &str, name: &str) -> Self {
        Self {
            name: name.to_owned(),
            role: role.to_owned(),
            capabilities: String::new(),
            limits: String::new(),
            options: String::new(),
            mode: Mode::On,
            wasm: WASM.clone(),
        }
    }

    pub fn guard(name: &str) -> Self {
        Self::new("guard", name)
    }

    pub fn observer(name: &str) -> Self {
        Self::new("observer", name)
    }

    /// Adds a line under `[capabilities]`.
    pub fn grant(mut self, line: &str) -> Self {
        self.capabilities += &format!("{line}\n");
        self
    }

    /// Adds a line under `[limits]`.
    pub fn limit(mut self, line: &str) -> Self {
        self.limits += &format!("{line}\n");
        self
    }

    /// Hooks only the commands that match.
    pub fn only(mut self, regex: &str) -> Self {
        self.options += &format!("only = '{regex}'\n");
        self
    }

    /// What it does besides its hook on tool calls.
    pub fn script(mut self, script: Value) -> Self {
        self.options += &format!("script = '''{script}'''\n");
        self
    }

    pub fn shadow(mut self) -> Self {
        self.mode = Mode::Shadow;
        self
    }

    /// With other bytes that do the same: an empty custom section is added.
    pub fn rebuilt(mut self) -> Self {
        self.wasm = Wasm::new([self.wasm.bytes(), &[0, 2, 1, b'x']].concat());
        self
    }

    /// With the second half of its wasm lost.
    pub fn damaged(mut self) -> Self {
        let bytes = self.wasm.bytes();
        self.wasm = Wasm::new(bytes[..bytes.len() / 2].to_vec());
        self
    }

    /// Writes it as a built mod's folder, by a path from the project.
    pub fn save(&self, scratch: &Scratch, folder: &str) -> String {
        scratch.write(format!("{folder}/mod.toml"), self.manifest());
        scratch.write(format!("{folder}/mod.wasm"), self.wasm.bytes());
        folder.to_owned()
    }

    fn manifest(&self) -> String {
        let Self {
            name,
            role,
            capabilities,
            limits,
            ..
        } = self;
        format!(
            r#"name = "{name}"
version = "1.0.0"
role = "{role}"

[options]
name = {{ type = "string", default = "{name}" }}
only = "optional string"
script = "optional string"

[capabilities]
{capabilities}
[limits]
{limits}"#
        )
    }
}

impl From<Puppet> for Entry {
    fn from(puppet: Puppet) -> Self {
        let manifest = Manifest::parse(&puppet.manifest(), Path::new("mod.toml")).unwrap();
        let mut spec = ModSpec::new(manifest, puppet.wasm, &puppet.options).unwrap();
        spec.mode = puppet.mode;
        spec.into()
    }
}
