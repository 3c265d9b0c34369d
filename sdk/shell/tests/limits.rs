//! No line, however odd, deep or long, makes the reader panic, hang or overflow a mod's stack.

use modhost_shell::Dialect::{Bash, PowerShell};
use modhost_shell::{ReadError, Word, read, read_or_guess};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const PIECES: &[&str] = &[
    " ",
    " ",
    " ",
    "\n",
    "\r\n",
    "\t",
    ";",
    ";;",
    "&",
    "&&",
    "|",
    "||",
    "(",
    ")",
    "{ ",
    " }",
    "{",
    "}",
    "[[ ",
    " ]]",
    "((",
    "))",
    "'",
    "\"",
    "`",
    "\\",
    "$",
    "$(",
    "${",
    "$'",
    "$[",
    "]",
    "<(",
    "<",
    ">",
    ">&",
    "2",
    "<<E",
    "<<'E'",
    "<<<",
    "\nE\n",
    "#",
    "<#",
    "#>",
    "@",
    "@(",
    "@{",
    "@'\n",
    "\n'@",
    "@\"\n",
    "\n\"@",
    ",",
    ".",
    "=",
    "+=",
    "x",
    "$x",
    "$@",
    "$1",
    "é",
    "“",
    "\u{fffc}",
    "%",
    "*",
    "-",
    "--",
    "-c ",
    "-I",
    "~",
    "/",
    "if ",
    "then ",
    "elif ",
    "else ",
    "fi",
    "for x in ",
    "do ",
    "done",
    "while ",
    "case x in ",
    "esac",
    "f() ",
    "f ",
    "function ",
    "foreach ",
    "return ",
    "time ",
    "! ",
    "echo ",
    "printf ",
    "cat ",
    "cd ",
    "shift ",
    "eval ",
    "sh ",
    "ssh ",
    "sudo ",
    "env -S",
    "xargs ",
    "find -exec ",
    "parallel ",
    "docker run ",
    "git ",
    "pwsh ",
    "cmd /c ",
    "start ",
    "wsl ",
    "iex ",
    "tmux send ",
    "retry ",
    "alias x=",
    " -replace ",
];

/// Runs `test` on the stack that a mod has.
fn on_a_mods_stack(test: fn()) {
    let thread = std::thread::Builder::new().stack_size(1 << 20).spawn(test);
    assert!(thread.is_ok_and(|thread| thread.join().is_ok()));
}

proptest! {
    #![proptest_config(Config { cases: 5000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_guess_is_the_reading_wherever_there_is_one(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..14)) {
        let line = pieces.concat();
        for dialect in [Bash, PowerShell] {
            let guess = read_or_guess(&line, dialect);
            prop_assert!(read(&line, dialect).ok().is_none_or(|commands| commands == guess));
        }
    }

    #[test]
    fn quoted_words_come_back_unchanged_through_any_number_of_shells(words in prop::collection::vec("[ -~é\n]{0,8}", 0..4), shells in 0..4) {
        let quote = |text: &str| format!("'{}'", text.replace('\'', r"'\''"));
        let line = words.iter().fold("x".to_owned(), |line, word| format!("{line} {}", quote(word)));
        let line = (0..shells).fold(line, |line, _| format!("ssh host {}", quote(&line)));
        let commands = read(&line, Bash)?;
        prop_assert_eq!(commands.len(), 1);
        prop_assert_eq!(commands[0].args.iter().map(Word::text).collect::<Vec<_>>(), words);
    }
}

#[test]
fn any_piece_may_be_repeated() {
    on_a_mods_stack(|| {
        let more = [
            "x && ",
            "x | ",
            "{ x; ",
            "x=(",
            "$((",
            "\"$(",
            "$x = ",
            "f() { ",
            "if x; then x; el",
            "cat <<E\n$(",
            "@{x=",
        ];
        for piece in PIECES.iter().chain(&more) {
            for dialect in [Bash, PowerShell] {
                let line = piece.repeat(1500) + "\nterraform destroy";
                let unread = read_or_guess(&line, dialect)
                    .last()
                    .is_some_and(|command| command.unread);
                assert_eq!(
                    unread,
                    matches!(
                        read(&line, dialect),
                        Err(ReadError::TooDeep | ReadError::TooLong)
                    ),
                    "{piece}"
                );
            }
        }
    });
}

#[test]
fn the_deepest_and_longest_lines_that_are_allowed_fit_the_stack() {
    on_a_mods_stack(|| {
        let chain = "x && ".repeat(960) + "x";
        for (open, close) in [("{ ", "; }"), ("x \"$(", ")\""), ("if x; then ", "; fi")] {
            let nested = format!("{}{chain}{}", open.repeat(15), close.repeat(15));
            assert!(
                read(&nested, Bash).is_ok_and(|commands| commands.len() > 960),
                "{open}"
            );
            // Each `eval` starts a parser afresh, on top of the walk so far.
            let deepest = format!("{}{chain}{}", open.repeat(32), close.repeat(32));
            let line = format!("s='{deepest}'; {}eval \"$s\"", "command ".repeat(60));
            assert!(
                matches!(read(&line, Bash), Ok(_) | Err(ReadError::TooDeep)),
                "{open}"
            );
        }
    });
}

#[test]
fn a_line_that_multiplies_its_work_is_too_long_and_matches_everything() {
    let doubling_text = format!("x=aaaaaaaa; {}", "x=$x$x; ".repeat(60));
    let doubling_calls: String = (0..30)
        .map(|n| format!("f{n}() {{ f{0}; f{0}; }}; ", n + 1))
        .collect();
    for line in [doubling_text, doubling_calls + "f0", "x".repeat(5 << 20)] {
        assert_eq!(read(&line, Bash).err(), Some(ReadError::TooLong));
        assert!(
            read_or_guess(&line, Bash)
                .iter()
                .any(|command| command.is(["terraform", "destroy"]))
        );
    }
}

#[test]
fn a_megabyte_of_text_and_thousands_of_commands_are_read_in_full() {
    let text = "some words (and) 'quotes' in $a line\n".repeat(30_000);
    let script = "cp -r some/folder another/folder\n".repeat(5000);
    for start in [
        format!("cat <<'E'\n{text}E"),
        format!("cat <<E\n{text}E"),
        format!("echo {}", "word ".repeat(50_000)),
        script,
    ] {
        let commands = read(&format!("{start}\nterraform destroy"), Bash).unwrap();
        assert_eq!(commands.last().unwrap().program, "terraform");
    }
}
