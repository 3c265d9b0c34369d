//! From a folder to a program.

use std::os::unix::fs::symlink;

use modhost_policy::{Package, Scripts, Wasm};
use modhost_typescript::{TypeScript, add_module};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::json;

use crate::desk::{Desk, MODULE, PLUGIN, assert_has};

#[test]
fn types_and_jsx_are_stripped_and_each_line_knows_its_source() {
    let desk = Desk::with("");
    desk.write("m/hooks/hooks.json", r#"{"modules": ["./view.tsx"]}"#);
    let source = "import type { On } from 'claude-code'\nimport { Shape } from '../types'\n\n\
        interface Unused { a: number }\nenum Tone { Red }\n// a comment\n\
        export const register = (on: On, s: Shape) => {\n  const text = `a\nb`\n\n  return <><Text bold>{marker}</Text></>\n}";
    desk.write("m/hooks/view.tsx", source);
    let script = desk.script();
    let module = &script.program.modules["hooks/view.tsx"];
    assert!(module.imports.is_empty() && !module.code.contains("import"));
    assert_has(
        &module.code,
        "h(Fragment, null, h(Text, { bold: true }, marker))",
    );
    assert_eq!(module.lines.len(), module.code.lines().count());
    let line_of = |text| {
        module.lines[module
            .code
            .lines()
            .position(|line| line.contains(text))
            .unwrap()]
    };
    assert_eq!(
        ["Tone", "register", "b`", "marker"].map(line_of),
        [5, 7, 9, 11]
    );
}

#[test]
fn imports_are_found_in_each_way_that_they_are_written() {
    let desk = Desk::with("");
    let found = [
        ("./a", "hooks/a.ts"),
        ("./b.js", "hooks/b.ts"),
        ("./c.ts", "hooks/c.ts"),
        ("./d", "hooks/d/index.tsx"),
        ("../lib/é f.mjs", "lib/é f.mjs"),
        ("./g.json", "hooks/g.json"),
        ("..", "index.js"),
    ];
    let mut module = String::from("import { atom } from 'claude-code'; atom()\n");
    for (name, path) in found {
        desk.write(&format!("m/{path}"), "[1]");
        module += &format!("import '{name}'\n");
    }
    desk.write(MODULE, module);
    desk.write("m/hooks/a.ts", "export * from './register'");
    let script = desk.script();
    let imports = &script.program.modules["hooks/register.ts"].imports;
    assert_eq!(
        *imports,
        found
            .map(|(name, path)| (name.to_owned(), path.to_owned()))
            .into()
    );
    assert_eq!(
        script.program.modules["hooks/g.json"].code,
        "export default [1];"
    );

    desk.write(
        "m/tests/a.test.ts",
        "import 'claude-code/testing'; import './help'",
    );
    desk.write("m/tests/help.ts", "");
    let mut program = script.program.clone();
    add_module(&mut program, &desk.folder(), "./tests/a.test.ts").unwrap();
    assert_eq!(program.modules.len(), script.program.modules.len() + 2);
}

#[test]
fn nothing_outside_the_folder_is_read() {
    let desk = Desk::with("");
    desk.write("secret.ts", "hunter2 hunter2");
    symlink("../../secret.ts", desk.folder().join("hooks/link.ts")).unwrap();
    symlink("../..", desk.folder().join("hooks/up")).unwrap();
    let absolute = desk.project.join("secret.ts").display().to_string();
    for (name, problem) in [
        ("../../secret", "is outside the mod's folder"),
        ("../../m/../secret", "is outside the mod's folder"),
        ("./link", "links to a file outside"),
        ("./up/secret", "links to a file outside"),
        (&absolute, "a mod cannot import"),
        ("node:fs", "a mod cannot import `node:fs`"),
    ] {
        desk.write(MODULE, format!("import '{name}'"));
        assert_has(desk.error(), problem);
        assert!(!desk.error().contains("hunter2"));
    }
}

#[test]
fn an_error_names_the_file_and_the_line() {
    for (file, text, expected) in [
        (MODULE, "const a = 1\n\nconst b = = 2", "register.ts:3: "),
        (
            MODULE,
            "let a\nlet a",
            "register.ts:2: Identifier `a` has already been declared",
        ),
        (
            MODULE,
            "\nimport './gone'",
            "register.ts:2: there is no file `./gone`",
        ),
        (
            "m/hooks/hooks.json",
            "{\n\"modules\": [\"./x.ts\"]}",
            "hooks.json:2: there is no file",
        ),
        (
            "m/hooks/hooks.json",
            "{\n\"module\": []}",
            "did you mean `modules`?",
        ),
        ("m/hooks/hooks.json", "{\"hooks\": {}}", "names no module"),
        (
            PLUGIN,
            "{\n\"name\": \"m\",\n}",
            "plugin.json:3: trailing comma",
        ),
        (PLUGIN, "{}", "the mod has no name"),
        (
            PLUGIN,
            r#"{"name": "m", "userConfig": {"a": {"type": "number", "default": "5"}}}"#,
            "plugin.json: `default` needs a finite number",
        ),
        (
            "m/mod.toml",
            "\nrol = 'guard'",
            "mod.toml:2: unknown key `rol`",
        ),
        ("m/mod.toml", "", "`role` is missing"),
    ] {
        let desk = Desk::with("");
        desk.write(file, text);
        assert_has(desk.error(), expected);
    }
}

#[test]
fn a_file_that_nests_without_end_is_refused_and_overflows_nothing() {
    let desk = Desk::with("");
    for opener in [
        "(", "[", "{", "!", "a=>", "a+", "a.", "(')',", "`${", "if(a)", "new ", "f(",
    ] {
        desk.write(MODULE, format!("{}a", opener.repeat(20_000)));
        assert_has(desk.error(), "register.ts");
    }
    desk.write(
        MODULE,
        format!("x = {}{}", "[".repeat(2000), "]".repeat(2000)),
    );
    assert_has(desk.error(), "nests more than 1000 levels");
    for opener in ["a<", "(a="] {
        desk.write(MODULE, opener.repeat(20_000));
        assert_has(desk.error(), "more than 500 brackets are open");
    }
    desk.write(MODULE, "(".repeat(1 << 20));
    assert_has(desk.error(), "words and signs");
    desk.write(MODULE, " ".repeat(3 << 20));
    assert_has(desk.error(), "larger than the limit of 2 MiB");
    desk.write(MODULE, "import './deep.json'");
    desk.write(
        "m/hooks/deep.json",
        "[".repeat(100_000) + &"]".repeat(100_000),
    );
    assert_has(desk.error(), "recursion limit");
    desk.edit(&format!("return {}1{}", "[".repeat(900), "]".repeat(900)));
    assert!(!desk.script().survey().is_partial);
}

#[test]
fn a_mod_saved_on_windows_is_the_same_mod() {
    let desk = Desk::with("on('turn.start',\n($, e, next) => next(e))");
    let digest = || {
        desk.typescript
            .open(&desk.folder())
            .unwrap()
            .pack()
            .unwrap()
            .digest()
    };
    let clean = digest();
    for file in [MODULE, PLUGIN, "m/hooks/hooks.json"] {
        let text = std::fs::read_to_string(desk.project.join(file)).unwrap();
        desk.write(file, format!("\u{feff}{}", text.replace('\n', "\r\n")));
    }
    assert_eq!(digest(), clean);
    desk.edit("");
    assert_ne!(digest(), clean);
}

#[test]
fn options_are_typed_and_reach_the_mod_as_they_do_in_the_original() {
    let desk = Desk::with("");
    let options = json!({
        "mode": {"type": "string", "options": ["warn", "block"], "default": "warn"},
        "limit": {"type": "number", "min": 1, "default": 5},
        "paths": {"type": "string", "multiple": true},
        "quiet": {"type": "boolean"},
    });
    desk.write(
        PLUGIN,
        json!({"name": "My_Mod", "userConfig": options}).to_string(),
    );
    assert_eq!(desk.typescript.name(&desk.folder()).unwrap(), "my-mod");
    desk.configure("option_mode = 'block'\npaths = ['a']");
    let launch = desk.ready().options;
    assert_eq!(
        launch["options"],
        json!({"mode": "block", "limit": 5.0, "paths": ["a"], "quiet": ""})
    );
    assert_eq!(launch["program"]["name"], "My_Mod");
    desk.configure("limit = 0");
    assert_has(
        desk.unavailable().cure,
        "config.toml:3: `limit` is too small",
    );
}

#[test]
fn a_packed_mod_holds_its_source_and_no_interpreter() {
    let desk = Desk::with("on('turn.start', ($, e, next) => next(e))");
    desk.write("m/mod.toml", "role = 'observer'");
    desk.write("m/notes.md", "private");
    let packed = desk
        .typescript
        .open(&desk.folder())
        .unwrap()
        .pack()
        .unwrap();
    let text = String::from_utf8_lossy(packed.bytes()).into_owned();
    assert!(text.len() < 1000 && !text.contains("private") && !text.contains("interpreter"));

    let elsewhere = TypeScript::new(Wasm::new(Vec::new()));
    let unpack = |bytes: Vec<u8>| {
        elsewhere.script(&Package::unpack(Wasm::new(bytes), "m.wasm".as_ref()).unwrap())
    };
    assert_eq!(
        unpack(packed.bytes().into()).unwrap().unwrap().program,
        desk.script().program
    );
    let mut newer = packed.bytes().to_vec();
    let version = newer
        .windows(3)
        .position(|bytes| bytes == b"\x01{\"")
        .unwrap();
    newer[version] = 2;
    assert_has(unpack(newer).unwrap_err(), "a newer modhost");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_nest_of_expressions_is_read_to_its_end(picks in prop::collection::vec(0..FORMS.len(), 1..12)) {
        let nest = picks.iter().fold("a".to_owned(), |inner, pick| FORMS[*pick].replace('@', &inner));
        let desk = Desk::with(&format!("let a = 'x'; const f = (...b) => f(b, a = [...b, a + a]); on('turn.start', async $ => {nest})"));
        let script = desk.script();
        prop_assert!(script.survey().hooks.contains_key("turn.start"));
        prop_assert!(script.proposal().parse::<toml::Table>().is_ok());
    }
}

const FORMS: [&str; 12] = [
    "f(@)",
    "[...(@), a]",
    "({ ...(@), k: a })",
    "`${@}/x`",
    "(a = @)",
    "(@)?.k",
    "$.process.run(['git', @])",
    "$.fs.read(@)",
    "$.http.fetch('https://' + (@))",
    "[@].map(f).join(a)",
    "(({ k = a }) => k)(@)",
    "new (class { constructor(k) { this.k = k } })(@)",
];
