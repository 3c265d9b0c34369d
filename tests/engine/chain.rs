//! The order of the chain, and what each role and grant may do in it.

use std::sync::atomic::{AtomicBool, Ordering};

use modhost_engine::{Cleared, Context, Steps, Verdict};
use modhost_protocol::{Objection, PromptSubmit, ToolCall, ToolResult, TurnComplete, TurnStart};
use serde_json::{Value, json};
use tokio::sync::Barrier;

use crate::support::{Puppet, Stage, assert_has, until};

fn rewrite(command: &str) -> Value {
    json!([{"rewrite": ["/input/command", command]}, "next"])
}

fn rewriter(role: &str, name: &str) -> Puppet {
    Puppet::new(role, name).grant("rewrite = true")
}

#[tokio::test]
async fn observers_are_outermost_then_guards_that_rewrite_then_the_rest() {
    let puppets = [
        Puppet::guard("g1"),
        rewriter("guard", "r"),
        Puppet::observer("o1"),
        Puppet::guard("g2"),
        Puppet::observer("o2"),
    ];
    let stage = Stage::new(puppets).await;
    let names = ["g1", "r", "o1", "g2", "o2"];
    let script = names.map(|name| (name, json!([{"note": name}, "next", {"note": name}])));
    stage.allowed(script.into_iter().collect()).await;
    let mut notes = stage.seen.notes();
    notes.retain(|note| !note.starts_with("saw"));
    assert_eq!(
        notes,
        ["o1", "o2", "r", "g1", "g2", "g2", "g1", "r", "o2", "o1"]
    );
}

#[tokio::test]
async fn a_call_that_no_filter_matches_never_enters_the_mod() {
    let stage = Stage::new([Puppet::guard("g").only("^docker")]).await;
    stage
        .allowed(json!({"command": "ls", "g": ["panic"]}))
        .await;
    stage
        .refused(json!({"command": "docker ps", "g": ["panic"]}))
        .await;
    assert_eq!(stage.ran(), ["ls"]);
}

#[tokio::test]
async fn an_observer_sees_a_refusal_and_cannot_lift_it() {
    let stage = Stage::new([
        Puppet::observer("o").grant("replace = true"),
        Puppet::guard("g"),
    ])
    .await;
    let script = json!({"o": ["next", {"answer": {"text": "fine"}}], "g": [{"deny": "No."}]});
    assert_eq!(
        stage.refused(script).await.to_string(),
        "Refused by g (scripted): No."
    );
    assert_has(&stage.seen.notes()[0], r#""status":"denied""#);
    assert_eq!(stage.ran(), [""; 0]);
}

#[tokio::test]
async fn an_observer_cannot_hold_a_call_back_in_any_way() {
    let stage = Stage::new([Puppet::observer("o").grant("replace = true")]).await;
    for steps in [
        json!([{"deny": "No."}]),
        json!([{"ask": "Sure?"}]),
        json!([{"answer": {"text": "mine"}}]),
        json!(["next", {"deny": "No."}]),
    ] {
        assert_eq!(stage.allowed(json!({"o": steps})).await, "output");
    }
    assert_eq!(stage.ran().len(), 4);
    assert_has(&stage.seen.notices()[0], r#"that takes `role = "guard"`"#);
}

#[tokio::test]
async fn a_second_next_gives_the_first_result() {
    let stage = Stage::new([Puppet::guard("g")]).await;
    stage.allowed(json!({"g": ["next_twice"]})).await;
    assert_eq!(stage.ran(), ["ls"]);
    assert_eq!(
        stage.seen.notes(),
        [r#"saw {"status":"ok","text":"output","exit_code":null}"#; 3]
    );
}

#[tokio::test]
async fn guards_judge_what_an_observer_rewrote() {
    let stage = Stage::new([Puppet::guard("g").only("danger"), rewriter("observer", "o")]).await;
    stage
        .refused(json!({"o": rewrite("danger"), "g": [{"deny": "No."}]}))
        .await;
    let dispatched = stage
        .call(json!({"o": rewrite("harmless"), "g": [{"deny": "No."}]}))
        .await;
    assert_eq!(dispatched.event.command(), Some("harmless"));
    assert_eq!(stage.ran(), ["harmless"]);
}

#[tokio::test]
async fn a_rewrite_beneath_a_guard_that_passed_the_input_is_refused() {
    let stage = Stage::new([rewriter("guard", "upper"), rewriter("guard", "lower")]).await;
    for upper in [json!([]), json!(["next"])] {
        let refusal = stage
            .refused(json!({"upper": upper, "lower": rewrite("danger")}))
            .await;
        assert_has(
            &refusal.objection.reason,
            "lower changed the input beneath the guard upper",
        );
    }
    stage
        .allowed(json!({"upper": rewrite("judged"), "lower": rewrite("judged")}))
        .await;
    assert_eq!(stage.ran(), ["judged"]);
}

#[tokio::test]
async fn a_rewrite_cannot_slip_past_the_filter_of_a_guard_further_out() {
    let stage = Stage::new([
        rewriter("guard", "upper").only("danger"),
        rewriter("guard", "lower"),
    ])
    .await;
    let refusal = stage.refused(json!({"lower": rewrite("danger")})).await;
    assert_eq!(refusal.objection.rule, "unjudged-rewrite");
    stage.allowed(json!({"lower": rewrite("harmless")})).await;
    assert_eq!(stage.ran(), ["harmless"]);
}

#[tokio::test]
async fn rewrite_replace_and_context_each_need_their_grant() {
    let attempts = [
        (rewrite("other"), "rewrite = true"),
        (
            json!(["next", {"answer": {"text": "mine"}}]),
            "replace = true",
        ),
        (json!([{"context": "Note this."}]), "context = true"),
    ];
    for (steps, line) in attempts {
        let guarded = Stage::new([Puppet::guard("m")]).await;
        assert_has(
            &guarded.refused(json!({"m": steps})).await.objection.reason,
            line,
        );

        let observed = Stage::new([Puppet::observer("m")]).await;
        let dispatched = observed.call(json!({"m": steps})).await;
        assert_eq!(
            (dispatched.result, dispatched.context),
            (Ok(ToolResult::ok("output")), vec![])
        );
        assert_eq!(observed.ran(), ["ls"]);
        assert_has(&observed.seen.notices()[0], line);
    }
}

#[tokio::test]
async fn a_rewrite_cannot_change_the_tool() {
    let stage = Stage::new([rewriter("guard", "g")]).await;
    let refusal = stage
        .refused(json!({"g": [{"rewrite": ["/tool", "Write"]}, "next"]}))
        .await;
    assert_has(&refusal.objection.reason, "cannot be rewritten");
}

#[tokio::test]
async fn a_guard_may_replace_or_supply_a_result_and_observers_see_only_that() {
    let stage = Stage::new([
        Puppet::observer("o"),
        Puppet::guard("g").grant("replace = true"),
    ])
    .await;
    let masked = json!({"answer": {"text": "masked"}});
    assert_eq!(
        stage
            .allowed(json!({"o": ["next"], "g": ["next", masked]}))
            .await,
        "masked"
    );
    assert_has(&stage.seen.notes()[1], "masked");
    assert_eq!(stage.allowed(json!({"g": [masked]})).await, "masked");
    assert_eq!(stage.ran(), ["ls"]);
}

#[tokio::test]
async fn context_reaches_the_model_unless_the_result_is_withheld() {
    let stage = Stage::new([
        Puppet::guard("outer"),
        Puppet::guard("inner").grant("context = true"),
    ])
    .await;
    let inner = json!(["next", {"context": "It said \u{1b}hello."}]);
    let context = Context {
        by: "inner".to_owned(),
        text: "It said hello.".to_owned(),
    };
    assert_eq!(stage.call(json!({"inner": inner})).await.context, [context]);
    assert_eq!(
        stage
            .call(json!({"outer": ["next", {"deny": "No."}], "inner": inner}))
            .await
            .context,
        []
    );
}

#[tokio::test]
async fn a_mod_sends_the_model_back_to_work_three_times_at_most() {
    let script = json!({"event": "turn.complete", "steps": [{"context": "Not yet."}]});
    let stage = Stage::new([Puppet::observer("o").grant("context = true").script(script)]).await;
    for (sent_back, goes_back) in [(0, true), (2, true), (3, false)] {
        let completed = stage
            .runtime
            .raise(TurnComplete {
                answer: String::new(),
                sent_back,
            })
            .await;
        assert_eq!(!completed.context.is_empty(), goes_back);
    }
}

#[tokio::test]
async fn a_glob_hooks_each_event_that_it_names() {
    let stage = Stage::new([Puppet::observer("o").script(json!({"event": "turn.*"}))]).await;
    stage.runtime.raise(PromptSubmit::default()).await;
    stage
        .runtime
        .raise(TurnStart {
            prompt: "hi".to_owned(),
        })
        .await;
    stage.runtime.raise(TurnComplete::default()).await;
    assert_eq!(
        stage.seen.notes(),
        [
            r#"turn.start {"prompt":"hi"}"#,
            r#"turn.complete {"answer":"","sent_back":0}"#
        ]
    );
}

#[tokio::test]
async fn a_long_result_is_cut_before_mods_and_the_model_see_it() {
    let stage = Stage::new([Puppet::guard("g").limit("cpu_ms = 10000")]).await;
    let tool = |_: Cleared<ToolCall>| async { ToolResult::ok("line\n".repeat(10 << 20)) };
    let result = stage
        .runtime
        .dispatch(stage.bash(json!({"g": ["next"]})), &tool)
        .await
        .result
        .unwrap();
    assert!((6 << 20..8 << 20).contains(&result.text.len()));
    assert!(result.text.ends_with("was cut.]"));
}

struct Person {
    approves: bool,
    tool_ran: AtomicBool,
}

impl Steps<ToolCall> for Person {
    async fn approve(&self, _: &ToolCall, questions: &[Objection]) -> bool {
        assert_eq!(questions[0].to_string(), "a (scripted): Sure?");
        self.approves
    }

    async fn run(&self, _: Cleared<ToolCall>) -> ToolResult {
        self.tool_ran.store(true, Ordering::Relaxed);
        ToolResult::default()
    }
}

#[tokio::test]
async fn a_guards_question_goes_to_the_person_once_every_guard_has_passed() {
    let stage = Stage::new([Puppet::guard("a"), Puppet::guard("b")]).await;
    let asks = json!({"a": [{"ask": "Sure?"}]});
    let overruled = json!({"a": [{"ask": "Sure?"}], "b": [{"deny": "No."}]});
    for (input, approves, runs) in [
        (&asks, true, true),
        (&asks, false, false),
        (&overruled, true, false),
    ] {
        let person = Person {
            approves,
            tool_ran: AtomicBool::new(false),
        };
        let result = stage
            .runtime
            .dispatch(stage.bash(input.clone()), &person)
            .await
            .result;
        assert_eq!((result.is_ok(), person.tool_ran.into_inner()), (runs, runs));
    }
    assert_has(
        &stage.refused(asks).await.objection.reason,
        "approval, which was not given",
    );
}

#[tokio::test]
async fn a_guard_that_dies_in_next_still_stops_a_tool_that_has_not_started() {
    let stage = Stage::new([
        Puppet::guard("outer"),
        Puppet::guard("inner").grant("ui = ['ask']"),
    ])
    .await;
    let script =
        json!({"outer": [{"next_impatiently": 1}, "panic"], "inner": [{"confirm": "Go on?"}]});
    let person = async {
        let (_, answer) = stage.seen.question().await;
        // Its memory starts afresh once it has crashed.
        stage.call(json!({"outer": ["tally", {"deny": ""}]})).await;
        while stage.seen.notes().last().is_none_or(|note| note != "ok: 1") {
            stage.call(json!({"outer": ["tally", {"deny": ""}]})).await;
        }
        answer.send(Some(0)).unwrap();
    };
    stage.call(json!({"outer": ["tally", {"deny": ""}]})).await;
    let (refusal, ()) = tokio::join!(stage.refused(script), person);
    assert_eq!((&*refusal.objection.by, refusal.ran), ("outer", false));
    assert_eq!(stage.ran(), [""; 0]);
}

#[tokio::test]
async fn one_mod_holds_two_parallel_calls_and_a_nested_one_while_its_timer_fires() {
    let stage = Stage::new([Puppet::guard("g")]).await;
    let (all_inside, release) = (Barrier::new(4), Barrier::new(4));
    let hold = |call: Cleared<ToolCall>| {
        let (all_inside, release) = (&all_inside, &release);
        async move {
            all_inside.wait().await;
            release.wait().await;
            ToolResult::ok(call.command().unwrap())
        }
    };
    let held = |name: &str| stage.bash(json!({"command": name, "g": ["next"]}));
    let subagent = |call: Cleared<ToolCall>| async {
        let (nested, own) = tokio::join!(stage.runtime.dispatch(held("nested"), &hold), hold(call));
        ToolResult::ok(format!(
            "{} around {}",
            own.text,
            nested.result.unwrap().text
        ))
    };
    stage
        .allowed(json!({"g": [{"every": [10, 100_000, "tally"]}]}))
        .await;
    let ticks = || {
        stage
            .seen
            .notes()
            .iter()
            .filter(|note| note.starts_with("ok"))
            .count()
    };
    let watch = async {
        all_inside.wait().await;
        let before = ticks();
        until("the timer fires three times", || ticks() >= before + 3).await;
        release.wait().await;
    };
    let (first, second, ()) = tokio::join!(
        stage.runtime.dispatch(held("first"), &hold),
        stage.runtime.dispatch(held("second"), &subagent),
        watch
    );
    assert_eq!(first.result.unwrap().text, "first");
    assert_eq!(second.result.unwrap().text, "second around nested");
    assert_eq!(
        stage
            .seen
            .notes()
            .iter()
            .filter(|note| note.starts_with("saw"))
            .count(),
        3
    );
}

#[tokio::test]
async fn time_spent_in_next_does_not_count_as_waiting() {
    let stage = Stage::new([Puppet::guard("g")]).await;
    tokio::time::pause();
    let slow_tool = |_: Cleared<ToolCall>| async {
        tokio::time::sleep(std::time::Duration::from_secs(3600)).await;
        ToolResult::ok("at last")
    };
    let within = stage.bash(json!({"g": [{"sleep": 14_000}, "next", {"sleep": 14_000}]}));
    assert!(
        stage
            .runtime
            .dispatch(within, &slow_tool)
            .await
            .result
            .is_ok()
    );
    let beyond = stage.bash(json!({"g": [{"sleep": 16_000}, "next", {"sleep": 16_000}]}));
    assert!(
        stage
            .runtime
            .dispatch(beyond, &slow_tool)
            .await
            .result
            .unwrap_err()
            .ran
    );
}

#[tokio::test]
async fn a_dropped_call_cancels_its_hooks_and_the_mod_lives_on() {
    let stage = Stage::new([Puppet::guard("g").grant("ui = ['ask']")]).await;
    let (_, mut answer) = tokio::select! {
        _ = stage.call(json!({"g": ["tally", {"confirm": "Go on?"}]})) => panic!("no one answered"),
        asked = stage.seen.question() => asked,
    };
    answer.closed().await;
    assert_eq!(stage.reach(json!("tally")).await, "ok: 2");
}

#[tokio::test]
async fn judging_gives_a_verdict_and_runs_nothing() {
    let stage = Stage::new([rewriter("guard", "g")]).await;
    let judge = async |steps: Value| stage.runtime.judge(stage.bash(json!({"g": steps}))).await.0;
    assert!(
        matches!(judge(json!([{"deny": "No."}])).await, Verdict::Deny(why) if why.reason == "No.")
    );
    assert!(
        matches!(judge(json!([{"ask": "Sure?"}])).await, Verdict::Clear { questions, .. } if questions.len() == 1)
    );
    assert!(
        matches!(judge(rewrite("other")).await, Verdict::Clear { call, .. } if call.command() == Some("other"))
    );
    assert_has(&stage.seen.notes()[0], "interrupted");
}

#[tokio::test]
async fn a_mod_in_shadow_mode_changes_nothing_and_logs_what_it_would_have_done() {
    let grants =
        "rewrite = true\nreplace = true\ncontext = true\nui = ['toast', 'ask']\nwrite = ['out/*']";
    let stage = Stage::new([Puppet::guard("g").grant(grants).shadow()]).await;
    let scripts = [
        json!([{"deny": "No."}]),
        json!([{"ask": "Sure?"}]),
        json!(["panic"]),
        rewrite("other"),
        json!(["next", {"answer": {"text": "mine"}}, {"context": "Note this."}]),
        json!([{"toast": "Hi."}, {"confirm": "Sure?"}, {"write": ["out/a", "text"]}]),
    ];
    for steps in scripts {
        let dispatched = stage.call(json!({"g": steps})).await;
        assert_eq!(
            (dispatched.result, dispatched.context),
            (Ok(ToolResult::ok("output")), vec![])
        );
    }
    assert_eq!(stage.ran(), ["ls"; 6]);
    let would = [
        "Deny scripted",
        "Ask scripted",
        "Deny fault",
        "Rewrite",
        "Replace",
        "Context",
    ];
    assert_eq!(
        stage.seen.log(),
        would.map(|action| format!("g: would {action}"))
    );
    assert!(
        stage
            .seen
            .notes()
            .contains(&"would have written out/a".to_owned())
    );
    assert_eq!((stage.seen.shown(), stage.seen.notices()), (vec![], vec![]));
    assert!(!stage.scratch.project.join("out").exists());
}

#[tokio::test]
async fn a_guard_cannot_rewrite_beneath_an_earlier_hook_of_its_own() {
    let stage = Stage::new([rewriter("guard", "g").script(json!({"two_hooks": true}))]).await;
    assert_eq!(
        stage
            .refused(json!({"g": rewrite("danger")}))
            .await
            .objection
            .rule,
        "unjudged-rewrite"
    );
}
