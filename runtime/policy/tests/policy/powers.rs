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

/// How consent words the one grant in a line of `[capabilities]`.
fn wording(line: &str) -> &'static str {
    let abilities = powers(&format!("[capabilities]\n{line}")).describe();
    let is_unknown = |ability: &Ability| ability.text.ends_with("sandbox, with your rights");
    match abilities.iter().any(|ability| ability.full_access) {
        true => "full",
        false if abilities.iter().any(is_unknown) => "unknown",
        false => "narrow",
    }
}

#[test]
fn a_program_is_narrow_only_if_it_is_known_to_be() {
    let full = "sh -c {}; bash; /usr/bin/python3.12 {}; git {}; git -c {} status; git config {} {}; \
        git fetch --upload-pack={}; git log --{}; git log --output=x; gh {}; gh api {}; ssh vps; \
        ssh {} df; ssh vps {}; ssh vps sh; env {}; docker exec -i db psql; sudo bash; make -f -; \
        tee {}; cp {} {}; rm -rf {}; curl {}; patch -p1; tar x; sed -f -; docker run -i alpine; \
        make; npm test; cargo build";
    let unknown = "rustfmt {}; cat {}; node --version; rm cache; git reset --hard; gh pr merge {}; \
        git config user.name x; git fetch --prune; git fetch origin {}; /tmp/git log; \
        git fetch --quiet --no-tags {} refs/heads/{}; git fetch --quiet origin; \
        git ls-remote https://{} refs/heads/a; ssh vps reboot; ssh -F x vps df; ssh -o 'Include x' vps df";
    let narrow = "git log --format={} {}; git config --list --name-only; gh run list -b {}; \
        git fetch --refmap= --no-tags --no-prune --no-recurse-submodules {} refs/heads/{}; \
        git ls-remote {} refs/heads/{}; ssh -T -o BatchMode=yes vps df -P {}";
    for (expected, lines) in [("full", full), ("unknown", unknown), ("narrow", narrow)] {
        for line in lines.split("; ") {
            let grant = format!("process = [{:?}]", words(line));
            assert_eq!(wording(&grant), expected, "{line}");
        }
    }
    assert_eq!(
        ["rewrite = true", "replace = true"].map(wording),
        ["full", "narrow"]
    );
}

#[test]
fn the_default_guard_can_run_all_its_programs_in_shadow_mode() {
    let text = include_str!("../../../../mods/vps-guard/mod.toml");
    let manifest: toml::Table = text.parse().unwrap();
    let templates = &manifest["capabilities"]["process"];
    assert_eq!(wording(&format!("process = {templates}")), "narrow");
}

#[test]
fn writing_dot_files_or_outside_the_project_is_full_access() {
    let full = "** ./** *.json **/*.md .envrc web/.cargo/* {docs,.claude}/** ?envrc ../x ~/** \
        ~/.bashrc /root/* /var/spool/cron/** ~/Library/LaunchAgents/*";
    let narrow = "docs/** ./out/*.{md,txt} {docs,notes}/** CHANGELOG.md report-*.md";
    for (expected, globs) in [("full", full), ("narrow", narrow)] {
        for glob in globs.split(' ') {
            assert_eq!(wording(&format!("write = ['{glob}']")), expected, "{glob}");
        }
    }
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
        [
            "run `x <any>` outside the sandbox, with your rights",
            "wait 60s in each hook"
        ]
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
