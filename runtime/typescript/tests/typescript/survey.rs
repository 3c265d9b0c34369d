//! What is seen in a mod's source.

use modhost_policy::Role;

use crate::desk::{Desk, MODULE, PLUGIN};

/// The proposal for a hook that does this, after its role, on one line.
#[track_caller]
fn proposes(code: &str, expected: &str) {
    let desk = Desk::with(&format!(
        "on('turn.start', async ($, e, next) => {{ {code} }})"
    ));
    desk.write(
        PLUGIN,
        r#"{"name": "m", "userConfig": {"server": {"type": "string", "default": ""}}}"#,
    );
    assert_eq!(grants(&desk), expected, "{code}");
}

fn grants(desk: &Desk) -> String {
    let mut table: toml::Table = desk.script().proposal().parse().unwrap();
    table.remove("role");
    let lines: Vec<_> = table
        .iter()
        .map(|(key, value)| format!("{key} = {value}"))
        .collect();
    lines.join("; ").replace('"', "'")
}

#[test]
fn a_command_line_is_granted_word_by_word() {
    let run = |argv: &str, expected: &str| {
        proposes(
            &format!("$.process.run({argv})"),
            &format!("process = [{expected}]"),
        )
    };
    run("['git', 'status']", "['git', 'status']");
    run(
        "['git', 'log', `--since=${e.a}`, e.b]",
        "['git', 'log', '--since={}', '{}']",
    );
    run(
        "['git', e.a ? 'diff' : 'show']",
        "['git', 'diff'], ['git', 'show']",
    );
    run("['ls', ...(e.a ? ['-a'] : [])]", "['ls'], ['ls', '-a']");
    run("['ls', e.a ? '-l' : e.b]", "['ls', '-l'], ['ls', '{}']");
    run("['find', '{}', '${x}']", "['find', '{{}}', '$${x}']");
    run("['ping', options.server]", "['ping', '${options.server}']");
    proposes(
        "const run = (name, ...rest) => $.process.run([name, ...rest]); run('git', 'status'); run('gh', 'pr', 'list')",
        "process = [['gh', 'pr', 'list'], ['git', 'status']]",
    );
    proposes(
        "$.process.run([e.program]); $.process.run(['sh', ...e.rest]); $.process.run(['./x'])",
        "",
    );
}

#[test]
fn hosts_paths_and_names_are_as_narrow_as_can_be_seen() {
    for (code, expected) in [
        (
            "$.http.fetch(`https://a.example/v1/${e.id}`)",
            "http = ['https://a.example']",
        ),
        (
            "$.http.fetch(`https://${e.team}.a.example/`)",
            "http = ['https://*.a.example']",
        ),
        (
            "$.http.fetch(`${options.server}/x`)",
            "http = ['${options.server}']",
        ),
        (
            "$.http.fetch(e.url); $.http.fetch('https://a.example' + e.rest); $.http.fetch(`https://${e.host}/`)",
            "",
        ),
        (
            "$.fs.read(`${await $.session.cwd()}/a[1].md`)",
            r"read = ['a\[1\].md']",
        ),
        ("$.fs.list('docs'); $.fs.exists(e.path)", "read = ['**']"),
        (
            "$.fs.write(`${(await $.env.get('HOME')) ?? '/'}/.m/${e.id}.json`, '')",
            "env = ['HOME']; write = ['~/.m/*.json']",
        ),
        (
            "$.fs.write(e.path, ''); $.fs.read(`${await $.env.get('OPENAI_API_KEY')}/x`)",
            "",
        ),
        (
            "$.fs.write(`${e.a}/${e.b}`, ''); $.fs.write(`${e.a}.log`, ''); $.fs.write(`/${e.a}`, '')",
            "",
        ),
        (
            "$.fs.write(`${await $.env.get('HOME')}/${e.a}`, '')",
            "env = ['HOME']",
        ),
        (
            "for (const name of ['A', 'b']) $.command.register({ name })",
            "commands = ['a', 'b']",
        ),
        (
            "const { ui: { toast } } = $; toast('x'); $.clock.after(1, () => $.ui.status('y'))",
            "ui = ['status', 'toast']",
        ),
        (
            "$.fs.list('docs'); $.fs.read('docs/a.md'); $.fs.read(`docs/${e.a}`)",
            "read = ['docs/**']",
        ),
        (
            "$.fs.list('docs'); $.fs.read('~/a'); $.fs.read(`${e.a}/a`); $.fs.read('b/a')",
            "read = ['**/a', 'docs/*', '~/a']",
        ),
        (
            "(async () => {})().catch(() => $.ui.toast('x'))",
            "ui = ['toast']",
        ),
        ("const never = () => $.ui.toast('x')", ""),
    ] {
        proposes(code, expected);
    }
}

#[test]
fn on_and_the_api_are_followed_through_other_files_objects_and_classes() {
    let desk = Desk::with("");
    desk.write(MODULE, "import * as parts from './parts'\nexport const register = on => Object.values(parts).forEach(part => part(on))");
    desk.write(
        "m/hooks/parts.ts",
        "export { default as first } from './first'\nexport * from './second'",
    );
    desk.write(
        "m/hooks/names.json",
        r#"{"event": "session.start", "hosts": ["a.example"]}"#,
    );
    desk.write(
        "m/hooks/first.ts",
        "import names from './names.json'
        class Client { constructor(private host) {} get(at) { return this.host.http.fetch(`https://${at}/`) } }
        export default listen => listen(names.event, host => names.hosts.map(at => new Client(host).get(at)))",
    );
    desk.write(
        "m/hooks/second.ts",
        "let kept
        const wrap = hook => (...all) => hook(...all)
        export function second(on) {
          on('turn.complete', () => kept.run(['make']))
          on('turn.start', wrap(api => { kept = { run: argv => api.process.run(argv) } }))
        }",
    );
    assert_eq!(
        grants(&desk),
        "http = ['https://a.example']; process = [['make']]"
    );
    assert_eq!(desk.script().survey().role(), Role::Observer);
}

#[test]
fn a_hook_is_an_observers_only_if_it_is_seen_to_hold_nothing_back() {
    use Role::{Guard, Observer};
    let own = "on('session.start', $ => $.tool.register({ name: 't' }));";
    for (code, role, expected) in [
        (
            "on('tool.call', async ($, e, next) => { const r = await next(e); return r })",
            Observer,
            "",
        ),
        (
            "on('tool.call', ($, e, next) => next(e).then(r => ({ ...r, context: ['a'] })))",
            Observer,
            "context = true",
        ),
        (
            "on('tool.call', ($, e, next) => next({ ...e, command: 'ls' }))",
            Observer,
            "rewrite = true",
        ),
        (
            "on('prompt.submit', ($, e, next) => next({ ...e, context: ['a'] }))",
            Observer,
            "context = true",
        ),
        (
            "on('classic.Stop', () => ({ block: 'go on' }))",
            Observer,
            "context = true",
        ),
        (
            "on('tool.check', () => ({ decision: 'allow' }))",
            Observer,
            "",
        ),
        (
            "on('classic.PermissionRequest', ($, e, next) => next(e))",
            Observer,
            "",
        ),
        (
            &format!(
                "{own} on('tool.call', {{ tool: `mcp__m__t` }}, ($, e) => e.a ? {{ deny: 'x' }} : {{ result: 1 }})"
            ),
            Observer,
            "tools = ['t']",
        ),
        (
            "on('tool.call', ($, e, next) => e.a ? { deny: 'x' } : next(e))",
            Guard,
            "",
        ),
        (
            "on('tool.call', ($, e, next) => next(e)).catch(() => ({ deny: 'x' }))",
            Guard,
            "",
        ),
        ("on('tool.*', ($, e) => JSON.parse(e.a))", Guard, ""),
        ("on('tool.call', ($, e) => ({ [e.key]: 'x' }))", Guard, ""),
        (
            "on('tool.call', async ($, e, next) => ({ ...(await next(e)), result: 'masked' }))",
            Guard,
            "replace = true",
        ),
        (
            "on('tool.check', ($, e) => ({ decision: e.a ? 'ask' : 'allow' }))",
            Guard,
            "",
        ),
        ("on('prompt.submit', () => ({ drop: 'x' }))", Guard, ""),
        ("on('fs.write', () => ({ deny: 'x' }))", Guard, ""),
        ("on(JSON.parse('1'), () => {})", Guard, ""),
        ("new Map().set('a', on)", Guard, ""),
    ] {
        let desk = Desk::with(code);
        assert_eq!(
            (desk.script().survey().role(), &*grants(&desk)),
            (role, expected),
            "{code}"
        );
    }
}

#[test]
fn a_module_with_no_register_is_taken_for_a_guard_that_was_cut_short() {
    let desk = Desk::with("");
    assert_eq!(desk.script().survey().role(), Role::Observer);
    desk.write(MODULE, "");
    assert_eq!(desk.script().survey().role(), Role::Guard);
}

#[test]
fn what_modhost_lacks_is_listed_by_line_and_gets_no_grant() {
    let desk = Desk::with("");
    desk.write(
        "m/hooks/hooks.json",
        "{\"modules\": [\"./view.tsx\"],\n\"hooks\": {\"Stop\": []}}",
    );
    desk.write(
        "m/hooks/view.tsx",
        "export const register = on => {
          on('turn.step', $ => $.process.run(['never']))
          on('ui.render', { component: 'Pane' }, ($, e) => {
            const { Button, Select } = $.ui.resolve(e)
            return <Button onPress={() => $.ui.open({})} />
          })
          on('turn.complete', async $ => {
            await $.session.usage()
            if (typeof Temporal !== 'undefined') $.session.usage()
          })
        }",
    );
    let lacks = desk.script().lacks();
    let lacks = lacks
        .iter()
        .flat_map(|(lack, places)| places.iter().map(move |place| format!("{place} {lack}")));
    let expected = [
        "hooks/view.tsx:2 the event turn.step: the hook never runs",
        "hooks/view.tsx:3 the render site Pane: the hook never runs",
        "hooks/view.tsx:8 $.session.usage: the call throws",
        "hooks/view.tsx:9 $.session.usage: the call throws",
        "hooks/view.tsx:5 $.ui.open: the call throws",
        "hooks/view.tsx:5 the element Button: drawing it throws",
        "hooks/hooks.json:2 a plugin's settings hooks for Stop: they never run",
    ];
    assert_eq!(Vec::from_iter(lacks), expected);
    assert_eq!(grants(&desk), "");
}

#[test]
fn a_refusal_by_a_key_that_refuses_nothing_is_listed() {
    for key in ["block", "hookSpecificOutput", "preventContinuation"] {
        let desk = Desk::with(&format!(
            "on('classic.PreToolUse', () => ({{ {key}: 'no' }}))"
        ));
        let lacks = Vec::from_iter(desk.script().lacks().keys().map(ToString::to_string));
        assert_eq!(
            lacks,
            [format!("`{key}` at classic.PreToolUse: it has no effect")]
        );
    }
}
