//! `$`, against real files, programs and sockets.

use std::os::unix::fs::symlink;

use modhost_protocol::script::Call;
use serde_json::{Value, json};

use super::{bash, guard, load, logged, observer, reason};
use crate::support::{Reply, Run, Scratch, Server, Stage, assert_has, until};

/// A hook that logs what an expression gives or throws. `all` makes several calls in turn.
fn asking(expression: &str) -> String {
    format!(
        "const all = async (...calls) => {{
          const answers = []
          for (const call of calls) answers.push(await call().catch(error => error.message))
          return answers
        }}
        on('tool.call', async ($, e, next) => {{ $.ui.log(JSON.stringify(await {expression})); return next(e) }})"
    )
}

async fn answer(stage: &Stage) -> Value {
    stage.allowed(bash("ls")).await;
    logged(stage).as_array_mut().unwrap().pop().unwrap()
}

#[tokio::test]
async fn files_are_read_written_and_described_within_the_grant() {
    let body = asking(
        "all(() => $.fs.write('docs/new.txt', { base64: 'aGk=' }), () => $.fs.read('docs/new.txt'),
          () => $.fs.read('docs/a.txt', { as: 'bytes', offset: 1, length: 2 }),
          () => $.fs.exists('docs'), () => $.fs.exists('docs/gone'), () => $.fs.read('docs/gone'),
          async () => (await $.fs.list('docs')).map(entry => `${entry.name} ${entry.kind} ${entry.size}`),
          async () => ({ ...await $.fs.stat('docs/link', { resolve: true }), mtimeMs: undefined }),
          () => $.fs.exists('secret'))",
    );
    let stage = guard("read = ['docs/**']\nwrite = ['docs/new.txt']", &body).await;
    let file = stage.scratch.write("docs/a.txt", "abcd");
    symlink(&file, stage.scratch.project.join("docs/link")).unwrap();
    let found = answer(&stage).await;
    let found = found.as_array().unwrap();
    assert_eq!(
        json!(found[..5]),
        json!([null, "hi", {"base64": "YmM="}, true, false])
    );
    assert_has(found[5].as_str().unwrap(), "ENOENT");
    assert_eq!(
        json!(found[6..8]),
        json!([
            ["a.txt file 4", "link other 0", "new.txt file 2"],
            {"kind": "file", "size": 4, "isLink": true, "realPath": file},
        ])
    );
    assert_has(found[8].as_str().unwrap(), r#"read = ["secret"]"#);
}

#[tokio::test]
async fn programs_and_requests_give_the_formats_records() {
    let server = Server::start(|request| Reply::text(404, request.body.clone())).await;
    let body = asking(&format!(
        "all(() => $.process.run(['cat'], {{ stdin: 'é', env: {{ NO_COLOR: '1' }} }}),
          async () => {{ const {{ status, ok, text }} = await $.http.fetch('{}', {{ method: 'POST', body: 'b' }}); return [status, ok, text] }},
          () => $.process.run(['cat'], {{ env: {{ LD_PRELOAD: 'x' }} }}), () => $.process.run(['ls']), () => $.process.run('cat'))",
        server.url
    ));
    let grants = format!("process = [['cat']]\nhttp = ['{}']", server.url);
    let found = answer(&guard(&grants, &body).await).await;
    let exit = json!({
        "exitCode": 0, "stdout": "é", "stderr": "",
        "isStdoutTruncated": false, "isStderrTruncated": false,
    });
    assert_eq!((&found[0], &found[1]), (&exit, &json!([404, false, "b"])));
    assert_has(found[2].as_str().unwrap(), "the variable `LD_PRELOAD`");
    assert_has(found[3].as_str().unwrap(), r#"process = [["ls"]]"#);
    assert_has(found[4].as_str().unwrap(), "$.process.run, argument 1");
}

#[tokio::test]
async fn values_keep_their_order_and_versions_and_outlive_a_reload() {
    let body = asking(
        "all(() => { const list = [{ z: 1, a: '😀'.slice(0, 1) }]; $.store.set('k', list); list.pop(); return $.store.get('k').then(JSON.stringify) },
          async () => { const { version } = await $.store.get('k', { isVersioned: true })
            return [(await $.store.set('k', 1, { ifVersion: version })).isSet, (await $.store.delete('k', { ifVersion: version })).isDeleted] },
          () => $.store.keys(), () => $.state.set({ plugin: 'm', key: 's' }, null),
          () => $.state.set({ plugin: 'm', key: 's' }, 2, { ifVersion: 0 }))",
    );
    let stage = observer("", &body).await;
    assert_eq!(
        answer(&stage).await,
        json!([
            "[{\"z\":1,\"a\":\"\u{fffd}\"}]", [true, false], ["k"],
            {"isSet": true, "version": 1}, {"isSet": false, "version": 1},
        ])
    );
    let body = "all(() => $.state.get({ plugin: 'm', key: 's' }), () => $.store.get('k'))";
    load(&stage, "observer", "", &asking(body)).await;
    assert_eq!(
        answer(&stage).await,
        json!([{"value": null, "version": 1}, 1])
    );
}

#[tokio::test]
async fn each_call_in_the_table_is_answered_and_each_other_names_itself() {
    let names: Vec<_> = Call::every_name().collect();
    let body = asking(&format!(
        "all(...{}.map(name => async () => void await $[name.split('.')[0]][name.split('.')[1]]()))
          .then(answers => answers.flatMap(answer => /not support \\$\\.(.*)/.exec(answer)?.[1] ?? []))",
        json!(names)
    ));
    let lacking = names.iter().filter(|name| Call::named(name).is_none());
    let lacking = json!(lacking.collect::<Vec<_>>());
    assert_eq!(answer(&guard("", &body).await).await, lacking);
}

#[tokio::test]
async fn what_is_shown_needs_its_grant_and_never_fails_the_hook() {
    let body = asking(
        "($.ui.status('busy'), $.ui.status(undefined), $.ui.toast('hidden'),
          all(() => $.ui.notify('Done.'), () => $.session.id(), () => $.session.cwd(), () => $.env.get('NO_SUCH_NAME')))",
    );
    let stage = guard("ui = ['status', 'notify']\nenv = ['NO_SUCH_NAME']", &body).await;
    let sent = json!({"isSent": true, "channel": "client"});
    assert_eq!(
        answer(&stage).await,
        json!([sent, "session-1", stage.scratch.project, null])
    );
    let shown = stage.seen.shown();
    let shown: Vec<_> = shown.iter().map(|(_, item)| item.to_string()).collect();
    assert_eq!(shown, ["busy", "", "m: Done."]);
    assert_has(&stage.seen.notices()[0], r#"ui = ["toast"]"#);
}

#[tokio::test]
async fn calls_overlap_while_one_waits_for_a_person_and_cancelling_withdraws_the_question() {
    let body = "let calls = 0
        on('tool.call', async ($, e, next) => {
          const number = ++calls
          if (e.command === 'ls') return next(e)
          next.signal.addEventListener('abort', () => $.ui.log(String(number)))
          return { deny: await $.ui.ask('Which?', ['one', 'two']).catch(error => error.message) }
        })";
    let stage = guard("ui = ['ask']", body).await;
    for (picked, expected) in [(Some(1), "two"), (None, "declined")] {
        let person = async {
            let (_, answer) = stage.seen.question().await;
            stage.allowed(bash("ls")).await;
            answer.send(picked).unwrap();
        };
        assert_has(&tokio::join!(reason(&stage, "rm"), person).0, expected);
    }
    let (_, mut answer) = tokio::select! {
        _ = stage.call(bash("rm")) => panic!("no one answered"),
        asked = stage.seen.question() => asked,
    };
    answer.closed().await;
    until("the signal aborts", || logged(&stage) == json!([5])).await;
    stage.allowed(bash("ls")).await;
}

#[tokio::test]
async fn timers_and_promises_that_nothing_awaits_outlive_their_hook() {
    let body = "on('session.start', ($, e, next) => {
          let ticks = 0
          $.clock.after(1, () => $.ui.log('\"cancelled\"')).cancel()
          const ticked = new Promise(done => {
            const timer = $.clock.every(1, () => ++ticks === 3 && done(timer.cancel()))
          })
          $.ui.ask('Go on?').then(async answer => {
            await ticked
            await $.clock.sleep(30)
            $.ui.log(JSON.stringify([answer, ticks]))
            throw new Error('unheard')
          })
          return next(e)
        })";
    let stage = observer("ui = ['ask']", body).await;
    stage.seen.question().await.1.send(Some(0)).unwrap();
    until("it fails", || !stage.seen.notices().is_empty()).await;
    assert_eq!(logged(&stage), json!([["Yes", 3]]));
    assert_has(&stage.seen.notices()[0], "unheard (hooks/register.ts:11)");
}

#[test]
fn local_time_is_the_persons() {
    let scratch = Scratch::new();
    scratch.script(
        "m",
        "on('tool.call', () => ({ deny: [new Date(0).getHours(), new Date(2026, 0, 1).toISOString(),
          new Date(0).toLocaleTimeString(), Intl.DateTimeFormat().resolvedOptions().timeZone].join() }))",
    );
    let mut check = scratch.modhost(&["check", "--plugin-dir", "m", "ls"]);
    assert_has(
        &check.env("TZ", "Asia/Tokyo").run().exits(1).stdout,
        "9,2025-12-31T15:00:00.000Z,9:00:00 AM,Asia/Tokyo",
    );
}
