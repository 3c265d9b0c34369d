//! `modhost check --batch`: a line of JSON out for each one in.

use std::io::{BufWriter, Write};

use modhost_engine::Runtime;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, BufReader};

use super::{Answer, question};
use crate::{Result, terminal};

const LINE_LIMIT: u64 = 32 << 20;

/// Gives the exit code of the worst line.
pub async fn run(runtime: &Runtime, default_tool: &str, cwd: &str) -> Result<u8> {
    let mut input = BufReader::with_capacity(1 << 20, tokio::io::stdin());
    let mut output = BufWriter::new(std::io::stdout());
    let mut worst = 0;
    for number in 1_u64.. {
        // A caller that waits for each answer gets it, and a file is answered in large writes.
        if !input.buffer().contains(&b'\n') {
            output.flush()?;
        }
        let call = match read_line(&mut input).await? {
            Line::End => break,
            Line::TooLong => Err(format!("it is longer than {} MiB", LINE_LIMIT >> 20)),
            Line::Text(line) => match line
                .strip_prefix("\u{feff}".as_bytes())
                .unwrap_or(&line)
                .trim_ascii()
            {
                [] => continue,
                line => question::from_line(line, default_tool, cwd),
            },
        };
        let answer = match call {
            Ok(call) => Answer::to(call, runtime).await,
            Err(problem) => {
                let problem = format!("line {number}: {problem}");
                terminal::warn(&problem);
                worst = 2;
                Answer::refusal("bad-input", problem)
            }
        };
        worst = worst.max(answer.exit_code());
        writeln!(output, "{}", serde_json::to_string(&answer)?)?;
    }
    Ok(worst)
}

enum Line {
    Text(Vec<u8>),
    TooLong,
    End,
}

async fn read_line(input: &mut (impl AsyncBufRead + Unpin)) -> Result<Line> {
    let mut is_too_long = false;
    loop {
        let mut line = Vec::new();
        let read = input.take(LINE_LIMIT).read_until(b'\n', &mut line).await?;
        match (
            read as u64 == LINE_LIMIT && !line.ends_with(b"\n"),
            is_too_long,
        ) {
            (true, _) => is_too_long = true,
            (false, true) => return Ok(Line::TooLong),
            (false, false) if read == 0 => return Ok(Line::End),
            (false, false) => return Ok(Line::Text(line)),
        }
    }
}
