//! The prompt.

use crossterm::event::KeyCode;

use super::Rig;
use crate::{Action, Call, Entry, Update, state::Effect};

#[test]
fn what_is_typed_ahead_is_sent_one_at_a_time() {
    let mut rig = Rig::starting(60, 24);
    rig.types("one\ntwo\n");
    assert!(rig.submitted().is_empty());
    rig.send(Update::Idle);
    assert_eq!(rig.submitted(), ["one"]);
    rig.send(Update::Idle);
    assert_eq!(rig.submitted(), ["one", "two"]);
}

#[test]
fn a_refused_prompt_comes_back_before_what_waited_and_the_draft() {
    let mut rig = Rig::new(60, 24);
    rig.types("one\ntwo\nthree");
    rig.send(Update::Return("one".to_owned()));
    rig.send(Update::Idle);
    assert_eq!(rig.state.draft.text(), "one\ntwo\nthree");
    assert_eq!(rig.submitted(), ["one"]);
}

#[test]
fn a_prompt_is_never_joined_to_a_shell_command() {
    let mut rig = Rig::new(60, 24);
    rig.types("one\n!ls\nreboot it");
    rig.press(KeyCode::Esc);
    assert_eq!(rig.state.draft.text(), "reboot it");
    assert!(rig.screen().contains("kept in the history:\n  !ls"));
}

#[test]
fn a_paste_is_not_sent_by_its_line_breaks_and_a_long_one_is_sent_whole() {
    let mut rig = Rig::new(60, 24);
    rig.paste("a\r\nb\r");
    rig.paste(&"line\n".repeat(500));
    assert!(rig.submitted().is_empty());
    assert!(rig.screen().contains("  [Paste 1: 500 lines]"));
    rig.types("end\n");
    assert_eq!(
        rig.submitted(),
        [format!("a\nb\n{}end", "line\n".repeat(500))]
    );
}

#[test]
fn a_long_paste_that_would_run_is_not_put_out_of_sight() {
    let mut rig = Rig::new(60, 24);
    rig.paste(&format!("!{}", "echo\n".repeat(50)));
    assert!(rig.screen().contains("a shell command") && !rig.screen().contains("Paste"));
}

#[test]
fn a_walk_through_the_history_keeps_the_draft() {
    let mut rig = Rig::new(60, 24);
    rig.send(Update::History(vec![
        "old".to_owned(),
        "two\nlines".to_owned(),
    ]));
    rig.types("draft");
    (0..5).for_each(|_| rig.press(KeyCode::Up));
    assert_eq!(rig.state.draft.text(), "old");
    (0..5).for_each(|_| rig.press(KeyCode::Down));
    assert_eq!(rig.state.draft.text(), "draft");
}

#[test]
fn a_backslash_before_enter_begins_a_line() {
    let mut rig = Rig::new(60, 24);
    rig.types("one\\\ntwo\n");
    assert_eq!(rig.submitted(), ["one\ntwo"]);
}

#[test]
fn ctrl_c_keeps_the_draft_in_the_history_and_leaves_only_when_pressed_twice() {
    let mut rig = Rig::new(60, 24);
    rig.types("draft");
    rig.control('c');
    assert_eq!(rig.state.actions, [Action::Remember("draft".to_owned())]);
    rig.control('c');
    rig.wait(3000);
    rig.control('c');
    assert_eq!(rig.state.effects, []);
    rig.control('c');
    assert_eq!(rig.state.effects, [Effect::Quit]);
}

#[test]
fn the_files_are_listed_only_when_one_is_named() {
    let mut rig = Rig::new(60, 24);
    rig.types("mail me@example.com about ");
    assert_eq!(rig.state.actions, []);
    rig.types("@mn");
    assert_eq!(rig.state.actions, [Action::ListFiles]);
    rig.send(Update::Files(vec![
        "README".to_owned(),
        "my notes.md".to_owned(),
    ]));
    rig.press(KeyCode::Enter);
    assert_eq!(
        rig.state.draft.text(),
        "mail me@example.com about @\"my notes.md\" "
    );
}

#[test]
fn ctrl_o_shows_all_of_the_last_call() {
    let mut rig = Rig::new(60, 40);
    let output = format!("{}the end", "line\n".repeat(10));
    rig.add(Entry::Call(Call {
        output,
        ..Call::default()
    }));
    assert!(!rig.screen().contains("the end"));
    rig.control('o');
    assert!(rig.screen().contains("the end"));
}
