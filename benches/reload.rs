//! From a save to the new behaviour, in a session that is running.

use std::{
    fs,
    process::Stdio,
    time::{Duration, Instant},
};

use modhost_engine::Verdict;
use modhost_protocol::ToolCall;

use crate::{
    author::{Live, NO_MODEL, guards},
    measure::{Runs, compare},
    support::Scratch,
};

pub async fn run() {
    let scratch = guards();
    let module = scratch.read("peer/hooks/register.ts");
    let peer = ("Claude Code", claude_code(&scratch).await);
    compare(
        "save to new behaviour, TypeScript",
        typescript(&scratch, &module).await,
        peer,
        1.0 / 6.0,
    );

    scratch.write(
        "ours/mod.toml",
        scratch.read("ours/mod.toml") + "options.rule = 'string'",
    );
    scratch.edit(
        "ours/src/lib.rs",
        "_options: &'static ()",
        "options: &'static std::collections::BTreeMap<String, String>",
    );
    let source = scratch.read("ours/src/lib.rs");
    let save_source = |mark: &str| {
        let rule = format!(r#"format!("{{}} {mark}", options["rule"])"#);
        scratch.write("ours/src/lib.rs", source.replace("\"no-destroy\"", &rule));
    };
    let save_options = |mark: &str| {
        scratch.configure(&format!(
            "[mods.ours]\npath = '{}'\nrule = '{mark}'",
            scratch.project.join("ours").display()
        ));
    };
    save_options("");
    let live = Live::start(&scratch).await;
    let says = || live.rule("terraform destroy");
    compare(
        "save to new behaviour, Rust source",
        time("source", save_source, says).await,
        peer,
        1.0 / 2.0,
    );
    compare(
        "save to new behaviour, options",
        time("options", save_options, says).await,
        peer,
        1.0 / 6.0,
    );
}

/// The peer's own mod, in modhost.
async fn typescript(scratch: &Scratch, module: &str) -> Duration {
    let save = |mark: &str| {
        drop(scratch.write("peer/hooks/register.ts", module.replace("no-destroy", mark)))
    };
    save("started");
    scratch.configure(&format!(
        "[mods.peer]\npath = '{}/peer'",
        scratch.project.display()
    ));
    let live = Live::start(scratch).await;
    let says = || async {
        let call = ToolCall::bash("terraform destroy", scratch.project.to_string_lossy());
        match live.runtime.judge(call).await.0 {
            Verdict::Deny(objection) => objection.reason,
            _ => String::new(),
        }
    };
    time("module", save, says).await
}

/// Its mod writes a file when it has loaded, since a tool call would need a turn of the model.
async fn claude_code(scratch: &Scratch) -> Duration {
    let (module, loaded) = (
        scratch.read("peer/hooks/register.ts"),
        scratch.project.join("loaded"),
    );
    let save = |mark: &str| {
        let hook = format!(
            "on('session.start', async ($, e, next) => {{ await $.fs.write({loaded:?}, '{mark}'); return next(e) }})"
        );
        scratch.write(
            "peer/hooks/register.ts",
            module.replace("on => {", &format!("on => {{\n{hook}")),
        );
    };
    let says = || async { fs::read_to_string(&loaded).unwrap_or_default() };
    save("started");
    let mut claude = scratch.claude(NO_MODEL);
    claude.args(
        "-p --verbose --input-format stream-json --output-format stream-json --plugin-dir peer"
            .split(' '),
    );
    claude
        .env("CLAUDE_CODE_PLUGIN_DIR_WATCH", "1")
        .stdin(Stdio::piped())
        .stdout(Stdio::null());
    let _claude = tokio::process::Command::from(claude)
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    until_it_says("started", says).await;
    time("module", save, says).await
}

/// The median time from saving a new mark until the mod says it.
async fn time<Said: Future<Output = String>>(
    what: &str,
    save: impl Fn(&str),
    says: impl Fn() -> Said + Copy,
) -> Duration {
    let (mut runs, mut round) = (Runs::new(), 0);
    while runs.want_more() {
        // As between a person's saves, all that the last one set off is over.
        tokio::time::sleep(Duration::from_millis(500)).await;
        round += 1;
        let (mark, began) = (format!("{what}-{round}"), Instant::now());
        save(&mark);
        until_it_says(&mark, says).await;
        runs.add(began.elapsed());
    }
    runs.median()
}

async fn until_it_says<Said: Future<Output = String>>(mark: &str, says: impl Fn() -> Said) {
    let began = Instant::now();
    while !says().await.contains(mark) {
        assert!(
            began.elapsed() < Duration::from_secs(120),
            "the mod never said {mark}"
        );
        tokio::time::sleep(Duration::from_millis(2)).await;
    }
}
