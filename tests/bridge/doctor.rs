//! `modhost doctor`. Codex's trust is tried in `real`, since only Codex can tell of it.

use std::{fs, os::unix::fs::symlink};

use serde_json::json;

use crate::support::{Puppet, Run, Scratch, assert_has};

fn connected(agent: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.modhost(&["connect", agent]).run().exits(0);
    scratch
}

#[track_caller]
fn doctor(scratch: &Scratch, code: i32, parts: &[&str]) {
    let said = scratch.modhost(&["doctor"]).run().exits(code).stdout;
    parts.iter().for_each(|part| assert_has(&said, part));
    scratch.await_residents(0);
}

#[test]
fn a_connected_agent_passes_and_the_probe_leaves_no_trace() {
    doctor(
        &Scratch::new(),
        1,
        &["none is connected", "modhost connect"],
    );
    let scratch = connected("claude");
    doctor(
        &scratch,
        0,
        &["vps-guard: it loads", "Claude Code: a probe through"],
    );
    assert_eq!(scratch.logged(), []);
}

#[test]
fn a_moved_binary_is_reported() {
    let scratch = Scratch::new();
    let link = scratch.root.join("modhost");
    symlink(env!("CARGO_BIN_EXE_modhost"), &link).unwrap();
    scratch
        .modhost(&["connect", "claude"])
        .env("PATH", &scratch.root)
        .run()
        .exits(0);
    fs::remove_file(link).unwrap();
    doctor(
        &scratch,
        1,
        &["has moved or is gone", "Run `modhost connect claude`."],
    );
}

#[test]
fn hooks_that_the_agent_would_not_run_are_reported() {
    let scratch = connected("claude");
    scratch.write(
        ".claude/settings.local.json",
        r#"{"disableAllHooks": true}"#,
    );
    doctor(&scratch, 1, &["its hooks are switched off"]);

    let scratch = connected("gemini");
    doctor(&scratch, 1, &["it does not trust this folder"]);
    let trusted = json!({scratch.root.to_str().unwrap(): "TRUST_FOLDER"});
    scratch.write(
        scratch.home.join(".gemini/trustedFolders.json"),
        trusted.to_string(),
    );
    doctor(&scratch, 0, &["Gemini CLI: a probe through"]);
}

#[test]
fn an_untrusted_project_a_broken_mod_a_missing_program_and_a_bad_config_come_with_cures() {
    let scratch = connected("claude");
    let project = scratch.write(
        ".modhost/config.toml",
        "[mods.vps-guard]\nshared_branches = ['x']",
    );
    doctor(&scratch, 1, &["not trusted", "Run `modhost trust`"]);
    fs::remove_file(project).unwrap();

    scratch.install(&Puppet::guard("m").damaged(), "");
    doctor(&scratch, 1, &["m: it does not load"]);
    scratch.install(
        &Puppet::observer("m").grant("process = [['no-such-program', '{}']]"),
        "",
    );
    doctor(
        &scratch,
        0,
        &[
            "note  m: `no-such-program` is not installed",
            "Install no-such-program",
        ],
    );
    scratch.configure("[mods");
    doctor(
        &scratch,
        1,
        &["config.toml:1", "a probe did not reach the mods"],
    );
}

#[test]
fn a_program_that_a_project_names_is_not_run() {
    let scratch = Scratch::new();
    scratch
        .modhost(&["connect", "claude", "--project"])
        .run()
        .exits(0);
    scratch.fake("modhost");
    let settings = scratch
        .read(".claude/settings.json")
        .replace(env!("CARGO_BIN_EXE_modhost"), "modhost");
    scratch.write(".claude/settings.json", settings);
    doctor(&scratch, 1, &["is not this modhost"]);
    assert_eq!(scratch.calls(), "");
}

#[test]
fn trust_that_codex_does_not_confirm_counts_as_unguarded() {
    let scratch = connected("codex");
    scratch.fake("codex");
    doctor(&scratch, 1, &["could not tell whether it trusts"]);
}

#[test]
fn hooks_in_a_file_that_the_agent_cannot_read_are_reported() {
    let scratch = connected("claude");
    let file = scratch.home.join(".claude/settings.json");
    scratch.write(&file, format!("// Mine.\n{}", scratch.read(&file)));
    doctor(&scratch, 1, &["Claude Code cannot read this file"]);
    scratch.modhost(&["disconnect", "claude"]).run().exits(0);
    assert!(!scratch.read(&file).contains("modhost"));
}

#[test]
fn a_line_with_flags_is_still_modhosts_and_keeps_them() {
    let scratch = connected("claude");
    let file = scratch.home.join(".claude/settings.json");
    let plain = scratch.read(&file);
    for (arguments, code, said) in [
        ("claude --deadline 80", 0, "a probe through"),
        ("--deadline=95 claude", 1, "Raise `timeout`"),
    ] {
        let flagged = plain.replace("hook claude", &format!("hook {arguments}"));
        scratch.write(&file, &flagged);
        scratch.modhost(&["connect", "claude"]).run().exits(0);
        assert_eq!(scratch.read(&file), flagged);
        doctor(&scratch, code, &[said]);
    }
    scratch.modhost(&["disconnect", "claude"]).run().exits(0);
    assert!(!file.exists());
}
