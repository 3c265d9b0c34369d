//! `plugin pack`, `add`, `list`, `remove`, `enable` and `disable`.

use std::os::unix::fs::MetadataExt;

use serde_json::json;

use crate::support::{Puppet, Ran, Reply, Run, Scratch, Server, assert_has};

const ITS_OWN: &str = "deny theirs/scripted";

fn verdict(scratch: &Scratch) -> String {
    scratch.verdict(
        &[],
        json!({"input": {"command": "ls", "theirs": [{"deny": "No."}]}}),
    )
}

fn plugin(scratch: &Scratch, arguments: &[&str]) -> Ran {
    scratch.modhost(&["plugin"]).args(arguments).run()
}

/// Packs it as `theirs.wasm`, and gives the line that pins it.
fn pack(scratch: &Scratch, puppet: &Puppet) -> String {
    let packed = plugin(scratch, &["pack", &puppet.save(scratch, "source")]).exits(0);
    packed.stdout.lines().last().unwrap().to_owned()
}

#[test]
fn add_says_what_a_mod_can_do_and_adds_it_only_on_a_yes() {
    let scratch = Scratch::new();
    let grants = "http = ['https://api.example']\nprocess = [['bash', '-c', '{}']]";
    pack(&scratch, &Puppet::guard("theirs").grant(grants));
    for answer in ["", "\n", "no\n"] {
        let offered = scratch
            .modhost(&["plugin", "add", "theirs.wasm"])
            .feed(answer)
            .exits(1)
            .stdout;
        for part in ["your prompts", "https://api.example", "full access"] {
            assert_has(&offered, part);
        }
        assert_eq!(verdict(&scratch), "allow");
    }
    scratch
        .modhost(&["plugin", "add", "theirs.wasm"])
        .feed("y\n")
        .exits(0);
    assert_eq!(verdict(&scratch), ITS_OWN);
}

#[test]
fn a_changed_wasm_does_not_run_until_it_is_added_again_and_the_difference_is_shown() {
    let scratch = Scratch::new();
    let toast = json!({"input": {"command": "ls", "theirs": [{"insist": {"toast": "Hi."}}]}});
    pack(&scratch, &Puppet::guard("theirs"));
    plugin(&scratch, &["add", "--yes", "theirs.wasm"]).exits(0);

    pack(&scratch, &Puppet::guard("theirs").rebuilt());
    assert_has(
        &scratch.modhost(&["check", "ls"]).run().stderr,
        "modhost plugin add",
    );
    assert_has(
        &plugin(&scratch, &["add", "theirs.wasm"]).exits(1).stdout,
        "Its code has changed. It asks for no more",
    );

    pack(&scratch, &Puppet::guard("theirs").grant("ui = ['toast']"));
    assert_eq!(scratch.verdict(&[], toast.clone()), "deny theirs/fault");
    let update = plugin(&scratch, &["add", "--yes", "theirs.wasm"])
        .exits(0)
        .stdout;
    assert_eq!(
        update
            .split("Beyond the version")
            .nth(1)
            .unwrap()
            .matches("  - ")
            .count(),
        1,
        "{update}"
    );
    assert_eq!(scratch.verdict(&[], toast), "allow");
}

#[test]
fn a_mod_is_listed_switched_and_removed_and_the_rest_of_the_config_stays() {
    let scratch = Scratch::new();
    let mine = "# Mine.\r\n[mods.vps-guard]\r\nshared_branches = ['trunk'] # Ours.\r\n";
    let config = scratch.configure(mine);
    plugin(
        &scratch,
        &[
            "add",
            "--yes",
            &Puppet::guard("theirs").save(&scratch, "their café"),
        ],
    )
    .exits(0);
    let state = || {
        let listed = plugin(&scratch, &["list", "--json"]).json();
        let theirs = listed
            .as_array()
            .unwrap()
            .iter()
            .find(|row| row["name"] == "theirs");
        theirs.map(|row| row["state"].as_str().unwrap().to_owned())
    };
    assert_has(&plugin(&scratch, &["list"]).stdout, "their café");

    plugin(&scratch, &["disable", "theirs"]).exits(0);
    assert_eq!(
        (state().as_deref(), &*verdict(&scratch)),
        (Some("off"), "allow")
    );
    plugin(&scratch, &["enable", "theirs"]).exits(0);
    assert_eq!(
        (state().as_deref(), &*verdict(&scratch)),
        (Some("on"), ITS_OWN)
    );
    plugin(&scratch, &["remove", "theirs"]).exits(0);
    assert_eq!((state(), scratch.read(config)), (None, mine.to_owned()));

    assert_has(
        &plugin(&scratch, &["disable", "vps-gaurd"]).exits(2).stderr,
        "did you mean `vps-guard`?",
    );
    assert_has(
        &plugin(&scratch, &["remove", "vps-guard"]).exits(1).stderr,
        "it is on by default",
    );
}

#[test]
fn a_packed_file_follows_the_umask() {
    let scratch = Scratch::new();
    Puppet::guard("theirs").save(&scratch, "source");
    let line = "umask 027 && exec \"$0\" plugin pack source";
    scratch
        .program("sh")
        .args(["-c", line, env!("CARGO_BIN_EXE_modhost")])
        .run()
        .exits(0);
    let packed = scratch.project.join("theirs.wasm").metadata().unwrap();
    assert_eq!(packed.mode() & 0o777, 0o640);
}

#[test]
fn what_is_no_mod_is_not_added() {
    let scratch = Scratch::new();
    scratch.write("page.wasm", "<html>");
    Puppet::guard("theirs").damaged().save(&scratch, "damaged");
    Puppet::guard("theirs").save(&scratch, "empty");
    scratch.write("empty/mod.wasm", b"\0asm\x0d\0\x01\0");
    for place in [
        "empty",
        "nowhere",
        "page.wasm",
        "source/mod.wasm",
        "damaged",
        "ftp://127.0.0.1/a.wasm",
    ] {
        assert_has(
            &plugin(&scratch, &["add", "--yes", place]).exits(2).stderr,
            place,
        );
    }
    assert!(!scratch.modhost_home.join("config.toml").exists());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_project_pins_a_mod_by_url_and_hash_and_other_bytes_never_run() {
    let scratch = Scratch::new();
    let pin = pack(&scratch, &Puppet::guard("theirs"));
    let pinned = std::fs::read(scratch.project.join("theirs.wasm")).unwrap();
    pack(&scratch, &Puppet::guard("theirs").rebuilt());
    let swapped = std::fs::read(scratch.project.join("theirs.wasm")).unwrap();
    let server = Server::start(move |request| match request.path.as_str() {
        "/pinned.wasm" => Reply::text(200, pinned.clone()),
        "/gone.wasm" => Reply::text(404, ""),
        _ => Reply::text(200, swapped.clone()),
    })
    .await;
    let name = |file: &str| {
        scratch.write(
            ".modhost/config.toml",
            format!("[mods.theirs]\nurl = '{}/{file}'\n{pin}", server.url),
        )
    };

    name("swapped.wasm");
    assert_eq!(verdict(&scratch), "deny theirs/unavailable");
    assert_has(
        &scratch.modhost(&["trust"]).feed("n\n").exits(1).stdout,
        "/swapped.wasm",
    );
    assert!(
        server.requests().is_empty(),
        "an undecided project made a request"
    );
    assert_has(
        &scratch.modhost(&["trust", "--yes"]).run().stdout,
        "not the mod that was pinned",
    );
    assert_eq!(verdict(&scratch), "deny theirs/unavailable");

    name("gone.wasm");
    for _ in 0..2 {
        let shown = scratch.modhost(&["trust"]).feed("y\ny\n").stdout;
        assert_has(&shown, "It cannot run yet: cannot fetch");
        assert!(!shown.contains("which fetches it"), "{shown}");
    }

    name("pinned.wasm");
    scratch.modhost(&["trust", "--yes"]).run().exits(0);
    drop(server);
    assert_eq!(verdict(&scratch), ITS_OWN);
}
