use modhost_policy::*;

use crate::machine::*;

fn powers(rest: &str) -> Powers {
    try_spec(rest, "").unwrap().powers()
}

fn texts(abilities: Vec<Ability>) -> Vec<String> {
    abilities.into_iter().map(|ability| ability.text).collect()
}

#[test]
fn each_refusal_gives_the_line_that_allows_it() {
    type Check = fn(&Grants) -> Result<(), NotGranted>;
    let checks: [Check; 6] = [
        Grants::rewrite,
        Grants::replace,
        Grants::context,
        |grants| grants.ui(UiKind::Ask),
        |grants| grants.tool("prod_query"),
        |grants| grants.command("radar"),
    ];
    for (index, check) in checks.iter().enumerate() {
        let granted = grants(
            check(&Grants::default())
                .unwrap_err()
                .manifest_line()
                .unwrap(),
        );
        let passed: Vec<_> = (0..checks.len())
            .filter(|&i| checks[i](&granted).is_ok())
            .collect();
        assert_eq!(passed, [index]);
    }
}

#[test]
fn what_can_run_anything_is_called_full_access() {
    let is_full = |line: &str| {
        let abilities = powers(&format!("[capabilities]\n{line}")).describe();
        abilities.iter().any(|ability| ability.full_access)
    };
    let runs = |line| format!("process = [{:?}]", words(line));
    for line in [
        "sh -c {}",
        "bash",
        "/usr/bin/python3.12 {}",
        "git {}",
        "git -c {} status",
        "git config {} {}",
        "git fetch --upload-pack={}",
        "ssh vps",
        "ssh {} df",
        "ssh vps {}",
        "ssh vps sh",
        "env {}",
        "docker exec -i db psql",
        "sudo bash",
    ] {
        assert!(is_full(&runs(line)), "{line}");
    }
    for line in [
        "git log {}",
        "git -c core.quotepath=off diff {}",
        "ssh -T vps df {}",
        "gh run list -b {}",
        "cargo fmt",
        "node --version",
    ] {
        assert!(!is_full(&runs(line)), "{line}");
    }
    assert!(
        is_full("rewrite = true")
            && is_full("write = ['~/**']")
            && is_full("write = ['~/.bashrc']")
    );
    assert!(!is_full("replace = true") && !is_full("write = ['docs/**', '~/notes/*']"));
}

#[test]
fn only_what_is_new_is_beyond() {
    let old = powers(
        "[limits]\ncpu_ms = 10\nmemory_mib = 256\n[capabilities]\nprocess = [['x', '<any>']]\nui = ['toast']",
    );
    let new = powers(
        "[limits]\nmemory_mib = 128\nwait_ms = 60000\n[capabilities]\nprocess = [['x', '{}']]",
    );
    assert_eq!(
        texts(new.beyond(&old)),
        ["run `x <any>`", "wait 60s in each hook"]
    );
    assert_eq!(new.beyond(&new), []);
    let observer = Powers {
        role: Role::Observer,
        ..new.clone()
    };
    assert_eq!(
        texts(new.beyond(&observer)),
        ["refuse tool calls and prompts"]
    );
}

#[test]
fn powers_survive_being_stored() {
    let powers = powers(
        "[capabilities]\nhttp = ['https://*.a.example']\nprocess = [['x', 'a{}']]\nread = ['*']",
    );
    let stored = serde_json::to_string(&powers).unwrap();
    assert_eq!(serde_json::from_str::<Powers>(&stored).unwrap(), powers);
}
