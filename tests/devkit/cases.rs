//! `plugin test`.

use std::fs;

use crate::support::{Puppet, Ran, Run, Scratch, assert_has};

const GRANTS: &str = r#"
http = ["https://shop.example"]
process = [["git", "log"], ["git", "status"]]
read = ["docs/**"]
write = ["docs/**"]
env = ["TEAM"]
ui = ["status", "band", "toast", "notify", "ask"]
tools = ["divide"]
commands = ["shout"]
rewrite = true
context = true"#;

fn with_cases(cases: &str) -> Scratch {
    let scratch = Scratch::new();
    Puppet::guard("p").grant(GRANTS).save(&scratch, ".");
    scratch.write("tests/a.toml", cases);
    scratch
}

fn test(scratch: &Scratch, arguments: &[&str]) -> Ran {
    scratch
        .modhost(&["plugin", "test", "."])
        .args(arguments)
        .run()
}

#[test]
fn each_part_of_the_format_works_and_touches_nothing_real() {
    let scratch = with_cases(include_str!("puppet.toml"));
    scratch.configure("not a config");
    scratch.write(
        ".claude/settings.json",
        r#"{"permissions": {"deny": ["Read"]}}"#,
    );
    scratch.fake("git");
    assert_eq!(test(&scratch, &[]).exits(0).stdout, "ok: 14 passed\n");
    assert_eq!(scratch.calls(), "");
    assert!(!scratch.project.join("docs").exists() && !scratch.modhost_home.join("data").exists());
}

#[test]
fn a_failure_shows_its_line_and_expected_against_actual() {
    let scratch = with_cases(
        "allow = ['ls']\n[[case]]\nname = 'a <b> & c'\nbash = 'ls'\ninput.p = [{ deny = 'Not now.' }]\nexpect.allow = true\n",
    );
    let expected = "FAILED a <b> & c
./tests/a.toml:6: verdict is not as expected
  expected: \"allow\"
    actual: \"deny scripted\" (Not now.)

failed: 1 passed, 1 failed
";
    assert_eq!(
        test(&scratch, &["--junit", "report.xml"]).exits(1).stdout,
        expected
    );
    let junit = scratch.read("report.xml");
    assert_has(
        &junit,
        r#"<testsuite name="./tests/a.toml" tests="2" failures="1">"#,
    );
    assert_has(&junit, r#"<testcase name="a &lt;b&gt; &amp; c""#);
    assert_has(
        &junit,
        r#"<failure message="./tests/a.toml:6: verdict is not as expected">"#,
    );

    assert_eq!(test(&scratch, &["allow"]).exits(0).stdout, "ok: 1 passed\n");
    assert_has(
        &test(&scratch, &["nothing"]).exits(2).stderr,
        "no case is named `nothing`",
    );
}

#[test]
fn an_unscripted_call_fails_the_case_until_the_lines_that_it_prints_are_added() {
    let case = r#"[[case]]
bash = "ls"
input.p = [{ run.argv = ["git", "log"] }, { fetch.url = "https://shop.example/?a=1" }, { read = "docs/é's.md" }, { env = "TEAM" }, { confirm = "Go?" }]
expect.allow = true
"#;
    let scratch = with_cases(case);
    let said = test(&scratch, &[]).exits(1).stdout;
    let lines: Vec<_> = said
        .lines()
        .filter(|line| line.starts_with("    "))
        .collect();
    assert_eq!(lines.len(), 5, "{said}");
    scratch.write("tests/a.toml", case.to_owned() + &lines.join("\n"));
    test(&scratch, &[]).exits(0);
}

#[test]
fn a_fault_fails_a_case_whose_expectations_hold() {
    for (step, fault) in [
        ("input.p = ['panic']\nexpect.ran = false", "on purpose"),
        (
            "input.p = [{ after = [500, 'fail'] }]\nwait = '1s'\nexpect.allow = true",
            "(in timer)",
        ),
        (
            "options.script = '{\"register\": \"fail\"}'\nexpect.toasts = []",
            "did not load",
        ),
    ] {
        let said = test(&with_cases(&format!("[[case]]\nbash = 'ls'\n{step}")), &[])
            .exits(1)
            .stdout;
        assert_has(&said, "the mod had a fault");
        assert_has(&said, fault);
    }
}

#[test]
fn a_crash_in_a_mods_tool_is_a_fault_and_not_just_the_tools_error() {
    let scratch = Scratch::workshop();
    scratch
        .plugin(&["new", "mine", "--template", "tool"])
        .run()
        .exits(0);
    scratch.edit(
        "mine/src/lib.rs",
        "    let arguments",
        "    assert!(wanted.file.is_empty());\n    let arguments",
    );
    scratch.write(
        "mine/tests/cases.toml",
        "[[case]]\ntool = 'last_change'\ninput.file = 'a'\nexpect.result.status = 'failed'",
    );
    assert_has(
        &scratch.plugin(&["test", "mine"]).run().exits(1).stdout,
        "the mod had a fault: crashed",
    );
}

#[test]
fn no_case_or_a_mistaken_one_is_an_error() {
    let scratch = with_cases("# none yet");
    assert_has(&test(&scratch, &[]).exits(2).stderr, "has no case");
    scratch.write("tests/a.toml", "\nalow = ['ls']");
    assert_has(
        &test(&scratch, &[]).exits(2).stderr,
        "a.toml:2: unknown key `alow`",
    );
    fs::remove_dir_all(scratch.project.join("tests")).unwrap();
    assert_has(&test(&scratch, &[]).exits(2).stderr, "there are no tests");
}
