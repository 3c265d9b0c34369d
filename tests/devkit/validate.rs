//! `plugin validate`.

use serde_json::json;

use crate::support::{Puppet, Ran, Run, Scratch, assert_has, test_mod};

fn validate(scratch: &Scratch, arguments: &[&str]) -> Ran {
    scratch
        .modhost(&["plugin", "validate"])
        .args(arguments)
        .run()
}

/// A mod that uses no capability.
fn empty(rest_of_manifest: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write(
        "mod.toml",
        format!("name = 'm'\nversion = '1.0'\nrole = 'guard'\n{rest_of_manifest}"),
    );
    scratch.write("mod.wasm", test_mod("empty"));
    scratch
}

#[test]
fn it_says_what_a_folder_or_a_packed_mod_does() {
    let scratch = empty("");
    scratch.modhost(&["plugin", "pack"]).run().exits(0);
    for path in [".", "m.wasm"] {
        let said = validate(&scratch, &["--strict", path]).exits(0).stdout;
        assert_has(&said, "m 1.0 (guard)\nIt hooks:\n  - tool.call\nIt can:\n");
        assert_has(
            &said,
            "If it fails, the tool call or prompt that it was judging is refused.\nvalid\n",
        );
    }
    let found = validate(&scratch, &["--json"]).exits(0).json();
    assert_eq!(
        (&found["valid"], &found["mod"]["hooks"]),
        (&json!(true), &json!(["tool.call"]))
    );
}

#[test]
fn an_unused_capability_is_a_warning_and_an_undeclared_one_an_error() {
    let scratch = empty("[capabilities]\nhttp = ['https://shop.example']");
    assert_has(
        &validate(&scratch, &[]).exits(0).stdout,
        "warning: its code never uses `http`",
    );
    validate(&scratch, &["--strict"]).exits(1);

    Puppet::guard("p")
        .grant("ui = ['status']")
        .save(&scratch, "p");
    let said = validate(&scratch, &["p"]).exits(1).stdout;
    assert_has(
        &said,
        "error: its code uses `process`, which is not declared",
    );
    assert_has(&said, r#"in mod.toml: ui = ["ask"]"#);
    assert!(!said.contains("`status` part"), "{said}");
}

#[test]
fn what_would_stop_it_from_loading_is_an_error() {
    let said = |scratch: &Scratch| validate(scratch, &[]).exits(1).stdout;
    assert_has(
        &said(&empty("limts = {}")),
        "mod.toml:4: unknown key `limts`",
    );

    let scratch = empty("options.site = 'string'");
    assert_has(&said(&scratch), "--option");
    validate(&scratch, &["--option", "site = 'x'"]).exits(0);

    let (scratch, mut wasm) = (empty(""), test_mod("empty"));
    scratch.write("mod.wasm", &wasm[..wasm.len() / 2]);
    assert_has(&said(&scratch), "its wasm is damaged");
    let name = b"modhost:mods/hooks@0.1.0";
    let at = wasm
        .windows(name.len())
        .position(|bytes| bytes == name)
        .unwrap();
    wasm[at + name.len() - 3] = b'7';
    scratch.write("mod.wasm", wasm);
    assert_has(&said(&scratch), "version 0.7.0 of the mod API");

    Puppet::guard("p").save(&scratch, ".");
    let found = validate(
        &scratch,
        &[
            "--json",
            "--option",
            r#"script = '{"event": "turn.strat"}'"#,
        ],
    )
    .exits(1)
    .json();
    assert_has(&found["errors"].to_string(), "did you mean `turn.start`?");
}
