//! Skills and commands.

use serde_json::json;

use super::{Cast, define, own_skill, recorded, recording, skill};
use crate::{
    harness::{BYPASS, mods::with_puppets, read},
    support::{Puppet, Scratch, assert_has, bash},
};

#[tokio::test(flavor = "multi_thread")]
async fn the_strongest_of_one_name_is_listed_and_its_body_comes_once_when_asked_for() {
    let scratch = with_puppets([("kit", Puppet::observer("kit"), json!({}))]);
    own_skill(
        &scratch,
        "a",
        "description: User's.\nwhen_to_use: On\n  Mondays.",
        "BODY A",
    );
    for (file, front) in [
        (".claude/skills/a/SKILL.md", "description: LOSER"),
        (".claude/skills/b/SKILL.md", "description: Project's."),
        (".claude/commands/b.md", "description: LOSER"),
        (".claude/commands/git/tidy.md", ""),
        (
            ".claude/skills/hidden/SKILL.md",
            "disable-model-invocation: yes",
        ),
        ("kit/skills/b/SKILL.md", "description: LOSER"),
        ("kit/skills/c/SKILL.md", "description: Mod's."),
    ] {
        define(&scratch, file, front, "# First line\nOTHER BODY");
    }
    let cast = Cast::new([(
        "main",
        vec![skill("a"), skill("a"), skill("hidden"), skill("git:tidi")],
    )])
    .await;
    cast.run(&scratch, &["Begin."]).exits(0);
    let (first, last) = (&cast.heard("main")[0], cast.last("main"));
    assert_has(
        &first.text(),
        "Skill tool:\n- a: User's. On Mondays.\n- b: Project's.\n- git:tidy: First line\n- c: Mod's.\n<",
    );
    assert_eq!(
        [
            first.count("BODY"),
            last.count("BODY"),
            last.count("BODY A"),
            last.count("LOSER")
        ],
        [0, 1, 1, 0]
    );
    assert_has(&last.results()[2], "! Only the person");
    assert_has(&last.results()[3], "Did you mean `git:tidy`?");

    cast.run(&scratch, &["Again.", "--continue"]).exits(0);
    assert_eq!(cast.last("main").count("- a: User's."), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_list_keeps_to_its_budget_and_each_description_to_its_limit() {
    let scratch = Scratch::new();
    own_skill(
        &scratch,
        "long",
        &format!(
            "description: {}\nwhen_to_use: {}",
            "é".repeat(1500),
            "w".repeat(100)
        ),
        "",
    );
    own_skill(&scratch, "short", "description: Brief.", "");
    let listed = async |settings| {
        scratch.settings(settings);
        let cast = Cast::new([]).await;
        cast.run(&scratch, &["Begin."]).exits(0);
        let text = cast.last("main").text();
        text.split("Skill tool:")
            .nth(1)
            .unwrap()
            .split("\n<")
            .next()
            .unwrap()
            .to_owned()
    };
    let whole = format!(
        "\n- long: {} {}…\n- short: Brief.",
        "é".repeat(1500),
        "w".repeat(34)
    );
    assert_eq!(listed(json!({})).await, whole);
    assert_eq!(
        listed(json!({"skillListingMaxDescChars": 6})).await,
        "\n- long: ééééé…\n- short: Brief."
    );
    let squeezed = listed(json!({"env": {"CLAUDE_CODE_MAX_CONTEXT_TOKENS": 20_000}})).await;
    assert!(
        (790..=800).contains(&squeezed.len()) && squeezed.ends_with("…\n- short: Brief."),
        "{squeezed}"
    );
    assert_eq!(
        listed(json!({"skillListingBudgetFraction": 0.000001})).await,
        "\n- long\n- short"
    );
    assert_eq!(
        listed(json!({"skillOverrides": {"long": "off", "short": "name-only"}})).await,
        "\n- short"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_typed_skill_has_its_placeholders_filled_in_and_its_files_at_hand() {
    let scratch = Scratch::new();
    let body = "[$ARGUMENTS] [$0] [$to] ${CLAUDE_SKILL_DIR} ${CLAUDE_PROJECT_DIR} ${CLAUDE_SESSION_ID} @notes.txt";
    own_skill(
        &scratch,
        "move",
        "arguments: from to\nargument-hint: [from] [to]",
        body,
    );
    own_skill(&scratch, "plain", "description: Plain.", "No places.");
    own_skill(&scratch, "lore", "user-invocable: false", "Lore.");
    let folder = scratch.home.join(".claude/skills/move");
    scratch.write("notes.txt", "THE NOTES");
    let files = ["move/more.md", "plain/more.md"]
        .map(|file| scratch.write(folder.join("..").join(file), "MORE"));
    let cast = Cast::new([(
        "main",
        files
            .iter()
            .map(|file| read(file.to_str().unwrap()))
            .collect(),
    )])
    .await;
    let ran = cast
        .run(&scratch, &["/move 'a b' c", "--output-format", "json"])
        .exits(0);
    let (sent, id) = (cast.last("main"), ran.json()["session_id"].take());
    let filled = format!(
        "['a b' c] [a b] [c] {} {} {}",
        folder.display(),
        scratch.project.display(),
        id.as_str().unwrap()
    );
    assert_has(&sent.text(), &filled);
    assert_has(&sent.text(), "THE NOTES");
    assert_eq!(sent.results()[0], "1\tMORE\n");
    assert_has(&sent.results()[1], "! Refused");

    cast.run(&scratch, &["/plain #42"]).exits(0);
    assert_has(&cast.last("main").text(), "No places.\n\nARGUMENTS: #42");
    assert_has(
        &cast.run(&scratch, &["/lore"]).exits(1).stderr,
        "Only the model",
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_command_meets_the_guards_and_its_arguments_stay_text() {
    let scratch = Scratch::new();
    for program in ["ship", "wipe", "docker"] {
        scratch.fake(program);
    }
    own_skill(
        &scratch,
        "echo",
        "",
        "$ARGUMENTS <!`a`> Said: !`echo \"$ARGUMENTS\"`\n```!\nship $0\nship again\n```",
    );
    own_skill(
        &scratch,
        "prune",
        "allowed-tools: Bash",
        "BODY !`docker volume prune -f`",
    );
    let cast = Cast::new([]).await;
    let arguments = "a;wipe \"$(wipe)\" !`wipe`";
    cast.run(
        &scratch,
        &[&[&*format!("/echo {arguments}")], BYPASS].concat(),
    )
    .exits(0);
    assert_has(
        &cast.last("main").text(),
        &format!("{arguments} <!`a`> Said: {arguments}\n"),
    );
    assert_eq!(scratch.calls(), "ship a;wipe\nship again\n");

    assert_has(
        &cast.run(&scratch, &["/echo now"]).exits(1).stderr,
        "No rule allows `ship now`",
    );
    assert_has(
        &cast.run(&scratch, &["/prune"]).exits(1).stderr,
        "Refused by vps-guard",
    );
    assert_eq!(cast.heard("main").len(), 1);
    scratch.settings(json!({"disableSkillShellExecution": true}));
    cast.run(&scratch, &["/prune"]).exits(0);
    assert_has(
        &cast.last("main").text(),
        "BODY [A command here was not run.]",
    );
    assert_eq!(scratch.calls().lines().count(), 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn what_a_skill_grants_takes_approval_yields_to_deny_rules_and_ends_with_the_turn() {
    let scratch = Scratch::new();
    scratch.fake("ship");
    let hooks = json!({"PostToolUse": recording("hooks")});
    let front = format!(
        "allowed-tools: Read Bash(ship *)\ndisallowed-tools: Grep\nmodel: opus\nhooks: {hooks}"
    );
    own_skill(&scratch, "release", &front, "Release.");
    own_skill(
        &scratch,
        "failing",
        "allowed-tools: Bash(ship *)",
        "!`false`",
    );
    let play = async |allow: &str| {
        scratch.settings(json!({"permissions": {"allow": [allow], "deny": ["Bash(ship prod)"]}}));
        let calls = vec![
            skill("failing"),
            skill("release"),
            bash("ship test"),
            bash("ship prod"),
            json!("Done."),
            bash("ship later"),
        ];
        let cast = Cast::new([("main", calls)]).await;
        cast.run(&scratch, &["Begin."]).exits(0);
        cast
    };
    let results = play("Skill(failing)").await.last("main").results();
    assert_has(&results[0], "Its command `false` failed");
    assert_has(&results[1], "No rule allows Skill");
    assert_eq!(scratch.calls(), "");

    let cast = play("Skill(release *)").await;
    let sent = cast.last("main");
    assert!(sent.model().contains("opus") && !sent.tools().contains(&"Grep"));
    assert_eq!(
        recorded(&scratch, "hooks").pop().unwrap()["tool_input"]["command"],
        "ship test"
    );
    cast.run(&scratch, &["Again.", "--continue"]).exits(0);
    assert!(cast.last("main").model().contains("sonnet"));
    assert_eq!(scratch.calls(), "ship test\n");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_forked_skill_runs_as_its_kind_and_what_it_grants_stays_there() {
    let scratch = Scratch::new();
    scratch.fake("ship");
    scratch.settings(json!({"permissions": {"allow": ["Skill"]}}));
    own_skill(
        &scratch,
        "out",
        "description: Goes out.\ncontext: fork\nagent: Bash\nmodel: opus\nallowed-tools: Bash(ship *)",
        "PLAY:sub $0",
    );
    let sub = vec![bash("ship inside"), json!("FOUND"), json!("FOUND TOO")];
    let cast = Cast::new([
        ("main", vec![skill("out"), bash("ship outside")]),
        ("sub", sub),
    ])
    .await;
    cast.run(&scratch, &["HISTORY"]).exits(0);
    let (main, sub) = (cast.last("main"), cast.last("sub"));
    assert_eq!((sub.tools(), sub.count("HISTORY")), (vec!["Bash"], 0));
    assert!(sub.model().contains("opus") && main.model().contains("sonnet"));
    assert_eq!(
        (main.results()[0].as_str(), scratch.calls().as_str()),
        ("FOUND", "ship inside\n")
    );

    assert_eq!(
        cast.run(&scratch, &["/out there", "--continue"])
            .exits(0)
            .stdout,
        "FOUND TOO\n"
    );
    assert_has(&cast.last("sub").text(), "PLAY:sub there");
    cast.run(&scratch, &["And?", "--continue"]).exits(0);
    assert_has(&cast.last("main").text(), "FOUND TOO");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_skill_with_paths_or_in_a_folder_beneath_is_listed_once_a_file_calls_for_it() {
    let scratch = Scratch::new();
    scratch.write(
        ".claude/skills/sql/SKILL.md",
        "\u{feff}---\r\ndescription: SQL: all of it\r\npaths: *.sql, db/**\r\n---\r\nBody.\r\n",
    );
    define(
        &scratch,
        "web/.claude/skills/sql/SKILL.md",
        "description: WEB",
        "",
    );
    let files = ["a.txt", "lib/a.sql", "web/a.txt", "db/a.txt"];
    for file in files {
        scratch.write(file, "text");
    }
    let cast = Cast::new([("main", files.map(read).into())]).await;
    cast.run(&scratch, &["Begin."]).exits(0);
    let counts: Vec<_> = (cast.heard("main").iter())
        .map(|sent| {
            [
                sent.count("- sql: SQL: all of it"),
                sent.count("- web:sql: WEB"),
            ]
        })
        .collect();
    assert_eq!(counts, [[0, 0], [0, 0], [1, 0], [1, 1], [1, 1]]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_file_that_cannot_be_understood_is_named_with_its_line() {
    let scratch = Scratch::new();
    define(
        &scratch,
        ".claude/skills/bad/SKILL.md",
        "description: Fine.\nuser-invocable: perhaps",
        "",
    );
    define(
        &scratch,
        ".claude/agents/odd.md",
        "name: odd\ndescription: Odd.\nmaxTurns: many",
        "",
    );
    define(
        &scratch,
        ".claude/agents/up.md",
        "description: Climbs.\nname: ../up",
        "",
    );
    scratch.write(
        ".claude/commands/old.md",
        "---\rmodel: opus\rbackground: perhaps\r---\r",
    );
    scratch.write(".claude/agents/README.md", "About these files.");
    let cast = Cast::new([]).await;
    let warnings = cast.run(&scratch, &["Begin."]).exits(0).stderr;
    for place in ["bad/SKILL.md:3:", "odd.md:4:", "up.md:3:", "old.md:3:"] {
        assert_has(&warnings, place);
    }
    assert!(!warnings.contains("README"), "{warnings}");
    cast.run(&scratch, &["/bad"]).exits(1);
    assert_eq!(cast.heard("main").len(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn mods_can_refuse_a_typed_skill_or_rewrite_its_arguments() {
    for (event, steps, sent) in [
        ("command.run", json!([{"deny": "Not now."}]), None),
        ("prompt.submit", json!([{"deny": "Not now."}]), None),
        (
            "command.run",
            json!([{"rewrite": ["/arguments", "new"]}, "next"]),
            Some("[new]"),
        ),
        (
            "prompt.submit",
            json!([{"rewrite": ["/text", "/say new"]}, "next"]),
            Some("[new]"),
        ),
    ] {
        let gate = Puppet::guard("gate").grant("rewrite = true");
        let scratch = with_puppets([("gate", gate, json!({"event": event, "steps": steps}))]);
        own_skill(
            &scratch,
            "say",
            "description: Says.\nallowed-tools: Bash(ship)",
            "[$0] !`ship`",
        );
        let cast = Cast::new([]).await;
        let ran = cast.run(&scratch, &["/say SECRET"]);
        match sent {
            Some(text) => assert_eq!(
                [text, "SECRET"].map(|part| cast.last("main").count(part)),
                [1, 0]
            ),
            None => assert_has(&ran.exits(1).stderr, "Not now."),
        }
        assert_eq!(scratch.calls().is_empty(), sent.is_none());
    }
}
