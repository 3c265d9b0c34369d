//! finish-task in its sandbox, on real repositories.

use modhost_engine::{Show, Tone};
use modhost_protocol::SessionStart;

use crate::support::{Rig, Scratch, assert_has, bundled};

const BOTH: &str = "update a page in docs/wiki/; add a line to docs/wiki/log.md";
const KEY: &str = "put the task key in the subject";

const CODE: &str = "echo x >> 'zażółć gęślą.rs' && git add -A";
const PAGE: &str = "echo x >> 'docs/wiki/café au lait.md' && git add -A";
const LOG: &str = "echo x >> docs/wiki/log.md && git add -A";

/// The project has a wiki, and nothing committed.
async fn unborn(options: &str) -> Rig {
    let scratch = Scratch::new();
    scratch.git(".", &["init"]);
    scratch.write("docs/wiki/log.md", "# Log\n");
    Rig::new(scratch, "finish-task", options).await
}

async fn started(options: &str) -> Rig {
    let rig = unborn(options).await;
    rig.scratch.git(".", &["add", "."]);
    rig.scratch.commit(".", "Start");
    rig
}

/// Commits code alone, unseen by the mod.
fn commit_code_aside(scratch: &Scratch, folder: &str, name: &str) {
    scratch.write(format!("{folder}/{name}.rs"), "x\n");
    scratch.git(folder, &["add", "."]);
    scratch.commit(folder, name);
}

/// The band's lines, each without its commit's id.
fn owed(rig: &Rig) -> Vec<String> {
    assert_eq!(rig.seen.notices(), [""; 0]);
    rig.band()
        .lines()
        .map(|line| line[8..].to_owned())
        .collect()
}

fn counts(rig: &Rig) -> [usize; 2] {
    ["reminder", "reminder-followed"].map(|counter| rig.counted(counter).len())
}

#[tokio::test]
async fn code_alone_gets_a_reminder_that_later_commits_clear() {
    let rig = started("").await;
    let told = rig.shell(&format!("{CODE} && git commit -m Export")).await;
    assert_has(&told, "Before you push");
    assert_has(&told, BOTH);
    assert_eq!(owed(&rig), [format!("Export: {BOTH}")]);
    let yellow =
        rig.shown(|item| matches!(item, Show::Band(Some(band)) if band.tone == Tone::Yellow));
    assert_eq!(yellow.len(), 1);

    rig.shell(&format!("{PAGE} && git commit -m Page")).await;
    assert_eq!(owed(&rig), ["Export: add a line to docs/wiki/log.md"]);
    assert_eq!(rig.shell(&format!("{LOG} && git commit -m Log")).await, "");
    assert_eq!((owed(&rig), counts(&rig)), (vec![], [1, 1]));
}

#[tokio::test]
async fn an_amend_clears_the_reminder_and_counts_no_new_one() {
    let rig = started("").await;
    rig.shell(&format!("{CODE} && git commit -m Export")).await;
    rig.shell(&format!("{PAGE} && git commit --amend -m Reworded"))
        .await;
    assert_eq!(owed(&rig), ["Reworded: add a line to docs/wiki/log.md"]);
    rig.shell(&format!("{LOG} && git commit --amend --no-edit"))
        .await;
    assert_eq!((owed(&rig), counts(&rig)), (vec![], [1, 1]));
}

#[tokio::test]
async fn a_first_commit_is_judged_by_all_of_its_files() {
    let rig = unborn("").await;
    rig.shell(&format!("{CODE} && git commit -m First")).await;
    assert_eq!(owed(&rig), ["First: update a page in docs/wiki/"]);
}

#[tokio::test]
async fn a_finished_task_and_a_repository_with_no_wiki_get_no_reminder() {
    let rig = started("").await;
    for line in [
        format!("{CODE} && {PAGE} && {LOG} && git commit -m Whole"),
        "echo x > docs/conf.py && echo x > README.md && git add -A && git commit -m Docs".into(),
        format!("git rm -rq docs/wiki && {CODE} && git commit -m Bare"),
    ] {
        assert_eq!(rig.shell(&line).await, "", "{line}");
    }
    assert_eq!(
        rig.scratch.git(".", &["rev-list", "--count", "HEAD"]),
        "4\n"
    );
    assert_eq!((owed(&rig), counts(&rig)), (vec![], [0, 0]));
}

#[tokio::test]
async fn what_only_moves_head_is_no_commit() {
    let rig = started("").await;
    let scratch = &rig.scratch;
    scratch.git("..", &["clone", "my café", "teammate"]);
    commit_code_aside(scratch, "../teammate", "theirs");
    for branch in ["one", "two"] {
        scratch.git(".", &["checkout", "-b", branch, "main"]);
        commit_code_aside(scratch, ".", branch);
    }
    let head = || scratch.git(".", &["rev-parse", "HEAD"]);
    for moves in [
        "git rebase one",
        "git checkout one",
        "git pull --rebase ../teammate main",
        "git reset --hard two",
        "git merge --no-edit FETCH_HEAD",
        "git checkout main && git merge --no-ff --no-commit two",
    ] {
        let before = head();
        let told = rig
            .shell(&format!("{moves}; git commit -m Nothing || true"))
            .await;
        assert_ne!(head(), before, "{moves}");
        assert_eq!((told.as_str(), owed(&rig)), ("", vec![]), "{moves}");
    }
}

#[tokio::test]
async fn a_commit_that_a_hook_stops_is_no_commit() {
    let rig = started("").await;
    commit_code_aside(&rig.scratch, ".", "earlier");
    rig.scratch
        .write(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n");
    let told = rig
        .shell(&format!("{CODE} && git commit -m Export || true"))
        .await;
    assert_eq!((told.as_str(), owed(&rig)), ("", vec![]));
}

#[tokio::test]
async fn a_reminder_outlives_a_rebase_and_a_checkout_and_goes_with_a_reset() {
    let rig = started("").await;
    rig.scratch.git("..", &["clone", "my café", "teammate"]);
    commit_code_aside(&rig.scratch, "../teammate", "theirs");
    let rebase = "git pull --rebase ../teammate main && git checkout -b other HEAD~";
    rig.shell(&format!("{CODE} && git commit -m Export && {rebase}"))
        .await;
    assert_eq!(owed(&rig), [format!("Export: {BOTH}")]);
    rig.shell("git checkout main && git reset --hard HEAD~")
        .await;
    assert_eq!((owed(&rig), counts(&rig)), (vec![], [1, 0]));
}

#[tokio::test]
async fn a_key_is_asked_for_only_where_it_is_the_habit() {
    let rig = started("").await;
    assert_eq!(rig.shell("git commit --allow-empty -m Early").await, "");
    rig.scratch.commit(".", "APP-1 Add");
    rig.scratch.commit(".", "APP-2 Add");
    assert_has(&rig.shell("git commit --allow-empty -m Late").await, KEY);
    rig.shell("git commit --allow-empty --amend -m 'APP-3 Late'")
        .await;
    assert_eq!((owed(&rig), counts(&rig)), (vec![], [1, 0]));
}

#[tokio::test]
async fn the_commit_is_found_wherever_in_the_project_the_line_makes_it() {
    for line in [
        "echo x > a.rs && git add -A && git -C docs/wiki commit -m Export",
        "mkdir 'new api' && cd 'new api' && echo x > a.rs && git add . && git commit -m Export",
        "cd \"$(git rev-parse --show-toplevel)\" && echo x > a.rs && git add . && git commit -m Export",
        "git worktree add ../tree && cd ../tree && echo x > a.rs && git add . && git commit -m Export",
        "git clone . inner && echo x > inner/a.rs && git -C inner add . && git -C inner commit -m Export",
    ] {
        let rig = started("").await;
        commit_code_aside(&rig.scratch, ".", "earlier");
        rig.shell(line).await;
        assert_eq!(owed(&rig), [format!("Export: {BOTH}")], "{line}");
    }
}

#[tokio::test]
async fn a_repository_outside_the_project_is_watched_only_if_the_options_name_it() {
    for (options, reminders) in [("", 0), ("folders = ['~/src']", 1)] {
        let rig = started(options).await;
        rig.scratch
            .git("..", &["clone", "my café", "home/src/other"]);
        rig.shell(&format!("cd ~/src/other && {CODE} && git commit -m Export"))
            .await;
        assert_eq!(owed(&rig).len(), reminders, "{options}");
    }
}

#[tokio::test]
async fn it_works_with_the_reflog_switched_off() {
    let rig = started("").await;
    rig.scratch
        .git(".", &["config", "core.logAllRefUpdates", "false"]);
    std::fs::remove_dir_all(rig.scratch.project.join(".git/logs")).unwrap();
    rig.shell(&format!("{CODE} && git commit -m Export")).await;
    assert_eq!(owed(&rig), [format!("Export: {BOTH}")]);
}

#[tokio::test]
async fn the_wiki_and_its_log_may_be_elsewhere_and_the_band_outlives_a_reload() {
    let options = "wiki = 'hand book/'\nlog = 'CHANGES.md'";
    let rig = started(options).await;
    rig.runtime.raise(SessionStart::default()).await;
    rig.scratch.write("hand book/index.md", "x\n");
    rig.shell(&format!("{CODE} && git commit -m Export")).await;
    let band = rig.band();
    assert_has(&band, "Export: add a line to CHANGES.md");
    rig.runtime.update([bundled("finish-task", "")]).await;
    assert_eq!(rig.band(), band);
}

#[tokio::test]
async fn its_own_failure_changes_nothing() {
    let rig = started("").await;
    let break_git_log = "git config log.showRoot nonsense";
    let line = format!("{CODE} && git commit -m Export && {break_git_log}");
    assert_eq!(rig.shell(&line).await, "");
    let commits = rig.scratch.git(".", &["rev-list", "--count", "HEAD"]);
    assert_eq!(commits, "2\n");
    assert_has(&rig.seen.notices()[0], "nonsense");
}

#[tokio::test]
async fn a_pushed_commit_is_not_to_be_amended() {
    let rig = started("").await;
    rig.scratch.git("..", &["init", "--bare", "origin.git"]);
    rig.scratch
        .git(".", &["remote", "add", "origin", "../origin.git"]);
    let told = rig
        .shell(&format!(
            "{CODE} && git commit -m Export && git push origin main"
        ))
        .await;
    assert_has(&told, "in a new commit");
    assert!(
        !told.contains("amend") && !told.contains("Before you push"),
        "{told}"
    );
}

#[tokio::test]
async fn an_app_called_wiki_is_no_wiki() {
    let rig = started("").await;
    rig.scratch.write("wiki/views.py", "x\n");
    let line = format!("git rm -rq docs/wiki && {CODE} && git commit -m App");
    assert_eq!(
        (rig.shell(&line).await, owed(&rig)),
        (String::new(), vec![])
    );

    rig.scratch.write(".wiki/index.md", "x\n");
    rig.shell(&format!("{CODE} && git commit -m Export")).await;
    assert_eq!(owed(&rig), ["Export: add a line to .wiki/log.md"]);
}
