//! `plugin new`, `build`, `test`, `validate`, `pack` and `add`.

use serde_json::json;

use crate::support::{Ran, Run, Scratch, assert_has};

fn plugin(scratch: &Scratch, arguments: &[&str]) -> Ran {
    scratch.modhost(&["plugin"]).args(arguments).run()
}

#[test]
fn each_template_is_valid_and_passes_its_tests_with_no_toolchain() {
    let scratch = Scratch::new();
    for template in ["guard", "observer", "tool"] {
        let name = &format!("my-{template}");
        plugin(
            &scratch,
            &["new", name, "--lang", "ts", "--template", template],
        )
        .exits(0);
        plugin(&scratch, &["validate", "--strict", name]).exits(0);
        assert_has(&plugin(&scratch, &["test", name]).exits(0).stdout, "passed");
    }
    assert_has(
        &plugin(&scratch, &["new", "My Mod", "--lang", "ts"])
            .exits(2)
            .stderr,
        "is not a mod's name",
    );

    let types = "my-guard/.modhost-types/claude-code.d.ts";
    let written = scratch.read(types);
    scratch.write(types, "old");
    plugin(&scratch, &["build", "my-guard"]).exits(0);
    assert_eq!(scratch.read(types), written);
    scratch.write("my-guard/hooks/register.ts", "\nconst = 1");
    assert_has(
        &plugin(&scratch, &["build", "my-guard"]).exits(1).stderr,
        "my-guard/hooks/register.ts:2: ",
    );
}

const ASKS_GIT: &str = "on('tool.call', { tool: 'Bash' }, async ($, e, next) => {
  const { stdout } = await $.process.run(['git', 'branch', '--show-current'])
  return stdout.trim() === 'main' ? { deny: 'Not on main.' } : next(e)
})
on('turn.step', $ => $.session.usage())";

#[test]
fn validate_proposes_grants_lists_what_is_lacking_and_holds_a_manifest_to_the_source() {
    let scratch = Scratch::new();
    scratch.script("m", ASKS_GIT);
    let found = plugin(&scratch, &["validate", "--json", "m"])
        .exits(0)
        .json();
    assert_eq!(
        found["proposal"],
        "role = \"guard\"\nprocess = [[\"git\", \"branch\", \"--show-current\"]]\n"
    );
    let places = json!([{"file": "hooks/register.ts", "line": 5}]);
    let lacks = json!([
        {"kind": "event", "name": "turn.step", "places": places},
        {"kind": "call", "name": "session.usage", "places": places},
    ]);
    assert_eq!(found["lacks"], lacks);
    plugin(&scratch, &["validate", "--strict", "m"]).exits(1);

    scratch.write("m/mod.toml", "role = 'observer'");
    let said = plugin(&scratch, &["validate", "m"]).exits(1).stdout;
    assert_has(&said, "hooks/register.ts:1: this hook can refuse");
    assert_has(
        &said,
        "hooks/register.ts:2: this is not declared; add to [capabilities] in mod.toml: process = ",
    );

    scratch.script("gate", "on('tool.run', () => ({ deny: 'no' }))");
    assert_has(
        &plugin(&scratch, &["validate", "gate"]).exits(1).stdout,
        "tool.run",
    );
    plugin(&scratch, &["add", "--yes", "gate"]).exits(2);
}

#[test]
fn cases_need_no_grants() {
    let scratch = Scratch::new();
    scratch.script("m", ASKS_GIT);
    let cases = "run.'git branch --show-current' = 'main'\n[[case]]\nname = 'on main'\nbash = 'ls'\nexpect.reason = 'Not on main'";
    scratch.write("m/tests/cases.toml", cases);
    plugin(&scratch, &["test", "m"]).exits(0);
}

#[test]
fn a_refused_call_gives_the_line_that_adding_the_packed_mod_writes() {
    let scratch = Scratch::new();
    scratch.script("m", ASKS_GIT);
    scratch.write("../bin/git", "#!/bin/sh\necho main");
    let refused = scratch
        .modhost(&["--plugin-dir", "m", "check", "ls"])
        .run()
        .exits(1);
    let line = r#"process = [["git", "branch", "--show-current"]]"#;
    assert_has(
        &refused.stdout,
        &format!(
            "add to [mods.m.grants] in {}/config.toml: {line}",
            scratch.modhost_home.display()
        ),
    );
    assert_has(&refused.stderr, "Run `modhost plugin add ");

    let examined = scratch.modhost(&["--plugin-dir", "m", "doctor"]).run();
    assert_has(
        &examined.stdout,
        "m: it is not granted all that it uses (`process`)",
    );

    plugin(&scratch, &["pack", "m"]).exits(0);
    std::fs::remove_dir_all(scratch.project.join("m")).unwrap();
    let shown = plugin(&scratch, &["add", "m.wasm"]).exits(1).stdout;
    assert_has(&shown, "run `git branch --show-current`");
    assert_has(
        &shown,
        "$.session.usage: the call throws (hooks/register.ts:5)",
    );
    plugin(&scratch, &["add", "--yes", "m.wasm"]).exits(0);
    assert_has(
        &scratch.read(scratch.modhost_home.join("config.toml")),
        line,
    );
    assert_has(
        &scratch.modhost(&["check", "ls"]).run().exits(1).stdout,
        "Not on main.",
    );
    assert_eq!(
        plugin(&scratch, &["list", "--json"]).json()[0]["role"],
        "guard"
    );
    assert_has(&scratch.modhost(&["doctor"]).run().stdout, "m: it loads");
}
