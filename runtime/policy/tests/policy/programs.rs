use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use modhost_policy::*;
use proptest::prelude::*;

use crate::machine::*;

const PSQL: &str = r#"
[options.databases]
type = "map of table"
fields = { ssh = "optional string", container = "optional string", port = "optional integer", name = "string" }

[capabilities]
process = [[
  ["ssh", "-T", "${options.databases.*.ssh}"],
  ["docker", "exec", "${options.databases.*.container}"],
  "psql", ["-p", "${options.databases.*.port}"], "--dbname=${options.databases.*.name}",
]]
"#;

fn nowhere() -> Scope {
    Scope::new(
        Project::discover("/no/project".as_ref()),
        Home::at("/no/home"),
    )
}

fn allows(grants: &Grants, line: &str) -> bool {
    grants.program(words(line), None, &nowhere()).is_ok()
}

fn granted(argv: Vec<String>, scope: &Scope) -> GrantedProgram {
    let refusal = Grants::default()
        .program(argv.clone(), None, scope)
        .unwrap_err();
    grants(refusal.manifest_line().unwrap())
        .program(argv, None, scope)
        .unwrap()
}

#[test]
fn a_slot_is_one_argument_that_is_no_flag() {
    let grants =
        grants("process = [['git', 'log', '{}'], ['git', 'show', '--format={}', 'v1^{{}}']]");
    assert!(allows(&grants, "git log 'a b'"));
    assert!(allows(&grants, "git show --format=%s v1^{}"));
    for line in [
        "git log",
        "git log a b",
        "git log --output=x",
        "git show --format=%s v1^x",
        "/bin/git log a",
    ] {
        assert!(!allows(&grants, line), "{line}");
    }
}

#[test]
fn each_entry_gets_exactly_the_form_that_its_values_make() {
    let options = "databases.a = { name = 'a', port = 6432 }\n\
        databases.b = { name = 'b', ssh = 'vps', container = 'db' }";
    let grants = try_spec(PSQL, options).unwrap().grants;
    assert!(allows(&grants, "psql -p 6432 --dbname=a"));
    assert!(allows(&grants, "ssh -T vps docker exec db psql --dbname=b"));
    for line in [
        "psql --dbname=a",
        "psql --dbname=b",
        "docker exec db psql --dbname=b",
        "ssh -T vps psql --dbname=b",
        "ssh -T vps docker exec db psql --dbname=a",
    ] {
        assert!(!allows(&grants, line), "{line}");
    }
    assert_eq!(try_spec(PSQL, "").unwrap().grants, Grants::default());
}

#[test]
fn an_option_cannot_smuggle_in_a_flag() {
    let error = try_spec(PSQL, "[databases.a]\nname = 'a'\nssh = '-oProxyCommand=x'").unwrap_err();
    assert_eq!(error.line(), Some(3));
    assert_has(error, "begins with `-`");
}

#[test]
fn programs_run_in_the_project_its_worktrees_and_granted_folders() {
    let machine = Machine::new();
    machine.add_worktree();
    machine.link("my café/out", "user");
    machine.write(
        "claimed/.git",
        format!("gitdir: {}/.git/worktrees/side", machine.root().display()),
    );
    let grants = grants("process = [['true']]\nfolders = ['~/code/*']");
    let run = |cwd, folder| grants.program(words("true"), Some(folder), &machine.scope_in(cwd));
    for (folder, real) in [
        ("new/sub", "my café/new/sub"),
        ("../side", "side"),
        ("~/code/a", "user/code/a"),
    ] {
        assert_eq!(
            run("my café", folder).unwrap().folder(),
            machine.top.join(real)
        );
    }
    for folder in ["..", "out", "out/..", "../claimed", "~/code/a/b"] {
        assert_has(run("my café", folder).unwrap_err(), "folders = [");
    }
    run("side", "../my café").unwrap();
    run("claimed", "../my café").unwrap_err();
}

#[test]
fn git_runs_none_of_the_repositorys_hooks() {
    let machine = Machine::new();
    machine.add_worktree();
    let hook = machine.write(
        "my café/.git/hooks/reference-transaction",
        "#!/bin/sh\n: > ran\n",
    );
    fs::set_permissions(hook, Permissions::from_mode(0o755)).unwrap();
    let program = granted(words("git tag hardened"), &machine.scope());
    let mut git = Command::new(program.locate().unwrap());
    git.args(program.arguments())
        .env_clear()
        .envs(program.environment());
    assert!(
        git.env("HOME", &machine.top)
            .current_dir(program.folder())
            .status()
            .unwrap()
            .success()
    );
    assert!(!machine.root().join("ran").exists());
    machine.git("tag plain");
    assert!(machine.root().join("ran").exists());
}

#[test]
fn only_the_words_for_the_remote_shell_are_quoted() {
    for (line, passed) in [
        (
            "ssh -To 'A b' vps df 'a b'",
            vec!["-To", "A b", "vps", "df", "'a b'"],
        ),
        (
            "ssh -oA=b vps -p 22 'a;b'",
            vec!["-oA=b", "vps", "-p", "22", "'a;b'"],
        ),
        ("ssh -- vps -o 'a b'", vec!["--", "vps", "-o", "'a b'"]),
    ] {
        assert_eq!(granted(words(line), &nowhere()).arguments(), passed);
    }
}

#[test]
fn programs_are_found_from_the_home_folder_and_the_root() {
    let machine = Machine::new();
    let tool = machine.write("user/bin/tool", "");
    fs::set_permissions(&tool, Permissions::from_mode(0o755)).unwrap();
    for cwd in ["user", "/"] {
        for program in ["git", tool.to_str().unwrap()] {
            granted(vec![program.into()], &machine.scope_in(cwd))
                .locate()
                .unwrap();
        }
    }
}

/// Runs itself again in an environment of its own making.
#[test]
fn a_program_gets_nothing_of_the_projects_and_no_key() {
    let Some(top) = std::env::var_os("SCRATCH").map(std::path::PathBuf::from) else {
        let machine = Machine::new();
        for file in ["my café/bin/tool", "bin/tool"] {
            fs::set_permissions(machine.write(file, ""), Permissions::from_mode(0o755)).unwrap();
        }
        machine.link("alias", "my café/bin");
        machine.link("linked/tool", "my café/bin/tool");
        let folders = ["my café/bin", "alias", "linked", "bin"].map(|name| machine.top.join(name));
        let output = Command::new(std::env::current_exe().unwrap())
            .args(["--exact", std::thread::current().name().unwrap()])
            .env_clear()
            .env(
                "PATH",
                std::env::join_paths(["bin".into()].into_iter().chain(folders)).unwrap(),
            )
            .env("SCRATCH", &machine.top)
            .envs([
                ("ANTHROPIC_API_KEY", "x"),
                ("GRANTED", "x"),
                ("OTHER", "x"),
                ("LC_ALL", "C"),
            ])
            .current_dir(machine.root())
            .output()
            .unwrap();
        return assert_has(String::from_utf8_lossy(&output.stdout), "ok. 1 passed");
    };
    let scope = Scope::new(Project::discover(".".as_ref()), Home::at(top.join("home")));
    let grants = grants("process = [['tool']]\nenv = ['GRANTED', 'PATH']");
    let program = grants.program(words("tool"), None, &scope).unwrap();
    assert_eq!(program.locate().unwrap(), top.join("bin/tool"));
    let environment = program.environment();
    let value = |name| {
        environment
            .iter()
            .find(|(key, _)| key == name)
            .map(|(_, value)| value.clone())
    };
    assert_eq!(
        value("PATH"),
        std::env::join_paths([top.join("linked"), top.join("bin")]).ok()
    );
    let present =
        ["GRANTED", "LC_ALL", "OTHER", "ANTHROPIC_API_KEY"].map(|name| value(name).is_some());
    assert_eq!(present, [true, true, false, false]);
}

#[test]
fn a_variable_is_granted_by_name_and_a_models_key_never() {
    let grants = grants("env = ['GH_TOKEN']");
    assert_eq!(grants.variable("GH_TOKEN").unwrap().name(), "GH_TOKEN");
    assert_eq!(
        grants.variable("HOME").unwrap_err().manifest_line(),
        Some("env = [\"HOME\"]")
    );
    for key in [
        "ANTHROPIC_AUTH_TOKEN",
        "OPENAI_API_KEY",
        "GOOGLE_API_KEY",
        "CLAUDE_CODE_OAUTH_TOKEN",
    ] {
        assert_eq!(grants.variable(key).unwrap_err().manifest_line(), None);
    }
}

const AWKWARD: &str = r#"[-a{}$*'"\\ \n;é\u{1b}]{0,6}"#;

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn the_line_in_a_refusal_allows_what_was_refused(arguments in prop::collection::vec(AWKWARD, 0..4)) {
        let argv = [vec!["tool".to_owned()], arguments.clone()].concat();
        prop_assert_eq!(granted(argv, &nowhere()).arguments(), arguments);
    }

    #[test]
    fn an_options_value_grants_itself_and_nothing_else(value in AWKWARD, other in AWKWARD) {
        let manifest = "[options]\nv = 'string'\n[capabilities]\nprocess = [['tool', '${options.v}']]";
        let spec = try_spec(manifest, &format!("v = {}", toml::Value::from(value.as_str())));
        prop_assert_eq!(spec.is_err(), value.starts_with('-'));
        if let Ok(spec) = spec {
            let allows = |word: &str| spec.grants.program(vec!["tool".into(), word.into()], None, &nowhere()).is_ok();
            prop_assert!(allows(&value));
            prop_assert_eq!(allows(&other), other == value);
        }
    }

    #[test]
    fn a_remote_shell_sees_the_words_that_the_mod_gave(word in AWKWARD) {
        let argv = [words("ssh vps printf [%s]"), vec![word.clone()]].concat();
        let line = granted(argv, &nowhere()).arguments()[1..].join(" ");
        let output = Command::new("/bin/sh").env_clear().args(["-c", &line]).output().unwrap();
        prop_assert_eq!(String::from_utf8(output.stdout).unwrap(), format!("[{word}]"));
    }

    #[test]
    fn a_template_allows_just_what_filling_its_slot_gives(
        before in "[a=-]{0,2}", after in "[a=]{0,2}", filling in "[a= -]{0,3}", other in "[a=-]{0,4}", more in 0..3usize,
    ) {
        let grants = grants(&format!("process = [['tool', '{before}{{}}{after}', 'end']]"));
        let allows = |word: &str, more| {
            let argv = [vec!["tool".to_owned(), word.to_owned()], vec!["end".to_owned(); more]].concat();
            grants.program(argv, None, &nowhere()).is_ok()
        };
        let fill = |text: &str| format!("{before}{text}{after}");
        prop_assert_eq!(allows(&fill(&filling), more), more == 1 && !filling.starts_with('-'));
        let mut pieces = (0..=other.len()).flat_map(|end| (0..=end).map(move |start| start..end));
        let is_filled = pieces.any(|piece| fill(&other[piece.clone()]) == other && !other[piece].starts_with('-'));
        prop_assert_eq!(allows(&other, 1), is_filled);
    }
}
