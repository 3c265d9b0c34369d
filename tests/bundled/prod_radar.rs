//! prod-radar in its sandbox, on a paused clock, with real servers and real pushes.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU16, Ordering},
    },
    time::Duration,
};

use modhost_protocol::SessionStart;
use serde_json::{Value, json};
use tokio::{
    io::AsyncWriteExt,
    net::TcpListener,
    time::{advance, pause, sleep},
};

use crate::support::{Reply, Rig, Scratch, Server, assert_has, bundled};

const HANGS: u16 = 0;

/// A health endpoint whose status the test sets.
struct Endpoint {
    server: Server,
    status: Arc<AtomicU16>,
}

impl Endpoint {
    async fn start(status: u16) -> Self {
        let status = Arc::new(AtomicU16::new(status));
        let current = Arc::clone(&status);
        let server = Server::start(move |_| match current.load(Ordering::Relaxed) {
            HANGS => Reply::Never,
            status => Reply::text(status, ""),
        });
        let server = server.await;
        Self { server, status }
    }

    fn set(&self, status: u16) {
        self.status.store(status, Ordering::Relaxed);
    }

    fn option(&self, name: &str) -> String {
        format!("projects.{name}.health = '{}/health'\n", self.server.url)
    }

    fn asked(&self) -> usize {
        self.server.requests().len()
    }
}

async fn radar(scratch: Scratch, options: &str) -> Rig {
    let rig = Rig::new(scratch, "prod-radar", options).await;
    pause();
    rig.runtime.raise(SessionStart::default()).await;
    rig
}

async fn pass(seconds: u64) {
    sleep(Duration::from_secs(seconds)).await;
}

/// Waits during a request that hangs, when the clock moves only by hand.
async fn meanwhile(condition: impl Fn() -> bool) {
    let start = std::time::Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(60));
        advance(Duration::from_micros(1)).await;
    }
}

#[tokio::test]
async fn an_outage_is_shown_throughout_and_notified_as_it_begins_and_ends() {
    let shop = Endpoint::start(200).await;
    let rig = radar(Scratch::new(), &shop.option("shop")).await;
    pass(1).await;
    assert_eq!((rig.status(), rig.band()), ("● shop".into(), "".into()));

    shop.set(404);
    pass(90 * 4).await;
    assert_eq!((rig.status(), shop.asked()), ("✗ shop".into(), 5));
    assert_eq!(rig.band(), "shop is down: HTTP 404");

    shop.set(200);
    pass(90).await;
    assert_eq!((rig.status(), rig.band()), ("● shop".into(), "".into()));
    let told = [
        "shop is down: HTTP 404",
        "shop is up again: Its health check passes.",
    ];
    assert_eq!(rig.notifications(), told);

    let [outage] = &rig.counted("outage")[..] else {
        panic!("{:?}", rig.seen.log());
    };
    let time = |key: &str| outage[key].as_u64().unwrap();
    assert_eq!((time("noticed_ms") - time("last_up_ms")) / 1000, 90);
    assert_eq!([&outage["project"], &outage["cause"]], ["shop", "HTTP 404"]);
}

#[tokio::test]
async fn a_server_that_hangs_holds_up_neither_the_session_nor_the_others() {
    let (api, shop) = (Endpoint::start(HANGS).await, Endpoint::start(200).await);
    let rig = radar(Scratch::new(), &(api.option("api") + &shop.option("shop"))).await;
    meanwhile(|| api.asked() == 1 && rig.status() == "○ api  ● shop").await;
    advance(Duration::from_secs(11)).await;
    pass(1).await;
    assert_eq!(rig.band(), "api is down: timeout");
    assert_eq!(rig.counted("outage")[0].get("last_up_ms"), None);

    api.set(200);
    pass(90).await;
    assert_eq!(rig.status(), "● api  ● shop");
}

#[tokio::test]
async fn each_way_to_be_down_is_named() {
    let gone = Endpoint::start(200).await;
    let plain = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = plain.local_addr().unwrap();
    tokio::spawn(async move {
        let mut open = Vec::new();
        while let Ok((mut client, _)) = plain.accept().await {
            client.write_all(b"HTTP/1.1 400 No TLS\r\n").await.unwrap();
            open.push(client);
        }
    });
    let moved = Server::start(|_| Reply::redirect(302, "http://127.0.0.1:1/login")).await;
    let options = gone.option("gone")
        + &format!("projects.plain.health = 'https://{address}/health'\n")
        + &format!("projects.moved.health = '{}'", moved.url);
    let rig = radar(Scratch::new(), &options).await;
    pass(1).await;
    drop(gone);
    pass(90).await;
    assert_has(&rig.band(), "gone is down: unreachable: Connection refused");
    assert_has(&rig.band(), "moved is down: redirected to another site");
    assert_has(&rig.band(), "plain is down: TLS: ");
    assert_eq!(rig.toasts().len(), 1);
    assert_has(&rig.toasts()[0], "The health URL of moved has no path");
}

#[tokio::test]
async fn a_reload_keeps_the_band_and_does_not_notify_again() {
    let shop = Endpoint::start(503).await;
    let rig = radar(Scratch::new(), &shop.option("shop")).await;
    pass(1).await;
    let changed = shop.option("shop") + "gh_env = ['GH_HOST']";
    rig.runtime.update([bundled("prod-radar", &changed)]).await;
    pass(91).await;
    assert_eq!(
        (rig.band(), shop.asked()),
        ("shop is down: HTTP 503".into(), 3)
    );
    assert_eq!(
        (rig.notifications().len(), rig.counted("outage").len()),
        (1, 1)
    );
}

#[tokio::test]
async fn a_full_disk_raises_the_band_and_a_failed_reading_is_unknown() {
    let scratch = Scratch::new();
    let report = "#!/bin/sh\necho '/dev/vda1 1000 930 70 93% /'\n";
    scratch.write("../bin/ssh", report);
    let rig = radar(scratch, "disk.ssh = 'vps'").await;
    pass(1).await;
    assert_eq!(rig.band(), "The disk / on vps is 93% full");

    rig.scratch.write("../bin/ssh", "#!/bin/sh\nexit 255\n");
    pass(14 * 60).await;
    assert_eq!(rig.status(), "disk 93%");
    pass(60).await;
    assert_eq!(
        (rig.status(), rig.band()),
        ("disk unknown".into(), "".into())
    );
}

/// The project is a clone with a commit to push, and `gh` prints what [`list_runs`] last gave.
fn clone_with_gh() -> Scratch {
    let scratch = Scratch::new();
    scratch.git("..", &["init", "--bare", "origin.git"]);
    scratch.git(".", &["clone", "../origin.git", "."]);
    scratch.commit(".", "Start");
    scratch.git(".", &["push", "--set-upstream", "origin", "main"]);
    scratch.commit(".", "Export");
    let gh = "#!/bin/sh\necho \"$4\" >> ../calls.log\ncat ../runs.json\n";
    scratch.write("../bin/gh", gh);
    list_runs(&scratch, &[]);
    scratch
}

fn list_runs(scratch: &Scratch, runs: &[(u64, &str, &str)]) {
    let now = jiff::Timestamp::now().strftime("%FT%TZ").to_string();
    let run = |&(id, name, conclusion): &(u64, &str, &str)| {
        let status = if conclusion.is_empty() {
            "in_progress"
        } else {
            "completed"
        };
        json!({
            "databaseId": id, "workflowName": name, "createdAt": now, "status": status,
            "conclusion": conclusion, "url": format!("https://github.example/runs/{id}"),
        })
    };
    scratch.write(
        "../runs.json",
        Value::from_iter(runs.iter().map(run)).to_string(),
    );
}

#[tokio::test]
async fn a_push_is_followed_to_the_end_of_its_runs_across_a_reload() {
    let shop = Endpoint::start(200).await;
    let rig = radar(clone_with_gh(), &shop.option("shop")).await;
    rig.shell("git push").await;
    list_runs(&rig.scratch, &[(2, "Deploy", ""), (1, "CI", "success")]);
    pass(31).await;
    assert_eq!(
        (rig.toasts(), shop.asked()),
        (vec!["CI on main: success".into()], 1)
    );

    let changed = shop.option("shop") + "gh_env = ['GH_HOST']";
    rig.runtime.update([bundled("prod-radar", &changed)]).await;
    list_runs(
        &rig.scratch,
        &[(2, "Deploy", "failure"), (1, "CI", "success")],
    );
    pass(29).await;
    assert_eq!(shop.asked(), 2);
    pass(2).await;
    assert_eq!(
        shop.asked(),
        3,
        "health is checked as soon as all have finished"
    );

    pass(600).await;
    assert_eq!(
        rig.toasts(),
        ["CI on main: success", "Deploy on main: failure"]
    );
    let failed = "Deploy on main: failure: https://github.example/runs/2";
    assert_eq!(rig.notifications(), [failed]);
    assert_eq!(rig.scratch.calls(), "main\nmain\nmain\n");
}

#[tokio::test]
async fn only_a_push_that_sent_something_is_followed() {
    let rig = radar(clone_with_gh(), "").await;
    let teammate = "git clone -q ../origin.git ../teammate; cd ../teammate; \
        git commit --allow-empty -m Theirs; git push -q";
    for (line, branch) in [
        ("git push --dry-run", None),
        ("git push --porcelain", Some("main")),
        ("git push", None),
        (
            "git push origin HEAD:refs/heads/café 2>&1 | tail -1",
            Some("café"),
        ),
        (
            "git push --porcelain origin HEAD:refs/heads/new",
            Some("new"),
        ),
        (
            "git commit --amend --allow-empty -m Again; git push -f origin HEAD:new",
            Some("new"),
        ),
        ("git push origin :new", None),
        ("git tag v1 && git push --tags", Some("v1")),
        (teammate, None),
        ("git push", None),
        ("git fetch; git push", None),
        ("git pull --rebase && git push", Some("main")),
        (
            "echo 'git push'; echo '   1a2b3c4..5d6e7f8  main -> main'",
            None,
        ),
    ] {
        rig.scratch.write("../calls.log", "");
        rig.shell(line).await;
        pass(200).await;
        assert_eq!(rig.scratch.calls().lines().next(), branch, "{line}");
    }
    assert_eq!(rig.seen.notices(), [""; 0]);
}

#[tokio::test]
async fn it_gives_up_and_says_why() {
    let rig = radar(clone_with_gh(), "").await;
    let push = "git commit --allow-empty -m More && git push";
    list_runs(&rig.scratch, &[(1, "CI", "")]);
    rig.shell(push).await;
    pass(31 * 60).await;

    // By now that run is too old to be this push's.
    rig.shell(push).await;
    pass(181).await;

    std::fs::remove_file(rig.scratch.root.join("bin/gh")).unwrap();
    rig.shell(push).await;
    pass(3600).await;
    let reasons = [
        "its runs have not finished in half an hour.",
        "no workflow run appeared in 3 minutes.",
        "gh is not installed, or the folder is gone.",
    ];
    assert_eq!(
        rig.toasts(),
        reasons.map(|why| format!("Stopped watching main: {why}"))
    );
}
