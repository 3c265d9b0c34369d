//! The git status.

use std::{fs::File, time::SystemTime};

use serde_json::json;

use super::project;
use crate::support::assert_has;

#[tokio::test(flavor = "multi_thread")]
async fn the_branch_the_changes_and_the_latest_commits_are_sent_unless_that_is_off() {
    let scratch = project(&[("café.txt", "text")]);
    scratch.commit(".", "Lay the keel");
    let told = scratch.play(&[], []).await.model.told();
    assert_has(&told, "## main\\n?? café.txt\\n");
    assert_has(&told, " Lay the keel");

    scratch.settings(json!({"includeGitInstructions": false}));
    assert!(!scratch.play(&[], []).await.model.told().contains("## main"));
}

#[tokio::test(flavor = "multi_thread")]
async fn no_program_that_a_repositorys_config_names_is_run() {
    let scratch = project(&[(".gitattributes", "* filter=a=b"), ("file", "text")]);
    scratch.git(".", &["add", "."]);
    scratch.commit(".", "First");
    scratch.fake("planted");
    for key in ["core.fsmonitor", "filter.a=b.clean", "filter.a=b.process"] {
        scratch.git(".", &["config", key, "planted"]);
    }
    scratch.git(".", &["config", "filter.a=b.required", "true"]);
    // Its size is the same, so git must look inside.
    let file = File::open(scratch.write("file", "next")).unwrap();
    file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    assert_has(&scratch.play(&[], []).await.model.told(), " M file");
    assert_eq!(scratch.calls(), "");
}
