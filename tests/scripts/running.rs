//! A TypeScript guard in a session that lasts.

use std::fs::File;

use serde_json::json;

use crate::support::{Run, Scratch, assert_has};

fn guard(scratch: &Scratch, reason: &str) {
    scratch.script(
        "m",
        "on('tool.call', ($, e, next) => e.command === 'ls' ? next(e) : { deny: reason })",
    );
    let module = scratch.read("m/hooks/register.ts") + "\nimport { reason } from './reason'";
    scratch.write("m/hooks/register.ts", module);
    scratch.write(
        "m/hooks/reason.ts",
        format!("export const reason = '{reason}'"),
    );
    scratch.configure(&format!(
        "[mods.m]\npath = '{}/m'",
        scratch.project.display()
    ));
}

#[test]
fn a_save_of_any_module_takes_effect_in_another_agent_and_a_broken_one_opens_no_gap() {
    let scratch = Scratch::new();
    guard(&scratch, "first");
    scratch.modhost(&["plugin", "build", "m"]).run().exits(0);
    let hooks = scratch.hooks("codex");
    let answer = || hooks.before_shell(json!({"command": "make"}));
    assert_has(hooks.refusal(&answer()).unwrap(), "first");
    assert_eq!(
        hooks.refusal(&hooks.before_shell(json!({"command": "ls"}))),
        None
    );

    scratch.write("m/hooks/reason.ts", "export { reason } from './later'");
    let broken = answer();
    assert_has(hooks.refusal(&broken).unwrap(), "first");
    assert_has(
        &broken.to_string(),
        "reason.ts:1: there is no file `./later`",
    );
    scratch.write("m/hooks/later.ts", "export const reason = 'second'");
    assert_has(hooks.refusal(&answer()).unwrap(), "second");
}

#[test]
fn while_another_process_compiles_the_interpreter_a_hook_refuses_in_time_and_compiles_nothing() {
    let warm = Scratch::new();
    guard(&warm, "no");
    warm.modhost(&["plugin", "build", "m"]).run().exits(0);
    let entries = warm.modhost_home.join("cache/compiled").read_dir().unwrap();
    let is_interpreter =
        |name: &str| name.starts_with(env!("INTERPRETER_SHA256")) && name.ends_with(".v1");
    let mut entries = entries.map(Result::unwrap);
    let compiled = entries
        .find(|entry| is_interpreter(&entry.file_name().to_string_lossy()))
        .unwrap();

    let scratch = Scratch::with_cold_cache();
    guard(&scratch, "judged");
    let entry = scratch
        .modhost_home
        .join("cache/compiled")
        .join(compiled.file_name());
    let lock = File::open(scratch.write(entry.with_extension("lock"), "")).unwrap();
    lock.lock().unwrap();
    let hooks = scratch.hooks("codex");
    let call = hooks.shell_event(json!({"command": "ls"}));
    let early = hooks.through(hooks.command().args(["--deadline", "1"]), &call);
    assert!(hooks.refusal(&early).is_some(), "{early}");

    let prompt = hooks.event("UserPromptSubmit", json!({"prompt": "hello"}));
    assert_eq!(
        hooks.through(hooks.command().args(["--deadline", "1"]), &prompt)["decision"],
        "block"
    );

    std::os::unix::fs::symlink(compiled.path(), &entry).unwrap();
    drop(lock);
    assert_has(
        hooks
            .refusal(&hooks.before_shell(json!({"command": "make"})))
            .unwrap(),
        "judged",
    );
    assert!(entry.is_symlink());
}

#[test]
fn with_no_typescript_mod_the_interpreter_is_never_compiled() {
    let scratch = Scratch::with_cold_cache();
    scratch.install_example("no-env");
    let config = scratch.read(scratch.modhost_home.join("config.toml"));
    scratch
        .configure(&(config + "[mods.vps-guard]\nmode = 'off'\n[mods.finish-task]\nmode = 'off'"));
    assert_eq!(scratch.modhost(&["check", "ls"]).run().exits(0).stderr, "");
    assert_eq!(
        scratch
            .modhost_home
            .join("cache/compiled")
            .read_dir()
            .unwrap()
            .count(),
        1
    );
}
