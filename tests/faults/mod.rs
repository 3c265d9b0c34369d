//! What must hold when things go wrong: mods that crash, a process that is killed, a disk that is
//! full, input past a limit, and files from an earlier release.

mod fetch;
mod limits;
mod real;
mod released;
mod resident;
mod soak;

use std::{env, process::Command, thread};

use crate::support::{Run, assert_has};

/// Runs the calling test again in a process of its own, which `launcher` starts, and there runs `test`.
fn alone(launcher: &mut Command, test: impl FnOnce()) {
    const INSIDE: &str = "MODHOST_TEST_IS_ALONE";
    if env::var_os(INSIDE).is_some() {
        return test();
    }
    let ran = launcher
        .arg(env::current_exe().unwrap())
        .args(["--exact", "--nocapture", thread::current().name().unwrap()])
        .env(INSIDE, "1")
        .run()
        .exits(0);
    assert_has(&ran.stdout, " 1 passed");
    print!("{}", ran.stderr);
}
