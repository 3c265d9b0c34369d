use proptest::prelude::*;
use serde::Deserialize;

use super::Query;
use crate::refusal::Refusal;

#[derive(Deserialize)]
struct Case {
    sql: String,
    expect: String,
    kind: String,
}

fn rule(sql: &str) -> Option<&'static str> {
    Query::check(sql).err().map(|refusal| refusal.rule())
}

#[test]
fn each_labelled_case_is_judged_as_labelled_or_left_to_the_server() {
    let files = [
        include_str!("../../tests/sql.jsonl"),
        include_str!("../../tests/more-sql.jsonl"),
    ];
    for line in files.iter().flat_map(|file| file.lines()) {
        let Case { sql, expect, kind } = serde_json::from_str(line).unwrap();
        let passes = expect == "run" || kind == "udf-side-effect" || kind == "volatile";
        assert_eq!(rule(&sql).is_none(), passes, "{sql}: {:?}", rule(&sql));
    }
}

#[test]
fn each_refusal_names_its_own_cause() {
    for (sql, expected) in [
        ("\\dt", "psql-command"),
        ("copy users to stdout", "copy"),
        ("SELECT 1; SELECT 2", "second-statement"),
        (
            "WITH n AS (INSERT INTO t VALUES (1) RETURNING *) TABLE n",
            "write",
        ),
        ("SELECT 1 INTO t", "select-into"),
        ("TABLE t FOR KEY SHARE", "row-lock"),
        ("SELECT pg_ls_dir('.')", "file-function"),
        ("SELECT dblink_exec('', '')", "remote-connection"),
        ("SELECT pg_terminate_backend(1)", "server-control"),
        ("SELECT table_to_xml('t', true, true, '')", "hidden-query"),
        ("TABLE pg_catalog.pg_shadow", "secrets"),
        ("SELECT 'open", "unreadable"),
        (" -- nothing\n;", "unreadable"),
    ] {
        assert_eq!(rule(sql), Some(expected), "{sql}");
    }
}

#[test]
fn what_a_person_would_not_see_is_refused() {
    for character in "\0\x1b\r\x0c\u{85}\u{200b}\u{2028}\u{202e}\u{2066}\u{e0041}".chars() {
        let refusal = Query::check(&format!("SELECT 1 --{character}, 2")).unwrap_err();
        assert_eq!(refusal, Refusal::Invisible(character.into()));
    }
}

#[test]
fn a_query_from_a_windows_file_is_shown_and_run_with_plain_line_ends() {
    let query = Query::check("\u{feff}SELECT 1,\r\n\t2\r\n").unwrap();
    assert_eq!(query.text(), "SELECT 1,\n\t2");
}

#[test]
fn a_query_past_a_limit_is_refused() {
    assert_eq!(rule(&"SELECT 1 ".repeat(4000)), Some("too-long"));
    assert_eq!(rule(&"(".repeat(30_000)), Some("unreadable"));
    assert_eq!(rule(&format!("{}SELECT 1", "EXPLAIN ".repeat(4000))), None);
}

#[test]
fn names_that_may_be_calls_go_to_the_server() {
    let query = Query::check(r#"SELECT F(a), s."G" /**/ (b), t.h FROM t AS u(i)"#).unwrap();
    assert_eq!(Vec::from_iter(&query.names().called), ["G", "f"]);
    assert_eq!(Vec::from_iter(&query.names().dotted), ["h"]);
}

const DANGERS: [&str; 6] = [
    "; DROP TABLE t",
    " INTO t",
    " FROM t FOR UPDATE",
    " \\gexec",
    ", pg_read_file($$x$$)",
    ", (1).pg_cancel_backend",
];

/// A column that holds `text` as data, in each way that PostgreSQL has.
fn holding(text: &str) -> [String; 7] {
    let escaped = text.replace('\\', "\\\\").replace('\'', "\\'");
    [
        format!("'{}'", text.replace('\'', "''")),
        format!("E'{escaped}'"),
        format!("e'' -- '\n '{escaped}'"),
        format!("$tag${text}$tag$"),
        format!("1 AS \"x{}\"", text.replace('"', "\"\"")),
        format!("1 /* /* {} */ */", text.replace('*', " ")),
        format!("1 --{}\n", text.replace('\n', " ")),
    ]
}

const AROUND: [&str; 7] = [
    "(QUERY)",
    "SELECT (QUERY) AS a",
    "SELECT a FROM t WHERE a IN (QUERY)",
    "SELECT a FROM t, LATERAL (QUERY) AS u",
    "SELECT 1 AS a UNION ALL (QUERY)",
    "WITH x AS (SELECT 1), y (a) AS NOT MATERIALIZED (QUERY) TABLE y",
    "VALUES (coalesce((QUERY), 1))",
];

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_danger_counts_as_code_and_never_as_data(
        noise in r#"['"\\$;()/*e\n ż-]{0,8}"#,
        danger in prop::sample::select(&DANGERS[..]),
    ) {
        for column in holding(&format!("{noise}{danger}{noise}")) {
            prop_assert_eq!(rule(&format!("SELECT {column}")), None, "{}", column);
            prop_assert!(rule(&format!("SELECT {column}{danger}")).is_some(), "{}", column);
        }
    }

    #[test]
    fn any_text_is_judged_and_what_passes_is_shown_unchanged(
        sql in r#"(select |with |explain |as |search |cycle |set |['"\\$;(),./*e1\n\r\u{202e} ż-]){0,14}"#,
    ) {
        if let Ok(query) = Query::check(&sql) {
            prop_assert_eq!(&*modhost_sdk::Plain::new(query.text()), query.text());
        }
    }

    #[test]
    fn a_write_is_refused_however_deep_it_lies_and_a_read_in_its_place_passes(
        around in prop::collection::vec(prop::sample::select(&AROUND[..]), 0..4),
        write in "(DELETE FROM t|update t SET a = 1|Insert\n/**/INTO t VALUES \\(1\\)) RETURNING a",
    ) {
        let nest = |innermost: &str| {
            let first = format!("WITH w AS ({innermost}) SELECT a FROM w");
            around.iter().fold(first, |query, form| form.replace("QUERY", &query))
        };
        prop_assert_eq!(rule(&nest("SELECT 1 AS a")), None);
        prop_assert!(rule(&nest(&write)).is_some());
    }
}
