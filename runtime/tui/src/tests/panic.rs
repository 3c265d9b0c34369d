//! A panic, in a second copy of this test on a pseudo-terminal.

#[path = "../../../../tests/support/pty.rs"]
#[expect(unused, reason = "the end-to-end tests use the rest")]
mod pty;

use std::{env, process::Command};

use crate::{link, tty::modes};

#[test]
fn a_panic_gives_the_terminal_back_and_is_printed() {
    if env::var_os("IS_COPY").is_some() {
        modes::watch_for_panics(link().0);
        modes::take().unwrap();
        panic!("on\npurpose");
    }
    let mut copy = Command::new(env::current_exe().unwrap());
    copy.args(["--nocapture", "tests::panic"])
        .env("IS_COPY", "1");
    let mut pty = pty::Pty::spawn(&copy, 80, 40);
    pty.shows("\non\npurpose");
    assert!(!pty.end().success());
}
