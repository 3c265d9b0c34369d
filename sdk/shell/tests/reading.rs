//! What the reader finds in a line, one behaviour a test.

use modhost_shell::Dialect::{Bash, PowerShell};
use modhost_shell::{
    Access, Command, Dialect, Folder, Link, Options, ReadError, Word, read, read_or_guess,
};

fn commands(line: &str, dialect: Dialect) -> Vec<Command> {
    read(line, dialect).unwrap_or_else(|error| panic!("{line}: {error}"))
}

fn last(line: &str) -> Command {
    commands(line, Bash)
        .pop()
        .unwrap_or_else(|| panic!("{line} runs nothing"))
}

/// Checks each line against its commands, shown between `; `. A word with a space in it is in `<>`.
fn check(dialect: Dialect, cases: &[(&str, &str)]) {
    let show = |command: &Command| {
        let program = Word::from(command.program.as_str());
        let word = |word: &Word| match word.to_string() {
            text if text.is_empty() || text.contains(char::is_whitespace) => format!("<{text}>"),
            text => text,
        };
        [&program]
            .into_iter()
            .chain(&command.args)
            .map(word)
            .collect::<Vec<_>>()
            .join(" ")
    };
    let mut wrong = Vec::new();
    for (line, expected) in cases {
        let found = read(line, dialect).map(|all| {
            all.iter()
                .filter(|c| !c.program.is_empty())
                .map(show)
                .collect::<Vec<_>>()
                .join("; ")
        });
        if found.as_deref() != Ok(expected) {
            wrong.push(format!(
                "{line}\n  expected {expected:?}\n  found {found:?}"
            ));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn removes_quotes_and_escapes() {
    check(
        Bash,
        &[
            (
                r#"\a 'b c' "d\"e" f\ g '' "\n""#,
                r#"a <b c> d"e <f g> <> \n"#,
            ),
            (r"$'\x61\142' $'it\'s' $'a\tb'", "ab it's <a\tb>"),
            ("a \\\n  b\\\nc # d", "a bc"),
            ("\u{feff}a \\\r\n b\r\nc\r\n", "a b; c"),
            ("/usr/bin/a x#y; C:/bin/B.EXE; $HOME/bin/c", "a x#y; b; c"),
            ("a {b,c}d {} x{1..3} '{e,f}'", "a bd cd {} x{1..3} {e,f}"),
            ("a \"x$y\"z $ \"$\" é", "a x…z $ $ é"),
        ],
    );
}

#[test]
fn goes_through_every_kind_of_block() {
    check(
        Bash,
        &[
            ("a | b |& c && d || ! e & f; g", "a; b; c; d; e; f; g"),
            ("a &&\n\n b |\n c", "a; b; c"),
            (
                "if a; then b; elif c\nthen\n d\nelse e; fi",
                "a; b; c; d; e",
            ),
            ("while a; do b; done; until c\ndo d & done", "a; b; c; d"),
            ("for x in $y; do a $x; done; for x do b; done", "a …; b"),
            ("for ((i=0; i<$(a); i++)); do b; done", "a; b"),
            ("select x in $(a); do b; done", "a; b"),
            (
                "case $(a) in (x|y) b;; z) ;; *)\n c;& w) d\nesac",
                "a; b; c; d",
            ),
            (
                "(a; (b)) > f; { c; } 2>&1 | d; ((e); f)",
                "a; b; c; d; e; f",
            ),
            ("time { a; }; time -p (b); time c; coproc d", "a; b; c; d"),
            ("if [[ $(a) =~ ^(x|y)$ && -f z ]] then b; fi", "a; [[ …; b"),
            ("echo if then fi done }", "echo if then fi done }"),
            ("rm !(a|b) @(c)", "rm !… @…"),
        ],
    );
}

#[test]
fn finds_substitutions_wherever_they_run() {
    check(
        Bash,
        &[
            ("a $(b $(c $(d $(e))))", "e; d …; c …; b …; a …"),
            (r#"a "`b \`c\``" '$(d)' "\$(e)""#, "c; b …; a … $(d) $(e)"),
            (
                "a ${x:-$(b)} \"${x:-'$(c)'}\" ${x:-'$(d)'}",
                "b; c; a … … …",
            ),
            ("a $((1 + $(b))) $[`c`]; (( $(d) ))", "b; c; a … …; d; (( …"),
            ("x=$(a) y=(1 $(b)) z[$(c)]=1 d > $(e)", "a; b; c; e; d"),
            ("a <(b) >(c)", "b; c; a /dev/fd/… /dev/fd/…"),
            ("a <<E\n$(b) \\$(c) '`d`'\nE\ne", "b; d; a; e"),
            ("a $(case x in y) b;; esac) $(c # )\n)", "b; c; a … … … …"),
            ("declare -a x=($(a))", "a; declare -a x=…"),
        ],
    );
}

#[test]
fn leaves_data_alone() {
    check(
        Bash,
        &[
            ("cat <<'E' <<-F\n$(a)\nE\n\tb\n\tF\nc", "cat; c"),
            ("python3 - <<E\na b\n E\nE", "python3 -"),
            (
                "command -v a; sudo -l b; bash -n c; bash d <<< e",
                "command -v a; sudo -l b; bash -n c; bash d",
            ),
            (
                "ssh -N host <<< a; ssh -n host <<< b",
                "ssh -N host; ssh -n host",
            ),
            ("echo a > f | sh", "echo a; sh"),
            ("docker exec box sh <<< a", "docker exec box sh; sh"),
        ],
    );
}

#[test]
fn sees_through_wrappers() {
    let wrappers = [
        "sudo -Eu deploy --preserve-env=X X=1",
        "sudo --us deploy --",
        "sudo --login",
        "doas -u x",
        "runuser -u x --",
        "env -i -u Y X=1",
        "env - X=1",
        "env -S 'X=1 nice'",
        "command -p",
        "exec -a name",
        "builtin",
        "nohup",
        "nice -10",
        "nice -n 5",
        "ionice -c2 -n 7",
        "/usr/bin/time -f %e",
        "timeout -k 5 --signal KILL 1m",
        "stdbuf -oL -e 0",
        "setsid -f",
        "flock -w 5 /lock",
        "watch -n 1 -d",
        "chroot --userspec a:b /mnt",
        "nsenter -t 1 -m -n",
        "unshare -rn",
        "taskset -c 0",
        "chrt -f 9",
        "systemd-run -u x --wait",
        "strace -f -o log",
        "sshpass -p x ssh host",
        "eval",
        "ssh -p 22 -tt host -o A=b --",
        "wsl -d Ubuntu --",
        "cmd //c",
        "gosu app",
    ];
    for wrapper in wrappers {
        check(Bash, &[(&format!("{wrapper} a -u b"), "a -u b")]);
    }
    check(
        Bash,
        &[
            (
                "find . -exec a {} \\; -execdir b x{} {} +",
                "find . -exec a {} ; -execdir b x{} {} +; a …; b x… …",
            ),
            (
                "a | xargs -0 -n 1 b; a | xargs -I% c %/d",
                "a; b …; a; c …/d",
            ),
            (
                "echo x y | xargs a; printf '%s\\n' x y | xargs -i b {}",
                "echo x y; a x y; printf %s\\n x y; b x; b y",
            ),
            (
                "parallel -j2 'a {}; b' ::: x; parallel ::: 'c d' e",
                "a …; b; c d; e",
            ),
            (
                "docker run --rm --name x -v a:b img a -v",
                "docker run --rm --name x -v a:b img a -v; a -v",
            ),
            (
                "docker compose -f x exec -T web a",
                "docker compose -f x exec -T web a; a",
            ),
            (
                "git submodule foreach --recursive 'a b'",
                "git submodule foreach --recursive <a b>; a b",
            ),
            ("$SUDO a b", "… a b; a b"),
            ("ssh $OPTIONS host 'a b'", "host a b; a b"),
        ],
    );
}

#[test]
fn reads_text_that_is_given_to_a_shell() {
    check(
        Bash,
        &[
            ("bash -euo pipefail -c 'a; b'; sh -lc -- c", "a; b; c"),
            ("sh -c 'a \"$1\" \"$@\"' _ x y", "a x x y"),
            (
                "su - app -c 'a b'; flock f -c c; trap 'd' EXIT",
                "a b; c; d",
            ),
            ("script -qc a log", "script -qc a log; a"),
            ("ssh h a 'b c' \"'d e'\"", "a b c <d e>"),
            ("ssh h \"ssh g 'sudo sh -c \\\"a $x\\\"'\"", "a …"),
            ("ssh h sudo bash -s x <<'E'\na $1\nE", "a x"),
            ("sudo -i <<E\na\nE\nsudo su - <<< b", "a; b"),
            ("cat <<E | tee log | ssh h\na\nE", "cat; tee log; a"),
            (
                "{ echo a; x; echo -e 'b\\nc'; } | sh",
                "echo a; x; echo -e b\\nc; a; …; b; c",
            ),
            (
                "bash <(echo a); . <(echo b); sh < <(echo c)",
                "echo a; bash /dev/fd/…; a; echo b; . /dev/fd/…; b; echo c; c",
            ),
            ("bash -c \"$(cat <<'E'\na ')'\nE\n)\"", "cat; a )"),
            ("a \"$(cat <<E\nb\nE)\"", "cat; a b"),
            ("pwsh -nop -c 'A `\n b'", "a b"),
            (
                "kubectl -n x exec -i pod -- sh <<< a",
                "kubectl -n x exec -i pod -- sh; a",
            ),
        ],
    );
}

#[test]
fn reads_a_script_that_the_line_writes_only_if_it_also_runs_it() {
    check(
        Bash,
        &[
            (
                "cat > s <<E\na\nE\nchmod +x s; cat s",
                "cat; chmod +x s; cat s",
            ),
            (
                "cat > d/s <<'E'\n#!/bin/sh\na $1\nE\ncd d; ./s x",
                "cat; cd d; s x; a x",
            ),
            (
                "echo a > s; echo b >> s; bash s",
                "echo a; echo b; bash s; a; b",
            ),
            ("tee s <<< a; ssh h sh < s; ssh h sh s", "tee s; a; sh s"),
            ("echo a > s; b > s; sh s", "echo a; b; sh s"),
            ("cat > s <<E\n#!/usr/bin/env python3\na(\nE\n./s", "cat; s"),
        ],
    );
}

#[test]
fn knows_a_variable_only_when_it_is_sure() {
    check(
        Bash,
        &[
            ("x='b c'; a $x \"$x\" ${x}d", "a b c <b c> b cd"),
            (
                "x=a; x+=b; y=(c 'd e'); y+=(f); $x \"${y[@]}\"",
                "ab c <d e> f",
            ),
            ("export x=1; a $x; x=2 b $x", "export x=1; a 1; b 1"),
            ("x=1; (x=2); x=3 | a; b $x", "a; b 1"),
            ("x=1; a && x=2 && b $x; c $x", "a; b 2; c …"),
            ("x=1; if a; then x=2; fi; b $x", "a; b …"),
            ("x=1; while a $x; do x=2; done", "a …"),
            ("x=1; read x; a $x", "read x; a …"),
            ("x=1; . env; a $x", ". env; a …"),
            ("x=1; ((x++)); a $x", "(( …; a …"),
            ("x=1; eval \"$y\"; a $x", "…; a …"),
            ("x=a:b; IFS=:; c $x", "c …"),
            ("x=1; sh -c 'a $x'; y=2 sh -c 'b $y'", "a …; b 2"),
            ("for x in 1 2; do a $x; done; b $x", "a 1; a 2; b …"),
            ("for x in *.md; do a $x; done", "a …"),
            ("a $(echo b || echo c)", "echo b; echo c; a b … c"),
            ("$(which a) b", "which a; a b"),
        ],
    );
}

#[test]
fn follows_functions() {
    check(
        Bash,
        &[
            (
                "f() { shift; ssh h \"$@\"; }; f x a b",
                "shift; a b; f x a b",
            ),
            ("function f { a $1; f; }\nf x", "a x; f; f x"),
            ("x=1; f()\n{ a $x; }; b", "b; a …"),
            (
                "if a; then f() { b; }; else f() { c; }; fi; f",
                "a; b; c; f",
            ),
        ],
    );
}

#[test]
fn tracks_the_folder() {
    let path = |path: &str| Folder::Path(path.into());
    for (line, folder) in [
        ("cd a/b && cd ../c; x", Folder::Unknown),
        ("cd a/b; cd ../c && x", path("a/c")),
        ("cd 'é f' || exit; x", path("é f")),
        ("cd ..; cd ../a; x", path("../../a")),
        ("(cd a); cd b | y; sh -c 'cd c'; x", Folder::Start),
        ("cd /a; cd b; cd -; x", path("/a")),
        ("pushd a; pushd b; popd; x", path("a")),
        ("cd \"$HOME/a\"; x", Folder::Home("a".into())),
        ("cd $d; cd a; x", Folder::Unknown),
        ("cd $d; cd /a/..; x", path("/")),
        ("if y; then cd a; fi; x", Folder::Unknown),
        ("cd a; env -C b sudo -D c x", path("a/b/c")),
        ("cd a; ssh h 'cd b; x'", Folder::Home("b".into())),
    ] {
        assert_eq!(last(line).folder, folder, "{line}");
    }
    assert_eq!(
        commands(r"Set-Location -Path C:\a\b; cd ..; x", PowerShell)[2].folder,
        path("C:/a")
    );
}

#[test]
fn says_what_surrounds_a_command() {
    let command = last("y || A=1 ssh h 'sudo B=$b docker exec -i box x 2>&1 >> log' < in");
    let wrappers: Vec<_> = command
        .wrappers
        .iter()
        .map(|wrapper| wrapper.program.as_str())
        .collect();
    let assignments: Vec<_> = command
        .assignments
        .iter()
        .map(|set| format!("{}={}", set.name, set.value))
        .collect();
    let files: Vec<_> = command
        .redirections
        .iter()
        .map(|file| (file.access, file.target.text()))
        .collect();
    assert_eq!(wrappers, ["ssh", "sudo", "docker"]);
    assert_eq!(assignments, ["A=1", "B=…"]);
    assert_eq!(files, [(Access::Read, "in"), (Access::Append, "log")]);
    assert!(command.remote && command.container);
    assert_eq!(last("> f").redirections[0].access, Access::Write);
    assert_eq!(last("printf '%s\\n' a b | x").stdin, Some("a\nb\n".into()));
    assert_eq!(last("y | x").stdin, None);
    assert!(last("x *.md").args[0].is_pattern() && !last("x '*.md'").args[0].is_pattern());
}

#[test]
fn says_how_each_command_follows_the_last() {
    use Link::*;
    let links: Vec<_> = commands("a && sudo b $(c) || (d | e) & f; g", Bash)
        .iter()
        .map(|c| c.follows)
        .collect();
    assert_eq!(links, [Then, And, And, Or, Pipe, Background, Then]);
}

#[test]
fn reads_powershell() {
    check(
        PowerShell,
        &[
            (
                "A.exe 'it''s' \"b`\"\"\"\" c\\d `\n e # f\n<# g\n #> h",
                "a it's b\"\" c\\d e; h",
            ),
            (
                "& 'C:\\Program Files\\a.exe' b; . .\\c.ps1; & { d }",
                "a b; c.ps1; d",
            ),
            ("'a b'; \"c $(d)\"; $x -eq (e); 1..3 | f", "d; e; f"),
            ("$x = a b; [string]$y=c; $z.w += d", "a b; c; d"),
            ("$X = 'b c'; a $x \"$x!\" $x.Length", "a <b c> <b c!> …"),
            (
                "$x = @('b', 'c'); a @x; $y = 'd',\n'e'; a $y",
                "a b c; a d e",
            ),
            ("$x = 'b' + $y; a $x", "a …"),
            (
                "a @'\nb $(c)\n'@ @\"\n$(d) \"e\"\n\"@",
                "d; a <b $(c)> <… \"e\">",
            ),
            (
                "if (a) { b } elseif (-not (c)) {d}\nelse\n{ e }",
                "a; b; c; d; e",
            ),
            ("try { a } catch [X] { b } finally { return c }", "a; b; c"),
            ("foreach ($x in 'b','c') { a $x }", "a b; a c"),
            ("switch ($x) { 'y' { a } default { b } }", "a; b"),
            (
                "a | % { b $_ }\n | c 2>&1 > $null && d",
                "a; b …; % …; c; d",
            ),
            ("$h = @{ k = a; 'l'='b c' }", "a"),
            ("function F($p) { a @args }; f b", "a b; f b"),
            (
                "iex 'a b'; 'c' | Invoke-Expression; $s = 'd'; iex $s",
                "a b; c; d",
            ),
            ("Start-Process a -ArgumentList 'b c','-f' -Wait", "a b c -f"),
            ("start -Wait -FilePath 'x y/a.exe' -Args b,-f", "a b -f"),
            (
                "cmd /c \"a b\\c & d\"; bash -c 'e $(f)'; wsl -e sh -c 'g h'",
                "a b\\c; d; f; e …; g h",
            ),
            (
                "powershell -ExecutionPolicy Bypass a b; pwsh -File c",
                "a b; pwsh -File c",
            ),
        ],
    );
    let remote = |line| commands(line, PowerShell)[0].remote;
    assert!(remote("Invoke-Command -ComputerName h -ScriptBlock { a }"));
    assert!(!remote("Invoke-Command -ScriptBlock { a }"));
}

#[test]
fn matches_a_subcommand_past_options() {
    for (line, words, expected) in [
        ("terraform -chdir=x destroy", "terraform destroy", true),
        (
            "terraform -chdir=x plan destroy",
            "terraform destroy",
            false,
        ),
        ("terraform plan -destroy", "terraform destroy", false),
        ("terraform $action", "terraform destroy", true),
        ("\"$tf\" destroy", "terraform destroy", true),
        ("\"$editor\" $file", "terraform destroy", false),
        ("kubectl -n delete delete pod", "kubectl delete pod", true),
        ("sudo ls", "sudo", true),
        ("git reset HEAD~ --hard", "git reset --hard", true),
        ("git reset -- --hard", "git reset --hard", false),
        ("rm -f -r x", "rm -rf", true),
        ("rm -f x", "rm -rf", false),
    ] {
        assert_eq!(
            last(line).is(words.split(' ')),
            expected,
            "{line} is {words}"
        );
    }
}

#[test]
fn reads_options_as_getopt_does() {
    let words = |line: &str| line.split(' ').map(Word::from).collect::<Vec<_>>();
    let gnu = Options::gnu("a|all f|force force-with-lease=? m|message=");
    let args = gnu.read(&words("x -amy --mess z --force-w --forc --no-all -- -f"));
    assert_eq!(args.values("message").collect::<Vec<_>>(), ["y", "z"]);
    assert!(args.has("force-with-lease") && !args.has("force") && !args.has("all"));
    assert_eq!(args.operands, ["x", "-f"]);
    let go = Options::go("a|all f|force v|volumes").until_operand();
    let args = go.read(&words("-fa=false --vol x -v"));
    assert!(args.has("force") && !args.has("all") && !args.has("volumes"));
    assert_eq!(args.operands, ["x", "-v"]);
}

#[test]
fn a_syntax_error_is_an_error_and_the_guess_still_finds_the_program() {
    for (dialect, line) in [
        (Bash, "t=terraform\n$t destroy\nif"),
        (Bash, "sudo terraform 'destroy' \"x"),
        (Bash, "ssh h 'terraform destroy"),
        (Bash, "if x; then A=1 terraform \\\n destroy"),
        (Bash, "x $(terraform destroy"),
        (Bash, "bash -c 'terraform destroy; )'"),
        (Bash, "terraform destroy &&"),
        (Bash, "terraform destroy >"),
        (Bash, "; terraform destroy"),
        (PowerShell, "if ($x) { $y = terraform destroy"),
        (PowerShell, "terraform destroy 'x"),
    ] {
        assert!(
            matches!(read(line, dialect), Err(ReadError::Syntax(_))),
            "{line}"
        );
        assert!(
            read_or_guess(line, dialect)
                .iter()
                .any(|c| c.is(["terraform", "destroy"])),
            "{line}"
        );
    }
    assert!(
        !read_or_guess("echo terraform destroy\n'", Bash)
            .iter()
            .any(|c| c.is(["terraform"]))
    );
}

#[test]
fn a_runner_or_an_alias_is_listed_and_is_a_wrapper_of_what_it_starts() {
    for (line, outer, remote) in [
        ("uv run a b", "uv", false),
        ("pdsh -w x a b", "pdsh", true),
        ("alias x=a\nx b", "x", false),
    ] {
        let found = commands(line, Bash);
        let [.., runner, started] = found.as_slice() else {
            panic!("{line}")
        };
        assert_eq!(
            (&*runner.program, &*started.wrappers[0].program),
            (outer, outer)
        );
        assert!(started.is(["a", "b"]) && started.remote == remote, "{line}");
    }
}

#[test]
fn a_value_sent_to_a_file_is_a_command_with_that_redirection() {
    for line in [
        r"'x' > a\b",
        r"$x >> a\b",
        r"@'
x
'@ > a\b",
    ] {
        assert_eq!(commands(line, PowerShell)[0].redirections[0].target, r"a\b");
    }
}

#[test]
fn a_computed_word_tells_where_it_comes_from() {
    let command = last(r#"b=$(git branch); a "$b" ${F:+-f} x"#);
    let hints: Vec<_> = command
        .args
        .iter()
        .map(|arg| (arg.variable(), arg.printed_by()))
        .collect();
    assert_eq!(
        hints,
        [
            (Some("b"), Some("git branch")),
            (Some("F:+-f"), None),
            (None, None)
        ]
    );
}
