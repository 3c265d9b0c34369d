//! The TypeScript templates, under Claude Code's test runner and under `tsc`.

use crate::support::{Run, Scratch, assert_has};

#[test]
fn each_template_passes_its_tests_in_claude_code_and_a_strict_type_check() {
    let scratch = Scratch::new();
    let check = |name: &str| scratch.client("tsc").args(["--project", name]).run();
    for name in ["guard", "observer", "tool"] {
        scratch
            .modhost(&["plugin", "new", name, "--lang", "ts", "--template", name])
            .run()
            .exits(0);
        check(name).exits(0);
        let tested = scratch
            .claude("http://127.0.0.1:9")
            .args(["plugin", "test", name])
            .run()
            .exits(0);
        assert_has(&(tested.stdout + &tested.stderr), "(pass)");
    }
    scratch.edit("guard/hooks/register.ts", "e.command", "e.file_path");
    scratch.edit("observer/hooks/register.ts", "$.ui.toast", "$.ui.open");
    assert_has(&check("guard").stdout, "'file_path' does not exist");
    assert_has(&check("observer").stdout, "'open' does not exist");
}
