//! The rules that ask git. The lines are only judged: what runs is the set-up and the guard's lookups.

use super::World;

const BEHIND: &str = "behind-upstream";

impl World {
    fn run(&self, folder: &str, args: &[&str]) -> String {
        let identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
        let output = self
            .git_in(&self.path(folder))
            .args(identity)
            .args(args)
            .output()
            .unwrap();
        assert!(output.status.success(), "{args:?}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    fn commit(&self, folder: &str, subject: &str) {
        self.run(folder, &["commit", "--allow-empty", "-m", subject]);
    }

    /// `app` and `other é` are clones of `origin`, whose main then gains two commits. In `app`,
    /// `level` is up to date, `topic` follows main, and `local` has no upstream.
    fn behind(options: &str) -> Self {
        let world = Self::new(options);
        world.run("", &["init", "-b", "main", "origin"]);
        for file in ["README.md", "local"] {
            std::fs::write(world.path("origin").join(file), "").unwrap();
        }
        world.run("origin", &["add", "."]);
        world.commit("origin", "First");
        world.run("origin", &["branch", "level"]);
        for clone in ["app", "other é"] {
            world.run("", &["clone", "origin", clone]);
        }
        world.run("app", &["branch", "--track", "level", "origin/level"]);
        world.run("app", &["branch", "--track", "topic", "origin/main"]);
        world.run("app", &["branch", "local"]);
        std::fs::create_dir(world.path("app/src")).unwrap();
        world.commit("origin", "Second");
        world.commit("origin", "Third");
        world
    }

    fn expect(&self, verdict: &str, lines: &[&str]) {
        for line in lines {
            assert_eq!(self.verdict(line), verdict, "{line}");
        }
    }
}

#[test]
fn a_push_of_the_current_branch_is_refused_with_the_count() {
    let world = World::behind("");
    assert_eq!(
        world.reason("git push"),
        "origin/main has 2 commits that main lacks. Run `git pull --rebase` on main, then push again."
    );
    world.expect(
        BEHIND,
        &[
            "git push -u origin main",
            "git push origin HEAD",
            "git push origin @:refs/heads/main",
            "git push --all",
            "git push --tags origin main",
            "git push origin +local main",
            "cd src && git push",
            "git -C '../other é' push",
            "cd ~/'other é' && git push",
            "git fetch && git push",
            "git pull || git push",
            "git push && git pull",
            "git pull origin level && git push",
            "git rebase -i HEAD~2 && git push",
            "git -C '../other é' pull && git push",
            "ssh vps git pull && git push",
            "git checkout -- file && git push",
            "git checkout README.md && git push",
            "git checkout '*.md' && git push",
            r#"git push origin "$(git branch --show-current)""#,
            "git push origin $(git rev-parse --abbrev-ref HEAD)",
            r#"b=$(git branch --show-current); git push -u origin "$b""#,
            r#"cd "$(git rev-parse --show-toplevel)" && git push"#,
            r#"git -C "$(git rev-parse --show-toplevel)" push"#,
            "git --git-dir='../other é/.git' push",
            "GIT_DIR='../other é/.git' git push",
            "git push || echo failed",
            "git checkout level && git pull && git switch main && git push",
        ],
    );
    assert_eq!(
        World::behind("rules.behind-upstream = false").verdict("git push"),
        "allow"
    );
}

#[test]
fn a_push_that_catches_up_first_or_sends_something_else_is_spared() {
    World::behind("shared_branches = []").expect(
        "allow",
        &[
            "git pull --rebase && git push",
            "git pull --rebase origin main; git push",
            "git pull --rebase || exit 1\ngit push",
            "git pull --rebase && cd src && git push",
            "git fetch && git rebase origin/main && git push",
            "git fetch && git merge @{u} && git push",
            "git checkout level && git push",
            "git switch -c new && git push -u origin HEAD",
            "git push --force-with-lease origin main",
            "git push origin level",
            "git push origin main:copy",
            "git push backup main",
            "git push --tags",
            "git push origin --delete main",
            "git push --dry-run",
            "git push || (git pull --rebase && git push)",
            "git checkout local && git push",
            "git checkout only-on-the-remote && git push",
            r#"git push origin "$(cat branch.txt)""#,
            r#"cd "$(git rev-parse --show-toplevel)" && cd "$x" && git push"#,
            "cd missing && git push",
        ],
    );
}

#[test]
fn the_branch_that_is_checked_out_decides() {
    let world = World::behind("");
    world.run("app", &["switch", "topic"]);
    world.expect(BEHIND, &["git push origin HEAD:main"]);
    world.expect(
        "allow",
        &[
            "git push origin HEAD",
            "git push origin topic",
            "git push origin main",
        ],
    );
    for head in [
        &["switch", "local"][..],
        &["switch", "level"],
        &["switch", "--detach", "main"],
    ] {
        world.run("app", head);
        world.expect("allow", &["git push"]);
        world.expect(
            BEHIND,
            &["git checkout main && git merge topic && git push"],
        );
    }
}

#[test]
fn a_remote_that_does_not_answer_lets_the_push_through() {
    let world = World::behind("");
    world.expect(BEHIND, &["git push"]);
    std::fs::rename(world.path("origin"), world.path("gone")).unwrap();
    world.expect("allow", &["git push"]);
}

#[test]
fn git_is_not_started_for_a_line_that_does_not_need_it() {
    let world = World::new("");
    world.expect(
        "allow",
        &[
            "git status",
            "git commit -m 'fix: x'",
            "ssh vps git push",
            "cd $x && git push",
            "git push -f origin topic:topic",
        ],
    );
    world.expect("commit-colon", &["ssh vps \"git commit -m 'APP-1: x'\""]);
    assert_eq!(world.lookups.get(), 0);
}

#[test]
fn only_the_projects_own_repository_may_name_a_program_for_the_fetch() {
    let world = World::behind("");
    for clone in ["app", "other é"] {
        world.run(
            clone,
            &[
                "config",
                "remote.origin.uploadpack",
                "touch ran; git upload-pack",
            ],
        );
    }
    world.expect("allow", &["git -C '../other é' push"]);
    world.run("other é", &["fetch", "--upload-pack", "git upload-pack"]);
    world.expect(BEHIND, &["git -C '../other é' push", "git push"]);
    assert!(world.path("app/ran").exists() && !world.path("other é/ran").exists());
}

#[test]
fn commit_colon_stands_aside_where_most_keyed_commits_have_the_colon() {
    let world = World::behind("");
    let line = "git commit -m 'APP-9: Add export'";
    for (subject, verdict) in [
        ("APP-1 One", "commit-colon"),
        ("APP-2: Two", "commit-colon"),
        ("APP-3: Three", "allow"),
    ] {
        world.commit("app", subject);
        world.expect(verdict, &[line]);
    }
    world.expect("commit-colon", &[&format!("cd '../other é' && {line}")]);
}

#[test]
fn looking_moves_no_ref_so_a_lease_still_protects_unseen_commits() {
    let world = World::behind("");
    world.run("origin", &["switch", "--detach"]);
    let refs = || ["app", "origin"].map(|folder| world.run(folder, &["for-each-ref"]));
    let before = refs();
    assert!(world.reason("git push").contains("2 commits"));
    let mut push = world.git_in(&world.path("app"));
    let pushed = push
        .args(["push", "--force-with-lease", "origin", "main"])
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&pushed.stderr).contains("stale info"));
    assert_eq!(refs(), before);
    assert!(!world.path("app/.git/FETCH_HEAD").exists());
    world.run("app", &["pull", "--rebase"]);
    world.expect("allow", &["git push"]);
}

#[test]
fn a_setting_that_fetch_never_reads_does_not_stop_it() {
    let world = World::behind("");
    world.run("other é", &["config", "lfs.repositoryformatversion", "0"]);
    world.expect(BEHIND, &["git -C '../other é' push"]);
}

#[test]
fn a_forced_push_that_git_would_send_to_a_shared_upstream_is_refused() {
    let (world, line) = (
        World::behind(""),
        "git push --force-with-lease origin topic",
    );
    world.expect("allow", &[line]);
    world.run("app", &["config", "push.default", "upstream"]);
    world.expect("force-push", &[line]);
    world.expect(
        "allow",
        &["git push -f origin topic:topic", "git push -f origin level"],
    );
}
