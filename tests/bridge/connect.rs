//! `modhost connect` and `modhost disconnect`.

use std::{fs, os::unix::fs::symlink, path::Path};

use serde_json::{Value, json};

use super::{AGENTS, prune, text};
use crate::support::{Run, Scratch, assert_has};

const SETTINGS: &str = r#"{
    // Mine.
    "zebra": "é Keep.",
    "hooks": {
        "PreToolUse": [
            {"matcher": "Bash", "hooks": [{"type": "command", "command": "lint"}]} // Keep.
        ]
    },
    "statusLine": {"type": "command", "command": "echo \"it's $HOME\"", "padding": 1},
    "mcpServers": {
        "other": {"command": "other"}
    }
}
"#;

const CONFIG: &str = "# Mine.\nmodel = 'x' # Keep.\n\n[mcp_servers.other]\ncommand = 'other'\n\n[tui]\ntheme = 'é'\n";

fn files(agent: &str) -> Vec<(&'static str, &'static str)> {
    match agent {
        "claude" => vec![
            (".claude/settings.json", SETTINGS),
            (".claude.json", SETTINGS),
        ],
        "codex" => vec![
            (".codex/hooks.json", SETTINGS),
            (".codex/config.toml", CONFIG),
        ],
        _ => vec![(".gemini/settings.json", SETTINGS)],
    }
}

fn read_json(file: &Path) -> Value {
    serde_json::from_str(&fs::read_to_string(file).unwrap()).unwrap()
}

#[test]
fn connect_only_adds_a_second_run_changes_nothing_and_disconnect_restores_every_byte() {
    let saved_as: [fn(&str) -> String; 3] = [
        str::to_owned,
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")),
        |text| text.replace("    ", "\t"),
    ];
    for (agent, save) in AGENTS
        .into_iter()
        .flat_map(|agent| saved_as.map(|save| (agent, save)))
    {
        let scratch = Scratch::new();
        // Only Gemini CLI reads comments in JSON, and only Claude Code a byte-order mark.
        let write = |(name, text): (&str, &str)| {
            let mut text = match agent {
                "gemini" => save(text),
                _ => save(&text.replace("    // Mine.\n", "").replace(" // Keep.", "")),
            };
            text.retain(|letter| {
                letter != '\u{feff}' || agent == "claude" || name.ends_with("toml")
            });
            scratch.write(scratch.home.join(name), text)
        };
        let paths: Vec<_> = files(agent).into_iter().map(write).collect();
        let read = || Vec::from_iter(paths.iter().map(|path| scratch.read(path)));
        let before = read();

        let shown = scratch
            .modhost(&["connect", agent, "--dry-run"])
            .run()
            .exits(0)
            .stdout;
        assert!(
            shown
                .lines()
                .any(|line| line.starts_with('+') && line.contains(&format!("hook {agent}")))
        );
        assert_eq!(read(), before);

        scratch.modhost(&["connect", agent]).run().exits(0);
        let connected = read();
        for (old, new) in before.iter().zip(&connected) {
            assert_has(new, "modhost");
            assert_has(new, "Keep.");
            assert_eq!(
                new.contains("\r\n"),
                new.matches("\r\n").count() == new.lines().count()
            );
            assert_eq!(new.chars().next(), old.chars().next());
        }
        assert_has(
            &scratch.modhost(&["connect", agent]).run().stdout,
            "Nothing was changed",
        );
        assert_eq!(read(), connected);

        scratch.modhost(&["disconnect", agent]).run().exits(0);
        assert_eq!(read(), before);
    }
}

#[test]
fn files_that_connect_made_in_a_project_are_gone_after_disconnect() {
    let scratch = Scratch::new();
    scratch.git(".", &["init"]);
    let changed = || scratch.git(".", &["status", "--short", "--untracked-files"]);
    for agent in AGENTS {
        assert_has(
            &scratch
                .modhost(&["connect", agent, "--project"])
                .run()
                .exits(0)
                .stdout,
            "trust",
        );
    }
    let expected = "?? .claude/settings.json\n?? .codex/config.toml\n?? .codex/hooks.json\n?? .gemini/settings.json\n?? .mcp.json\n";
    assert_eq!(changed(), expected);
    for agent in AGENTS {
        scratch
            .modhost(&["disconnect", agent, "--project"])
            .run()
            .exits(0);
    }
    assert_eq!(changed(), "");
}

#[test]
fn a_file_that_cannot_be_edited_safely_is_named_and_no_file_is_written() {
    for (agent, name, contents, problem) in [
        ("claude", ".claude.json", "{\n\"a\": 1\n\"b\": 2}", "line"),
        (
            "claude",
            ".claude.json",
            r#"{"mcpServers": {"modhost": {"url": "x"}}}"#,
            "another MCP server",
        ),
        (
            "claude",
            ".claude/settings.json",
            r#"{"hooks": []}"#,
            "`hooks` is not an object",
        ),
        (
            "gemini",
            ".gemini/settings.json",
            r#"{"hooks": {}, "hooks": {}}"#,
            "twice",
        ),
        (
            "claude",
            ".claude/settings.json",
            "// Mine.\n{}",
            "cannot read",
        ),
        ("codex", ".codex/hooks.json", "// Mine.\n{}", "cannot read"),
        (
            "codex",
            ".codex/hooks.json",
            "\u{feff}{}",
            "byte-order mark",
        ),
        (
            "gemini",
            ".gemini/settings.json",
            "\u{feff}{}",
            "byte-order mark",
        ),
        (
            "gemini",
            ".gemini/settings.json",
            r#"{"a": 1,}"#,
            "cannot read",
        ),
        ("codex", ".codex/config.toml", "a = 1\nmodel = ", "line 2"),
    ] {
        let scratch = Scratch::new();
        let file = scratch.write(scratch.home.join(name), contents);
        let error = scratch.modhost(&["connect", agent]).run().exits(2).stderr;
        assert_has(&error, name);
        assert_has(&error, problem);
        assert_eq!(scratch.read(&file), contents);
        assert_eq!(
            files(agent)
                .iter()
                .filter(|(other, _)| scratch.home.join(other).exists())
                .count(),
            1
        );
    }
}

#[test]
fn a_status_line_that_was_there_still_shows_also_from_a_project() {
    let scratch = Scratch::new();
    let own = json!({"statusLine": {"type": "command", "command": "echo \"it's $HOME\""}});
    let users = scratch.write(scratch.home.join(".claude/settings.json"), own.to_string());
    scratch.modhost(&["connect", "claude"]).run().exits(0);
    scratch
        .modhost(&["connect", "claude", "--project"])
        .run()
        .exits(0);
    for file in [users, scratch.project.join(".claude/settings.json")] {
        let settings = read_json(&file);
        let shown = scratch
            .program("sh")
            .args(["-c", text(&settings["statusLine"]["command"])])
            .feed("{}");
        assert_eq!(shown.stdout, format!("it's {}\n", scratch.home.display()));
    }
}

#[test]
fn an_odd_path_stays_text_and_once_the_binary_is_gone_its_line_refuses_only_tools() {
    for agent in AGENTS {
        let scratch = Scratch::new();
        let folder = scratch.root.join("it's \"$HOME\" `x`; é");
        fs::create_dir(&folder).unwrap();
        symlink(env!("CARGO_BIN_EXE_modhost"), folder.join("modhost")).unwrap();
        scratch
            .modhost(&["connect", agent])
            .env("PATH", &folder)
            .run()
            .exits(0);
        let file = scratch.home.join(files(agent)[0].0);
        let hooks = scratch.hooks(agent);
        let send = |event: &Value| {
            let line = &read_json(&file)["hooks"][text(&event["hook_event_name"])][0]["hooks"][0]["command"];
            hooks.through(scratch.program("sh").args(["-c", text(line)]), event)
        };
        let harmless = hooks.shell_event(json!({"command": "ls"}));
        assert_has(
            hooks.refusal(&send(&hooks.shell_event(prune()))).unwrap(),
            "volume-prune",
        );
        assert_eq!(send(&harmless), Value::Null);

        fs::remove_file(folder.join("modhost")).unwrap();
        assert_has(
            hooks.refusal(&send(&harmless)).unwrap(),
            "could not ask its guards",
        );
        assert_eq!(send(&hooks.event("SessionStart", json!({}))), Value::Null);

        scratch.modhost(&["connect", agent]).run().exits(0);
        assert_eq!(send(&harmless), Value::Null);
        assert!(!scratch.read(&file).contains("it'"));
    }
}

#[test]
fn disconnect_leaves_the_empty_files_and_lists_that_were_there_before() {
    for own in ["{}\n", r#"{"hooks": {"Stop": []}, "mcpServers": {}}"#] {
        let scratch = Scratch::new();
        let files = [".claude/settings.json", ".claude.json"]
            .map(|name| scratch.write(scratch.home.join(name), own));
        for command in ["connect", "disconnect"] {
            scratch.modhost(&[command, "claude"]).run().exits(0);
        }
        for file in files {
            assert_eq!(read_json(&file), own.parse::<Value>().unwrap());
        }
    }
}

#[test]
fn the_persons_status_line_outlives_the_binary() {
    let scratch = Scratch::new();
    let own = json!({"statusLine": {"type": "command", "command": "echo \"it's mine\""}});
    let file = scratch.write(scratch.home.join(".claude/settings.json"), own.to_string());
    scratch.modhost(&["connect", "claude"]).run().exits(0);
    let line = text(&read_json(&file)["statusLine"]["command"])
        .replace(env!("CARGO_BIN_EXE_modhost"), "/gone/modhost");
    assert_has(&line, "/gone/");
    let shown = scratch.program("sh").args(["-c", &line]).run();
    assert_eq!(shown.stdout, "it's mine\n");
}
