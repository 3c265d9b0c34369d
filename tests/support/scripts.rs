//! TypeScript mods.

use std::sync::Arc;

use modhost_policy::{Request, Wasm};
use modhost_typescript::TypeScript;

use super::Scratch;

impl Scratch {
    /// Writes a mod that declares nothing into the folder `name`. `body` is that of its `register`,
    /// and begins on the first line.
    pub fn script(&self, name: &str, body: &str) {
        self.write(
            format!("{name}/.claude-plugin/plugin.json"),
            format!(r#"{{"name": "{name}"}}"#),
        );
        self.write(
            format!("{name}/hooks/hooks.json"),
            r#"{"modules": ["./register.ts"]}"#,
        );
        self.write(
            format!("{name}/hooks/register.ts"),
            format!("export function register(on, options) {{ {body}\n}}"),
        );
    }

    /// What the binary would resolve here, without the bundled mods.
    pub fn request(&self) -> Request {
        let interpreter = Wasm::bundled(
            include_bytes!(concat!(env!("OUT_DIR"), "/modhost-interpreter.wasm")),
            env!("INTERPRETER_SHA256").parse().unwrap(),
        );
        Request {
            scripts: Some(Arc::new(TypeScript::new(interpreter))),
            ..Request::new(self.scope(), self.root.join("managed"))
        }
    }
}
