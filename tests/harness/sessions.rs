//! Transcripts, and going on after an end, a signal or a crash.

use std::{
    fs,
    io::Write,
    path::PathBuf,
    process::{Child, Stdio},
};

use modhost_harness::{Places, Transcript};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use super::{BYPASS, has_ended};
use crate::support::{Model, Run, Scratch, assert_has, bash, until};

fn transcript(scratch: &Scratch) -> PathBuf {
    let places = Places::new(&scratch.scope(), &scratch.project);
    places.transcript(&Transcript::list(&places.records())[0])
}

fn script() -> Vec<Value> {
    vec![json!([
        bash("echo first"),
        bash("sleep 600 & echo $! > id.new; mv id.new id; wait"),
        bash("touch third")
    ])]
}

/// An agent that is in the second call of [`script`].
async fn busy(scratch: &Scratch, model: &Model) -> Child {
    let mut agent = scratch.agent(&model.server.url, &["Begin."]);
    let child = agent
        .args(BYPASS)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    until("the command runs", || scratch.project.join("id").exists()).await;
    child
}

#[tokio::test(flavor = "multi_thread")]
async fn a_session_goes_on_by_its_id_with_all_that_was_said() {
    let scratch = Scratch::new();
    let first = scratch
        .play(
            &["--output-format", "json"],
            [bash("echo one"), json!("First.")],
        )
        .await;
    scratch.play(&[], [json!("Another session.")]).await;
    let id = first.ran.json()["session_id"].as_str().unwrap().to_owned();
    let resumed = scratch.play(&["--resume", &id], []).await.model;
    assert_eq!(resumed.results(), ["one"]);
    assert_eq!(
        resumed.requests()[0]["messages"][3]["content"][0]["text"],
        "First."
    );
    let unknown = scratch
        .agent(&resumed.server.url, &["Begin.", "--resume", "../a"])
        .run()
        .exits(2);
    assert_has(&unknown.stderr, "there is no session ../a");
}

#[tokio::test(flavor = "multi_thread")]
async fn after_a_kill_the_model_hears_which_results_are_unknown() {
    let (scratch, model) = (Scratch::new(), Model::start(script()).await);
    let mut agent = busy(&scratch, &model).await;
    let second = scratch
        .agent(&model.server.url, &["Begin.", "--continue"])
        .run()
        .exits(2);
    assert_has(&second.stderr, "open in another modhost");
    agent.kill().unwrap();
    agent.wait().unwrap();
    let orphan = Pid::from_raw(scratch.read("id").trim().parse().unwrap()).unwrap();
    kill_process(orphan, Signal::KILL).unwrap();
    let mut file = fs::File::options()
        .append(true)
        .open(transcript(&scratch))
        .unwrap();
    file.write_all(br#"{"type":"message","ro"#).unwrap();

    for _ in 0..2 {
        let results = scratch
            .play(&["--continue"], script())
            .await
            .model
            .results();
        assert_eq!((results[0].as_str(), results.len()), ("first", 3));
        assert_has(&results[1], "! The result of this call is unknown");
    }
    assert!(!scratch.project.join("third").exists());
}

#[tokio::test(flavor = "multi_thread")]
async fn an_interrupt_kills_the_process_group_and_answers_every_call() {
    let (scratch, model) = (Scratch::new(), Model::start(script()).await);
    let mut agent = busy(&scratch, &model).await;
    kill_process(Pid::from_child(&agent), Signal::INT).unwrap();
    assert_eq!(agent.wait().unwrap().code(), Some(130));
    until("the command is gone", || has_ended(&scratch.read("id"))).await;
    let results = scratch
        .play(&["--continue"], script())
        .await
        .model
        .results();
    assert_has(&results[1], "interrupted this call while it ran");
    assert_has(&results[2], "was not run");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_transcript_of_another_version_is_refused_and_left_alone() {
    let scratch = Scratch::new();
    let model = scratch.play(&[], []).await.model;
    let path = transcript(&scratch);
    let newer = scratch
        .read(&path)
        .replacen("\"version\":1", "\"version\":3", 1);
    scratch.write(&path, &newer);
    let ran = scratch
        .agent(&model.server.url, &["Begin.", "--continue"])
        .run()
        .exits(2);
    assert_has(&ran.stderr, "its format is version 3");
    assert_eq!(scratch.read(&path), newer);
}

#[tokio::test(flavor = "multi_thread")]
async fn replay_reads_a_transcript() {
    let scratch = Scratch::new();
    scratch.fake("docker");
    scratch
        .play(&[], [bash("ls"), bash("docker volume prune -f")])
        .await;
    let replayed = scratch
        .modhost(&["replay"])
        .arg(transcript(&scratch))
        .run()
        .stdout;
    assert_has(&replayed, "Tool calls: 2. Not allowed: 1.");
}
