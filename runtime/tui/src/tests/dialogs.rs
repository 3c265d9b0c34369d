//! Each dialog, and which keys may answer one.

use crossterm::event::KeyCode;
use insta::assert_snapshot;
use modhost_protocol::Objection;
use tokio::sync::oneshot::error::TryRecvError::Empty;

use super::Rig;
use crate::{
    Action, Change, DiffLine, Part, Update,
    dialogs::{
        Approval, Confirmation, Consent, Dialog, Interview, Menu, MenuItem, Permission, Question,
        Trust,
    },
    link::Message,
};

fn permission(command: &str) -> Permission {
    let question = |by: &str, rule: &str, reason: &str| Objection {
        by: by.to_owned(),
        rule: rule.to_owned(),
        reason: reason.to_owned(),
    };
    Permission {
        title: "Run this command?".to_owned(),
        subject: vec![Part::Exact(command.into())],
        questions: vec![
            question("my-rule", "friday", "It is Friday."),
            question("modhost", "permission", "No rule allows it."),
        ],
        always: Some("allow this command in this project".to_owned()),
    }
}

fn question(text: &str) -> Question {
    Question {
        by: "prod-query".to_owned(),
        text: text.to_owned(),
        choices: vec!["Run".to_owned()],
    }
}

fn interview() -> Interview {
    let option = |label: &str| (label.to_owned(), format!("Uses {label}"));
    Interview {
        text: "Which databases?".to_owned(),
        options: vec![option("SQLite"), option("PostgreSQL")],
        takes_several: true,
    }
}

/// The screen once the dialog takes keys, and these have been typed.
fn shown(dialog: &impl Dialog, keys: &str) -> String {
    let mut rig = Rig::new(60, 24);
    let _reply = rig.ask(dialog);
    rig.wait(500);
    rig.types(keys);
    rig.screen()
}

fn answered<D: Dialog>(dialog: D, keys: &str) -> D::Answer {
    let mut rig = Rig::new(60, 24);
    let mut reply = rig.ask(&dialog);
    rig.wait(500);
    rig.types(keys);
    assert!(rig.state.dialogs.is_empty());
    dialog.answer(reply.try_recv().ok())
}

#[test]
fn permission_for_a_command_hides_no_character() {
    let command = "deploy --to production --and-a-long-option=with-a-long-value\necho \x1b[8m\u{202e}ok\u{200b}\rdone";
    assert_snapshot!(shown(&permission(command), ""));
}

#[test]
fn permission_for_an_edit_with_words_for_the_model() {
    let line = |change, text: &str| DiffLine {
        number: None,
        change,
        text: text.to_owned(),
    };
    let edit = Permission {
        title: "Make this edit?".to_owned(),
        subject: vec![
            Part::Exact("src/cart.rs".into()),
            Part::Diff(vec![
                line(Change::Removed, "old"),
                line(Change::Added, "new"),
            ]),
        ],
        ..permission("")
    };
    assert_snapshot!(shown(&edit, "3\nKeep the old name"));
}

#[test]
fn a_mods_question() {
    assert_snapshot!(shown(&question("Run this query?\n\nSELECT 1"), ""));
}

#[test]
fn a_mods_question_that_is_too_long_for_the_screen() {
    assert_snapshot!(shown(
        &question(&String::from_iter((1..=40).map(|n| format!("line {n}\n")))),
        "2"
    ));
}

#[test]
fn trust_in_a_project() {
    assert_snapshot!(shown(
        &Trust(vec![
            Part::line("/shop asks for this:"),
            Part::Exact("+[mods.no-env]".into())
        ]),
        ""
    ));
}

#[test]
fn consent_to_a_mod() {
    let grants = vec![
        Part::line("It can:"),
        Part::Item("reach https://shop.example".into()),
    ];
    assert_snapshot!(shown(
        &Consent {
            name: "radar".to_owned(),
            grants
        },
        ""
    ));
}

#[test]
fn leave_to_build() {
    let body = vec![Part::line("Building runs its code outside the sandbox.")];
    assert_snapshot!(shown(
        &Confirmation {
            title: "Build no-env?".to_owned(),
            body
        },
        ""
    ));
}

#[test]
fn the_models_question() {
    assert_snapshot!(shown(&interview(), "2 "));
}

#[test]
fn a_long_menu() {
    let items = (1..=30)
        .map(|n| MenuItem::new(format!("Session {n}"), format!("{n} h ago")))
        .collect();
    assert_snapshot!(shown(
        &Menu {
            title: "Which?".to_owned(),
            items,
            start: 20,
            ..Menu::default()
        },
        ""
    ));
}

#[test]
fn each_choice_means_what_it_says() {
    assert_eq!(answered(permission("ls"), "\n"), Approval::No(None));
    assert_eq!(answered(permission("ls"), "1\n"), Approval::Once);
    assert_eq!(answered(permission("ls"), "4\n"), Approval::Always);
    assert_eq!(
        answered(permission("ls"), "3\nWait\n"),
        Approval::No(Some("Wait".to_owned()))
    );
    assert_eq!(
        answered(
            Permission {
                always: None,
                ..permission("ls")
            },
            "2\n"
        ),
        Approval::No(None)
    );
    assert_eq!(answered(question("?"), "\n"), None);
    assert_eq!(answered(question("?"), "2\n"), Some(0));
    assert_eq!(
        answered(interview(), " 2 3\nRedis\n").unwrap(),
        "SQLite, PostgreSQL, Redis"
    );
}

#[test]
fn typing_that_runs_into_a_dialog_never_answers_it_and_stays_in_the_draft() {
    let mut rig = Rig::new(60, 24);
    rig.types("step ");
    let mut reply = rig.ask(&permission("ls"));
    for _ in 0..10 {
        rig.wait(300);
        rig.types("1\n");
    }
    assert_eq!(reply.try_recv(), Err(Empty));

    rig.wait(500);
    rig.press(KeyCode::Esc);
    assert!(rig.screen().contains("❯ step 1111111111"));
}

#[test]
fn a_paste_or_a_letter_takes_back_a_choice_and_the_next_enter_is_not_one() {
    for stray in [(|rig| rig.paste("1\n")) as fn(&mut Rig), |rig| {
        rig.types("st")
    }] {
        let mut rig = Rig::new(60, 24);
        let mut reply = rig.ask(&permission("ls"));
        rig.wait(500);
        rig.types("1");
        stray(&mut rig);
        rig.types("\n");
        assert_eq!(reply.try_recv(), Err(Empty));
        assert_eq!(rig.state.dialogs[0].selected, 1);
    }
}

#[test]
fn a_number_that_ends_a_draft_after_a_pause_is_no_choice() {
    let mut rig = Rig::new(60, 24);
    rig.types("take option ");
    let mut reply = rig.ask(&permission("ls"));
    rig.wait(5000);
    rig.types("1\n");
    assert_eq!(reply.try_recv(), Err(Empty));
    assert_eq!(rig.state.draft.text(), "take option 1");
}

#[test]
fn an_enter_that_ends_a_draft_after_a_pause_is_no_answer() {
    let mut rig = Rig::new(60, 24);
    rig.types("use");
    let mut reply = rig.ask(&interview());
    for keys in [" Redis", "\n"] {
        rig.wait(5000);
        rig.types(keys);
    }
    assert_eq!(reply.try_recv(), Err(Empty));
    assert_eq!(rig.state.draft.text(), "use Redis");

    rig.wait(500);
    rig.press(KeyCode::Down);
    rig.types("\n");
    assert_eq!(
        interview().answer(reply.try_recv().ok()).unwrap(),
        "PostgreSQL"
    );
}

#[test]
fn a_number_that_proves_to_begin_a_prompt_goes_to_the_draft() {
    let mut rig = Rig::new(60, 24);
    let _reply = rig.ask(&interview());
    rig.wait(500);
    rig.types("2 more test");
    rig.press(KeyCode::Left);
    rig.press(KeyCode::Delete);
    assert_eq!(rig.state.draft.text(), "2 more tes");
    assert!(rig.state.dialogs[0].ticked.is_empty());
}

#[test]
fn the_keys_for_one_dialog_do_not_answer_the_next() {
    let mut rig = Rig::new(60, 24);
    let (mut first, mut second) = (rig.ask(&permission("one")), rig.ask(&permission("two")));
    rig.wait(5000);
    rig.types("1\n1\n");
    assert!(first.try_recv().is_ok());
    assert_eq!(second.try_recv(), Err(Empty));
}

#[test]
fn nothing_is_approved_before_its_end_has_been_shown() {
    let mut rig = Rig::new(60, 24);
    let mut reply = rig.ask(&question(&format!("SELECT 1{}the end", "\n".repeat(60))));
    rig.wait(500);
    rig.types("2");
    while !rig.screen().contains("the end") {
        rig.types("\n");
        assert_eq!(reply.try_recv(), Err(Empty));
    }
    rig.types("\n");
    assert!(reply.try_recv().is_ok());
}

#[test]
fn nothing_is_approved_in_a_window_too_small_to_show_it() {
    let mut rig = Rig::new(60, 4);
    let mut reply = rig.ask(&question("?"));
    rig.wait(500);
    rig.types("2\n\n\n");
    assert_eq!(reply.try_recv(), Err(Empty));
}

#[test]
fn an_escape_that_was_meant_for_the_turn_interrupts_it_and_the_dialog_is_withdrawn() {
    let mut rig = Rig::new(60, 24);
    rig.send(Update::Busy("Working"));
    let reply = rig.ask(&permission("ls"));
    rig.press(KeyCode::Esc);
    assert_eq!(rig.state.actions, [Action::Interrupt]);
    drop(reply);
    rig.take(Message::Withdrawn);
    assert!(!rig.screen().contains("Run this command?"));
}
