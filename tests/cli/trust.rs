//! Promise 8: a project can ask, never grant.

use modhost_engine::{Cleared, Runtime, Services, Session};
use modhost_policy::{Request, Setup};
use modhost_protocol::{ToolCall, ToolResult};
use serde_json::json;

use crate::support::{Puppet, Run, Scratch, assert_has};

const CONFIG: &str = ".modhost/config.toml";
const ITS_OWN: &str = "deny team/scripted";
const UNDECIDED: &str = "deny team/unavailable";

fn project() -> Scratch {
    let scratch = Scratch::new();
    Puppet::guard("team").save(&scratch, "tools/team");
    scratch.write(CONFIG, "[mods.team]\npath = 'tools/team'\n");
    scratch
}

fn verdict(scratch: &Scratch, flags: &[&str]) -> String {
    scratch.verdict(
        flags,
        json!({"input": {"command": "ls", "team": [{"deny": "No."}]}}),
    )
}

#[test]
fn until_a_person_decides_only_reading_is_allowed_and_only_they_are_told_the_cure() {
    let scratch = project();
    let ran = scratch.modhost(&["check", "ls"]).run().exits(1);
    assert_has(&ran.stderr, "modhost trust");
    assert!(!ran.stdout.contains("modhost trust"));
    scratch
        .modhost(&["check", "--tool", "Read", "README.md"])
        .run()
        .exits(0);

    let shown = scratch.modhost(&["trust"]).run().exits(1).stdout;
    for part in ["+path = 'tools/team'", "team (guard, ", "It can:"] {
        assert_has(&shown, part);
    }
    assert_eq!(verdict(&scratch, &[]), UNDECIDED);
    scratch.modhost(&["trust"]).feed("y\n").exits(0);
    assert_eq!(verdict(&scratch, &[]), ITS_OWN);
    assert_has(
        &scratch.modhost(&["trust"]).run().exits(0).stdout,
        "nothing has changed",
    );
}

#[test]
fn declining_goes_on_without_the_project_and_the_flag_trusts_for_one_run() {
    let scratch = project();
    assert_eq!(verdict(&scratch, &["--trust"]), ITS_OWN);
    assert_eq!(verdict(&scratch, &[]), UNDECIDED);
    scratch.modhost(&["trust", "--decline"]).run().exits(0);
    assert_eq!(verdict(&scratch, &[]), "allow");
}

#[test]
fn an_edit_to_a_trusted_config_has_no_effect_until_it_is_trusted() {
    let scratch = project();
    scratch.modhost(&["trust", "--yes"]).run().exits(0);
    let off = "[mods.team]\npath = 'tools/team'\nmode = 'off'\n";
    for edit in ["not TOML [", "", off] {
        scratch.write(CONFIG, edit);
        assert_eq!(verdict(&scratch, &[]), ITS_OWN, "{edit}");
    }
    std::fs::remove_dir_all(scratch.project.join(".modhost")).unwrap();
    assert_eq!(verdict(&scratch, &[]), ITS_OWN);

    scratch.write(CONFIG, off);
    assert_has(
        &scratch.modhost(&["check", "ls"]).run().stderr,
        "the copy that you trusted still holds",
    );
    assert_has(
        &scratch.modhost(&["trust", "--yes"]).run().exits(0).stdout,
        "+mode = 'off'",
    );
    assert_eq!(verdict(&scratch, &[]), "allow");
}

#[test]
fn a_change_to_a_trusted_mod_has_no_effect_until_it_is_trusted() {
    let scratch = project();
    scratch.modhost(&["trust", "--yes"]).run().exits(0);
    let toast = json!({"input": {"command": "ls", "team": [{"insist": {"toast": "Hi."}}]}});
    Puppet::guard("team")
        .grant("ui = ['toast']")
        .rebuilt()
        .save(&scratch, "tools/team");
    assert_eq!(scratch.verdict(&[], toast.clone()), "deny team/fault");
    let shown = scratch.modhost(&["trust", "--yes"]).run().exits(0).stdout;
    assert_has(&shown, "its code or manifest has changed");
    assert_has(&shown, "It can now also:");
    assert_eq!(scratch.verdict(&[], toast), "allow");
}

#[test]
fn a_trusted_project_cannot_weaken_the_users_guard() {
    let scratch = Scratch::new();
    scratch.configure("[mods.vps-guard]\nshared_branches = ['trunk']");
    for weaker in [
        "mode = 'off'",
        "mode = 'shadow'",
        "shared_branches = []",
        "rules.force-push = false",
    ] {
        scratch.write(CONFIG, format!("[mods.vps-guard]\n{weaker}"));
        scratch.modhost(&["trust", "--yes"]).run().exits(0);
        assert_eq!(
            scratch.verdict(&[], json!({"command": "git push -f origin trunk"})),
            "deny vps-guard/force-push"
        );
    }
}

#[test]
fn enabling_a_projects_mod_again_leaves_nothing_in_the_users_config() {
    let scratch = project();
    scratch.modhost(&["trust", "--yes"]).run().exits(0);
    for (switch, expected) in [("disable", "allow"), ("enable", ITS_OWN)] {
        scratch.modhost(&["plugin", switch, "team"]).run().exits(0);
        assert_eq!(verdict(&scratch, &[]), expected);
    }
    assert_eq!(scratch.read(scratch.modhost_home.join("config.toml")), "");
}

#[test]
fn a_projects_source_is_built_only_while_a_person_allows_it() {
    let scratch = Scratch::new();
    scratch.modhost(&["plugin", "new", "team"]).run().exits(0);
    scratch.write(CONFIG, "[mods.team]\npath = 'team'\n");
    scratch.fake("cargo");
    let builds_after = |arguments: &[&str], answers: &str| {
        let before = scratch.calls();
        scratch.modhost(arguments).feed(answers);
        scratch.write("team/build.rs", format!("// {arguments:?} {answers:?}"));
        scratch.modhost(&["check", "ls"]).run();
        scratch.calls() != before
    };
    assert!(!builds_after(&["--trust", "check", "ls"], ""));
    assert!(!builds_after(&["trust"], "n\n"));
    assert!(!builds_after(&["trust"], "y\nn\n"));
    scratch.modhost(&["trust", "--decline"]).run().exits(0);
    assert!(!builds_after(&["trust", "--yes"], ""));
    assert!(builds_after(&["trust", "--yes", "--build", "team"], ""));
    assert_has(&scratch.modhost(&["trust"]).run().stdout, "--no-build team");
    assert!(!builds_after(&["trust", "--yes", "--no-build", "team"], ""));
}

#[tokio::test]
async fn a_required_guard_refuses_whatever_the_user_says_and_when_it_is_missing() {
    let scratch = Scratch::new();
    Puppet::guard("team").save(&scratch, "../managed/team");
    scratch.configure("[mods.team]\nmode = 'off'");
    for (table, expected) in [
        ("path = 'team'", None),
        ("path = 'team'\nrequired = true", Some("scripted")),
        ("path = 'gone'\nrequired = true", Some("unavailable")),
        ("required = true", Some("unavailable")),
    ] {
        scratch.write("../managed/config.toml", format!("[mods.team]\n{table}"));
        let request = Request::new(scratch.scope(), scratch.root.join("managed"));
        let setup = Setup::resolve(&request).unwrap();
        let session = Session::new("test", "session", &scratch.project, setup.scope.clone());
        let runtime = Runtime::load(session, Services::default(), setup.entries()).await;
        let input = json!({"command": "ls", "team": [{"deny": "No."}]});
        let call = ToolCall::new("Bash", input, scratch.project.to_str().unwrap());
        let tool = |_: Cleared<ToolCall>| async { ToolResult::ok("") };
        let refusal = runtime.dispatch(call, &tool).await.result.err();
        assert_eq!(
            refusal.as_ref().map(|it| it.objection.rule.as_str()),
            expected,
            "{table}"
        );
    }
}
