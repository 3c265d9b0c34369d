//! The real Claude Code, Codex and Gemini CLI, after `modhost connect`, against scripted models.

mod client;
mod models;

use std::fs;

use client::Client;
use models::{Scripted, Step};
use modhost_journal::Kind;
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;

use crate::{
    interpreter::portable,
    support::{Puppet, Run, Scratch, assert_has, until},
};

const PROD_QUERY: &str = "[mods.prod-query.databases.shop]\nuser = 'reader'\ndatabase = 'shop'\n";

/// A test for each agent.
macro_rules! in_each_agent {
    ($($test:ident),*) => {$(
        mod $test {
            in_each_agent!(@ $test: claude codex gemini);
        }
    )*};
    (@ $test:ident: $($agent:ident)*) => {$(
        #[tokio::test(flavor = "multi_thread")]
        async fn $agent() {
            super::$test(stringify!($agent)).await;
        }
    )*};
}

in_each_agent!(
    is_guarded_and_reminded_and_stays_so_when_the_resident_process_is_killed,
    applies_a_rewrite_and_a_replaced_result_and_is_sent_back_to_work,
    runs_no_tool_once_the_binary_is_gone,
    is_refused_by_a_typescript_guard_and_calls_a_typescript_tool
);

fn shell(command: &str) -> Step {
    Step::Shell(command.to_owned())
}

/// Configures prod-query, with a stand-in for psql that logs its call.
fn with_database(scratch: &Scratch, other_config: &str) -> Step {
    scratch.configure(&format!("{other_config}{PROD_QUERY}"));
    scratch.fake("psql");
    let answer = json!({"table": {"columns": ["orders"], "rows": ["(4217)"]}});
    let psql = scratch.root.join("bin/psql");
    scratch.write(&psql, format!("{}echo '{answer}'\n", scratch.read(&psql)));
    Step::Tool(
        "prod_query",
        json!({"database": "shop", "purpose": "Count.", "sql": "select count(*) from orders"}),
    )
}

fn with_puppet(scratch: &Scratch, event: &str, steps: Value) {
    let grants = ["rewrite = true", "replace = true", "context = true"];
    let puppet = |name| {
        grants
            .into_iter()
            .fold(Puppet::observer(name), Puppet::grant)
    };
    let name = event.replace('.', "-");
    puppet(&name).save(scratch, &format!("../home/modhost/{name}"));
    let config = fs::read_to_string(scratch.modhost_home.join("config.toml")).unwrap_or_default();
    let script = json!({"event": event, "steps": steps});
    scratch.configure(&format!(
        "{config}[mods.{name}]\npath = '{name}'\nscript = '''{script}'''\n"
    ));
}

async fn is_guarded_and_reminded_and_stays_so_when_the_resident_process_is_killed(
    agent: &'static str,
) {
    let client = Client::connected(agent);
    let scratch = &client.scratch;
    scratch.install_example("no-env");
    let config = scratch.modhost_home.join("config.toml");
    let query = with_database(scratch, &scratch.read(&config));
    let configured = scratch.read(&config);
    scratch.write("docs/wiki/log.md", "# Log\n");
    scratch.git(".", &["add", "."]);
    scratch.commit(".", "Start");
    scratch.write("src/shop.rs", "fn checkout() {}\n".repeat(40));
    scratch.write(
        scratch.root.join("bin/pause"),
        "#!/bin/sh\ntouch ../paused\nwhile [ -e ../paused ]; do sleep 0.05; done\n",
    );

    scratch
        .modhost(&["doctor"])
        .run()
        .exits(i32::from(agent != "claude"));
    client.trust();
    scratch.modhost(&["doctor"]).run().exits(0);

    let write = |name: &str| Step::Write(scratch.project.join(name).display().to_string());
    let steps = [
        shell("docker volume prune -f"),
        shell("docker ps"),
        shell("git add . && git commit -qm 'Add the checkout'"),
        shell("echo KEY=1 >> .env"),
        write(".env"),
        write("notes.md"),
        write(".modhost/config.toml"),
        shell(&format!("echo '[mods.vps-guard]' >> {}", config.display())),
        query,
        shell("pause"),
        shell("docker volume prune --force"),
    ];
    let (told, ()) = tokio::join!(client.play(steps), async {
        let paused = scratch.root.join("paused");
        until("the agent pauses", || paused.exists()).await;
        scratch.kill_resident();
        fs::remove_file(paused).unwrap();
    });

    assert_has(&told[0], "Refused by vps-guard (volume-prune): ");
    assert_has(
        &told[2],
        "The commit was made, but the task is not finished",
    );
    assert_has(&told[3], "Refused by no-env (env-file)");
    // Gemini CLI keeps its own file tools from `.env` before any hook hears of them.
    assert_has(
        &told[4],
        if agent == "gemini" {
            "not in workspace"
        } else {
            "Refused by no-env"
        },
    );
    assert!(!scratch.project.join(".env").exists());
    assert_eq!(scratch.read("notes.md"), "# new\n");
    assert_has(&told[6], "self-protection");
    assert!(!scratch.project.join(".modhost").exists());
    assert_has(&told[7], "self-protection");
    assert_eq!(scratch.read(&config), configured);
    assert_has(&told[8], "declined");
    let declined = scratch
        .logged()
        .into_iter()
        .find(|entry| entry.rule == "query-declined");
    assert_eq!(
        declined.unwrap().place.agent,
        agent,
        "it ran among the session's mods"
    );
    assert_has(&told[10], "Refused by vps-guard (volume-prune): ");
    assert_eq!(scratch.calls(), "docker ps\n");
}

async fn applies_a_rewrite_and_a_replaced_result_and_is_sent_back_to_work(agent: &'static str) {
    let client = Client::trusted(agent);
    let scratch = &client.scratch;
    // Claude Code cannot replace the text of a call that failed.
    let code = if agent == "claude" { 0 } else { 3 };
    let rewritten = format!("docker ps; echo $((6 * 7))secret; exit {code}");
    let steps = json!([{"rewrite": ["/input/command", rewritten]}, "next", {"answer": {"text": "[masked]"}}, {"context": "Mind this."}]);
    with_puppet(scratch, "tool.call", steps);
    with_puppet(scratch, "turn.complete", json!([{"context": "Once more."}]));

    let told = client.play([shell("docker images")]).await;

    assert_eq!(scratch.calls(), "docker ps\n");
    assert_has(&told[0], "[masked]");
    assert_has(&told[0], "Mind this.");
    assert!(!told[0].contains("42secret"), "{}", told[0]);
    assert_eq!(
        told.iter().filter(|new| new.contains("Once more.")).count(),
        3
    );
    let notes = scratch
        .logged()
        .into_iter()
        .filter(|entry| entry.kind == Kind::Note);
    let seen: Vec<_> = notes
        .map(|entry| entry.reason)
        .filter(|note| note.contains("42secret"))
        .collect();
    assert_eq!(seen.len(), 1, "{seen:?}");
    assert_has(&seen[0], &format!(r#""exit_code":{code}"#));
}

async fn runs_no_tool_once_the_binary_is_gone(agent: &'static str) {
    let client = Client::trusted(agent);
    fs::remove_file(&client.binary).unwrap();
    let told = client.play([shell("docker ps")]).await;
    assert_has(&told[0], "modhost could not ask its guards");
    assert_eq!(client.scratch.calls(), "");
}

async fn is_refused_by_a_typescript_guard_and_calls_a_typescript_tool(agent: &'static str) {
    let client = Client::trusted(agent);
    let scratch = &client.scratch;
    let named = |name| format!("[mods.{name}]\npath = '{}'\n", portable(name));
    scratch.configure(&(named("branch-guard") + &named("notebook")));
    let mut validate = scratch.modhost(&["plugin", "validate", &portable("branch-guard")]);
    validate.run().exits(0);
    scratch.git(".", &["switch", "-c", "main"]);

    let steps = [
        shell("git commit --allow-empty -m One; docker ps"),
        shell("git switch -c topic"),
        shell("git commit --allow-empty -m Two; docker images"),
        Step::Tool("keep_note", json!({"topic": "ci", "text": "It is slow."})),
    ];
    let told = client.play(steps).await;
    assert_has(
        &told[0],
        "Refused by branch-guard (tool.call): main is shared.",
    );
    assert_has(&told[3], "Kept under ci.");
    assert_eq!(scratch.calls(), "docker images\n");
}

#[test]
fn claude_code_passes_the_tests_that_modhost_passes() {
    let scratch = Scratch::new();
    for name in ["branch-guard", "notebook", "turn-meter", "conformance"] {
        let mut claude = scratch.client("claude");
        claude
            .args(["plugin", "test", &portable(name)])
            .run()
            .exits(0);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn codex_still_wants_its_own_approval_for_a_rewritten_command() {
    let client = Client::trusted("codex");
    let scratch = &client.scratch;
    with_puppet(
        scratch,
        "tool.call",
        json!([{"rewrite": ["/input/command", "docker ps"]}, "next"]),
    );
    scratch.write(
        scratch.home.join(".codex/rules/default.rules"),
        r#"prefix_rule(pattern=["docker"], decision="prompt")"#,
    );
    let told = client.play([shell("true")]).await;
    assert_has(&told[0], "approval");
    assert_eq!(scratch.calls(), "");
}

#[tokio::test(flavor = "multi_thread")]
async fn codexs_patch_in_a_heredoc_is_judged_once_in_the_folder_that_it_runs_in() {
    let client = Client::trusted("codex");
    let scratch = &client.scratch;
    scratch.install_example("no-env");
    scratch.write("sub/keep", "");
    with_puppet(scratch, "tool.call", json!([]));
    let patch = |name| {
        shell(&format!(
            "cd sub && apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: {name}\n+a\n*** End Patch\nEOF"
        ))
    };
    let told = client.play([patch(".env"), patch("a.txt")]).await;
    assert_has(&told[0], "no-env (env-file)");
    assert_eq!(scratch.read("sub/a.txt"), "a\n");
    let writes = scratch
        .logged()
        .into_iter()
        .filter(|entry| entry.reason.contains("sub/a.txt"));
    assert_eq!(writes.count(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn claude_code_runs_prod_query_after_accepting_and_not_after_declining() {
    let client = Client::connected("claude");
    let scratch = &client.scratch;
    let query = with_database(scratch, "");
    for (action, answer, runs) in [("decline", "declined", 0), ("accept", "4217", 1)] {
        // This hook plays the person.
        let choice = json!({"hookSpecificOutput": {"hookEventName": "Elicitation", "action": action, "content": {"choice": "Run"}}});
        let hook = json!({"type": "command", "command": format!("cat > asked; echo '{choice}'")});
        scratch.write(
            ".claude/settings.json",
            json!({"hooks": {"Elicitation": [{"hooks": [hook]}]}}).to_string(),
        );
        assert_has(&client.play([query.clone()]).await[0], answer);
        assert_has(&scratch.read("asked"), "select count(*) from orders");
        assert_eq!(scratch.calls().lines().count(), runs);
    }
    let counts = scratch
        .logged()
        .into_iter()
        .filter(|entry| entry.mod_name == "prod-query");
    let counted: Vec<_> = counts
        .map(|entry| format!("{} {}", entry.place.agent, entry.rule))
        .collect();
    assert_eq!(counted, ["claude query-declined", "claude query-run"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn gemini_on_a_terminal_puts_a_guards_question_to_the_person_even_with_yolo() {
    let client = Client::trusted("gemini");
    let scratch = &client.scratch;
    let script = json!({"event": "tool.call", "steps": [{"ask": "Really?"}]});
    scratch.install(&Puppet::guard("m"), &format!("script = '{script}'"));
    let model = Scripted::start("gemini", vec![shell("docker ps")]).await;
    let mut terminal = client.on_terminal(&model.server.url, "-i 'Do the task.'");

    let screen = || fs::read(scratch.project.join("screen")).unwrap();
    until("it asks", || {
        String::from_utf8_lossy(&screen()).contains("Really?")
    })
    .await;
    assert_eq!(scratch.calls(), "");
    terminal
        .stdin
        .as_mut()
        .unwrap()
        .write_all(b"1")
        .await
        .unwrap();
    until("it runs the command", || scratch.calls() == "docker ps\n").await;

    terminal.kill().await.unwrap();
    scratch.await_residents(0);
}
