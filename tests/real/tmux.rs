//! The terminal in a real tmux, under a real shell.

use std::{path::Path, process::Command};

use serde_json::{Value, json};

use crate::support::{Model, Reply, Run, Scratch, Server, assert_has, bash, until};

/// A server of its own, on a socket in the scratch folder.
struct Tmux<'a> {
    scratch: &'a Scratch,
    model: Model,
}

impl<'a> Tmux<'a> {
    async fn open(scratch: &'a Scratch, flags: &str, replies: impl Into<Vec<Value>>) -> Self {
        let model = Model::start(replies.into()).await;
        let tmux = Self { scratch, model };
        let mut server = tmux.command(&[
            "new-session",
            "-d",
            "-x",
            "100",
            "-y",
            "30",
            "bash",
            "--norc",
        ]);
        server
            .env("ANTHROPIC_BASE_URL", &tmux.model.server.url)
            .env("ANTHROPIC_API_KEY", "sk-ant-dummy");
        server.run().exits(0);
        let program = env!("CARGO_BIN_EXE_modhost");
        tmux.enter(&format!(
            "PATH='{}/bin':$PATH '{program}' {flags}",
            scratch.root.display()
        ));
        tmux.shows("claude-sonnet").await;
        tmux
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut tmux = self.scratch.with_rust("tmux");
        tmux.env("LANG", "C.UTF-8").args(["-f", "/dev/null", "-S"]);
        tmux.arg(self.scratch.root.join("tmux")).args(arguments);
        tmux
    }

    fn run(&self, arguments: &[&str]) -> String {
        self.command(arguments).run().exits(0).stdout
    }

    fn press(&self, keys: &[&str]) {
        self.run(&[&["send-keys"], keys].concat());
    }

    fn enter(&self, text: &str) {
        self.press(&["-l", text]);
        self.press(&["Enter"]);
    }

    /// The scrollback and the screen.
    fn all(&self) -> String {
        self.run(&["capture-pane", "-p", "-S", "-"])
    }

    async fn shows(&self, text: &str) -> String {
        until(&format!("tmux shows {text:?}"), || {
            self.all().contains(text)
        })
        .await;
        self.all()
    }

    /// Waits until a dialog with this text takes keys.
    async fn asks(&self, text: &str) -> String {
        self.shows(text).await;
        self.shows("Enter confirms").await
    }
}

impl Drop for Tmux<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!(
                "{}",
                self.command(&["capture-pane", "-p", "-S", "-"])
                    .run()
                    .stdout
            );
        }
        self.command(&["kill-server"]).run();
    }
}

/// A command that goes on once the test makes this file.
fn wait_for(file: &str) -> Value {
    bash(&format!("until [ -e {file} ]; do sleep 0.02; done"))
}

#[tokio::test(flavor = "multi_thread")]
async fn a_permission_prompt_takes_a_yes_and_a_no_with_words() {
    let scratch = Scratch::new();
    scratch.fake("deploy");
    let tmux = Tmux::open(
        &scratch,
        "",
        [bash("deploy staging"), bash("deploy production")],
    )
    .await;
    tmux.enter("Ship it");

    tmux.asks("deploy staging").await;
    assert_eq!(scratch.calls(), "");
    tmux.press(&["1", "Enter"]);
    tmux.asks("deploy production").await;
    tmux.press(&["3", "Enter"]);
    tmux.enter("not on a Friday");
    tmux.shows("● done").await;

    assert_eq!(scratch.calls(), "deploy staging\n");
    assert_has(&tmux.model.results()[1], "not on a Friday");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_mods_question_is_declined_by_enter_alone_and_approved_by_a_choice() {
    let scratch = Scratch::new();
    scratch.fake("psql");
    let health = Server::start(|_| Reply::text(200, "{}")).await;
    scratch.with_four_mods(&format!("{}/health", health.url));
    let query =
        |sql| json!({"prod_query": {"database": "shop", "purpose": "To count.", "sql": sql}});
    let tmux = Tmux::open(
        &scratch,
        "--dangerously-skip-permissions",
        [query("SELECT 1"), query("SELECT 2")],
    )
    .await;
    tmux.enter("Count");

    let screen = tmux.asks("Purpose: To count.").await;
    assert_has(&screen, "The mod prod-query asks");
    assert!(!screen.contains("always"), "{screen}");
    tmux.press(&["Enter"]);
    tmux.shows("a person declined it").await;
    tmux.asks("SELECT 2").await;
    assert_eq!(scratch.calls(), "");
    tmux.press(&["Down", "Enter"]);
    tmux.shows("● done").await;

    assert_eq!(scratch.calls().lines().count(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn escape_ends_the_turn_and_its_processes_and_gives_back_what_was_typed_ahead() {
    let scratch = Scratch::new();
    let script = [bash("sleep 600 & echo $! > id; mv id child; wait")];
    let tmux = Tmux::open(&scratch, "--dangerously-skip-permissions", script).await;
    tmux.enter("Wait");
    until("the child runs", || scratch.project.join("child").exists()).await;
    tmux.enter("And then this");
    tmux.shows("next: And then this").await;

    tmux.press(&["Escape"]);

    assert_has(&tmux.shows("Interrupted.").await, "─\n❯ And then this\n");
    let program = format!("/proc/{}/exe", scratch.read("child").trim());
    until("the child has ended", || !Path::new(&program).exists()).await;
    assert_eq!(tmux.model.requests().len(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_resize_loses_nothing_and_leaves_nothing_twice() {
    let scratch = Scratch::new();
    let answer = String::from_iter((1..=40).map(|n| format!("- 行 {n}.\n")));
    let tmux = Tmux::open(&scratch, "", [json!(answer)]).await;
    tmux.enter("List");
    tmux.shows("行 40.").await;
    let draft = "日本語のテキスト and then a good many more words, so that the draft has to wrap at the end";
    tmux.press(&["-l", draft]);
    tmux.shows("the end").await;

    for width in [60, 120, 70] {
        tmux.run(&["resize-window", "-x", &width.to_string(), "-y", "24"]);
        let rule = "─".repeat(width);
        let is_laid_out = |all: String| {
            let rules = Vec::from_iter(all.lines().filter(|line| line.starts_with('─')));
            rules == [&rule, &rule]
        };
        until("the rules fit", || is_laid_out(tmux.all())).await;
        let all = tmux.all();
        for once in (1..=40)
            .map(|n| format!("行 {n}."))
            .chain(["日本語".into(), "❯ List".into()])
        {
            assert_eq!(
                all.matches(&once).count(),
                1,
                "{once} at {width} in:\n{all}"
            );
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn ctrl_z_gives_the_shell_a_sane_terminal_and_fg_brings_the_draft_back() {
    let scratch = Scratch::new();
    let tmux = Tmux::open(&scratch, "", []).await;
    tmux.press(&["half a thought", "C-z"]);
    assert!(!tmux.shows("Stopped").await.contains("half a thought"));

    tmux.enter("fg");
    tmux.shows("❯ half a thought").await;
    tmux.enter(", and the rest");
    tmux.shows("● done").await;

    assert_has(&tmux.model.told(), "half a thought, and the rest");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_mod_that_is_saved_while_the_agent_runs_judges_the_next_command() {
    let scratch = Scratch::workshop();
    scratch.fake("terraform");
    scratch.built_guard("rule");
    let script = [
        bash("terraform apply"),
        wait_for("saved"),
        bash("terraform apply"),
    ];
    let tmux = Tmux::open(
        &scratch,
        "--plugin-dir rule --dangerously-skip-permissions",
        script,
    )
    .await;
    tmux.enter("Apply");
    tmux.shows("Bash until").await;

    scratch.edit("rule/src/lib.rs", "\"destroy\"]", "apply]");
    tmux.shows("rule keeps its old version").await;
    scratch.edit("rule/src/lib.rs", "apply]", "\"apply\"]");
    tmux.shows("rule reloaded").await;
    scratch.write("saved", "");

    tmux.shows("Refused by rule · no-destroy").await;
    assert_eq!(scratch.calls(), "terraform apply\n");
}
