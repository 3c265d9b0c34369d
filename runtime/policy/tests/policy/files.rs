use std::path::Path;

use proptest::prelude::*;

use crate::machine::*;

#[test]
fn a_path_is_opened_from_its_grants_folder() {
    let machine = Machine::new();
    machine.write("my café/docs/a.md", "");
    let grants = grants("read = ['docs/**/*.md', 'README', '~/notes/*']\nwrite = ['out/new/*']");
    let scope = machine.scope();
    let path = grants.read("./src/../docs/sub/b.md", &scope).unwrap();
    assert_eq!(
        (path.base(), path.relative()),
        (&*machine.root().join("docs"), Path::new("sub/b.md"))
    );
    let path = grants.write("out/new/x", &scope).unwrap();
    assert_eq!(
        (path.base(), path.relative()),
        (&*machine.root(), Path::new("out/new/x"))
    );
    assert_eq!(
        grants.read("~/notes/a", &scope).unwrap().full(),
        machine.top.join("user/notes/a")
    );
    grants.read("README", &scope).unwrap();
    for path in [
        "docs/a.txt",
        "docs/../a.md",
        "~/notes/a/b",
        "README/x",
        "out/new/x",
    ] {
        assert_has(grants.read(path, &scope).unwrap_err(), "read = [");
    }
    assert_has(
        grants.write("docs/a.md", &scope).unwrap_err(),
        "write = [\"docs/a.md\"]",
    );
}

#[test]
fn a_folder_can_be_listed_where_a_glob_looks() {
    let (machine, grants) = (
        Machine::new(),
        grants("read = ['docs/*/index.md', 'src/lib.rs']"),
    );
    let lists = |path| grants.list(path, &machine.scope()).is_ok();
    assert_eq!(
        ["docs", "docs/a", "docs/a/b", ".", "src"].map(lists),
        [true, true, false, false, false]
    );
}

#[test]
fn a_symlink_is_judged_by_where_it_leads() {
    let machine = Machine::new();
    machine.write("user/secret.md", "");
    machine.link("my café/docs/out.md", "user/secret.md");
    machine.link("my café/docs/dangling.md", "user/new.md");
    machine.link("my café/docs/env.md", "my café/docs/.env");
    machine.link("my café/docs/loop.md", "my café/docs/loop.md");
    machine.link("my café/docs/in.md", "my café/docs/real.md");
    machine.link("my café/wiki", "user");
    let (scope, grants) = (machine.scope(), grants("write = ['docs/*.md', 'wiki/**']"));
    for path in [
        "docs/out.md",
        "docs/dangling.md",
        "docs/env.md",
        "docs/loop.md",
        "wiki/secret.md",
    ] {
        assert!(grants.write(path, &scope).is_err(), "{path}");
    }
    assert_eq!(
        grants.write("docs/in.md", &scope).unwrap().relative(),
        "real.md"
    );
}

#[test]
fn some_files_are_beyond_every_grant() {
    let machine = Machine::new();
    machine.write_mod("user/mine", GUARD, "");
    machine.write(Machine::USER, "[mods.mine]\npath = '~/mine'");
    machine.link("my café/.codex/hooks.json", "my café/shared.json");
    let (scope, grants) = (
        machine.setup().scope,
        grants("read = ['/**']\nwrite = ['/**']"),
    );
    let never = |refusal: modhost_policy::NotGranted| assert_eq!(refusal.manifest_line(), None);
    for path in [
        "~/.config/modhost/config.toml",
        "~/.config/modhost/data/trust/x.json",
        ".modhost/config.toml",
        "sub/.modhost/config.toml",
        "../etc/config.toml",
        "~/.claude/.credentials.json",
        "/proc/self/environ",
    ] {
        never(grants.read(path, &scope).unwrap_err());
        never(grants.write(path, &scope).unwrap_err());
    }
    for path in [
        ".git/hooks/pre-push",
        "vendor/.GIT/config",
        ".claude/settings.local.json",
        "~/.gemini/settings.json",
        "shared.json",
        "~/mine/src/lib.rs",
    ] {
        grants.read(path, &scope).unwrap();
        never(grants.write(path, &scope).unwrap_err());
    }
    grants.write(".gitignore", &scope).unwrap();
}

#[test]
fn the_agents_deny_rules_bind_a_mod_as_soon_as_they_are_saved() {
    let machine = Machine::new();
    let (scope, grants) = (machine.scope(), grants("read = ['/**']\nwrite = ['/**']"));
    grants.read(".env", &scope).unwrap();
    let deny = |rules: &[&str]| serde_json::json!({"permissions": {"deny": rules}}).to_string();
    let rules = [
        "Read(.env*)",
        "Read(/vault/**)",
        "Edit(./notes.txt)",
        "Bash(ls *)",
    ];
    machine.write(
        "my café/.claude/settings.json",
        format!("\u{feff}{}", deny(&rules)),
    );
    machine.write("user/.claude/settings.json", deny(&["Read(~/.ssh)"]));
    machine.link("my café/key", "user/.ssh/id");
    for path in [".env", "api/.env.local", "vault/a/b", "~/.ssh/id", "key"] {
        assert_has(
            grants.read(path, &scope).unwrap_err(),
            "the deny rule `Read(",
        );
        assert_has(
            grants.write(path, &scope).unwrap_err(),
            "the deny rule `Read(",
        );
    }
    assert_has(
        grants.write("notes.txt", &scope).unwrap_err(),
        "Edit(./notes.txt)",
    );
    for path in ["notes.txt", "api/vault/a", "env"] {
        grants.read(path, &scope).unwrap();
    }
    machine.write("my café/.claude/settings.local.json", "{");
    assert_has(
        grants.read("env", &scope).unwrap_err(),
        "settings.local.json",
    );
}

#[test]
fn the_home_folder_and_those_above_it_are_no_project() {
    let machine = Machine::new();
    machine.write("user/.ssh/id", "");
    let relative = grants("read = ['**']\nwrite = ['**']");
    for cwd in ["user", "", "/"] {
        let scope = machine.scope_in(cwd);
        for refusal in [
            relative.read("~/.ssh/id", &scope),
            relative.list("~/.ssh", &scope),
            relative.write("~/.bashrc", &scope),
        ] {
            assert_has(refusal.unwrap_err(), "is your home folder or above it");
        }
        let refusal = grants("").read("~/notes", &scope).unwrap_err();
        assert_eq!(refusal.manifest_line(), Some("read = [\"~/notes\"]"));
        grants("read = ['**', '~/notes']")
            .read("~/notes", &scope)
            .unwrap();
    }
    relative.read("a", &machine.scope_in("user/code")).unwrap();
}

const DRAWN: &str = "[options]\nv = 'string'\n[capabilities]\nread = ['${options.v}/*']";

#[test]
fn an_empty_value_does_not_grant_the_root() {
    assert_has(try_spec(DRAWN, "v = ''").unwrap_err(), "cannot be empty");
}

/// Globs, written the slow way.
fn fits(glob: &[String], path: &[String]) -> bool {
    match (glob, path) {
        ([any, rest @ ..], _) if any == "**" => {
            (0..=path.len()).any(|skipped| fits(rest, &path[skipped..]))
        }
        ([pattern, glob @ ..], [name, path @ ..]) => {
            let start = pattern.strip_suffix('*');
            start.map_or(pattern == name, |start| name.starts_with(start)) && fits(glob, path)
        }
        _ => glob.is_empty() && path.is_empty(),
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_value_in_a_glob_names_one_folder(value in r"[a*?\[\]{},\\!]{1,4}", other in "[ab]{1,3}") {
        let scope = Machine::new().scope();
        let grants = try_spec(DRAWN, &format!("v = '{value}'")).unwrap().grants;
        let reads = |folder: &str| grants.read(&format!("{folder}/file"), &scope).is_ok();
        prop_assert!(reads(&value));
        prop_assert_eq!(reads(&other), other == value);
    }

    #[test]
    fn no_path_leads_out_of_a_grant(parts in prop::collection::vec("docs|up|a|\\.|\\.\\.|", 1..7)) {
        let machine = Machine::new();
        machine.link("my café/docs/up", "user");
        if let Ok(path) = grants("read = ['docs/**']").read(&parts.join("/"), &machine.scope()) {
            let docs = machine.root().join("docs");
            prop_assert!(path.full().starts_with(&docs) && !path.full().starts_with(docs.join("up")));
        }
    }

    #[test]
    fn a_glob_grants_what_it_matches_name_by_name(
        glob in prop::collection::vec(r"a|b|\*|a\*|\*\*", 0..3),
        last in r"a|\*|a\*",
        path in prop::collection::vec("a|b|ab", 1..4),
    ) {
        let (glob, scope) = ([glob, vec![last]].concat(), Machine::new().scope());
        let grants = grants(&format!("read = ['{}']", glob.join("/")));
        prop_assert_eq!(grants.read(&path.join("/"), &scope).is_ok(), fits(&glob, &path));
        prop_assert!(grants.write(&path.join("/"), &scope).is_err());
    }
}
