//! Reloading on save, `plugin dev` and `plugin test --watch`.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader, Write},
    process::{Child, Command, Stdio},
    sync::mpsc,
    time::{Duration, Instant, SystemTime},
};

use modhost_devkit::Reloader;
use modhost_engine::{Runtime, Services, Session};
use modhost_policy::{Request, Setup};

use super::workshop::Live;
use crate::support::{Puppet, Scratch, test_mod};

const PATIENCE: Duration = Duration::from_secs(240);

/// Keeps asking about a command until `is_done`, and fails if any answer is not one of `rules`.
async fn flow(live: &Live, command: &str, rules: &[&str], is_done: impl Fn(&str) -> bool) {
    let began = Instant::now();
    loop {
        let rule = live.rule(command).await;
        assert!(
            rules.contains(&&*rule),
            "{rule}; the notices are {:?}",
            live.seen.notices()
        );
        if is_done(&rule) {
            return;
        }
        assert!(
            began.elapsed() < PATIENCE,
            "still {rule}; the notices are {:?}",
            live.seen.notices()
        );
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
}

fn told(live: &Live, words: &str) -> bool {
    live.seen
        .notices()
        .iter()
        .any(|notice| notice.contains(words))
}

fn config(scratch: &Scratch, name: &str) -> String {
    format!(
        "[mods.{name}]\npath = '{}'\n",
        scratch.project.join(name).display()
    )
}

#[tokio::test(flavor = "multi_thread")]
async fn a_guard_is_edited_while_calls_flow_and_none_passes_unguarded() {
    let scratch = Scratch::workshop();
    scratch.built_guard("mine");
    Puppet::observer("other").save(&scratch, "other");
    scratch.configure(&(config(&scratch, "mine") + &config(&scratch, "other")));
    let live = Live::start(&scratch).await;
    let (line, source) = ("terraform destroy", "mine/src/lib.rs");

    scratch.edit(source, "no-destroy", "second");
    flow(&live, line, &["no-destroy", "second"], |rule| {
        rule == "second"
    })
    .await;

    scratch.edit(source, "\"second\"", "rule::NAME");
    scratch.edit(source, "register!", "mod rule;\nregister!");
    flow(&live, line, &["second"], |_| {
        told(
            &live,
            "mine keeps its old version: the build failed\nerror[E0583]",
        )
    })
    .await;

    // A new file mends it, saved in a burst and by rename.
    for name in ["burst", "burst", "third"] {
        let draft = scratch.write(
            "mine/src/.rule.rs.tmp",
            format!("pub const NAME: &str = \"{name}\";"),
        );
        fs::rename(draft, scratch.project.join("mine/src/rule.rs")).unwrap();
    }
    flow(&live, line, &["second", "burst", "third"], |rule| {
        rule == "third"
    })
    .await;

    scratch.write("mine/mod.toml", "name = ");
    flow(&live, line, &["third"], |_| told(&live, "mod.toml:1")).await;
    assert!(!told(&live, "other"), "{:?}", live.seen.notices());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_config_that_is_half_written_moved_away_or_broken_opens_no_gap() {
    let scratch = Scratch::new();
    Puppet::guard("p").save(&scratch, "p");
    let whole = config(&scratch, "p");
    let path = scratch.configure(&whole);
    let live = Live::start(&scratch).await;
    // A loaded mod's folder is protected, so this needs a person for as long as the config names it.
    let (line, guarded) = ("rm p/mod.toml", ["self-protection"]);
    let for_a_while = || {
        let began = Instant::now();
        move |_: &str| began.elapsed() > Duration::from_millis(200)
    };
    let reloads = |count| {
        let live = &live;
        move |_: &str| {
            live.seen
                .notices()
                .iter()
                .filter(|notice| *notice == "p reloaded")
                .count()
                == count
        }
    };

    let mut half = File::create(&path).unwrap();
    flow(&live, line, &guarded, for_a_while()).await;
    write!(half, "{whole}only = 'a'").unwrap();
    drop(half);
    flow(&live, line, &guarded, reloads(1)).await;

    fs::rename(&path, path.with_extension("old")).unwrap();
    flow(&live, line, &guarded, for_a_while()).await;
    scratch.configure(&format!("{whole}only = 'b'"));
    flow(&live, line, &guarded, reloads(2)).await;

    scratch.configure("[mods");
    flow(&live, line, &guarded, |_| {
        told(&live, "modhost keeps the config that it had")
    })
    .await;

    Puppet::guard("q").save(&scratch, "q");
    scratch.configure(&config(&scratch, "q"));
    flow(
        &live,
        "rm q/mod.toml",
        &["allow", "self-protection"],
        |rule| rule != "allow",
    )
    .await;
    flow(&live, line, &["allow", "self-protection"], |rule| {
        rule == "allow"
    })
    .await;
}

/// A command that runs until the test is over.
struct Running {
    child: Child,
    lines: mpsc::Receiver<String>,
}

impl Running {
    fn start(command: &mut Command) -> Self {
        let (reader, writer) = std::io::pipe().unwrap();
        let child = command
            .stdin(Stdio::piped())
            .stdout(writer.try_clone().unwrap())
            .stderr(writer)
            .spawn()
            .unwrap();
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            BufReader::new(reader)
                .lines()
                .map_while(Result::ok)
                .try_for_each(|line| sender.send(line))
        });
        Self { child, lines }
    }

    /// Waits for each of these, in any order.
    #[track_caller]
    fn says(&self, parts: &[&str]) {
        let mut said = String::new();
        while !parts.iter().all(|part| said.contains(part)) {
            let line = self.lines.recv_timeout(PATIENCE);
            assert!(line.is_ok(), "expected {parts:?} in:\n{said}");
            said += &(line.unwrap() + "\n");
        }
    }

    fn type_line(&mut self, line: &str) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    /// KiB of memory, and open files.
    fn holds(&self) -> (usize, usize) {
        let process = format!("/proc/{}", self.child.id());
        let status = fs::read_to_string(format!("{process}/status")).unwrap();
        let memory = status
            .split("VmRSS:")
            .nth(1)
            .unwrap()
            .split_whitespace()
            .next()
            .unwrap();
        (
            memory.parse().unwrap(),
            fs::read_dir(format!("{process}/fd")).unwrap().count(),
        )
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

#[test]
fn dev_retests_on_each_save_and_judges_what_is_typed() {
    let scratch = Scratch::workshop();
    scratch.built_guard("mine");
    let mut dev = Running::start(&mut scratch.plugin(&["dev", "mine"]));
    dev.says(&["ok: 4 passed"]);
    dev.type_line("docker volume prune");
    dev.says(&["allowed"]);
    scratch.edit("mine/src/lib.rs", "no-destroy", "second");
    dev.says(&["mine reloaded", "2 passed, 2 failed"]);
    dev.type_line("terraform destroy");
    dev.says(&["refused by mine (second)"]);
    drop(dev.child.stdin.take());
    assert!(dev.child.wait().unwrap().success());
}

#[test]
fn watch_builds_and_retests_on_each_save() {
    let scratch = Scratch::workshop();
    scratch.built_guard("mine");
    let watch = Running::start(&mut scratch.plugin(&["test", "--watch", "mine"]));
    watch.says(&["ok: 4 passed"]);
    scratch.write("mine/tests/more.toml", "allow = ['ls']");
    watch.says(&["ok: 5 passed"]);
    scratch.edit("mine/src/lib.rs", "no-destroy", "second");
    watch.says(&["3 passed, 2 failed"]);
}

#[test]
#[cfg(target_os = "linux")]
fn five_hundred_reloads_leave_memory_and_open_files_flat() {
    let scratch = Scratch::new();
    scratch.write(
        "m/mod.toml",
        "name = 'm'\nversion = '1'\nrole = 'guard'\noptions.round = 'optional integer'",
    );
    scratch.write("m/mod.wasm", test_mod("empty"));
    let dev = Running::start(&mut scratch.modhost(&["plugin", "dev", "m"]));
    dev.says(&["there are no tests"]);
    let reload = |rounds: std::ops::Range<u16>| {
        for round in rounds {
            scratch.configure(&format!("{}round = {round}", config(&scratch, "m")));
            dev.says(&["m reloaded"]);
            // Now and then the code is new too, by a custom section. That takes a compile.
            if round % 25 == 0 {
                let [high, low] = round.to_be_bytes();
                let section = [0, 4, 1, b'x', high, low];
                scratch.write("m/mod.wasm", [&test_mod("empty")[..], &section].concat());
                dev.says(&["m reloaded"]);
            }
        }
        dev.holds()
    };
    let (before, after) = (reload(0..50), reload(50..550));
    assert!(
        after.0 < before.0 + (8 << 10) && after.1 <= before.1 + 2,
        "{before:?} became {after:?}"
    );
}

#[tokio::test]
async fn a_manifest_that_is_saved_with_unbuilt_source_waits_for_the_build() {
    let scratch = Scratch::new();
    let mut request = Request::new(scratch.scope(), scratch.root.join("managed"));
    request
        .plugin_dirs
        .push(scratch.project.join(Puppet::guard("m").save(&scratch, "m")));
    let session = Session::new("test", "1", &scratch.project, scratch.scope());
    let runtime = Runtime::load(
        session,
        Services::default(),
        Setup::resolve(&request).unwrap().entries(),
    )
    .await;
    let may_rewrite = async || {
        Reloader::apply(&runtime, &Setup::resolve(&request).unwrap()).await;
        runtime.mods()[0].spec().unwrap().grants.rewrite().is_ok()
    };

    Puppet::guard("m")
        .grant("rewrite = true")
        .save(&scratch, "m");
    scratch.write("m/Cargo.toml", "");
    let wasm = File::open(scratch.project.join("m/mod.wasm")).unwrap();
    wasm.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    assert!(!may_rewrite().await);
    wasm.set_modified(SystemTime::now() + Duration::from_secs(60))
        .unwrap();
    assert!(may_rewrite().await);
}
