//! What the docs promise a newcomer, from end to end.

use std::fs;

use super::workshop::repository;
use crate::support::{Run, Scratch, assert_has};

#[test]
fn each_template_goes_from_nothing_to_added_with_only_the_binary_inside_a_cargo_workspace() {
    let scratch = Scratch::workshop();
    let binary = scratch.root.join("modhost");
    // Not `fs::copy`: a file that this process has open for writing cannot be run.
    scratch
        .program("cp")
        .arg(env!("CARGO_BIN_EXE_modhost"))
        .arg(&binary)
        .run()
        .exits(0);
    let modhost = |line: &str| scratch.with_rust(&binary).args(line.split(' ')).run();
    let check = || {
        scratch
            .with_rust(&binary)
            .args(["check", "sudo terraform destroy"])
            .run()
    };
    check().exits(0);

    for template in ["guard", "observer", "tool"] {
        for line in [
            "new tools/my-T --template T",
            "test tools/my-T",
            "validate --strict tools/my-T",
            "pack tools/my-T",
            "add --yes my-T.wasm",
        ] {
            modhost(&format!("plugin {}", line.replace('T', template))).exits(0);
        }
        for committed in ["Cargo.toml", "Cargo.lock"] {
            let text = scratch.read(format!("tools/my-{template}/{committed}"));
            assert!(
                !text.contains(scratch.root.to_str().unwrap()) && !text.contains("runtime/"),
                "{text}"
            );
        }
        // The first was made in an empty folder, and the others are not.
        scratch.write(
            "Cargo.toml",
            "[workspace]\nmembers = ['app']\n[profile.release]\nlto = true",
        );
        scratch.write("app/Cargo.toml", "[package]\nname = 'app'");
        scratch.write("app/src/lib.rs", "");
        scratch.write(
            ".cargo/config.toml",
            "[build]\nrustflags = ['-Clink-arg=-fuse-ld=mold']",
        );
    }
    assert_has(&check().exits(1).stdout, "my-guard (no-destroy)");
}

#[test]
fn a_teammates_clone_builds_on_the_dependencies_that_are_built_already() {
    let scratch = Scratch::workshop();
    scratch.built_guard("shared");
    scratch.git("shared", &["init"]);
    scratch.git("shared", &["add", "."]);
    let committed = scratch
        .program("git")
        .args(["-C", "shared", "ls-files"])
        .run()
        .stdout;
    assert_eq!(
        committed,
        ".gitignore\nCargo.lock\nCargo.toml\nmod.toml\nsrc/lib.rs\ntests/cases.toml\n"
    );
    for file in committed.lines() {
        scratch.write(
            format!("clone/{file}"),
            scratch.read(format!("shared/{file}")),
        );
    }
    let said = scratch.plugin(&["build", "clone"]).run().exits(0).stderr;
    assert_has(&said, "Compiling shared");
    // The SDK's top crate, alone, is built again once the mod that first built it has been deleted.
    let compiled = said
        .lines()
        .filter(|line| line.contains("Compiling") && !line.contains("modhost-sdk v"));
    assert_eq!(compiled.count(), 1, "{said}");
    assert_eq!(
        scratch.read("clone/Cargo.lock"),
        scratch.read("shared/Cargo.lock")
    );
    scratch.plugin(&["test", "clone"]).run().exits(0);
}

#[test]
fn the_tutorials_mod_builds_and_passes_its_cases() {
    let scratch = Scratch::workshop();
    scratch.plugin(&["new", "prod-cluster"]).run().exits(0);
    let tutorial = fs::read_to_string(repository().join("docs/writing-mods.md")).unwrap();
    let mut written = Vec::new();
    for block in tutorial.split("```").skip(1).step_by(2) {
        let (heading, code) = block.split_once('\n').unwrap();
        if let Some((_, path)) = heading.split_once(' ') {
            scratch.write(format!("prod-cluster/{path}"), code);
            written.push(path);
        }
    }
    assert_eq!(written, ["mod.toml", "src/lib.rs", "tests/cases.toml"]);
    scratch.plugin(&["test", "prod-cluster"]).run().exits(0);
    scratch
        .plugin(&["validate", "--strict", "prod-cluster"])
        .run()
        .exits(0);
}

#[test]
fn every_mod_in_the_repository_passes_its_cases_and_is_valid() {
    let scratch = Scratch::workshop();
    let folders: Vec<_> = fs::read_dir(repository().join("mods")).unwrap().collect();
    assert!(!folders.is_empty());
    for folder in folders {
        let folder = folder.unwrap().path();
        // A new scratch home knows nothing of the SDK beneath a mod.wasm that an earlier run left.
        fs::remove_file(folder.join("mod.wasm")).ok();
        scratch.plugin(&["test"]).arg(&folder).run().exits(0);
        scratch
            .plugin(&["validate", "--strict"])
            .arg(&folder)
            .run()
            .exits(0);
    }
}
