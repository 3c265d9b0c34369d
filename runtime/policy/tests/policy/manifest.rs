use std::path::Path;
use std::time::Duration;

use modhost_policy::*;
use proptest::prelude::*;

use crate::machine::*;

fn parse(text: &str) -> Result<Manifest, FileError> {
    Manifest::parse(text, Path::new("mod.toml"))
}

#[test]
fn an_error_gives_the_file_the_line_and_the_cure() {
    let text = "name = 'a'\nversion = '1'\nrol = 'guard'\n";
    let expected = "mod.toml:3: unknown key `rol`\n    3 | rol = 'guard'\n  did you mean `role`?";
    assert_eq!(parse(text).unwrap_err().to_string(), expected);
    let from_windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(parse(&from_windows).unwrap_err().to_string(), expected);
}

#[test]
fn each_mistake_is_named_on_its_line() {
    for (rest, part) in [
        ("[limits]\nmemory_mib = 5000", "from 1 to 1024"),
        ("[limits]\ncpu_ms = '5'", "needs an integer"),
        ("[capabilities]\nhttps = []", "did you mean `http`?"),
        ("[capabilities]\nhttp = 'https://a.example'", "needs a list"),
        ("[capabilities]\nhttp = ['a.example']", "not a URL"),
        (
            "[capabilities]\nhttp = ['https://a.*.example']",
            "not a host's name",
        ),
        (
            "[capabilities]\nhttp = ['${options.site}']",
            "unknown option",
        ),
        ("[capabilities]\nhttp = ['${site}']", "${options.NAME}"),
        ("[capabilities]\nui = ['toasts']", "did you mean `toast`?"),
        (
            "[capabilities]\nprocess = ['git status']",
            "a list of words",
        ),
        ("[capabilities]\nprocess = [[]]", "names no program"),
        (
            "[capabilities]\nprocess = [['{}', 'x']]",
            "cannot be a `{}` slot",
        ),
        ("[capabilities]\nprocess = [['./run.sh']]", "cannot be run"),
        (
            "[capabilities]\nprocess = [['git', ['-q']]]",
            "never left out",
        ),
        ("[capabilities]\nprocess = [['git', '{}..{}']]", "only one"),
        (
            "[capabilities]\nread = ['*/../x']",
            "cannot follow a wildcard",
        ),
        ("[capabilities]\nread = ['[a']", "unclosed"),
        (
            "[capabilities]\nenv = ['ANTHROPIC_API_KEY']",
            "key to a model",
        ),
        ("[capabilities]\nenv = ['AWS_*']", "in full"),
        ("[options]\nmode = 'string'", "config's own keys"),
        ("[options]\nx = 'list of strings'", "did you mean `string`?"),
        (
            "[options]\nx = { type = 'string', min = 1 }",
            "has no `min`",
        ),
        (
            "[options]\nx = { type = 'integer', max = 1, default = 2 }",
            "1 or less",
        ),
        ("[options]\nx = \"C:\\Users\"", "single quotes"),
    ] {
        let error = try_spec(rest, "").unwrap_err();
        assert_eq!(error.line(), Some(5), "{error}");
        assert_has(error, part);
    }
}

#[test]
fn a_name_is_safe_as_a_file_name() {
    for name in ["", "../x", "A", "a_b", "a--b", "-a", "a@project", "modhost"] {
        assert_eq!(
            parse(&manifest_text(name, "role = 'guard'"))
                .unwrap_err()
                .line(),
            Some(1)
        );
    }
}

#[test]
fn a_newer_format_is_named_before_its_unknown_keys() {
    assert_has(
        parse("novelty = 1\napi = 2").unwrap_err(),
        "upgrade modhost",
    );
}

#[test]
fn limits_that_are_not_given_keep_their_defaults() {
    let limits = try_spec("[limits]\ncpu_ms = 50\nmemory_mib = 128", "")
        .unwrap()
        .manifest
        .limits;
    let (cpu, memory) = (Duration::from_millis(50), 128 << 20);
    assert_eq!(
        limits,
        Limits {
            cpu,
            memory,
            ..Limits::default()
        }
    );
}

#[test]
fn a_strangers_text_cannot_drive_a_terminal() {
    let spec = try_spec(r#"description = "a\u001b[2J\nb\u202e""#, "").unwrap();
    assert_eq!(spec.manifest.description, r"a\u{1b}[2J b\u{202e}");
    let error = try_spec("\"\\u001b[2J\" = 1", "").unwrap_err().to_string();
    assert!(!error.contains('\x1b'), "{error:?}");
}

#[test]
fn an_interface_is_declared_even_while_its_options_are_unset() {
    let manifest = parse(&manifest_text("a", GUARD)).unwrap();
    assert_eq!(manifest.interfaces(), [Interface::Http].into());
    assert_eq!(manifest.granting_options(), ["site".to_owned()].into());
}

#[test]
fn a_file_that_is_too_large_or_not_text_is_refused() {
    let machine = Machine::new();
    let read = |bytes: &[u8]| Manifest::read(&machine.write("mod.toml", bytes)).unwrap_err();
    assert_has(read(&vec![b'#'; TomlFile::LIMIT + 1]), "limit of 1 MiB");
    assert_has(read(b"\xff\xfen\0"), "save it as UTF-8");
    assert_has(
        Manifest::read(&machine.top).unwrap_err(),
        "not a regular file",
    );
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_mangled_manifest_is_read_or_blamed_on_a_line(at in 0..150usize, cut in 0..9usize, text in r#"[\[\]{}$*."'=é\n a]{0,4}"#) {
        let mut manifest = manifest_text("a", GUARD);
        manifest.replace_range(at..at + cut, &text);
        if let Err(error) = parse(&manifest) {
            prop_assert!(error.line().is_some_and(|line| line <= manifest.lines().count()), "{error}");
        }
    }
}
