//! Each thing on the screen, at 60 columns.

use crossterm::event::KeyCode;
use insta::assert_snapshot;
use modhost_protocol::Objection;
use proptest::prelude::*;

use super::{Rig, seeded};
use crate::{
    Activity, Band, Call, Change, Color, Command, DiffLine, Entry, Level, Outcome, Part, Text,
    Update, dialogs::Question,
};

fn call(tool: &str, subject: &str, outcome: Outcome, output: &str) -> Call {
    Call {
        tool: tool.to_owned(),
        subject: subject.to_owned(),
        outcome,
        output: output.to_owned(),
        ..Call::default()
    }
}

fn band(name: &str, level: Level, lines: &[&str]) -> Update {
    let lines = lines.iter().map(|line| vec![Text::from(*line)]).collect();
    Update::Band(name.to_owned(), Some(Band { level, lines }))
}

#[test]
fn the_first_frame() {
    let mut rig = Rig::starting(60, 24);
    rig.paint();
    assert_snapshot!(rig.screen());
}

#[test]
fn calls_in_each_state() {
    let mut rig = Rig::new(60, 50);
    let objection = Objection {
        by: "vps-guard".to_owned(),
        rule: "volume-prune".to_owned(),
        reason: "The volumes are other projects' databases. Remove one by name.".to_owned(),
    };
    let line = |number, change, text: &str| DiffLine {
        number,
        change,
        text: text.to_owned(),
    };
    let diff = vec![
        line(Some(9), Change::Same, "fn total() {"),
        line(Some(10), Change::Removed, "\tsum()"),
        line(
            Some(10),
            Change::Added,
            "\tsum().checked_add(shipping).expect(\"a total that fits\")",
        ),
        line(None, Change::Skipped, ""),
        line(Some(40), Change::Added, "// 日本語"),
    ];
    for call in [
        call("Bash", "seq 9", Outcome::Ok, "1\n2\n3\n4\n5\n6\n7\n8\n9"),
        call(
            "Bash",
            "cargo test",
            Outcome::Failed,
            "Exit code 101\nerror: no such test",
        ),
        call(
            "Bash",
            "sleep 600",
            Outcome::Stopped,
            "The person interrupted this call while it ran.",
        ),
        call(
            "Bash",
            "docker volume prune",
            Outcome::Refused(objection.clone()),
            "",
        ),
        call("Read", "notes.txt", Outcome::Withheld(objection), ""),
        Call {
            diff,
            summary: Some("+2 −1".to_owned()),
            ..call("Edit", "src/cart.rs", Outcome::Ok, "Edited.")
        },
    ] {
        rig.add(Entry::Call(call));
    }
    assert_snapshot!(rig.screen());
}

#[test]
fn notes_and_a_report() {
    let mut rig = Rig::new(60, 30);
    rig.add(Entry::Note(Level::Plain, "my-rule reloaded".to_owned()));
    rig.add(Entry::Note(
        Level::Warning,
        "my-rule keeps its old version: error[E0425]\n --> src/lib.rs:9".to_owned(),
    ));
    rig.add(Entry::Note(Level::Error, "my-rule was stopped".to_owned()));
    let row = |name: &str, about: &str| vec![name.into(), about.into()];
    let table = vec![
        row(
            "/mods",
            "See each mod's state, grants and cost; switch or add one",
        ),
        row("/exit", "Leave"),
    ];
    rig.add(Entry::Report(
        "Commands".to_owned(),
        vec![Part::Table(table), Part::Gap, Part::Item("One more".into())],
    ));
    assert_snapshot!(rig.screen());
}

#[test]
fn work_in_progress_with_a_subagent_and_typing_ahead() {
    let mut rig = Rig::new(60, 24);
    rig.types("Find the bug\n");
    rig.send(Update::Words("I will have it **looked for".to_owned()));
    rig.send(Update::Running(Activity {
        id: "1".to_owned(),
        name: "Explore".to_owned(),
        subject: "Find where totals are summed".to_owned(),
        progress: Some("call 3: Grep fn total".to_owned()),
    }));
    rig.wait(72_000);
    rig.types("Then mend it\nAnd also");
    assert_snapshot!(rig.screen());
}

#[test]
fn what_mods_draw_and_a_tall_band_hides_no_other() {
    let mut rig = Rig::new(60, 24);
    rig.send(band(
        "prod-radar",
        Level::Error,
        &["shop is down: HTTP 502"],
    ));
    rig.send(band("chatty", Level::Plain, &["and on"; 12]));
    rig.send(band(
        "finish-task",
        Level::Warning,
        &["3f2a9c1 Add the export: update a page in docs/wiki/"],
    ));
    rig.send(Update::Status(
        "chatty".to_owned(),
        vec!["blah ".repeat(40).into()],
    ));
    rig.send(Update::Status(
        "prod-radar".to_owned(),
        vec![Text::new("✗ shop", Color::Red)],
    ));
    rig.send(Update::Toast(
        "prod-radar".to_owned(),
        "Deploy on main: failure".to_owned(),
    ));
    (0..9).for_each(|n| rig.send(Update::Toast("chatty".to_owned(), n.to_string())));
    assert_snapshot!(rig.screen());
}

#[test]
fn completion_of_a_command() {
    let mut rig = Rig::new(60, 24);
    let command = |name: &str| Command {
        name: name.to_owned(),
        description: format!("What {name} does"),
    };
    rig.send(Update::Commands(
        ["help", "demolish", "mods", "model"].map(command).into(),
    ));
    rig.types("/mo");
    rig.press(KeyCode::Down);
    assert_snapshot!(rig.screen());
}

#[test]
fn a_search_of_the_history() {
    let mut rig = Rig::new(60, 24);
    rig.send(Update::History(
        ["Run the tests", "Push it", "Mend\nthe tests"]
            .map(String::from)
            .into(),
    ));
    rig.control('r');
    rig.types("test");
    assert_snapshot!(rig.screen());
}

#[test]
fn a_draft_of_wide_characters_wraps_and_has_the_cursor_at_its_end() {
    let mut rig = Rig::new(60, 24);
    rig.types(&"日本語".repeat(11));
    rig.control('j');
    rig.types("é日");
    assert_eq!(rig.emulator.screen().cursor_position(), (4, 5));
    assert_snapshot!(rig.screen());
}

#[test]
fn nothing_is_due_when_idle_once_a_toast_has_gone() {
    let mut rig = Rig::new(60, 24);
    rig.send(Update::Toast("radar".to_owned(), "Deployed".to_owned()));
    assert!(rig.state.next_change(rig.now).is_some());
    rig.wait(8000);
    assert_eq!(rig.state.next_change(rig.now), None);
    assert!(!rig.screen().contains("Deployed"));
}

fn everywhere(text: &str) -> Vec<Update> {
    let owned = || text.to_owned();
    vec![
        Update::Words(owned()),
        Update::WordsEnd,
        Update::Entry(Entry::Call(call(text, text, Outcome::Ok, text))),
        Update::Entry(Entry::Note(Level::Plain, owned())),
        Update::Entry(Entry::Report(
            owned(),
            vec![Part::Table(vec![vec![text.into(); 2]])],
        )),
        Update::Running(Activity {
            name: owned(),
            subject: owned(),
            progress: Some(owned()),
            ..Activity::default()
        }),
        Update::Toast("mod".to_owned(), owned()),
        Update::Status("mod".to_owned(), vec![text.into()]),
        band("mod", Level::Error, &[text]),
        Update::Return(owned()),
    ]
}

const HOSTILE: &str = "(\x1b\\[2J|\x1b\\[H|\x1b\\]0;|\u{9b}5A|\r|\n|\x08|\t|&#27;\\[2J|&#10;|\u{202e}|╭─ X|X|XXXXXXXXXXXXXXXXXXXXXXXXXXXXXX|日|> |- |```| ){0,14}";

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_text_reaches_the_first_column_or_moves_the_cursor(text in HOSTILE) {
        let mut rig = Rig::new(40, 200);
        rig.add(Entry::Note(Level::Plain, "kept".to_owned()));
        everywhere(&text).into_iter().for_each(|update| rig.send(update));
        let screen = rig.screen();
        prop_assert!(screen.starts_with("\n◆ kept\n"), "{screen}");
        for line in screen.lines() {
            prop_assert!(line.is_empty() || line.starts_with([' ', '●', '✓', '◆', '⠋', '»', '─', '❯']), "{screen}");
        }
    }

    #[test]
    fn any_size_can_be_drawn(text in HOSTILE, width in 4..50u16, height in 2..16u16) {
        let mut rig = Rig::new(width, height);
        everywhere(&text).into_iter().for_each(|update| rig.send(update));
        let _reply = rig.ask(&Question { by: "mod".to_owned(), text: text.clone(), choices: vec![text] });
        rig.wait(500);
        rig.press(KeyCode::End);
    }
}
