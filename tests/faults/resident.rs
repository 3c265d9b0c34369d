//! What the resident process does about a journal that fails, and about a mod that is half updated.

use std::{
    fs::{self, File},
    time::{Duration, SystemTime},
};

use modhost_journal::Kind;
use serde_json::json;

use crate::support::{Puppet, Scratch, assert_has, until};

#[tokio::test]
async fn the_person_hears_once_of_a_journal_that_fails_and_no_row_is_lost() {
    let scratch = Scratch::new();
    let damaged = scratch.modhost_home.join("data/journal/journal.sqlite");
    scratch.write(&damaged, "junk".repeat(1000));
    let (hooks, mut refusals) = (scratch.hooks("claude"), 0);
    let mut is_told = || {
        let answer = hooks.before_shell(json!({"command": "docker volume prune"}));
        assert!(!hooks.refusal(&answer).unwrap().contains("journal"));
        refusals += 1;
        let message = answer["systemMessage"].as_str().unwrap_or_default();
        message.contains("cannot use the journal") && message.contains("data/journal")
    };
    until("the person is told", &mut is_told).await;
    let spooled = || {
        fs::read_dir(damaged.with_file_name("spool"))
            .unwrap()
            .count()
    };
    until("more batches have failed", || {
        assert!(!is_told());
        spooled() > 3
    })
    .await;

    drop(hooks);
    fs::remove_file(&damaged).unwrap();
    let logged = scratch.logged();
    assert_eq!(
        logged.iter().filter(|row| row.kind == Kind::Deny).count(),
        refusals
    );
}

#[tokio::test]
async fn a_new_manifest_is_held_back_until_its_code_is_rebuilt() {
    let scratch = Scratch::new();
    scratch.fake("cargo");
    scratch.install(&Puppet::guard("m"), "");
    let hooks = scratch.hooks("claude");
    // The manifest names the key under which the puppet finds its script.
    let call =
        json!({"command": "ls", "m": [{"deny": "By the old."}], "new": [{"deny": "By the new."}]});
    let judged = |expected| {
        let answer = hooks.before_shell(call.clone());
        assert_has(hooks.refusal(&answer).unwrap(), expected);
        answer["systemMessage"].to_string()
    };
    let date_the_code = |time| {
        let wasm = File::open(scratch.modhost_home.join("m/mod.wasm")).unwrap();
        wasm.set_modified(time).unwrap();
    };
    judged("By the old.");

    date_the_code(SystemTime::UNIX_EPOCH);
    scratch.write("../home/modhost/m/Cargo.toml", "[package]\nname = 'm'");
    scratch.edit(
        "../home/modhost/m/mod.toml",
        "default = \"m\"",
        "default = \"new\"",
    );
    until("the build has failed", || {
        judged("By the old.").contains("m keeps its old version")
    })
    .await;
    assert_has(&scratch.calls(), "cargo ");
    judged("By the old.");

    date_the_code(SystemTime::now() + Duration::from_secs(600));
    judged("By the new.");
}
