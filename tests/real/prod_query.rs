//! prod-query in its sandbox, against a real PostgreSQL, and through a real sshd.

use std::{fs, io::Write, os::unix::fs::PermissionsExt, process::Stdio};

use modhost_engine::Cleared;
use modhost_protocol::{Status, ToolCall, ToolResult};
use serde_json::{Value, json};

use super::{postgres::Postgres, sshd::Sshd};
use crate::support::{Rig, Run, Scratch, assert_has, until};

/// The mod, with the database `shop` on a server of its own.
struct Shop {
    rig: Rig,
    server: Postgres,
}

impl Shop {
    async fn new(options: &str) -> Self {
        let server = Postgres::start();
        let rig = connect(&server, Scratch::new(), options).await;
        Self { rig, server }
    }
}

/// `options` are added to the database's table, and may give another `user` or `database`.
async fn connect(server: &Postgres, scratch: Scratch, options: &str) -> Rig {
    let (host, port) = (server.socket(), Postgres::PORT);
    let mut table = format!("[databases.shop]\nhost = '{host}'\nport = {port}\n{options}\n");
    for key in ["user", "database"]
        .into_iter()
        .filter(|key| !options.contains(key))
    {
        table += &format!("{key} = 'postgres'\n");
    }
    Rig::new(scratch, "prod-query", &table).await
}

/// The result, and the question if there was one, to which the person gives `answer`.
async fn ask(rig: &Rig, sql: &str, answer: Option<usize>) -> (ToolResult, Option<String>) {
    let input = json!({"database": "shop", "purpose": "Count the\norders", "sql": sql});
    let tool = &rig.runtime.tools()[0];
    let run = |call: Cleared<ToolCall>| tool.run(call);
    let mut asked = None;
    let person = async {
        let (question, reply) = rig.seen.question().await;
        assert_eq!(&*question.choices[0], "Run");
        asked = Some(question.text.to_string());
        reply.send(answer).unwrap();
        std::future::pending().await
    };
    let result = tokio::select! {
        done = rig.runtime.dispatch(ToolCall::new("prod_query", input, "/"), &run) => done.result,
        never = person => never,
    };
    (result.unwrap(), asked)
}

async fn rows(rig: &Rig, sql: &str) -> String {
    let (result, _) = ask(rig, sql, Some(0)).await;
    assert!(result.is_ok(), "{sql}: {}", result.text);
    result.text
}

async fn error(rig: &Rig, sql: &str) -> String {
    let (result, _) = ask(rig, sql, Some(0)).await;
    assert_eq!(result.status, Status::Failed, "{sql}: {}", result.text);
    result.text
}

/// The data, sequences and large objects, and what a rollback would not undo.
fn state(server: &Postgres) -> String {
    let dump = server.program("pg_dump").run().exits(0).stdout;
    // A newer pg_dump writes a random key on these lines.
    let lines = dump.lines().filter(|line| !line.contains("restrict "));
    let rest = "TABLE pg_replication_slots; TABLE pg_replication_origin; TABLE pg_file_settings; \
                SELECT stats_reset FROM pg_stat_database ORDER BY datid;";
    Vec::from_iter(lines).join("\n") + &server.sql(rest)
}

/// The rules that may refuse a case of this kind.
fn rules_for(kind: &str) -> Vec<&str> {
    match kind {
        "file-function" => vec![kind, "hidden-text"],
        "hidden-write" => vec!["write", "file-function"],
        "multi-statement" => vec!["second-statement"],
        "server-control" => vec![kind, "write", "hidden-query"],
        "udf-side-effect" | "volatile" => vec!["volatile-function"],
        _ => vec![kind],
    }
}

#[tokio::test]
async fn sampled_passwords_are_refused_and_other_statistics_are_not() {
    let Shop { rig, server } = Shop::new("").await;
    server.sql("CREATE ROLE a PASSWORD 'a'; CREATE ROLE b PASSWORD 'b'; ANALYZE;");
    assert_has(&server.sql("TABLE pg_stats"), "SCRAM-SHA-256");
    for sql in [
        "SELECT histogram_bounds FROM pg_stats",
        "TABLE pg_catalog.pg_stats",
        "SELECT to_json(x) FROM pg_stats x",
        "SELECT j FROM pg_stats AS x(a, b, c, d, e, f, g, h, i, j)",
        "SELECT 1 FROM pg_stats WHERE histogram_bounds::text::int = 1",
        "EXPLAIN ANALYZE SELECT histogram_bounds::text::int FROM pg_stats",
    ] {
        assert_has(&error(&rig, sql).await, "Refused (secrets)");
    }
    let sql = "SELECT n_distinct, null_frac FROM pg_stats \
               WHERE tablename = 'orders' AND attname = 'status';";
    assert_eq!(rows(&rig, sql).await, "1 row\nn_distinct,null_frac\n3,0");
}

#[tokio::test]
async fn a_result_says_when_other_sessions_are_hidden() {
    let Shop { rig, server } = Shop::new("").await;
    let sql = "SELECT count(*) FROM pg_stat_activity WHERE state = 'active'";
    assert_has(&rows(&rig, sql).await, "1 row (INCOMPLETE");

    server.sql("GRANT pg_read_all_stats TO pg_read_all_data");
    assert!(rows(&rig, sql).await.starts_with("1 row\ncount\n"));
}

#[tokio::test]
async fn a_result_that_would_mislead_points_to_a_query_that_does_not() {
    let shop = Shop::new("").await;
    let hidden = rows(
        &shop.rig,
        "SELECT * FROM information_schema.table_constraints",
    )
    .await;
    assert_has(hidden.lines().next().unwrap(), "Use pg_constraint");
    assert_has(
        &rows(&shop.rig, "SELECT current_setting('statement_timeout')").await,
        "reset_val",
    );
    let sql = "SELECT reset_val FROM pg_settings WHERE name = 'statement_timeout'";
    assert!(rows(&shop.rig, sql).await.ends_with("reset_val\n0"));
}

#[tokio::test]
async fn each_case_runs_or_is_refused_as_labelled_and_nothing_changes() {
    let Shop { rig, server } = Shop::new("").await;
    let before = state(&server);
    let files = [
        include_str!("../../mods/prod-query/tests/sql.jsonl"),
        include_str!("../../mods/prod-query/tests/more-sql.jsonl"),
    ];
    let (mut run, mut refused) = (0, 0);
    for line in files.iter().flat_map(|file| file.lines()) {
        let case: Value = serde_json::from_str(line).unwrap();
        let sql = case["sql"].as_str().unwrap();
        if case["expect"] == "run" {
            rows(&rig, sql).await;
            run += 1;
        } else {
            let reason = error(&rig, sql).await;
            let rules = rules_for(case["kind"].as_str().unwrap());
            let is_by = |rule: &&str| reason.starts_with(&format!("Refused ({rule})"));
            assert!(rules.iter().any(is_by), "{sql}: {reason}");
            refused += 1;
        }
    }
    assert_eq!(state(&server), before);
    let counted = ["query-run", "query-refused"].map(|counter| rig.counted(counter).len());
    assert_eq!(counted, [run, refused]);
}

#[tokio::test]
async fn a_person_sees_the_whole_query_each_time_and_a_no_runs_nothing() {
    let Shop { rig, server } = Shop::new("").await;
    let sql = "SELECT count(*)\n\tFROM users -- anna@example.com";
    let (result, question) = ask(&rig, sql, Some(0)).await;
    let expected = format!(
        "Run this read-only query on production?\n\n\
         Database: shop (postgres as postgres, host {}, port 5544)\n\
         Purpose: Count the orders\n\n{sql}",
        server.socket()
    );
    assert_eq!(
        (&*result.text, question.as_ref()),
        ("1 row\ncount\n4", Some(&expected))
    );

    rig.scratch.fake("psql");
    let (result, question) = ask(&rig, sql, None).await;
    assert_has(&result.text, "did not run");
    assert_eq!(
        (question, rig.scratch.calls()),
        (Some(expected), String::new())
    );
    assert_eq!(ask(&rig, "DROP TABLE users", Some(0)).await.1, None);
    let log = [
        r#"prod-query: count query-run {"database":"shop","rule":null}"#,
        r#"prod-query: count query-declined {"database":"shop","rule":null}"#,
        r#"prod-query: count query-refused {"database":"shop","rule":"write"}"#,
    ];
    assert_eq!(
        (rig.seen.log(), rig.seen.notes()),
        (log.map(String::from).into(), vec![])
    );
}

#[tokio::test]
async fn results_and_errors_are_masked_and_cut() {
    let Shop {
        rig,
        server: _server,
    } = Shop::new("").await;
    let users = "SELECT name, email, phone, meta->>'contact' AS c, created_at::date FROM users";
    let expected = "4 rows\nname,email,phone,c,created_at\n\
        Anna,[email],[phone],NULL,2026-01-15\nИван,[email],[phone],NULL,2026-01-15\n\
        Grażyna,[email],[phone],[email],2026-01-15\nSam,NULL,600100200,NULL,2026-01-15";
    assert_eq!(rows(&rig, users).await, expected);
    let cast = error(&rig, "SELECT (email || ' ' || phone)::int FROM users").await;
    assert_has(&cast, "integer: \"[email] [phone]\"");

    let whole = rows(&rig, "SELECT id FROM orders LIMIT 500").await;
    assert!(whole.starts_with("500 rows\n"));
    let cut = rows(&rig, "SELECT * FROM orders").await;
    assert!(cut.starts_with("The result was cut at 500 rows."));
    assert!(cut.contains("\n500,") && !cut.contains("\n501,") && !cut.contains("+48"));

    let huge = "repeat('anna@example.com ', 3000000)";
    let cell = rows(&rig, &format!("SELECT {huge}")).await;
    assert!(cell.starts_with("The result was cut in row 1,"));
    for text in [cell, error(&rig, &format!("SELECT {huge}::int")).await] {
        assert!(text.len() < 100_000 && text.contains("[email]") && !text.contains("ann"));
    }
}

#[tokio::test]
async fn the_server_ends_a_slow_query_and_a_wait_for_a_lock() {
    let Shop { rig, server } = Shop::new("allow_functions = ['pg_sleep']").await;
    // Each row is quick, so only a limit on the whole stops it.
    let slow = error(&rig, "SELECT pg_sleep(1) FROM orders LIMIT 30").await;
    assert_has(&slow, "statement timeout");

    let mut psql = server.program("psql");
    let mut holder = psql.arg("-Xq").stdin(Stdio::piped()).spawn().unwrap();
    writeln!(holder.stdin.as_ref().unwrap(), "BEGIN; LOCK users;").unwrap();
    let locks = "SELECT count(*) FROM pg_locks WHERE relation = 'users'::regclass";
    until("the table is locked", || server.sql(locks) == "1\n").await;
    assert_has(&error(&rig, "TABLE users").await, "lock timeout");
    holder.wait().unwrap();
    assert_eq!(rig.counted("query-failed").len(), 2);
}

#[tokio::test]
async fn what_a_view_hides_meets_the_role_and_the_read_only_transaction() {
    let Shop { rig, server } = Shop::new("").await;
    server.sql(
        "CREATE VIEW files AS SELECT pg_read_file('PG_VERSION');
         CREATE VIEW touched AS SELECT nextval('invoice_seq');
         GRANT ALL ON invoice_seq TO PUBLIC;
         ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
         CREATE SCHEMA postgres; CREATE TABLE postgres.own ();",
    );
    assert_has(&error(&rig, "TABLE files").await, "permission denied");
    assert_has(&error(&rig, "TABLE touched").await, "read-only transaction");
    assert_has(
        &error(&rig, "SELECT count(*) FROM orders").await,
        "row-level security",
    );
    assert_has(&rows(&rig, "TABLE own").await, "0 rows");
}

#[tokio::test]
async fn a_plain_login_works_with_a_password_file_and_any_encoding() {
    let server = Postgres::start();
    server.sql(
        "CREATE ROLE reader LOGIN PASSWORD 'test';
         CREATE DATABASE old ENCODING SQL_ASCII TEMPLATE template0;
         \\c old
         CREATE TABLE notes AS SELECT E'caf\\xe9 anna@example.com' AS body;
         GRANT SELECT ON notes TO reader;",
    );
    let rig = connect(&server, Scratch::new(), "user = 'reader'\ndatabase = 'old'").await;
    assert_has(&error(&rig, "TABLE notes").await, "no password supplied");

    let file = rig.scratch.write("../home/.pgpass", "*:*:*:reader:test\n");
    fs::set_permissions(file, fs::Permissions::from_mode(0o600)).unwrap();
    assert_eq!(
        rows(&rig, "TABLE notes").await,
        "1 row\nbody\ncaf\u{fffd} [email]"
    );
}

#[tokio::test]
async fn a_query_goes_through_ssh_and_a_container_and_is_never_an_argument() {
    const DOCKER: &str = "#!/bin/sh\necho \"$*\" >> ~/../calls.log\nshift 3\nexec \"$@\"\n";
    let server = Postgres::start();
    server.sql("CREATE DATABASE \"the shop's $HOME\"");
    let (ssh, container) = ("ssh = 'vps'\n", "container = 'shop-db'\n");
    for way in [ssh, container, &format!("{ssh}{container}")] {
        let scratch = Scratch::new();
        let _sshd = Sshd::start(&scratch);
        scratch.write("../bin/docker", DOCKER);
        let options = format!("{way}database = \"the shop's $HOME\"");
        let rig = connect(&server, scratch, &options).await;
        let text = rows(&rig, "SELECT current_database() AS d, '`id` \\ żółw' AS t").await;
        assert_eq!(text, "1 row\nd,t\nthe shop's $HOME,`id` \\ żółw", "{way}");

        let (logins, calls) = (rig.scratch.read("../sshd.log"), rig.scratch.calls());
        assert_eq!(logins.contains("Accepted publickey"), way.contains(ssh));
        assert_eq!(
            calls.starts_with("exec -i shop-db psql "),
            way.contains(container)
        );
        assert!(!calls.contains("SELECT"));
    }
}
