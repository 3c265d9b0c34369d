//! vps-guard in its sandbox, on real repositories.

use serde_json::json;

use crate::support::{Reply, Run, Scratch, Server, assert_has};

const BEHIND: &str = "deny vps-guard/behind-upstream";

/// The project and `../other` are clones, each two commits behind a third.
fn behind() -> Scratch {
    let scratch = Scratch::new();
    scratch.git("..", &["init", "--bare", "origin.git"]);
    scratch.git("..", &["clone", "origin.git", "teammate"]);
    scratch.commit("../teammate", "Start");
    scratch.git("../teammate", &["push", "--set-upstream", "origin", "main"]);
    scratch.git(".", &["clone", "../origin.git", "."]);
    scratch.git("..", &["clone", "origin.git", "other"]);
    scratch.commit("../teammate", "One");
    scratch.commit("../teammate", "Two");
    scratch.git("../teammate", &["push"]);
    scratch
}

fn verdict(scratch: &Scratch, command: &str) -> String {
    scratch.verdict(&[], json!({"command": command}))
}

#[test]
fn a_push_from_behind_is_refused_with_the_count_until_it_has_pulled() {
    let scratch = behind();
    let refusal = scratch
        .modhost(&["check", "git push"])
        .run()
        .exits(1)
        .stdout;
    assert_has(&refusal, "2 commits");
    assert_has(&refusal, "`git pull --rebase`");
    for spared in [
        "git pull --rebase && git push",
        "git push origin feature",
        "git push -f origin HEAD:feature",
    ] {
        assert_eq!(verdict(&scratch, spared), "allow", "{spared}");
    }
    scratch.git(".", &["pull", "--rebase"]);
    assert_eq!(verdict(&scratch, "git push"), "allow");
}

#[test]
fn the_repository_that_the_push_would_run_in_decides() {
    let scratch = behind();
    scratch.git(".", &["pull", "--rebase"]);
    assert_eq!(verdict(&scratch, "cd ../other && git push"), BEHIND);
    assert_eq!(
        verdict(&scratch, "git -C ../other push origin main"),
        BEHIND
    );
    assert_eq!(
        verdict(&scratch, "(cd ../other && ls) && git push"),
        "allow"
    );
    assert_eq!(verdict(&scratch, "cd ../nowhere && git push"), "allow");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_push_goes_through_with_no_upstream_no_remote_or_no_answer() {
    let scratch = behind();
    scratch.git(".", &["remote", "set-url", "origin", "../gone.git"]);
    assert_eq!(verdict(&scratch, "git push"), "allow");

    let silent = Server::start(|_| Reply::Never).await;
    scratch.git(
        ".",
        &[
            "remote",
            "set-url",
            "origin",
            &format!("{}/origin.git", silent.url),
        ],
    );
    assert_eq!(verdict(&scratch, "git push"), "allow");
    assert!(!silent.requests().is_empty());

    scratch.git(".", &["branch", "--unset-upstream"]);
    assert_eq!(verdict(&scratch, "git push origin main"), "allow");
}

#[test]
fn commit_colon_stands_aside_where_the_colon_is_the_habit() {
    let scratch = behind();
    let commit = r#"git commit -m "APP-9: Add export""#;
    assert_eq!(verdict(&scratch, commit), "deny vps-guard/commit-colon");
    for subject in ["APP-1: One", "APP-2: Two", "APP-3 Three"] {
        scratch.commit(".", subject);
    }
    assert_eq!(verdict(&scratch, commit), "allow");
}

#[test]
fn huge_and_contrived_lines_are_judged_within_the_limits() {
    let scratch = Scratch::new();
    let prune = "deny vps-guard/volume-prune";
    let heredoc = format!(
        "cat > notes.md <<'EOF'\n{}EOF\n",
        "docker volume prune is banned\n".repeat(35_000)
    );
    assert_eq!(verdict(&scratch, &heredoc), "allow");
    assert_eq!(
        verdict(&scratch, &format!("{heredoc}docker volume prune")),
        prune
    );
    assert_eq!(
        verdict(
            &scratch,
            &format!(
                "{}docker volume prune",
                "echo a b c d e f g h i j; ".repeat(4000)
            )
        ),
        prune
    );
    assert_eq!(verdict(&scratch, &"$(".repeat(100_000)), "allow");
    assert_eq!(
        verdict(&scratch, &format!("{}docker ps", "$(".repeat(100_000))),
        "deny vps-guard/unreadable"
    );
}

#[test]
fn the_costliest_shapes_get_a_verdict_and_never_exhaust_the_mod() {
    let scratch = Scratch::new();
    let shapes = [
        ("Bash", "echo ", "a "),
        ("Bash", "", "a;"),
        ("Bash", "", "a|a&&a\n"),
        ("Bash", "echo ", "$a"),
        ("Bash", "echo ", "{a,b}{a,b} "),
        ("Bash", "sudo ", "-zzzzzzzzzzzzzzzz "),
        ("Bash", "x=a;", "x=$x$x;"),
        ("Bash", "fi ", "; "),
        ("PowerShell", "echo ", "a "),
        ("PowerShell", "echo ", "a"),
        ("PowerShell", "", "$a=1;"),
    ];
    for (tool, start, piece) in shapes {
        for size in [1_000_000, 7_000_000] {
            let line = format!(
                "{start}{}",
                piece.repeat(size / json!(piece).to_string().trim_matches('"').len())
            );
            for (end, expected) in [("", "allow"), ("\ndocker ps", "deny vps-guard/unreadable")] {
                let call = json!({"tool": tool, "command": format!("{line}{end}")});
                assert_eq!(
                    scratch.verdict(&[], call),
                    expected,
                    "{size} bytes of {piece}"
                );
            }
        }
    }
}
