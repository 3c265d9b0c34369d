//! Completions and man pages.

use crate::support::{Run, Scratch, assert_has};

#[test]
fn bash_completes_a_subcommand() {
    let scratch = Scratch::new();
    let script = scratch.modhost(&["completions", "bash"]).run().exits(0);
    let typing = "COMP_WORDS=(modhost plugin val) COMP_CWORD=2; _modhost modhost val plugin; echo $COMPREPLY";
    let completed = scratch.program("bash").feed(script.stdout + typing);
    assert_eq!(completed.exits(0).stdout, "validate\n");
}

#[test]
fn each_command_that_people_call_has_a_man_page() {
    let scratch = Scratch::new();
    scratch.modhost(&["man-pages", "."]).run().exits(0);
    assert_has(&scratch.read("modhost.1"), "Sandboxed mods");
    assert_has(&scratch.read("modhost-plugin-test.1"), "SYNOPSIS");
    assert!(!scratch.project.join("modhost-resident.1").exists());
}
