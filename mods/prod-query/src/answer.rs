//! What the server answered, as the model is to read it. Every text leaves here masked.

use std::{iter::Peekable, mem, str::Chars};

use serde::Deserialize;

use crate::mask;

/// Well within what `script.sql` keeps of an error, so that its own cut is never seen.
const LONGEST_ERROR: usize = 2000;

const HIDDEN_SESSIONS: &str = " (INCOMPLETE: this role cannot see what other sessions do, so their \
    rows are missing or blank, and filters and counts leave them out. Seeing them takes a login \
    that is no superuser and has pg_read_all_stats.)";

/// What a query's text may mention, and what the model must then know to read its result.
const CAVEATS: [(&[&str], &str); 2] = [
    (
        &[
            "table_constraints",
            "referential_constraints",
            "constraint_column_usage",
            "constraint_table_usage",
            "check_constraints",
            "information_schema.triggers",
        ],
        " (INCOMPLETE: information_schema leaves out the constraints and triggers of tables that this \
         role can only read. Use pg_constraint with pg_get_constraintdef(oid), or pg_trigger.)",
    ),
    (
        &[
            "pg_settings",
            "show all",
            "statement_timeout",
            "lock_timeout",
            "idle_in_transaction_session_timeout",
            "row_security",
            "cursor_tuple_fraction",
        ],
        " (The timeouts, row_security and cursor_tuple_fraction are this tool's own. The server's are \
         in pg_settings.reset_val.)",
    ),
];

/// What the first line of this query's result must add.
pub fn caveats(sql: &str) -> String {
    let sql = sql.to_lowercase();
    let is_mentioned = |names: &[&str]| names.iter().any(|name| sql.contains(name));
    let due = CAVEATS.iter().filter(|(names, _)| is_mentioned(names));
    due.map(|(_, caveat)| *caveat).collect()
}

/// The line that `script.sql` prints.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Answer {
    Table(Table),
    /// The query names this function, so it did not run.
    Volatile(String),
    /// The query reads the samples in `pg_stats`, and some are secrets, so it did not run.
    Samples,
    Error(String),
}

#[derive(Deserialize)]
pub struct Table {
    columns: Vec<String>,
    /// Each is PostgreSQL's text for a record, such as `(1,"a b",)`.
    rows: Vec<String>,
    cut: Option<Cut>,
    #[serde(default)]
    hides_sessions: bool,
    #[serde(default)]
    caveats: String,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Cut {
    /// There are more rows.
    Rows,
    /// The last row stops short, and there may be more.
    Size,
}

impl Answer {
    /// A login script on the way may print lines of its own.
    pub fn read(output: &str) -> Option<Self> {
        output
            .lines()
            .rev()
            .find_map(|line| serde_json::from_str(line).ok())
    }
}

impl Table {
    /// A line that says how much this is, then CSV. That line is first so that no later cut loses it.
    pub fn to_text(&self) -> String {
        let mut summary = match (self.cut, self.rows.len()) {
            (None, 1) => "1 row".to_owned(),
            (None, count) => format!("{count} rows"),
            (Some(Cut::Rows), count) => {
                format!("The result was cut at {count} rows. Filter or aggregate to see the rest.")
            }
            (Some(Cut::Size), count) => format!(
                "The result was cut in row {count}, for its size. Select fewer columns, or a part \
                 of the long ones, as in left(body, 200)."
            ),
        };
        if self.hides_sessions {
            summary += HIDDEN_SESSIONS;
        }
        summary += &self.caveats;
        let header = self.columns.iter().map(|name| csv(&mask::all(name)));
        let mut lines = vec![summary, Vec::from_iter(header).join(",")];
        for (number, row) in (1..).zip(&self.rows) {
            let is_whole = self.cut != Some(Cut::Size) || number < self.rows.len();
            lines.push(row_text(row, is_whole));
        }
        lines.join("\n")
    }
}

fn row_text(record: &str, is_whole: bool) -> String {
    let cells = cells(record);
    let shown = (1..).zip(&cells).map(|(number, cell)| match cell {
        // The server may have stopped within an address, whose start alone would not be masked.
        _ if !is_whole && number == cells.len() => {
            let cell = cell.as_deref().unwrap_or_default();
            csv(&(mask::start(cell, cell.len().saturating_sub(mask::LONGEST)) + "…"))
        }
        Some(cell) => csv(&mask::all(cell)),
        None => "NULL".to_owned(),
    });
    Vec::from_iter(shown).join(",")
}

/// The cells of a record, or of the start of one. None is NULL.
fn cells(record: &str) -> Vec<Option<String>> {
    let (mut cells, mut cell) = (Vec::new(), None::<String>);
    let mut rest = record
        .strip_prefix('(')
        .unwrap_or(record)
        .chars()
        .peekable();
    while let Some(character) = rest.next() {
        match character {
            ')' => break,
            ',' => cells.push(mem::take(&mut cell)),
            '"' => cell = Some(quoted(&mut rest)),
            _ => cell.get_or_insert_default().push(character),
        }
    }
    cells.push(cell);
    cells
}

/// Within quotes, a quote or a backslash is doubled.
fn quoted(rest: &mut Peekable<Chars<'_>>) -> String {
    let mut text = String::new();
    while let Some(character) = rest.next() {
        let is_doubled = matches!(character, '"' | '\\') && rest.next_if_eq(&character).is_some();
        if character == '"' && !is_doubled {
            break;
        }
        text.push(character);
    }
    text
}

/// Quotes also tell an empty text, and the text `NULL`, from a null.
fn csv(cell: &str) -> String {
    if matches!(cell, "" | "NULL") || cell.contains([',', '"', '\n', '\r']) {
        return format!("\"{}\"", cell.replace('"', "\"\""));
    }
    cell.to_owned()
}

/// An error often quotes the value that caused it.
pub fn error(message: &str) -> String {
    format!("The query failed: {}", clip(message))
}

/// For when the script gave no answer, as when ssh or psql could not connect.
pub fn none(program: &str, stderr: &str) -> String {
    format!(
        "The database gave no answer. {program} said: {}",
        clip(stderr)
    )
}

fn clip(text: &str) -> String {
    let text = text.trim();
    mask::start(text, LONGEST_ERROR)
        + if text.len() > LONGEST_ERROR {
            "…"
        } else {
            ""
        }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn text(rows: &[&str], cut: Option<&str>) -> String {
        let line = json!({"table": {"columns": ["a", "b"], "rows": rows, "cut": cut}});
        match Answer::read(&format!("Welcome to the server\n{line}\n")) {
            Some(Answer::Table(table)) => table.to_text(),
            _ => panic!("no table in {line}"),
        }
    }

    #[test]
    fn null_and_the_empty_text_and_the_word_null_all_differ() {
        let shown = text(&[r#"(,"")"#, r#"(NULL,"x, ""y"" \\")"#], None);
        let expected = "2 rows\na,b\nNULL,\"\"\n\"NULL\",\"x, \"\"y\"\" \\\"";
        assert_eq!(shown, expected);
    }

    #[test]
    fn a_row_that_stops_within_an_address_shows_none_of_it() {
        let row = format!("(1,\"{}anna.nowak@exam", "word ".repeat(100));
        let shown = text(&["(0,ivan@example.org)", &row], Some("size"));
        assert!(shown.starts_with("The result was cut in row 2,"), "{shown}");
        assert!(shown.contains("\n0,[email]\n1,word word "), "{shown}");
        assert!(shown.ends_with('…') && !shown.contains("anna"), "{shown}");
    }

    #[test]
    fn a_long_error_is_cut_and_masked() {
        let shown = error(&"bad value anna@example.com ".repeat(1000));
        assert!(shown.len() < LONGEST_ERROR && !shown.contains("anna"));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_record_reads_back_and_its_start_is_safe(
            values in prop::collection::vec(prop::option::of(r#"[ab,()"\\ \nż]{0,6}"#), 1..5),
            end in 0..40_usize,
        ) {
            let write = |value: &Option<String>| value.as_ref().map_or(String::new(), |text| {
                format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\"\""))
            });
            let record = format!("({})", Vec::from_iter(values.iter().map(write)).join(","));
            prop_assert_eq!(&cells(&record), &values);
            let start: String = record.chars().take(end).collect();
            prop_assert!(row_text(&start, false).contains('…'));
        }
    }
}
