//! The rules that go by a line's text.

use std::collections::BTreeMap;

use modhost_policy::TomlFile;
use modhost_sdk::shell::Dialect;
use serde::Deserialize;

use super::World;

#[derive(Deserialize)]
struct Cases {
    #[serde(default)]
    deny: BTreeMap<String, Vec<Row>>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Row {
    Bash(String),
    PowerShell { powershell: String },
}

/// Each row that `plugin test` expects to be refused.
fn refused_rows() -> impl Iterator<Item = Row> {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests")).unwrap();
    let cases = files.map(|file| {
        TomlFile::read(&file.unwrap().path())
            .unwrap()
            .parse::<Cases>()
            .unwrap()
    });
    cases.flat_map(|cases| cases.deny.into_values()).flatten()
}

#[test]
fn each_command_that_a_reason_suggests_is_allowed() {
    let world = World::new("");
    let mut suggested = std::collections::BTreeSet::new();
    for row in refused_rows() {
        let refusal = match row {
            Row::Bash(line) => world.judge(&line, Dialect::Bash),
            Row::PowerShell { powershell } => world.judge(&powershell, Dialect::PowerShell),
        };
        let refusal = refusal.unwrap().unwrap();
        suggested.extend(
            refusal
                .reason
                .split('`')
                .skip(1)
                .step_by(2)
                .map(str::to_owned),
        );
        if let Some((_, subject)) = refusal.reason.split_once("with the subject: ") {
            suggested.insert(format!("git commit -F - <<'END'\n{subject}\nEND"));
        }
    }
    assert!(suggested.contains("docker image prune -f"));
    for command in suggested {
        assert_eq!(world.verdict(&command), "allow", "{command}");
    }
}

#[test]
fn a_rule_that_is_off_refuses_nothing_and_leaves_the_others_on() {
    for (rule, line) in [
        ("volume-prune", "docker volume prune"),
        ("image-prune-all", "docker image prune -a"),
        ("compose-down-volumes", "docker compose down -v"),
        ("force-push", "git push -f"),
        ("commit-colon", "git commit -m 'APP-1: x'"),
        ("unreadable", "git status '"),
    ] {
        assert_eq!(World::new("").verdict(line), rule);
        assert_eq!(
            World::new(&format!("rules.{rule} = false")).verdict(line),
            "allow"
        );
    }
    assert_eq!(
        World::new("rules.volume-prune = false").verdict("docker system prune -a --volumes"),
        "image-prune-all"
    );
    assert_eq!(
        World::new("rules.unreadable = false").verdict("git push -f\n'"),
        "force-push"
    );
}

#[test]
fn shared_branches_can_be_named_and_may_have_wildcards() {
    let world = World::new("shared_branches = ['trunk', 'release/*']");
    for (branch, verdict) in [
        ("trunk", "force-push"),
        ("release/2", "force-push"),
        ("release/$n", "force-push"),
        ("main", "allow"),
        ("releases", "allow"),
    ] {
        assert_eq!(
            world.verdict(&format!("git push -f origin {branch}")),
            verdict,
            "{branch}"
        );
    }
}

#[test]
fn the_task_key_can_be_changed_and_a_bad_one_is_named() {
    let world = World::new(r"task_key = '#\d+'");
    assert!(
        world
            .reason("git commit -m '#12:  Añadir $x'")
            .ends_with("subject: #12 Añadir $x")
    );
    assert_eq!(world.verdict("git commit -m 'APP-12: Add export'"), "allow");
    let error = World::new("task_key = '('")
        .judge("git commit -m 'a: b'", Dialect::Bash)
        .unwrap_err();
    assert!(
        error
            .to_string()
            .contains("task_key is not a regular expression"),
        "{error}"
    );
}

#[test]
fn a_team_adds_rules_with_no_code() {
    let rule = |program| {
        format!(
            "custom = [{{ name = 'no-destroy', program = '{program}', arguments = ['destroy'], reason = 'Plan first.' }}]"
        )
    };
    let world = World::new(&rule("terraform"));
    assert_eq!(world.options.check(), Ok(()));
    assert_eq!(
        world.reason("ssh vps sudo terraform -chdir=prod destroy"),
        "Plan first."
    );
    for (line, verdict) in [
        ("terraform destroy", "no-destroy"),
        ("terraform plan -destroy", "allow"),
        ("terraform destroy --help", "allow"),
        ("echo terraform destroy", "allow"),
        ("terraform plan '", "unreadable"),
    ] {
        assert_eq!(world.verdict(line), verdict, "{line}");
    }
    let error = World::new(&rule("bin/terraform"))
        .options
        .check()
        .unwrap_err();
    assert!(error.to_string().contains("\"no-destroy\""), "{error}");
}

#[test]
fn a_team_rule_with_no_name_is_named_after_what_it_refuses() {
    let world = World::new(
        "custom = [{ program = 'git', arguments = ['reset', '--hard'], reason = 'Stash.' }]",
    );
    assert_eq!(world.options.check(), Ok(()));
    assert_eq!(world.verdict("git reset --hard"), "git-reset-hard");
}

#[test]
fn a_standard_is_a_task_key_only_where_the_pattern_names_it() {
    let line = "git commit -m 'RFC-12: Add export'";
    assert_eq!(World::new("").verdict(line), "allow");
    assert_eq!(
        World::new(r"task_key = 'RFC-\d+'").verdict(line),
        "commit-colon"
    );
}
