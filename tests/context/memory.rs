//! The auto memory.

use std::path::PathBuf;

use modhost_harness::Places;
use serde_json::json;

use super::{edit, link, marks, marks_in, project, read, write};
use crate::support::{Scratch, assert_has};

pub(super) fn folder(scratch: &Scratch) -> PathBuf {
    Places::new(&scratch.scope(), &scratch.project)
        .memory()
        .unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn what_the_model_keeps_unasked_is_there_for_every_worktree() {
    let scratch = project(&[]);
    scratch.commit(".", "First");
    scratch.git(".", &["worktree", "add", "../other"]);
    let (index, topic) = (
        folder(&scratch).join("MEMORY.md"),
        folder(&scratch).join("topic.md"),
    );
    let model = scratch
        .play(&[], [write(&index, "MK_OLD\n"), write(&topic, "MK_TOPIC")])
        .await
        .model;
    assert_has(
        &model.requests()[0].to_string(),
        folder(&scratch).to_str().unwrap(),
    );

    let calls = vec![read(topic.to_str().unwrap()), edit(&index, "OLD", "NEW")];
    assert_eq!(
        marks_in(&scratch, "../other", &[], calls).await[..2],
        ["OLD", "TOPIC"]
    );
    assert_eq!(scratch.read(&index), "MK_NEW\n");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_long_index_is_cut_and_must_be_read_before_it_is_replaced() {
    let scratch = project(&[]);
    let text = format!("MK_FIRST\n{}\nMK_CUT\n", "x".repeat(25_000));
    let index = scratch.write(folder(&scratch).join("MEMORY.md"), &text);
    let model = scratch.play(&[], [write(&index, "short")]).await.model;
    assert_eq!(marks(&model)[0], "FIRST");
    assert_has(&model.told(), "so 2 more are left out");
    assert_eq!(scratch.read(&index), text);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_memory_folder_is_no_way_to_other_files() {
    let scratch = project(&[("~/private/key", "MK_KEY")]);
    let folder = folder(&scratch);
    link(&scratch, folder.join("out"), scratch.home.join("private"));
    link(
        &scratch,
        folder.join("MEMORY.md"),
        scratch.home.join("private/key"),
    );
    let calls =
        ["out/new", "../new", "../../other/memory/new"].map(|name| write(folder.join(name), "x"));
    let played = scratch.play(&[], calls).await;
    assert_eq!(marks(&played.model)[0], "");
    assert_has(&played.ran.stderr, "leads out of the memory folder");
    assert!(
        played
            .model
            .results()
            .iter()
            .all(|result| result.starts_with("! "))
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn memory_that_is_off_is_neither_sent_nor_free_to_write() {
    let off = json!({"autoMemoryEnabled": false}).to_string();
    let scratch = project(&[(".claude/settings.json", &off)]);
    scratch.write(folder(&scratch).join("MEMORY.md"), "MK_MEMORY");
    let topic = folder(&scratch).join("topic.md");
    let model = scratch.play(&[], [write(&topic, "x")]).await.model;
    assert_eq!(marks(&model)[0], "");
    assert!(!topic.exists());
}
