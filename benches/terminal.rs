//! The interactive terminal on a pseudo-terminal, with the four mods on.

use std::{
    fs,
    time::{Duration, Instant},
};

use serde_json::json;
use tokio::{io::AsyncWriteExt, net::TcpListener, task::block_in_place};

use crate::{
    measure::{Runs, compare, row},
    support::{Pty, Reply, Scratch, Server},
};

const FIRST_FRAME: Duration = Duration::from_millis(50);
const ECHO: Duration = Duration::from_millis(16);
const IDLE: Duration = Duration::from_secs(3);
const READY: &str = "● shop";

pub async fn run() {
    let (scratch, health) = (
        Scratch::new(),
        Server::start(|_| Reply::text(200, "{}")).await,
    );
    scratch.git(".", &["init"]);
    scratch.with_four_mods(&format!("{}/health", health.url));
    let model = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let mut modhost = scratch.modhost(&["--model", "openai/endless"]);
    modhost.env(
        "OPENAI_BASE_URL",
        format!("http://{}", model.local_addr().unwrap()),
    );
    tokio::spawn(talk_for_ever(model));

    block_in_place(|| {
        let (mut first, mut ready) = (Runs::new(), Runs::new());
        while first.want_more() {
            let start = Instant::now();
            let pty = Pty::spawn(&modhost, 120, 40);
            pty.shows("Ask anything");
            first.add(start.elapsed());
            pty.shows(READY);
            ready.add(start.elapsed());
        }
        compare(
            "the first frame",
            first.median(),
            ("limit", FIRST_FRAME),
            1.0,
        );
        row("the mods loaded, and the radar drawn", ready.median());

        let pty = Pty::spawn(&modhost, 120, 40);
        pty.shows(READY);
        pty.send("!seq 5000\r");
        pty.shows("    5000\n");
        compare(
            "a key, after 5,000 lines of history",
            echo(&pty),
            ("limit", ECHO),
            1.0,
        );

        // The watch on the mods' files begins after a second.
        std::thread::sleep(Duration::from_secs(2));
        let before = cpu(&pty);
        std::thread::sleep(IDLE);
        row(
            &format!("CPU time in {IDLE:?} of idling"),
            cpu(&pty).saturating_sub(before),
        );

        pty.send("Talk\r");
        pty.shows("Part 50");
        compare(
            "a key, while a long answer streams",
            echo(&pty),
            ("limit", ECHO),
            1.0,
        );
    });
}

fn echo(pty: &Pty) -> Duration {
    let mut runs = Runs::new();
    while runs.want_more() {
        let start = Instant::now();
        pty.send("§");
        pty.shows("❯ §");
        runs.add(start.elapsed());
        pty.send("\x7f");
        pty.shows("Ask anything");
    }
    runs.median()
}

/// Of all its threads.
fn cpu(pty: &Pty) -> Duration {
    let threads = fs::read_dir(format!("/proc/{}/task", pty.id()))
        .unwrap()
        .flatten();
    let times =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("schedstat")).ok());
    times
        .map(|line| Duration::from_nanos(line.split(' ').next().unwrap().parse().unwrap()))
        .sum()
}

/// A model that streams Markdown, about a thousand words a second, until it is hung up on.
async fn talk_for_ever(listener: TcpListener) -> std::io::Result<()> {
    let (mut stream, _) = listener.accept().await?;
    stream.readable().await?;
    stream
        .write_all(b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n")
        .await?;
    let mut pace = tokio::time::interval(Duration::from_millis(1));
    for part in 1.. {
        let text = format!(
            "## Part {part}\n\nSome **words** about `code`, and [a link](https://example.com) to more.\n\n\
             - one item\n- and another\n\n```rust\nfn main() {{\n    run({part});\n}}\n```\n\n"
        );
        for word in text.split_inclusive(' ') {
            pace.tick().await;
            let chunk = json!({"choices": [{"delta": {"content": word}}]});
            stream
                .write_all(format!("data: {chunk}\n\n").as_bytes())
                .await?;
        }
    }
    Ok(())
}
