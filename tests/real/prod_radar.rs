//! prod-radar in its sandbox, with the real ssh, df and gh.

use std::time::Duration;

use modhost_protocol::SessionStart;
use serde_json::json;
use tokio::{
    io::copy_bidirectional,
    net::{TcpStream, UnixListener},
    time::{pause, sleep},
};

use super::sshd::Sshd;
use crate::support::{Reply, Rig, Run, Scratch, Server, assert_has, until};

async fn disk_status(destination: &str) -> Rig {
    let scratch = Scratch::new();
    let _sshd = Sshd::start(&scratch);
    let path = scratch.project.display();
    let options = format!("disk = {{ ssh = '{destination}', path = '{path}' }}");
    let rig = Rig::new(scratch, "prod-radar", &options).await;
    rig.runtime.raise(SessionStart::default()).await;
    until("the disk is read", || {
        !["", "disk …"].contains(&&*rig.status())
    })
    .await;
    rig
}

#[tokio::test]
async fn the_disk_is_read_through_sshd() {
    let rig = disk_status("vps").await;
    let number = |text: &str| -> i32 {
        let digits = text.trim_matches(|c: char| !c.is_ascii_digit());
        digits
            .parse()
            .unwrap_or_else(|_| panic!("{text}: {:?}", rig.seen.notes()))
    };
    let df = rig
        .scratch
        .program("df")
        .args(["--output=pcent", "."])
        .run();
    assert!((number(&rig.status()) - number(&df.stdout)).abs() <= 1);
    assert_has(&rig.scratch.read("../sshd.log"), "Accepted publickey");
}

#[tokio::test]
async fn a_server_that_wants_a_password_is_given_none() {
    let rig = disk_status("locked").await;
    assert_eq!(rig.status(), "disk unknown");
    assert_has(&rig.seen.notes()[0], "Permission denied");
    assert!(!rig.scratch.read("../sshd.log").contains("Failed password"));
}

/// GitHub's API, as far as `gh run list` uses it. gh sends all of its requests to a socket that
/// leads here.
async fn github(scratch: &Scratch) -> Server {
    let workflow = json!({"id": 7, "name": "Deploy", "path": "deploy.yml", "state": "active"});
    let run = json!({
        "id": 42, "workflow_id": 7, "name": "Deploy", "head_branch": "main",
        "created_at": jiff::Timestamp::now().strftime("%FT%TZ").to_string(),
        "status": "completed", "conclusion": "failure", "html_url": "https://github.example/runs/42",
    });
    let page = json!({"total_count": 1, "workflow_runs": [run], "workflows": [workflow]});
    let server = Server::start(move |request| match &*request.headers["authorization"] {
        "token good" => Reply::text(200, page.to_string()),
        _ => Reply::text(401, "Bad credentials"),
    });
    let (server, socket) = (server.await, scratch.root.join("github.socket"));
    let config = format!("http_unix_socket: {}\n", socket.display());
    scratch.write("../home/.config/gh/config.yml", config);
    scratch.write("../bin/gh", "#!/bin/sh\nPATH=${PATH#*:} exec gh \"$@\"\n");
    let (listener, port) = (UnixListener::bind(socket).unwrap(), server.port);
    tokio::spawn(async move {
        while let Ok((mut gh, _)) = listener.accept().await {
            let mut api = TcpStream::connect(("127.0.0.1", port)).await.unwrap();
            tokio::spawn(async move { copy_bidirectional(&mut gh, &mut api).await });
        }
    });
    server
}

#[tokio::test]
async fn the_real_gh_takes_the_flags_and_gives_the_fields() {
    let scratch = Scratch::new();
    let api = github(&scratch).await;
    scratch.git("..", &["init", "--bare", "origin.git"]);
    scratch.git(".", &["init"]);
    scratch.git(
        ".",
        &["remote", "add", "origin", "https://github.com/acme/shop"],
    );
    let rig = Rig::new(scratch, "prod-radar", "").await;
    pause();
    let push = async |token: Option<&str>, filter: &str| {
        let login =
            token.map(|token| format!("github.com:\n  user: test\n  oauth_token: {token}\n"));
        rig.scratch
            .write("../home/.config/gh/hosts.yml", login.unwrap_or_default());
        rig.scratch.commit(".", "More");
        rig.shell(&format!("git push ../origin.git main 2>&1 | {filter}"))
            .await;
        sleep(Duration::from_secs(31)).await;
        rig.toasts().pop().unwrap_or_default()
    };
    let asked =
        || Vec::from_iter(api.requests().into_iter().map(|request| request.path)).join("\n");

    assert_eq!(push(Some("good"), "cat").await, "Deploy on main: failure");
    assert_has(&asked(), "/repos/acme/shop/actions/runs?");
    assert_has(&asked(), "branch=main");

    // What git would have printed for a fork on GitHub.
    push(Some("good"), "sed 's|^To .*|To github.com:me/fork.git|'").await;
    assert_has(&asked(), "/repos/me/fork/actions/runs?");
    let failed = "Deploy on main: failure: https://github.example/runs/42";
    assert_eq!(rig.notifications(), [failed; 2]);

    for (count, token) in [(3, None), (4, Some("expired"))] {
        assert_has(&push(token, "cat").await, "gh is logged out");
        assert_eq!(rig.toasts().len(), count);
    }
}
