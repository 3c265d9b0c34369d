//! Command lines here are only judged, and never run.

mod generated;

use std::{fs, os::unix::fs::symlink};

use modhost_policy::{Home, Project, Scope};
use modhost_protocol::ToolCall;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::*;
use crate::tools::Nature;

struct Judge {
    permissions: Permissions,
    _folder: TempDir,
}

impl Judge {
    fn new(rules: Value) -> Self {
        Self::of(&[json!({}), json!({ "permissions": rules })])
    }

    fn of(files: &[Value]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = real_path(folder.path());
        for file in [
            "app/.git/config",
            "app/.env",
            "app/src/a.rs",
            "app/gen/b.rs",
            "home/key",
        ] {
            fs::create_dir_all(root.join(file).parent().unwrap()).unwrap();
            fs::write(root.join(file), "").unwrap();
        }
        for (link, target) in [
            ("app/out", "../home"),
            ("app/src/secret", "../.env"),
            ("app/meta", ".git"),
        ] {
            symlink(target, root.join(link)).unwrap();
        }
        let project = root.join("app");
        let scope = Scope::new(Project::discover(&project), Home::at(root.join("modhost")));
        let places = Places::new(&scope.with_user_folder(&root.join("home")), &project);
        let settings = Settings::of(files, &project);
        let permissions = Permissions::new(&settings, &places, &mut Vec::new()).unwrap();
        let mode = settings.first(|file| file.permissions.default_mode);
        permissions.set_mode(mode.unwrap_or_default()).unwrap();
        Self {
            permissions,
            _folder: folder,
        }
    }

    fn call(&self, tool: &str, input: Value) -> &'static str {
        let call = ToolCall::new(tool, input, self.permissions.places.start.to_str().unwrap());
        let circumstances = Circumstances {
            nature: Nature::Acts,
            advice: None,
            is_confined: false,
        };
        match self.permissions.judge(&call, &circumstances) {
            Judgement::Allow => "allow",
            Judgement::Ask(ask) if ask.answerer == Answerer::Person => "person",
            Judgement::Ask(_) => "ask",
            Judgement::Deny(_) => "deny",
        }
    }

    /// Lines are given one to a line.
    #[track_caller]
    fn lines(&self, expected: &str, lines: &str) {
        let lines = lines.lines().map(str::trim);
        let judged = lines.map(|line| (line, self.call("Bash", json!({ "command": line }))));
        let wrong: Vec<_> = judged.filter(|(_, verdict)| *verdict != expected).collect();
        assert!(wrong.is_empty(), "expected {expected}: {wrong:#?}");
    }

    fn file(&self, tool: &str, path: &str) -> &'static str {
        self.call(tool, json!({ "file_path": path }))
    }
}

#[test]
fn lines_that_only_read_the_project_need_no_rule() {
    Judge::new(json!({})).lines(
        "allow",
        "ls -la && cat src/a.rs | wc -l
         cd src && grep -rn /api/ . 2>/dev/null | sort | uniq -c | head -n 5
         git status; git log --oneline -5; git --no-pager diff HEAD~1 -- src; git branch -a
         find . -name '*.rs' -newer src/a.rs
         sed -n 1,5p src/a.rs
         wc -l src/*.rs gen/*; grep -c a *.md; printf '%s\\n' a
         dir=src; echo ${dir} $HOME; LANG=C timeout 5 ls $dir
         test -f src/a.rs && date +%s",
    );
}

#[test]
fn a_reader_that_could_write_run_or_leave_the_project_is_asked_about() {
    Judge::new(json!({})).lines(
        "ask",
        "cat ~/key
         cat ../home/key
         cat out/key
         cat o*/key
         cat {..,.}/home/key
         cat $FILE
         cat < ~/key
         cd; ls
         cd missing/deeper; cat ../home/key
         ./ls
         ls > list
         find . -delete
         find . -exec make {} +
         find * -name a
         sort -o list src/a.rs
         sed -n '1w list' src/a.rs
         sed 's/a/make/e' src/a.rs
         sed -i s/a/b/ src/a.rs
         uniq src/a.rs list
         rg --pre make x
         grep -f ~/key src/a.rs
         git -c core.pager=make log
         git diff --output=list
         git branch new
         cd src && git status
         PATH=. ls
         PATH=.; ls
         for PATH in .; do ls; done
         echo $((PATH=0)); ls
         echo ${x@P}
         printf -v PATH .; ls
         printf %1n PATH; ls
         uniq src/*
         sudo ls
         echo $(make)
         ls 'unclosed",
    );
}

#[test]
fn an_allow_rule_sees_only_through_harmless_wrappers_and_variables() {
    let rules = [
        "Bash(build *)",
        "Bash(ssh vps uptime)",
        "Bash(find *)",
        "Bash(MODE=x pack)",
        "Bash(* --version)",
        "Bash(say \"a b\")",
    ];
    let judge = Judge::new(json!({ "allow": rules }));
    judge.lines(
        "allow",
        "nice -n 5 timeout 9 build a 2>&1 | tail
         NODE_ENV=test build $TARGET
         ls | xargs build
         ssh vps uptime
         MODE=x pack
         find . -name a
         say 'a b' && ls",
    );
    judge.lines(
        "ask",
        "sudo build a
         env X=1 build a
         bash -c 'build a'
         ssh vps build a
         ./timeout 5 build a
         ./build a
         'build a'
         LD_PRELOAD=x make --version
         $TOOL --version
         find . -delete
         find . -exec wipe {} +
         build a > $OUT",
    );
}

#[test]
fn a_deny_rule_sees_through_every_wrapper_and_doubt_asks() {
    let deny = [
        "Bash(wipe *)",
        "Bash(git push:*)",
        "Bash(sudo *)",
        "Bash(timeout:9)",
    ];
    let judge = Judge::new(json!({ "defaultMode": "bypassPermissions", "deny": deny }));
    judge.lines(
        "deny",
        "/usr/bin/wipe
         ssh vps \"bash -c 'cd a && wipe b'\"
         find . -exec wipe {} +
         echo $(w\\ipe a)
         x=wipe; $x a
         git -C src push origin
         sudo ls
         ls; wipe a 'unclosed",
    );
    judge.lines("ask", "$TOOL a\n git $ACTION origin");
    judge.lines("allow", "echo wipe a\n wiper\n git commit -m \"$MESSAGE\"");
    assert_eq!(
        judge.call("Bash", json!({"command": "ls", "timeout": 9})),
        "deny"
    );
}

#[test]
fn path_rules_bind_the_shell_as_well_as_the_file_tools() {
    let judge = Judge::new(json!({"allow": ["Bash"], "deny": ["Read(.env)", "Edit(/gen/**)"]}));
    judge.lines(
        "deny",
        "cat .env
         cd src && head -n 1 ../.env
         cd missing; cat .env
         cat .e*
         cat src/secret
         grep KEY .env
         cp .env copy
         wc < .env
         git show HEAD:.env
         echo x >> gen/b.rs
         echo x | tee gen/new
         sed -i s/a/b/ gen/b.rs
         rm -r gen
         cp src/a.rs gen",
    );
    judge.lines("allow", "cat gen/b.rs\n echo .env\n python3 gen/b.rs");
    assert_eq!(judge.file("Write", ".env"), "deny");
}

#[test]
fn a_denied_file_is_not_shown_or_copied_along_with_its_folder() {
    let judge = Judge::new(json!({"defaultMode": "acceptEdits", "deny": ["Read(b.rs)"]}));
    judge.lines("deny", "cp -r gen copy\n mv gen moved\n cp -r . src/copy");
    judge.lines(
        "ask",
        "grep -r KEY .
         grep -r KEY
         rg KEY src gen
         rg --color never src
         git diff --cached
         git diff --stat -p
         git log -p
         git show
         git status -v",
    );
    judge.lines("allow", "grep -r one src\n cd src && rg one\n cp -r src copy\n git diff --stat\n git log --oneline -5\n git status -sb");
}

#[test]
fn no_rule_for_a_program_covers_a_computed_path() {
    let allow = ["Bash(cat *)", "Bash(tee *)"];
    let judge = Judge::new(json!({"allow": allow, "deny": ["Read(.env)"]}));
    judge.lines("allow", "cat \"$PWD/src/a.rs\"\n cd src && tee ${PWD}/new");
    judge.lines("deny", "cat \"$PWD/.env\"\n cd src && cat $PWD/../.e*");
    judge.lines(
        "ask",
        "tee \"$PWD/../out\"\n tee $OUT\n tee \"$PWD\"x\n tee $PWD/$X\n tee $X/$PWD",
    );
    Judge::new(json!({"allow": ["Bash"], "deny": ["Read(.env)"]})).lines("ask", "cat $FILE");
}

#[test]
fn a_computed_path_with_a_protected_part_needs_a_person() {
    let judge = Judge::new(json!({"defaultMode": "bypassPermissions"}));
    judge.lines(
        "person",
        r#"echo x >> "$PWD/.git/config"
           tee "$PWD/meta/config"
           tee "$ROOT/.vscode/$NAME"
           echo x >> "$(git rev-parse --git-dir)/config"
           cp a "$GIT_DIR/hooks""#,
    );
    judge.lines("allow", "echo x > $OUT/.gitignore");
}

#[test]
fn an_exception_opens_only_what_its_own_file_denied_by_name() {
    let denying = |rules: &[&str]| json!({"permissions": {"deny": rules}});
    let judge = Judge::of(&[
        denying(&["Read(*.key)"]),
        denying(&["Read(*.env)", "Read(gen/**)", "Read(!sample.*)"]),
    ]);
    let paths = ["sample.env", "a.env", "sample.key", "gen/sample.env"];
    assert_eq!(
        paths.map(|path| judge.file("Read", path)),
        ["allow", "deny", "deny", "deny"]
    );
}

#[test]
fn a_url_in_a_deny_rule_denies_its_host() {
    let judge = Judge::new(json!({"deny": ["WebFetch(https://docs.test/a)"]}));
    assert_eq!(
        judge.call("WebFetch", json!({"url": "https://docs.test/b"})),
        "deny"
    );
}

#[test]
fn brackets_in_quotes_are_only_text() {
    let judge = Judge::new(json!({"allow": ["Bash(build *)"]}));
    judge.lines("allow", "build 'f((1))' \"x[[y\" '${a:-b}'");
    judge.lines(
        "ask",
        r#"build "$((PATH=0))"
        build \' $((PATH=0)) \'
        build "'" $((PATH=0)) "'"
        build $'\'' $((PATH=0)) \'"#,
    );
    let commented = json!({"command": "build # it's\n((PATH=0)) # '"});
    assert_eq!(judge.call("Bash", commented), "ask");
}

#[test]
fn an_allow_rule_covers_a_path_only_as_named_and_as_resolved() {
    let judge = Judge::new(json!({"allow": ["Edit(src/**)", "Edit(/out/**)", "Read(~/key)"]}));
    let writes = [
        "src/new/c.rs",
        "SRC/a.rs",
        "gen/src/a.rs",
        "src/secret",
        "out/key",
        "src/../a",
    ];
    assert_eq!(
        writes.map(|path| judge.file("Write", path)),
        ["allow", "ask", "ask", "ask", "ask", "ask"]
    );
    assert_eq!(
        ["../home/key", "../home/other"].map(|path| judge.file("Read", path)),
        ["allow", "ask"]
    );
}

#[test]
fn accept_edits_covers_file_commands_in_the_project_but_not_what_other_programs_obey() {
    let judge = Judge::new(json!({"defaultMode": "acceptEdits"}));
    judge.lines("allow", "mkdir -p a/b && touch a/b/c\n mv src/a.rs . && rm -r gen\n sed -i 's/a/b/g' src/a.rs\n ls > list");
    judge.lines(
        "ask",
        "touch ~/a\n mkdir ../a\n cp ~/key .\n mv src/a.rs out\n rm $X\n rm -- -/../../home/key\n echo x > .envrc\n make",
    );
}

#[test]
fn protected_paths_need_a_person_in_every_mode() {
    for mode in [
        "default",
        "acceptEdits",
        "dontAsk",
        "auto",
        "bypassPermissions",
    ] {
        let judge = Judge::new(json!({"defaultMode": mode, "allow": ["Bash", "Write"]}));
        for path in [
            ".git/hooks/pre-commit",
            "meta/config",
            "src/.VSCODE/tasks.json",
            ".idea/a",
            ".mcp.json",
        ] {
            assert_eq!(judge.file("Write", path), "person", "{mode} {path}");
        }
        judge.lines("person", "echo x >> .git/config\n mkdir .claude\n rm -rf .git\n rm -rf .\n rm -rf ~\n cp a/.mcp.json .");
        let memory = judge.permissions.memory.as_ref().unwrap().join("MEMORY.md");
        for path in [
            ".gitignore",
            ".claude/worktrees/one/a.rs",
            memory.to_str().unwrap(),
        ] {
            assert_eq!(judge.file("Write", path), "allow", "{mode} {path}");
        }
    }
}

#[test]
fn plan_mode_refuses_writes_whatever_is_allowed() {
    let judge = Judge::new(json!({"defaultMode": "plan", "allow": ["Bash", "Write"]}));
    judge.lines("deny", "ls > list\n touch a");
    judge.lines("allow", "ls > /dev/null");
    assert_eq!(judge.file("Write", "a"), "deny");
}

#[test]
fn rules_name_hosts_and_mcp_tools() {
    let allow = [
        "WebFetch(domain:*.docs.test)",
        "WebFetch(domain:Shop.*)",
        "mcp__db",
        "mcp__git__get_*",
        "mcp__*",
    ];
    let judge = Judge::new(
        json!({"allow": allow, "deny": ["WebFetch(domain:old.docs.test)", "mcp__*__drop"]}),
    );
    let hosts = [
        "a.b.docs.test",
        "shop.test",
        "docs.test",
        "shop.other.test",
        "shop.test@other.test",
        "OLD.docs.test.",
    ];
    let fetch = |host| judge.call("WebFetch", json!({ "url": format!("https://{host}/a") }));
    assert_eq!(
        hosts.map(fetch),
        ["allow", "allow", "ask", "ask", "ask", "deny"]
    );
    let tools = [
        "mcp__db__query",
        "mcp__git__get_log",
        "mcp__dbx__query",
        "mcp__git__push",
        "mcp__db__drop",
    ];
    assert_eq!(
        tools.map(|tool| judge.call(tool, json!({}))),
        ["allow", "allow", "ask", "ask", "deny"]
    );
}

#[test]
fn a_deny_rule_that_names_a_variable_fits_a_command_that_is_given_it() {
    let deny = ["Bash(STAGE=prod ship *)", "Bash(LD_PRELOAD=*)"];
    let judge = Judge::new(json!({"deny": deny, "allow": ["Bash"]}));
    judge.lines(
        "deny",
        "STAGE=prod ship it
         A=1 STAGE=test STAGE='prod' B=2 ./ship
         ls && env STAGE=prod nice ship it
         LD_PRELOAD=x.so ls
         LD_PRELOAD=x.so",
    );
    judge.lines("ask", "STAGE=$where ship it");
    judge.lines("allow", "STAGE=test ship it\n STAGE=prod ls\n ship it");
}

#[test]
fn a_path_that_is_too_long_for_any_file_is_denied_by_a_rule_with_a_wildcard() {
    let path = "a/".repeat(200_000) + "b";
    let judge = Judge::new(json!({"deny": ["Read(*.pem)"]}));
    assert_eq!(judge.file("Read", &path), "deny");
}

#[test]
fn only_managed_settings_can_shut_out_other_rules() {
    let strict = json!({"allowManagedPermissionRulesOnly": true, "permissions": {"allow": ["Bash(build)"], "disableBypassPermissionsMode": "disable"}});
    let own = json!({"permissions": {"allow": ["Bash(ship)"]}});
    let managed = Judge::of(&[strict.clone(), own.clone()]);
    managed
        .permissions
        .keep(Keep::Command("pack".to_owned()))
        .unwrap();
    managed.lines("allow", "build");
    managed.lines("ask", "ship\n pack");
    assert!(
        managed
            .permissions
            .set_mode(Mode::BypassPermissions)
            .is_err()
    );
    Judge::of(&[own, strict]).lines("allow", "build\n ship");
}
