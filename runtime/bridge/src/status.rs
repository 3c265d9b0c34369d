//! `modhost statusline`: what the mods have drawn, for Claude Code's status line.

use std::{
    io::Write,
    process::{Command, Stdio},
    time::Duration,
};

use modhost_engine::{Band, Color, Span, Tone};

use crate::{
    Agent, Host, HostResult,
    input::{Envelope, Input},
    resident::{Address, Request, Response},
};

const PATIENCE: Duration = Duration::from_secs(2);

/// Reads Claude Code's input, and gives the lines of the status line command `other`, if there is
/// one, and then the mods'. A fault in either part leaves the other.
pub fn lines(host: &dyn Host, other: Option<&str>) -> HostResult<String> {
    let input = Input::read()?;
    let theirs = other.and_then(|line| run(line, &input.bytes).ok());
    let parts = [theirs, drawn(host, &input.envelope).ok()]
        .into_iter()
        .flatten();
    let parts = parts.filter(|part| !part.trim().is_empty());
    Ok(parts
        .map(|part| format!("{}\n", part.trim_end_matches('\n')))
        .collect())
}

/// With no resident process there is nothing drawn, so this starts none.
fn drawn(host: &dyn Host, envelope: &Envelope) -> HostResult<String> {
    let stream = Address::of_session(host, Agent::Claude, envelope)?.connect()?;
    stream.set_read_timeout(Some(PATIENCE))?;
    match Request::Status.exchange(stream, &[])? {
        Response::Printed(drawn) => Ok(drawn),
        _ => Ok(String::new()),
    }
}

/// What a line of an agent's settings prints, given this input.
pub(crate) fn run(line: &str, input: &[u8]) -> std::io::Result<String> {
    let mut shell = Command::new("/bin/sh");
    shell
        .args(["-c", line])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let mut child = shell.spawn()?;
    let stdin = child.stdin.take();
    let output = std::thread::scope(|scope| {
        // A command need not read its input.
        scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input)));
        child.wait_with_output()
    })?;
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The statuses on one line, and beneath it each band behind a bar in its tone.
pub(crate) fn draw<'a>(
    statuses: impl Iterator<Item = &'a Vec<Span>>,
    bands: impl Iterator<Item = &'a Band>,
) -> String {
    let spans = |spans: &Vec<Span>| -> String {
        spans
            .iter()
            .map(|span| paint(&span.text, span.color, span.bold))
            .collect()
    };
    let mut lines = vec![statuses.map(spans).collect::<Vec<_>>().join("  ")];
    lines.retain(|line| !line.is_empty());
    for band in bands {
        let color = match band.tone {
            Tone::Plain => Color::Gray,
            Tone::Yellow => Color::Yellow,
            Tone::Red => Color::Red,
        };
        let bar = paint("▌", color, false);
        lines.extend(
            band.lines
                .iter()
                .map(|line| format!("{bar} {}", spans(line))),
        );
    }
    lines.join("\n")
}

fn paint(text: &str, color: Color, bold: bool) -> String {
    let code = match color {
        Color::Plain if !bold => return text.to_owned(),
        Color::Plain => 39,
        Color::Red => 31,
        Color::Green => 32,
        Color::Yellow => 33,
        Color::Blue => 34,
        Color::Magenta => 35,
        Color::Cyan => 36,
        Color::Gray => 90,
    };
    let weight = if bold { "1;" } else { "" };
    format!("\x1b[{weight}{code}m{text}\x1b[0m")
}
