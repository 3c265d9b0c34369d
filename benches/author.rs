//! One small guard in both forms, for the rows about an author's loop.

#[path = "../tests/devkit/workshop.rs"]
#[expect(unused, reason = "the tests use the rest")]
mod workshop;

pub use workshop::Live;

use crate::{
    measure::{compare, process},
    support::Scratch,
};

const PEER: &str = r#"import type { Register } from 'claude-code'

export const register: Register = on => {
  on('tool.call', { tool: 'Bash' }, ($, e, next) =>
    /\bterraform\s+destroy\b/.test(e.command) ? { deny: 'no-destroy' } : next(e))
}
"#;

const PEER_CASES: &str = "import { expect, test } from 'claude-code/testing'

for (const command of ['ls', 'terraform plan', 'terraform destroy']) {
  test(command, async ($, on) => {
    on('tool.call', () => ({ result: 'ran' }))
    const { deny } = await $.tool.call({ tool: 'Bash', command })
    expect(deny).toBe(command.endsWith('destroy') ? 'no-destroy' : undefined)
  })
}
";

/// Nothing listens here: these rows need no model.
pub const NO_MODEL: &str = "http://127.0.0.1:9";

/// A project with the guard built in `ours`, and written for Claude Code in `peer`. Each has three cases.
pub fn guards() -> Scratch {
    let scratch = Scratch::workshop();
    scratch.built_guard("ours");
    scratch.write(
        "ours/tests/cases.toml",
        "allow = ['ls', 'terraform plan']\ndeny.no-destroy = ['terraform destroy']",
    );
    typescript_guard(&scratch);
    scratch
}

/// The guard in TypeScript, in `peer`.
pub fn typescript_guard(scratch: &Scratch) {
    scratch.write(
        "peer/.claude-plugin/plugin.json",
        r#"{"name": "peer", "version": "0.1.0"}"#,
    );
    scratch.write("peer/hooks/hooks.json", r#"{"modules": ["./register.ts"]}"#);
    scratch.write("peer/hooks/register.ts", PEER);
    scratch.write("peer/tests/guard.test.ts", PEER_CASES);
}

/// Times `plugin COMMAND` on both.
pub fn compare_command(command: &str, work: &str, goal: f64) {
    let scratch = guards();
    let ours = process(&mut scratch.modhost(&["plugin", command, "ours"]), 0);
    let theirs = process(
        scratch.claude(NO_MODEL).args(["plugin", command, "peer"]),
        0,
    );
    compare(work, ours, ("Claude Code", theirs), goal);
}
