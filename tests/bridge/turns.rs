//! Sessions, prompts and turns, and what reaches the person.

use serde_json::{Value, json};

use super::{AGENTS, play, script, text};
use crate::support::{Puppet, Run, Scratch, assert_has};

fn hooking(puppet: Puppet, event: &str, steps: Value) -> Scratch {
    let scratch = Scratch::new();
    scratch.install(&puppet, &script(json!({"event": event, "steps": steps})));
    scratch
}

fn prompt_and_stop(agent: &str) -> [&'static str; 2] {
    match agent {
        "gemini" => ["BeforeAgent", "AfterAgent"],
        _ => ["UserPromptSubmit", "Stop"],
    }
}

#[test]
fn a_mod_gets_the_same_events_from_every_agent() {
    for agent in AGENTS {
        let scratch = hooking(Puppet::observer("m"), "*", json!([]));
        let (hooks, [prompt, stop]) = (scratch.hooks(agent), prompt_and_stop(agent));
        hooks.send("SessionStart", json!({"source": "resume"}));
        hooks.send(prompt, json!({"prompt": "Go."}));
        hooks.send(
            stop,
            json!({"last_assistant_message": "Done.", "prompt_response": "Done."}),
        );
        hooks.send(
            if agent == "gemini" {
                "PreCompress"
            } else {
                "PreCompact"
            },
            json!({"trigger": "manual"}),
        );
        hooks.send("SessionStart", json!({"source": "compact"}));
        let expected = [
            r#"session.start {"cause":"resume"}"#,
            r#"prompt.submit {"text":"Go."}"#,
            r#"turn.start {"prompt":"Go."}"#,
            r#"turn.complete {"answer":"Done.","sent_back":0}"#,
            r#"session.compact {"focus":null,"manual":true}"#,
            r#"session.end {"reason":"exit"}"#,
        ];
        let parse = |note: &str| {
            note.split_once(' ')
                .map(|(name, json)| (name.to_owned(), json.parse::<Value>().unwrap()))
        };
        assert_eq!(
            Vec::from_iter(hooks.end().iter().map(|note| parse(note))),
            expected.map(parse)
        );
    }
}

#[test]
fn a_mod_sends_the_model_back_three_times_in_a_turn_and_no_more() {
    let scratch = hooking(
        Puppet::observer("m").grant("context = true"),
        "turn.complete",
        json!([{"context": "More."}]),
    );
    let hooks = scratch.hooks("codex");
    let stop = |again| hooks.send("Stop", json!({"stop_hook_active": again}))["reason"] == "More.";
    assert_eq!(
        [false, true, true, true, false].map(stop),
        [true, true, true, false, true]
    );
}

#[test]
fn a_prompt_is_blocked_when_a_guard_refuses_or_changes_it_and_never_by_an_observer() {
    let change = json!([{"rewrite": ["/text", "Other."]}, "next"]);
    for (role, steps, reason) in [
        (
            "guard",
            json!([{"deny": "No."}]),
            Some("Refused by m (scripted): No."),
        ),
        ("guard", change.clone(), Some("It would have sent:\nOther.")),
        ("observer", change, None),
    ] {
        let scratch = hooking(
            Puppet::new(role, "m").grant("rewrite = true"),
            "prompt.submit",
            steps,
        );
        let answer = scratch
            .hooks("claude")
            .send("UserPromptSubmit", json!({"prompt": "Go."}));
        assert_eq!(answer["decision"] == "block", reason.is_some());
        match reason {
            Some(reason) => assert_has(text(&answer["reason"]), reason),
            None => assert_has(text(&answer["systemMessage"]), "went as written"),
        }
    }
}

fn drawing() -> Scratch {
    let scratch = Scratch::new();
    scratch.install(
        &Puppet::observer("m").grant("ui = ['status', 'band', 'toast', 'notify']"),
        "",
    );
    scratch
}

#[test]
fn toasts_reach_the_person_once_and_so_do_notifications_and_bands_that_have_nowhere_else_to_go() {
    let scratch = drawing();
    let hooks = scratch.hooks("gemini");
    let answer = hooks.before_shell(play(
        json!([{"toast": "Hello"}, {"notify": ["Shop", "is down"]}, {"band": ["Disk full"]}]),
    ));
    assert_eq!(
        answer,
        json!({"systemMessage": "m: Hello\nm: Shop: is down"})
    );
    assert_eq!(
        hooks.send("AfterAgent", json!({})),
        json!({"systemMessage": "m: Disk full"})
    );
    assert_eq!(hooks.send("AfterAgent", json!({})), Value::Null);
}

#[test]
fn the_status_line_shows_another_commands_line_and_then_the_mods() {
    let scratch = drawing();
    let hooks = scratch.hooks("claude");
    let status = || {
        scratch
            .modhost(&["statusline", "--with", "cut -c3-9"])
            .feed(r#"{"session_id":"one"}"#)
            .exits(0)
            .stdout
    };
    assert_eq!(status(), "session\n");
    assert!(scratch.residents().is_empty());
    hooks.before_shell(play(
        json!([{"status": "up"}, {"band": ["Disk\u{1b}[2J full"]}]),
    ));
    assert_eq!(
        status(),
        "session\n\x1b[32mup\x1b[0m\n\x1b[31m▌\x1b[0m Disk[2J full\n"
    );
}
