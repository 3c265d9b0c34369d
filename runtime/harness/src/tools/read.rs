//! `Read`: text with line numbers, or a picture.

use std::fmt::Write;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Builtin, Nature, Output, files};
use crate::{Agent, Image};

const USUAL_LINES: usize = 2000;
const LONGEST_LINE: usize = 2000;
const LONGEST_TEXT: usize = 100_000;

pub(super) struct Read;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Input {
    /// The file's absolute path.
    file_path: String,
    /// The line to begin at, counted from 1.
    offset: Option<usize>,
    /// How many lines to give: 2000 unless given.
    limit: Option<usize>,
}

impl Builtin for Read {
    const NAME: &str = "Read";
    const DESCRIPTION: &str = "Reads a text file, giving each line after its number and a tab, or \
        shows a PNG, JPEG, GIF or WebP picture. Read several files at once where you can.";
    const NATURE: Nature = Nature::Reads;
    const TEXT_AT: &[&str] = &["/file/content"];
    type Input = Input;

    async fn run(&self, input: Input, agent: &Agent) -> Result<Output, String> {
        let path = agent.path(&input.file_path);
        let missing = || format!("There is no file {}.", path.display());
        let bytes = files::load(&path)?.ok_or_else(missing)?;
        let output = match Image::new(&bytes)? {
            Some(image) => picture(image, bytes.len()),
            None if bytes.iter().take(8192).any(|&byte| byte == 0) => {
                return Err(format!(
                    "{} is binary, or text that is not UTF-8.",
                    path.display()
                ));
            }
            None => {
                let (output, next) = excerpt(&String::from_utf8_lossy(&bytes), &input);
                if next.is_none() || input.limit.is_none_or(|limit| limit >= USUAL_LINES) {
                    agent
                        .seen
                        .note_lines(&path, input.offset.unwrap_or(1), next);
                }
                output
            }
        };
        agent.seen.note(&path, &bytes);
        Ok(output)
    }
}

fn picture(image: Image, size: usize) -> Output {
    let text = format!("A picture ({}, {size} bytes).", image.media_type);
    let file = json!({ "type": image.media_type, "originalSize": size });
    Output {
        images: vec![image],
        ..Output::ok(text, json!({ "type": "image", "file": file }))
    }
}

/// With the line that comes next, unless it reaches the file's end.
fn excerpt(whole: &str, input: &Input) -> (Output, Option<usize>) {
    let whole = whole.trim_start_matches('\u{feff}');
    let (first, total) = (input.offset.unwrap_or(1).max(1), whole.lines().count());
    let limit = input
        .limit
        .filter(|&limit| limit > 0)
        .unwrap_or(USUAL_LINES);
    let (mut text, mut content, mut next) = (String::new(), String::new(), first);
    for line in whole.lines().skip(first - 1).take(limit) {
        if text.len() > LONGEST_TEXT {
            break;
        }
        let kept = &line[..line.floor_char_boundary(LONGEST_LINE)];
        let mark = if kept.len() < line.len() {
            " [The rest of this line is cut.]"
        } else {
            ""
        };
        writeln!(text, "{next}\t{kept}{mark}").expect("a String takes any text");
        content.extend([kept, "\n"]);
        next += 1;
    }
    if total == 0 {
        text.push_str("[The file is empty.]");
    } else if first > total {
        text = format!("[The file has only {total} lines.]");
    } else if next <= total {
        text += &format!("[The file has {total} lines. Go on with offset {next}.]");
    }
    let file = json!({
        "filePath": input.file_path, "content": content,
        "numLines": next - first, "startLine": first, "totalLines": total,
    });
    let output = Output::ok(text, json!({ "type": "text", "file": file }));
    (output, (next <= total).then_some(next))
}
