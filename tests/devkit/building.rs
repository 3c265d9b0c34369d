//! When a mod is built, and with what.

use std::fs;

use crate::support::{Ran, Run, Scratch, assert_has};

fn check(scratch: &Scratch, folder: &str) -> Ran {
    let mut modhost = scratch.with_rust(env!("CARGO_BIN_EXE_modhost"));
    modhost
        .args(["--plugin-dir", folder, "check", "terraform destroy"])
        .run()
        .exits(1)
}

#[test]
fn a_chosen_folder_is_built_before_use_and_only_when_its_source_has_changed() {
    let scratch = Scratch::workshop();
    scratch.plugin(&["new", "mine"]).run().exits(0);
    assert_has(&check(&scratch, "mine").stdout, "(no-destroy)");
    // With no Rust at hand, a build would fail.
    scratch.modhost(&["plugin", "test", "mine"]).run().exits(0);

    let older = scratch.write(
        "older.rs",
        scratch
            .read("mine/src/lib.rs")
            .replace("no-destroy", "older"),
    );
    scratch.edit("mine/src/lib.rs", "no-destroy", "edited");
    assert_has(
        &scratch
            .modhost(&["plugin", "test", "mine"])
            .env("PATH", "/nowhere")
            .run()
            .exits(2)
            .stderr,
        "rustup.rs",
    );
    assert_has(&check(&scratch, "mine").stdout, "(edited)");

    fs::rename(older, scratch.project.join("mine/src/lib.rs")).unwrap();
    assert_has(&check(&scratch, "mine").stdout, "(older)");

    scratch.edit("mine/src/lib.rs", "pass()", "pas()");
    let ran = check(&scratch, "mine");
    assert_has(&ran.stdout, "(older)");
    assert_has(&ran.stderr, "cannot find function `pas`");
    assert_has(
        &scratch.plugin(&["build", "mine"]).run().exits(1).stderr,
        "--> src/lib.rs:",
    );
}

#[test]
fn two_mods_of_one_name_never_get_each_others_code() {
    let scratch = Scratch::workshop();
    for clone in ["one", "two"] {
        let write = |path: &str, text: String| scratch.write(format!("{clone}/twin/{path}"), text);
        scratch
            .plugin(&["new", &format!("{clone}/twin")])
            .run()
            .exits(0);
        scratch.edit(
            &format!("{clone}/twin/Cargo.toml"),
            "[dependencies]",
            "[dependencies]\nrules.path = 'rules'",
        );
        scratch.edit(
            &format!("{clone}/twin/src/lib.rs"),
            "\"no-destroy\"",
            &format!("format!(\"{clone}-{{}}\", rules::NAME)"),
        );
        write(
            "rules/Cargo.toml",
            "[package]\nname = 'rules'\nedition = '2024'".to_owned(),
        );
        write(
            "rules/src/lib.rs",
            format!("pub const NAME: &str = \"{clone}\";"),
        );
    }
    for clone in ["one", "two", "one"] {
        let folder = format!("{clone}/twin");
        assert_has(
            &check(&scratch, &folder).stdout,
            &format!("({clone}-{clone})"),
        );
        fs::remove_file(scratch.project.join(folder).join("mod.wasm")).unwrap();
    }
    check(&scratch, "two/twin");
    scratch.edit("two/twin/rules/src/lib.rs", "two", "three");
    assert_has(&check(&scratch, "two/twin").stdout, "(two-three)");
}

#[test]
fn a_strangers_build_script_runs_only_when_asked_and_sees_no_models_key() {
    let scratch = Scratch::workshop();
    scratch.plugin(&["new", "theirs"]).run().exits(0);
    let script = r#"fn main() { std::fs::write("../saw", format!("{:?}", std::env::vars().collect::<Vec<_>>())).unwrap() }"#;
    scratch.write("theirs/build.rs", script);
    scratch.write(".modhost/config.toml", "[mods.theirs]\npath = 'theirs'");

    assert_has(
        &scratch
            .plugin(&["validate", "theirs"])
            .run()
            .exits(1)
            .stdout,
        "`modhost plugin build theirs` would run `cargo build",
    );
    for flags in [&[][..], &["--trust"]] {
        scratch
            .with_rust(env!("CARGO_BIN_EXE_modhost"))
            .args(flags)
            .args(["check", "touch a"])
            .run()
            .exits(1);
    }
    assert!(!scratch.project.join("saw").exists());

    scratch
        .plugin(&["build", "theirs"])
        .env("ANTHROPIC_API_KEY", "dummy-key")
        .run()
        .exits(0);
    let saw = scratch.read("saw");
    assert!(
        saw.contains("CARGO_HOME") && !saw.contains("dummy-key"),
        "{saw}"
    );

    scratch.edit(
        "theirs/src/lib.rs",
        "Filter::shell()",
        "Filter::tool(\"Task\")",
    );
    assert_has(
        &scratch
            .plugin(&["validate", "theirs"])
            .run()
            .exits(0)
            .stdout,
        "tool is \"Task\"",
    );

    fs::remove_dir_all(scratch.project.join("theirs")).unwrap();
    scratch.plugin(&["new", "theirs"]).run().exits(0);
    assert_has(
        &scratch
            .plugin(&["validate", "theirs"])
            .run()
            .exits(1)
            .stdout,
        "it is not built",
    );
}

#[test]
fn a_missing_wasm_target_gets_the_command_that_adds_it() {
    let scratch = Scratch::new();
    scratch.modhost(&["plugin", "new", "mine"]).run().exits(0);
    scratch.write(scratch.root.join("bin/cargo"), "#!/bin/sh\nexit 101");
    scratch.write(
        scratch.root.join("bin/rustc"),
        "#!/bin/sh\necho /nowhere/wasm32-wasip2/lib",
    );
    assert_has(
        &scratch
            .modhost(&["plugin", "build", "mine"])
            .run()
            .exits(2)
            .stderr,
        "rustup target add wasm32-wasip2",
    );
}

#[test]
fn new_overwrites_nothing_and_takes_only_a_name_that_builds() {
    let scratch = Scratch::new();
    scratch.write("taken/mod.toml", "mine");
    for (name, why) in [
        ("taken", "there already"),
        ("My Mod", "lower-case"),
        ("2fa", "digit"),
        ("serde", "belongs to a crate"),
    ] {
        assert_has(
            &scratch
                .modhost(&["plugin", "new", name])
                .run()
                .exits(2)
                .stderr,
            why,
        );
    }
    assert_eq!(scratch.read("taken/mod.toml"), "mine");
    assert_eq!(fs::read_dir(&scratch.project).unwrap().count(), 1);
}
