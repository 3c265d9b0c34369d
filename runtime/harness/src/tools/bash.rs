//! `Bash`: each command in a shell of its own, which reads no start-up file.

use std::{path::Path, time::Duration};

use modhost_classic_hooks::HookEvent;
use modhost_protocol::{Status, ToolResult};
use modhost_shell::Dialect;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Builtin, Nature, Output, files};
use crate::{Agent, Environment, process};

/// Reads the command from its input, runs it with both outputs on one pipe so that they keep
/// their order, and then tells the folder that it ended in on the other. `$1` is what hooks export.
const WRAPPER: &str = concat!(
    "IFS= read -rd '' modhost_command; exec 3>&2 2>&1 </dev/null; ",
    r#"[ -s "$1" ] && . "$1"; set --; eval "$modhost_command" 3>&-; "#,
    "{ modhost_status=$?; set +x; } 2>/dev/null; builtin pwd -P >&3; exit $modhost_status",
);

/// The programs whose status 1 is an answer, and no failure.
const ANSWERS_WITH_ONE: [&str; 8] = ["grep", "rg", "egrep", "fgrep", "diff", "cmp", "test", "["];

pub(super) struct Bash;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Input {
    /// The command line.
    command: String,
    /// Milliseconds to allow: 120000 unless given, and at most 600000.
    timeout: Option<u64>,
    /// What it does, in a few words, for the person.
    #[expect(dead_code, reason = "front ends read it from the call")]
    description: Option<String>,
    #[serde(default)]
    #[schemars(skip)]
    run_in_background: bool,
}

impl Builtin for Bash {
    const NAME: &str = "Bash";
    const DESCRIPTION: &str = "Runs a command line in bash and gives its output. The working \
        folder carries over to the next call; variables do not. There is no terminal and no input, \
        so nothing may prompt. The middle of a long output is left out. To leave a server running, \
        end with `&` and send its output to a file. To read, search or change files, use Read, \
        Grep, Glob, Edit and Write instead.";
    const NATURE: Nature = Nature::Acts;
    const TEXT_AT: &[&str] = &["/stdout", "/stderr"];
    type Input = Input;

    async fn run(&self, input: Input, agent: &Agent) -> Result<Output, String> {
        if input.run_in_background {
            return Err(
                "Nothing ran: there is no run_in_background. End the line with `&`, and \
                send its output to a file."
                    .to_owned(),
            );
        }
        // This is the text that the guards and rules judged.
        let line = input
            .command
            .strip_prefix('\u{feff}')
            .unwrap_or(&input.command);
        let line = line.replace("\r\n", "\n");
        if line.contains('\0') {
            return Err("A command cannot hold a NUL character.".to_owned());
        }
        let (harness, cwd) = (agent.harness(), agent.cwd());
        let permissions = agent.permissions();
        if !cwd.is_dir() {
            let moved = move_to(permissions.start(), agent).await;
            let (cwd, start) = (cwd.display(), permissions.start().display());
            return Err(format!(
                "Nothing ran: {cwd} is gone. The folder is now {start}.{moved}"
            ));
        }
        let environment = &harness.environment;
        let (mut command, placeholders) = match harness.sandbox_for(&line) {
            Some(sandbox) => sandbox.command("bash", harness, &permissions, &cwd)?,
            None => (environment.command("bash"), Vec::new()),
        };
        command.args(["--norc", "--noprofile", "-c", WRAPPER, "bash"]);
        command
            .arg(harness.hooks.exports())
            .current_dir(&cwd)
            .env("PWD", &cwd);
        // With it, `cd` could go elsewhere than the rules think.
        command.env_remove("CDPATH");
        let timeout = timeout(input.timeout, environment);
        let limit = environment
            .number("BASH_MAX_OUTPUT_LENGTH", 30_000)
            .max(8192);
        let exit = process::run(command, line.as_bytes(), timeout, limit).await;
        drop(placeholders);
        let exit = exit.map_err(|error| format!("bash could not be run: {error}"))?;
        note_if_shown(&line, &exit.stdout, agent);

        let mut output = exit.stdout.trim_end().to_owned();
        let told = exit.stderr.strip_suffix('\n').unwrap_or_default();
        if !told.starts_with('/') {
            output.push_str(&exit.stderr);
        } else if cwd != Path::new(told) {
            output.push_str(&move_to(Path::new(told), agent).await);
        }
        Ok(Output {
            details: json!({
                "stdout": output, "stderr": "", "interrupted": exit.code.is_none(), "isImage": false,
            }),
            ..result(&line, exit.code, output, timeout).into()
        })
    }
}

/// A `cat` that showed the whole of one file counts as reading it.
fn note_if_shown(line: &str, output: &str, agent: &Agent) {
    if let Ok([command]) = modhost_shell::read(line, Dialect::Bash).as_deref()
        && let ("cat", [file]) = (command.program.as_str(), &command.args[..])
        && let path = agent.path(file.text())
        && let Ok(Some(bytes)) = files::load(&path)
        && bytes == output.as_bytes()
    {
        agent.seen.note(&path, &bytes);
    }
}

fn timeout(asked: Option<u64>, environment: &Environment) -> Duration {
    let usual = environment.number("BASH_DEFAULT_TIMEOUT_MS", 120_000);
    let longest = environment
        .number("BASH_MAX_TIMEOUT_MS", 600_000)
        .max(usual);
    Duration::from_millis(
        asked
            .filter(|&asked| asked > 0)
            .unwrap_or(usual)
            .min(longest),
    )
}

fn result(line: &str, exit_code: Option<i32>, output: String, timeout: Duration) -> ToolResult {
    let answers_with_one = || {
        let commands = modhost_shell::read(line, Dialect::Bash).unwrap_or_default();
        // After `&&`, the status may be an earlier program's.
        commands.last().is_some_and(|last| {
            ANSWERS_WITH_ONE.contains(&last.program.as_str()) && !line.contains("&&")
        })
    };
    let (status, text) = match exit_code {
        Some(0) => (Status::Ok, output),
        Some(1) if answers_with_one() => (Status::Ok, format!("{output}\n(exit code 1)")),
        Some(code) => (Status::Failed, format!("Exit code {code}\n{output}")),
        None => (
            Status::Failed,
            format!("The command timed out after {timeout:?}.\n{output}"),
        ),
    };
    ToolResult {
        status,
        text,
        exit_code,
    }
}

/// Follows a `cd`, unless it left the working folders. Gives what the model should know of it.
async fn move_to(folder: &Path, agent: &Agent) -> String {
    let permissions = agent.permissions();
    let (folder, note) = if permissions.is_working_path(folder) {
        (folder, String::new())
    } else {
        let start = permissions.start();
        (
            start,
            format!("\nThe working folder was put back to {}.", start.display()),
        )
    };
    let old = agent.move_to(folder);
    if old != folder {
        let [old_cwd, new_cwd] = [&*old, folder].map(|path| path.to_string_lossy().into_owned());
        let outcome = agent.fire(HookEvent::CwdChanged { old_cwd, new_cwd }).await;
        outcome
            .block
            .into_iter()
            .for_each(|complaint| agent.notice(complaint));
    }
    note
}
