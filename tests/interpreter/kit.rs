//! `plugin test` on `*.test.ts`.

use super::portable;
use crate::support::{Ran, Run, Scratch, assert_has};

fn test(scratch: &Scratch, arguments: &[&str]) -> Ran {
    scratch.modhost(&["plugin", "test"]).args(arguments).run()
}

fn with_tests(hooks: &str, tests: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.script("m", hooks);
    let import = "import { expect, test } from 'claude-code/testing';";
    scratch.write("m/tests/a.test.ts", format!("{import}{tests}"));
    scratch
}

#[test]
fn the_examples_and_the_conformance_tests_pass() {
    let scratch = Scratch::new();
    for (name, tally) in [
        ("branch-guard", "ok: 7 passed"),
        ("notebook", "ok: 3 passed"),
        ("turn-meter", "ok: 2 passed"),
        ("conformance", "ok: 21 passed"),
    ] {
        assert_has(&test(&scratch, &[&portable(name)]).exits(0).stdout, tally);
    }
}

#[test]
fn each_way_to_fail_names_its_line_and_the_other_tests_still_run() {
    let scratch = with_tests(
        "on('tool.call', async ($, e, next) => { await $.fs.read('/etc/hostname'); return next(e) })",
        "
        test('differs', { timeoutMs: 500 }, async ($, on) => {
          on('tool.call', () => ({ result: 1 }))
          expect(await $.tool.call({ tool: 'Bash' })).toEqual({ result: 2 })
        })
        test('loops', { timeoutMs: 500 }, () => { for (;;) {} })
        test('hangs', { timeoutMs: 500 }, () => new Promise(() => {}))
        test('forgets to await', { timeoutMs: 500 }, () => {
          expect(Promise.resolve(1)).rejects.toBe(1) })
        test('checks in a hook', { timeoutMs: 500 }, async ($, on) => {
          on('fs.read', (_$, e) => expect(e.path).toBe('other'))
          await $.tool.call({ tool: 'Bash' }).catch(() => {}) })
        test('passes', { timeoutMs: 500 }, () => expect(1).toBe(1))",
    );
    scratch.write("m/b.test.ts", "import 'vitest'");
    let report = test(&scratch, &["m", "--junit", "out.xml"]).exits(1).stdout;
    for part in [
        "a.test.ts:4: AssertionError: toEqual failed\n  expected: { result: 2 }\n  received: { result: 1 }",
        "m's tool.call hook was skipped: HooksError: no implementation for fs.read",
        "a.test.ts:6: the test was stopped\n  it used more than its 1s of CPU",
        "a.test.ts:7: AssertionError: the test did not end within 500 ms",
        "a.test.ts:9: AssertionError: expected a promise that rejects",
        "a.test.ts:11: AssertionError: toBe failed",
        "a mod cannot import `vitest`",
        "In a session, a guard whose hook fails refuses the call",
        "failed: 1 passed, 6 failed",
    ] {
        assert_has(&report, part);
    }
    assert_has(&scratch.read("out.xml"), r#"<testcase name="passes" "#);
}

#[test]
fn a_test_may_stand_in_for_what_modhost_lacks_and_is_told_so() {
    let scratch = with_tests(
        "on('command.run', async $ => ({ text: await $.session.model().catch(error => error.message) }))",
        "test('answered', async ($, on) => {
          on('session.model', () => ({ value: 'small' }))
          expect(await $.command.run({ command: 'c' })).toEqual({ text: 'small' })
        })
        test('left open', async $ => expect((await $.command.run({ command: 'c' })).text).toContain('modhost does not support it'))",
    );
    assert_eq!(
        test(&scratch, &["m"]).exits(0).stdout,
        "note: a test uses $.session.model, which modhost lacks\nok: 2 passed\n"
    );
    assert_has(&test(&scratch, &["m", "left"]).stdout, "ok: 1 passed");
    assert_has(
        &test(&scratch, &["m", "zzz"]).exits(2).stderr,
        "no case is named",
    );
}
