//! The ui and log capabilities.

use std::time::Duration;

use serde_json::json;

use crate::support::{Puppet, Stage, assert_has};

const EVERY_KIND: &str = "ui = ['status', 'band', 'toast', 'notify', 'ask']";
const NASTY: &str = "a\u{1b}[2J\u{9b}\u{202e}\u{7}b\rc";

#[tokio::test]
async fn each_kind_needs_its_own_grant() {
    let stage = Stage::new([Puppet::observer("m")]).await;
    let attempts = [
        ("status", json!({"status": "a"})),
        ("band", json!({"band": ["a"]})),
        ("toast", json!({"toast": "a"})),
        ("notify", json!({"notify": ["a", "b"]})),
        ("ask", json!({"confirm": "a"})),
    ];
    for (kind, step) in attempts {
        assert_has(&stage.reach(step).await, &format!(r#"ui = ["{kind}"]"#));
    }
    assert_eq!(stage.seen.shown(), []);
}

#[tokio::test]
async fn escape_codes_reach_neither_the_screen_nor_the_log_nor_the_model() {
    let stage = Stage::new([Puppet::guard("m").grant(EVERY_KIND)]).await;
    let steps = json!([
        {"note": NASTY}, {"count": [NASTY, 1]}, {"status": NASTY}, {"band": [NASTY, "d"]},
        {"toast": NASTY}, {"notify": [NASTY, NASTY]}, {"deny": NASTY}
    ]);
    assert_eq!(
        stage.refused(json!({"m": steps})).await.objection.reason,
        "a[2Jb\nc"
    );
    let shown: Vec<_> = stage
        .seen
        .shown()
        .iter()
        .map(|(_, item)| item.to_string())
        .collect();
    assert_eq!(
        shown,
        ["a[2Jb c", "a[2Jb c\nd", "a[2Jb c", "a[2Jb c: a[2Jb\nc"]
    );
    assert_eq!(stage.seen.notes()[0], "a[2Jb\nc");
    assert_eq!(stage.seen.log()[0], "m: count a[2Jb c 1");
}

#[tokio::test]
async fn a_question_names_its_mod_and_the_person_may_take_their_time() {
    let stage = Stage::new([Puppet::observer("m").grant(EVERY_KIND)]).await;
    tokio::time::pause();
    for (picked, outcome) in [
        (Some(0), "ok: true"),
        (None, "ok: false"),
        (Some(7), "ok: false"),
    ] {
        let person = async {
            let (question, answer) = stage.seen.question().await;
            assert_eq!(
                (&*question.by, &*question.text, &*question.choices[0]),
                ("m", "a[2Jb\nc", "Run")
            );
            tokio::time::sleep(Duration::from_secs(3600)).await;
            answer.send(picked).unwrap();
        };
        assert_eq!(
            tokio::join!(stage.reach(json!({"confirm": NASTY})), person).0,
            outcome
        );
    }
}

#[tokio::test]
async fn a_question_too_long_to_show_whole_is_not_asked() {
    let stage = Stage::new([Puppet::observer("m").grant(EVERY_KIND)]).await;
    assert_has(
        &stage.reach(json!({"confirm": "x".repeat(70_000)})).await,
        "TooLarge: the question",
    );
}

#[tokio::test]
async fn a_mod_cannot_flood_the_screen() {
    let stage = Stage::new([Puppet::observer("m").grant(EVERY_KIND)]).await;
    stage
        .allowed(json!({"m": vec![json!({"toast": "x".repeat(5000)}); 100]}))
        .await;
    let shown = stage.seen.shown();
    assert_eq!(shown.len(), 30);
    assert!(shown[0].1.to_string().len() < 1100);
}
