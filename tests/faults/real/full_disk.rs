//! A disk with no room, or too little: a small tmpfs that only the test can see.

use std::{fs::File, io, os::unix::fs::MetadataExt, process::Command};

use modhost_harness::{Block, Conversation, Role, Transcript};
use modhost_journal::Kind;
use serde_json::json;

use super::job::Job;
use crate::support::{Run, Scratch, assert_has, test_mod, until};

const PAGE: u64 = 4096;
const FULL: &str = "No space left on device";

/// Runs a test whose temporary files, scratch folders included, are on the small disk.
fn on_a_small_disk(test: impl Future<Output = ()>) {
    let folder = tempfile::tempdir().unwrap();
    let mount = r#"mount -t tmpfs -o size=16m tmpfs "$TMPDIR" && exec "$@""#;
    let mut launcher = Command::new("unshare");
    launcher
        .args(["--mount", "--map-root-user", "sh", "-c", mount, "sh"])
        .env("TMPDIR", folder.path());
    crate::faults::alone(&mut launcher, || {
        tokio::runtime::Runtime::new().unwrap().block_on(test);
    });
}

/// Takes all of the disk but so many pages, until it is dropped.
fn fill_but(pages: u64) -> File {
    let mut ballast = tempfile::tempfile().unwrap();
    let mut more_than_fits = io::Read::take(io::repeat(1), 32 << 20);
    let error = io::copy(&mut more_than_fits, &mut ballast).unwrap_err();
    assert_eq!(error.kind(), io::ErrorKind::StorageFull);
    let size = ballast.metadata().unwrap().size();
    ballast.set_len(size - pages * PAGE).unwrap();
    ballast
}

#[test]
fn config_grants_settings_and_a_persons_files_stay_whole_and_the_failure_is_told() {
    on_a_small_disk(async {
        for arguments in Job::ALL {
            let job = Job::new(arguments).await;
            let changed = job
                .after
                .iter()
                .filter(|(path, bytes)| job.before.get(*path) != Some(*bytes));
            let needed: u64 = changed
                .map(|(_, bytes)| (bytes.len() as u64).div_ceil(PAGE))
                .sum();
            let mut failures = 0;
            for pages in (0..=needed).filter(|pages| *pages < 4 || needed - pages < 4) {
                let (how, heard) = (format!("with {pages} pages"), job.model.requests().len());
                let ballast = fill_but(pages);
                let ran = job.command().run();
                drop(ballast);

                let drafts = Vec::from_iter(job.check_interrupted(&how).into_keys());
                assert!(drafts.is_empty(), "`{arguments}`, {how}: {drafts:?}");
                if job.files() != job.after {
                    failures += 1;
                    let told = match ran.code {
                        0 => json!(job.model.requests()[heard..]).to_string(),
                        _ => ran.stderr,
                    };
                    assert!(told.contains(FULL), "`{arguments}`, {how}: {told}");
                }
                job.check_next_run(&how);
                job.reset();
            }
            assert!(failures > 0, "`{arguments}` always had room");
        }
    });
}

#[test]
fn a_conversation_goes_on_once_there_is_room_and_its_transcript_still_opens() {
    on_a_small_disk(async {
        let scratch = Scratch::new();
        let path = scratch.root.join("transcript.jsonl");
        let open = || Conversation::kept_in(Transcript::open(&path).unwrap()).unwrap();
        let mut conversation = open();
        let mut say = |role, text: &str| conversation.add(role, vec![Block::text(text)], "/");
        say(Role::User, "Before.").unwrap();
        let ballast = fill_but(1);
        let error = say(Role::Assistant, &"Too long. ".repeat(2000)).unwrap_err();
        assert_has(&error.to_string(), FULL);
        drop(ballast);
        say(Role::Assistant, "After.").unwrap();
        drop(conversation);
        assert_eq!(open().messages().len(), 2);
    });
}

#[test]
fn a_guard_judges_with_no_room_for_its_compiled_code() {
    on_a_small_disk(async {
        let scratch = Scratch::with_cold_cache();
        scratch.configure("mods.vps-guard.mode = 'off'");
        scratch.write("m/mod.toml", "name = 'm'\nversion = '1'\nrole = 'guard'");
        scratch.write("m/mod.wasm", test_mod("empty"));
        let check = || {
            scratch
                .modhost(&["check", "--plugin-dir", "m", "ls"])
                .run()
                .exits(0)
        };
        let ballast = fill_but(3);
        assert_has(&check().stderr, FULL);
        drop(ballast);
        assert_eq!(check().stderr, "");
    });
}

#[test]
fn a_session_stays_guarded_is_told_and_logs_every_refusal_once_there_is_room() {
    on_a_small_disk(async {
        let scratch = Scratch::new();
        let (hooks, mut refusals) = (scratch.hooks("claude"), 0);
        let mut refuse = || {
            let answer = hooks.before_shell(json!({"command": "docker volume prune"}));
            assert_has(hooks.refusal(&answer).unwrap(), "volume-prune");
            refusals += 1;
            answer["systemMessage"].to_string()
        };
        refuse();
        until("it is logged", || !scratch.logged().is_empty()).await;
        let ballast = fill_but(0);
        until("the person is told", || refuse().contains("disk is full")).await;
        drop(ballast);

        drop(hooks);
        let logged = scratch.logged();
        assert_eq!(
            logged.iter().filter(|row| row.kind == Kind::Deny).count(),
            refusals
        );
    });
}
