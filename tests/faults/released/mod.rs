//! Files that release 0.1.0 wrote, which every later one must open. They are never written again.
//!
//! In the project `/home/user/shop`, the puppet was packed, added as `puppet` and trusted as `theirs`.
//! The agent then made two calls: over the first the puppet stored values and counted, and the
//! second it refused, which was marked as a false alarm.

use std::{
    fs,
    path::{Path, PathBuf},
};

use modhost_harness::Places;
use modhost_policy::{Digest, Home, Project, Scope};
use serde_json::{Value, json};

use crate::support::{Run, Scratch, assert_has, bash};

const PROJECT: &str = "/home/user/shop";

fn released(path: &str) -> PathBuf {
    let tests = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests");
    tests.join("faults/released/0.1.0").join(path)
}

impl Scratch {
    /// Copies the files of a released folder into one in modhost's home.
    fn restore(&self, folder: &str, into: impl AsRef<Path>) {
        for file in fs::read_dir(released(folder)).unwrap().map(Result::unwrap) {
            let path = self.modhost_home.join(&into).join(file.file_name());
            self.write(path, fs::read(file.path()).unwrap());
        }
    }

    /// The person's config, with the mod that they added and their consent.
    fn with_added_mod() -> Self {
        let scratch = Self::new();
        scratch.configure(&scratch.read(released("config.toml")));
        for folder in ["data/mods", "data/consent"] {
            scratch.restore(folder, folder);
        }
        scratch
    }

    /// What the mod `puppet` notes while it plays these steps.
    fn noted(&self, steps: Value) -> Vec<String> {
        let hooks = self.hooks("claude");
        let answer = hooks.before_shell(json!({"command": "ls", "puppet": steps}));
        assert_eq!(answer, Value::Null);
        hooks.end()
    }
}

fn refusal_by(name: &str) -> Value {
    json!({"input": {"command": "ls", name: [{"deny": "No."}]}})
}

#[test]
fn a_packed_mod_is_added_and_reaches_the_host() {
    let scratch = Scratch::new();
    scratch.restore("data/mods", "packed");
    let mut packed = fs::read_dir(scratch.modhost_home.join("packed")).unwrap();
    let mut add = scratch.modhost(&["plugin", "add", "--yes"]);
    add.arg(packed.next().unwrap().unwrap().path())
        .run()
        .exits(0);
    assert_eq!(
        scratch.verdict(&[], refusal_by("puppet")),
        "deny puppet/scripted"
    );

    scratch.write("notes.md", "Café");
    let steps = json!([
        {"run": {"argv": ["echo", "--to=me"]}}, {"read": "notes.md"}, {"write": ["out/a", "b"]},
        {"env": "STAGE"}, {"status": "up"}, {"sleep": 1}, {"fetch": {"url": "http://127.0.0.1:1"}},
    ]);
    let notes = scratch.noted(steps);
    assert_eq!(
        notes[..5],
        ["ok: --to=me", "ok: Café", "ok: ", "ok: None", "ok: "]
    );
    assert_has(&notes[5], "NotGranted");
    assert_eq!(scratch.read("out/a"), "b");
}

#[test]
fn consent_to_an_added_mod_holds() {
    let scratch = Scratch::with_added_mod();
    assert_eq!(
        scratch.verdict(&[], refusal_by("puppet")),
        "deny puppet/scripted"
    );

    let config = scratch.read(released("config.toml"));
    let pin = config.split('"').find(|text| text.len() == 64).unwrap();
    let packed = released(&format!("data/mods/{pin}.wasm"));
    let again = scratch.modhost(&["plugin", "add"]).arg(packed).run();
    assert_has(&again.stdout, "It is the version that you added before.");
}

#[tokio::test(flavor = "multi_thread")]
async fn trust_in_a_projects_mods_and_settings_holds() {
    let scratch = Scratch::new();
    scratch.restore("data/mods", "data/mods");
    let record = |project: &Path| {
        let key = Digest::of(project.as_os_str().as_encoded_bytes());
        format!("data/trust/{key}.json")
    };
    let trusted = scratch.read(released(&record(PROJECT.as_ref())));
    scratch.write(scratch.modhost_home.join(record(&scratch.project)), trusted);
    assert_eq!(
        scratch.verdict(&[], refusal_by("theirs")),
        "deny theirs/scripted"
    );

    scratch
        .play(&[], [bash("touch trusted"), bash("touch other")])
        .await;
    assert_eq!(
        ["trusted", "other"].map(|file| scratch.project.join(file).exists()),
        [true, false]
    );
}

#[test]
fn a_journal_gives_its_rows_and_stored_values_and_takes_more() {
    let scratch = Scratch::with_added_mod();
    scratch.restore("data/journal", "data/journal");
    // Rows are kept for 90 days, and a project's values for that project.
    let journal =
        rusqlite::Connection::open(scratch.modhost_home.join("data/journal/journal.sqlite"))
            .unwrap();
    journal
        .execute("UPDATE entries SET time = unixepoch() * 1000", [])
        .unwrap();
    let moved = [scratch.project.to_str().unwrap(), PROJECT];
    journal
        .execute("UPDATE shelves SET owner = ? WHERE owner = ?", moved)
        .unwrap();
    drop(journal);

    let rows = scratch
        .modhost(&["log", "--json"])
        .run()
        .exits(0)
        .json_lines();
    let facts = |row: &Value| {
        json!([
            row["project"],
            row["mod"],
            row["kind"],
            row["reason"],
            row["false_alarm"]
        ])
    };
    assert_eq!(
        Vec::from_iter(rows.iter().map(facts)),
        [json!([PROJECT, "puppet", "deny", "Not today.", true])]
    );
    assert_has(&scratch.modhost(&["stats"]).run().exits(0).stdout, "reads");

    let steps = json!([{"increment": ["user", "calls", 1]}, {"get": ["user", "calls"]}, {"get": ["project", "text"]}]);
    let notes = scratch.noted(steps);
    assert_eq!(notes[notes.len() - 2..], ["ok: 43", r#"ok: "xxx""#]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_transcript_is_found_replayed_and_continued() {
    let scratch = Scratch::with_added_mod();
    let then = Scope::new(Project::discover(PROJECT.as_ref()), Home::at(released("")));
    let records = Places::new(&then, PROJECT.as_ref()).records();
    let replayed = scratch.modhost(&["replay"]).arg(&records).run();
    assert_has(&replayed.stdout, "Tool calls: 2. Not allowed: 1.");

    let here = Places::new(&scratch.scope(), &scratch.project).records();
    scratch.restore(records.to_str().unwrap(), here);
    let model = scratch.play(&["--continue"], [json!("done")]).await.model;
    assert_has(&model.told(), "What are the notes about?");
    assert_has(&model.results()[0], "Café notes");
    assert_has(&model.results()[1], "Not today.");
    assert_eq!(
        model.requests()[0]["messages"][5]["content"][0]["text"],
        "The notes are about a café."
    );
}
