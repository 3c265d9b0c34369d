//! The harness as a library, with a person whom the test plays.

use std::{collections::VecDeque, path::PathBuf, sync::Arc};

use async_trait::async_trait;
use modhost_engine::{Runtime, Services};
use modhost_harness::{
    Answer, Compaction, Ending, Event, Flags, Frontend, Opening, Options, Person, Places, Request,
    Session, ToolUse, Turn, tools::Question,
};
use modhost_policy::Entry;
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::{hook, read, write};
use crate::support::{Model, Puppet, Scratch, assert_has, bash, until};

#[derive(Default)]
struct Player {
    answers: Mutex<VecDeque<Answer>>,
    /// Each request's rules, and what "always" would keep.
    asked: Mutex<Vec<String>>,
    /// A file without which the person does not come to answer.
    summons: Mutex<Option<PathBuf>>,
    shown: Mutex<Vec<Event>>,
}

impl Frontend for Player {
    fn show(&self, _: Option<&str>, event: Event) {
        self.shown.lock().push(event);
    }

    fn person(&self) -> Option<&dyn Person> {
        Some(self)
    }
}

#[async_trait]
impl Person for Player {
    async fn approve(&self, request: Request<'_>) -> Answer {
        let summons = self.summons.lock().clone();
        if let Some(file) = summons {
            until("the person is called", || file.exists()).await;
        }
        let rules: Vec<_> = request
            .questions
            .iter()
            .map(|question| question.rule.as_str())
            .collect();
        self.asked
            .lock()
            .push(format!("{} {:?}", rules.join("+"), request.keep));
        self.answers
            .lock()
            .pop_front()
            .expect("one question too many")
    }

    async fn answer(&self, questions: &[Question]) -> Option<Vec<String>> {
        Some(
            questions
                .iter()
                .map(|question| question.options[1].label.clone())
                .collect(),
        )
    }
}

struct Sitting {
    session: Session,
    player: Arc<Player>,
    model: Model,
}

impl Sitting {
    async fn new(
        scratch: &Scratch,
        script: impl Into<Vec<Value>>,
        answers: impl Into<VecDeque<Answer>>,
    ) -> Self {
        let model = Model::start(script.into()).await;
        let config = format!(
            "[providers.test]\napi = 'anthropic'\nurl = '{}'",
            model.server.url
        );
        scratch.write(scratch.modhost_home.join("config.toml"), config);
        let id = Opening::New
            .session_id(&Places::new(&scratch.scope(), &scratch.project))
            .unwrap();
        let place = modhost_engine::Session::new("modhost", &id, &scratch.project, scratch.scope());
        let runtime = Runtime::load(
            place,
            Services::default(),
            [Entry::from(Puppet::guard("gate"))],
        )
        .await;
        let player = Arc::new(Player {
            answers: Mutex::new(answers.into()),
            ..Player::default()
        });
        let options = Options {
            request: &modhost_policy::Request::new(scratch.scope(), scratch.root.join("managed")),
            flags: Flags {
                model: Some("test/scripted".to_owned()),
                ..Flags::default()
            },
            most_requests: None,
        };
        let session = Session::start(Arc::new(runtime), player.clone(), options)
            .await
            .unwrap();
        Self {
            session,
            player,
            model,
        }
    }

    async fn submit(&self) -> Ending {
        self.session
            .submit("Begin.", &mut Turn::default())
            .await
            .unwrap()
    }

    fn asked(&self) -> Vec<String> {
        self.player.asked.lock().clone()
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_command_is_approved_for_good_and_edits_until_exit() {
    let scratch = Scratch::new();
    let script = [
        bash("sh -c :"),
        bash("sh -c :"),
        write("a", ""),
        write("b", ""),
        write(".git/c", ""),
    ];
    let first = Sitting::new(
        &scratch,
        script.clone(),
        [Answer::Always, Answer::Always, Answer::Once],
    )
    .await;
    assert_eq!(first.submit().await, Ending::Done);
    let command = r#"permission Some(Command("sh -c :"))"#;
    assert_eq!(
        first.asked(),
        [command, "permission Some(Edits)", "protected-path None"]
    );
    assert!(scratch.project.join(".git/c").exists());

    let second = Sitting::new(&scratch, &script[..3], [Answer::Once]).await;
    second.submit().await;
    assert_eq!(second.asked(), ["permission Some(Edits)"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_guards_question_and_the_rules_are_put_together_and_have_no_always() {
    let call = json!({"Bash": {"command": "sh -c 'echo ran'", "gate": [{"ask": "Sure?"}]}});
    let answers = [Answer::Always, Answer::No(Some("Use staging.".to_owned()))];
    let scratch = Scratch::new();
    let sitting = Sitting::new(&scratch, [call.clone(), call], answers).await;
    assert_eq!(sitting.submit().await, Ending::Done);
    assert_eq!(sitting.asked(), ["scripted+permission None"; 2]);
    assert_eq!(
        sitting.model.results(),
        [
            "ran",
            "! Refused by gate (scripted): Sure? The person said no: Use staging."
        ]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_bare_no_ends_the_turn_and_dont_ask_asks_nothing() {
    let scratch = Scratch::new();
    let sitting = Sitting::new(
        &scratch,
        [json!([write("a", ""), write("b", "")])],
        [Answer::No(None)],
    )
    .await;
    assert!(matches!(sitting.submit().await, Ending::Halted(_)));
    assert_eq!(
        (sitting.asked().len(), sitting.model.requests().len()),
        (1, 1)
    );

    scratch.settings(json!({"permissions": {"defaultMode": "dontAsk"}}));
    let sitting = Sitting::new(&scratch, [write("a", "")], []).await;
    sitting.submit().await;
    assert_has(&sitting.model.results()[0], "! Refused");
}

#[tokio::test(flavor = "multi_thread")]
async fn the_model_can_ask_the_person_and_the_person_can_call_a_tool() {
    let question = json!({"question": "Which?", "options": [{"label": "Red"}, {"label": "Blue"}]});
    let scratch = Scratch::new();
    let sitting = Sitting::new(
        &scratch,
        [json!({"AskUserQuestion": {"questions": [question]}})],
        [],
    )
    .await;
    sitting.submit().await;
    assert_has(&sitting.model.results()[0], "Which?\nBlue");

    let call = ToolUse::new("Bash", json!({"command": "ls", "gate": [{"deny": "No."}]}));
    let called = sitting
        .session
        .agent()
        .call(&call, &Turn::default().stop)
        .await;
    assert_eq!(called.refusal.unwrap().objection.by, "gate");
}

#[tokio::test(flavor = "multi_thread")]
async fn calls_that_only_read_overlap_and_the_others_wait_their_turn() {
    let scratch = Scratch::new();
    scratch.write("a", "old");
    // Each hook waits for the other's mark, so one read at a time would time out and be refused.
    let meet = "touch mark.$$; until [ $(ls mark.* | wc -l) -ge 2 ]; do sleep 0.01; done";
    let hook = json!({"type": "command", "command": meet, "timeout": 30, "onFailure": "block"});
    scratch.settings(json!({"hooks": {"PreToolUse": [{"hooks": [hook]}]}}));
    let batch = json!([read("a"), read("a"), write("a", "new"), read("a")]);
    let sitting = Sitting::new(&scratch, [batch], [Answer::Once]).await;
    sitting.submit().await;
    let results = sitting.model.results();
    assert_eq!(
        [&results[0], &results[1], &results[3]],
        ["1\told\n", "1\told\n", "1\tnew\n"]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_notification_hook_hears_of_a_question_that_waits() {
    let scratch = Scratch::new();
    let mut groups = hook("cat > heard; touch called");
    groups[0]["matcher"] = "permission_prompt".into();
    scratch.settings(json!({"hooks": {"Notification": groups}}));
    let sitting = Sitting::new(&scratch, [write("a", "x")], [Answer::Once]).await;
    *sitting.player.summons.lock() = Some(scratch.project.join("called"));
    sitting.submit().await;
    assert_has(&scratch.read("heard"), "needs your approval");
    assert_eq!(scratch.read("a"), "x");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_skill_that_is_saved_meanwhile_can_be_typed_and_grants_for_one_turn() {
    let scratch = Scratch::new();
    let script = [
        json!("Hello."),
        write("a", ""),
        json!("Done."),
        write("b", ""),
    ];
    let sitting = Sitting::new(&scratch, script, [Answer::Once]).await;
    let session = &sitting.session;
    sitting.submit().await;
    let text =
        "---\ndescription: Saves.\nargument-hint: [file]\nallowed-tools: Write\n---\nSave it.";
    scratch.write(scratch.home.join(".claude/commands/save.md"), text);
    session.submit("/save", &mut Turn::default()).await.unwrap();
    assert_eq!(
        (scratch.read("a"), sitting.asked().len()),
        (String::new(), 0)
    );
    sitting.submit().await;
    assert_eq!(sitting.asked().len(), 1);

    let commands = session.commands();
    let names: Vec<_> = commands
        .iter()
        .map(|command| command.name.as_str())
        .collect();
    assert_eq!(names, ["compact", "fork", "save"]);
    assert_eq!(
        (
            commands[2].description.as_str(),
            commands[2].hint.as_deref()
        ),
        ("Saves.", Some("[file]"))
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn the_front_end_hears_of_a_fork_and_a_summary_and_is_woken() {
    let scratch = Scratch::new();
    let sitting = Sitting::new(&scratch, [json!("word ".repeat(2000))], []).await;
    let (session, turn) = (&sitting.session, &mut Turn::default());
    sitting.submit().await;
    session.submit("/fork Look.", turn).await.unwrap();
    session.agent().inbox().urgent().await;
    session.wake(turn).await.unwrap();
    assert_has(
        &sitting.model.told(),
        "The subagent fork (/fork Look.) has ended",
    );
    let full = session.agent().window();
    session.submit("/compact", turn).await.unwrap();
    let (before, after) = (full.used, session.agent().window().used);
    assert!(after + 2000 < before && full.size == 200_000);

    let mut shown = sitting.player.shown.lock().clone();
    shown.retain(|event| !matches!(event, Event::Text(_) | Event::Replied { .. }));
    assert!(matches!(
        shown[..2],
        [
            Event::SubagentStarted {
                is_background: true,
                ..
            },
            Event::SubagentEnded { failure: None, .. }
        ]
    ));
    let steps = [
        Compaction::Summarising,
        Compaction::Summarised { before, after },
    ];
    assert_eq!(shown[2..], steps.map(Event::Compaction));
}
