//! The report as lines of styled text, for a command's output and for the terminal alike.

use std::path::Path;

use modhost_engine::{Color, Span};
use modhost_protocol::Plain;

use super::{Kind, Report, Row, Status, Warning};

/// How many files are named with one and the same warning.
const MOST_ALIKE: usize = 3;
const BAR_CELLS: usize = 12;
const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];

impl Report {
    /// The report for a person. Every span is safe to print. A line may be wider than a screen.
    pub fn lines(&self) -> Vec<Vec<Span>> {
        let mut lines = Vec::new();
        let rows = |wanted: fn(&Row) -> bool| {
            let rows = self.sources.iter().filter(move |row| wanted(row));
            Vec::from_iter(rows.map(|row| self.row_line(row)))
        };
        let mut section = |heading: String, body: Vec<Vec<Span>>| {
            if !body.is_empty() {
                lines.extend([
                    Vec::new(),
                    vec![Span {
                        bold: true,
                        ..span(&heading, Color::Plain)
                    }],
                ]);
                lines.extend(body);
            }
        };
        let heading = format!("Sent at the start: about {} tokens", self.tokens);
        section(heading, rows(Row::is_sent));
        section(
            "Sent when wanted".into(),
            rows(|row| row.status == Status::Waiting),
        );
        section(
            "Left out".into(),
            rows(|row| !row.is_sent() && row.status != Status::Waiting),
        );
        if let Some(reading) = &self.reading {
            let mut adds: Vec<_> = reading.adds.iter().map(|row| self.row_line(row)).collect();
            if adds.is_empty() {
                adds.push(vec![span("  nothing", Color::Gray)]);
            }
            section(
                format!("Reading {} would add", self.shorten(reading.file.as_ref())),
                adds,
            );
        }
        section("Warnings".into(), self.warning_lines());
        lines.into_iter().skip(1).collect()
    }

    fn row_line(&self, row: &Row) -> Vec<Span> {
        let largest = self
            .sources
            .iter()
            .map(|row| row.tokens)
            .max()
            .unwrap_or_default();
        let bar = format!("{:BAR_CELLS$} {:>6}", bar(row.tokens, largest), row.tokens);
        let (lead, color) = match row.status {
            Status::Sent => (bar.as_str(), Color::Cyan),
            Status::Cut => (bar.as_str(), Color::Yellow),
            Status::Waiting => (bar.as_str(), Color::Blue),
            Status::Shadowed => ("shadowed", Color::Gray),
            Status::Excluded => ("excluded", Color::Gray),
            Status::Withheld => ("withheld", Color::Yellow),
            Status::Broken => ("broken", Color::Red),
        };
        let path = row.path.as_ref().map(|path| self.shorten(path.as_ref()));
        let name = match (row.kind, &row.name) {
            (Kind::Skill, Some(name)) => format!("/{name}"),
            (Kind::Subagent, Some(name)) => format!("@{name}"),
            (_, name) => name.clone().or_else(|| path.clone()).unwrap_or_default(),
        };
        let place = path.filter(|_| row.name.is_some() && !row.is_sent());
        let remarks: Vec<_> = place.into_iter().chain(row.why.clone()).collect();
        let mut line = vec![
            span(&format!("  {lead:width$}", width = BAR_CELLS + 7), color),
            span(&format!("  {:8}  ", row.level), Color::Gray),
            span(&name, Color::Plain),
        ];
        if !remarks.is_empty() {
            line.push(span(&format!("  {}", remarks.join(": ")), Color::Gray));
        }
        line
    }

    /// What many files have in common, such as a lack of trust, must not bury the rest.
    fn warning_lines(&self) -> Vec<Vec<Span>> {
        let mut lines = Vec::new();
        for (index, warning) in self.warnings.iter().enumerate() {
            let is_like = |other: &&Warning| other.problem == warning.problem;
            let alike = |warnings: &[Warning]| warnings.iter().filter(is_like).count();
            match alike(&self.warnings[..index]) {
                ..MOST_ALIKE => lines.push(self.warning_line(warning)),
                MOST_ALIKE => {
                    let more = alike(&self.warnings[index..]);
                    let text = format!("  and {more} more: {}", warning.problem);
                    lines.push(vec![span(&text, Color::Gray)]);
                }
                _ => {}
            }
        }
        lines
    }

    fn warning_line(&self, warning: &Warning) -> Vec<Span> {
        let line = warning
            .line
            .map(|line| format!(":{line}"))
            .unwrap_or_default();
        let file = self.shorten(warning.file.as_ref());
        let mut spans = vec![
            span(&format!("  {file}{line}: "), Color::Yellow),
            span(&warning.problem, Color::Plain),
        ];
        spans.extend((warning.cure.iter()).map(|cure| span(&format!("  {cure}"), Color::Gray)));
        spans
    }

    /// A path from the project's root or from `~`, if it is in either.
    pub(super) fn shorten(&self, path: &Path) -> String {
        let in_home = || Some(Path::new("~").join(path.strip_prefix(self.user.as_ref()?).ok()?));
        match path.strip_prefix(&self.project) {
            Ok(rest) if rest.as_os_str().is_empty() => "the project".to_owned(),
            Ok(rest) => rest.display().to_string(),
            Err(_) => in_home().as_deref().unwrap_or(path).display().to_string(),
        }
    }
}

fn span(text: &str, color: Color) -> Span {
    Span {
        text: Plain::line(text),
        color,
        bold: false,
    }
}

/// Anything but nothing shows as at least a sliver.
fn bar(tokens: usize, largest: usize) -> String {
    let eighths = (tokens * BAR_CELLS * 8).div_ceil(largest.max(tokens).max(1));
    "█".repeat(eighths / 8) + EIGHTHS[eighths % 8]
}
