//! A `git fetch` that counts as a narrow grant moves no ref, whatever fills its slots.

use serde_json::json;

use crate::support::{Puppet, Stage, assert_has};

const NARROW: &str = "git fetch --refmap= --no-tags --no-prune --no-recurse-submodules";

/// A guard with this template, in a clone whose remote has a commit and a tag that it lacks.
async fn behind(guard: Puppet, template: &str) -> Stage {
    let words = Vec::from_iter(template.split(' '));
    let stage = Stage::new([guard.grant(&format!("process = [{words:?}]"))]).await;
    let scratch = &stage.scratch;
    scratch.git(".", &["init", "../remote"]);
    scratch.commit("../remote", "Old");
    scratch.git(".", &["clone", "../remote", "."]);
    scratch.git(".", &["branch", "mine"]);
    scratch.commit("../remote", "New");
    scratch.git("../remote", &["tag", "v1"]);
    stage
}

/// What the guard hears of a command line, which must leave every ref as it was.
async fn fetch(stage: &Stage, line: &str) -> String {
    let refs = || stage.scratch.git(".", &["for-each-ref"]);
    let (before, argv) = (refs(), Vec::from_iter(line.split(' ')));
    let heard = stage.reach(json!({"run": {"argv": argv}})).await;
    assert_eq!(refs(), before, "{line}");
    heard
}

#[tokio::test]
async fn a_slot_can_name_neither_a_branch_to_move_nor_a_url() {
    for guard in [Puppet::guard("m"), Puppet::guard("m").shadow()] {
        let stage = behind(guard, &format!("{NARROW} {{}} refs/heads/{{}}")).await;
        let url = format!("file://{}/remote", stage.scratch.root.display());
        for slots in [
            "origin refs/heads/main:mine",
            &format!("{url} refs/heads/main"),
        ] {
            assert_has(
                &fetch(&stage, &format!("{NARROW} {slots}")).await,
                "NotGranted",
            );
        }

        fetch(&stage, &format!("{NARROW} origin refs/heads/main")).await;
        let new = stage.scratch.git("../remote", &["rev-parse", "main"]);
        assert_has(&stage.scratch.git(".", &["show", new.trim()]), "New");
    }
}

#[tokio::test]
async fn a_guard_in_shadow_mode_runs_no_fetch_that_would_move_a_tracking_ref() {
    let template = "git fetch --quiet --no-tags {} refs/heads/{}";
    let stage = behind(Puppet::guard("m").shadow(), template).await;
    let heard = fetch(&stage, "git fetch --quiet --no-tags origin refs/heads/main").await;
    assert_has(&heard, "would have run");
}
