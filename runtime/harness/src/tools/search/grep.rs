//! `Grep`: files by content.

use std::{error::Error, io};

use grep_regex::RegexMatcherBuilder;
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, Sink, SinkContext, SinkMatch};
use ignore::{overrides::OverrideBuilder, types::TypesBuilder};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Search;
use crate::{
    Agent,
    tools::{Builtin, Nature, Output},
};

const USUAL_LINES: usize = 250;
const LONGEST_LINE: usize = 500;
const LONGEST_TEXT: usize = 30_000;

pub(crate) struct Grep;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Input {
    /// A regular expression, as ripgrep takes it.
    pattern: String,
    /// The file or folder to search: the working folder unless given.
    path: Option<String>,
    /// Only files that match this glob, such as `*.{ts,tsx}`.
    glob: Option<String>,
    /// Only files of this ripgrep type, such as `rust` or `py`.
    r#type: Option<String>,
    #[serde(default)]
    output_mode: Mode,
    /// Ignore case.
    #[serde(default, rename = "-i")]
    ignores_case: bool,
    /// With `content`: number the lines, as is done unless this is false.
    #[serde(rename = "-n")]
    numbers: Option<bool>,
    /// With `content`: lines to show before each match.
    #[serde(rename = "-B")]
    before: Option<usize>,
    /// With `content`: lines to show after each match.
    #[serde(rename = "-A")]
    after: Option<usize>,
    /// With `content`: lines to show on both sides.
    #[serde(rename = "-C", alias = "context")]
    around: Option<usize>,
    /// Let a match span lines.
    #[serde(default)]
    multiline: bool,
    /// How many lines of results to give: 250 unless given.
    head_limit: Option<usize>,
    /// How many lines of results to skip.
    #[serde(default)]
    offset: usize,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Mode {
    #[default]
    FilesWithMatches,
    Content,
    Count,
}

impl Builtin for Grep {
    const NAME: &str = "Grep";
    const DESCRIPTION: &str = "Searches the text of files, leaving out those that git ignores. It \
        gives the files that match, or with output_mode `content` the lines, or with `count` how \
        many each file has.";
    const NATURE: Nature = Nature::Reads;
    const TEXT_AT: &[&str] = &["/content"];
    type Input = Input;

    async fn run(&self, input: Input, agent: &Agent) -> Result<Output, String> {
        let path = input.path.clone();
        let work = move |search| grep(&search, &input).map_err(|error| error.to_string());
        Search::run(path.as_deref(), agent, work).await
    }
}

fn grep(search: &Search, input: &Input) -> Result<Output, Box<dyn Error>> {
    let matcher = RegexMatcherBuilder::new()
        .case_insensitive(input.ignores_case)
        .multi_line(true)
        .dot_matches_new_line(input.multiline)
        .crlf(true)
        .line_terminator((!input.multiline).then_some(b'\n'))
        .build(&input.pattern)?;
    let context = |side: Option<usize>| side.or(input.around).unwrap_or(0);
    let mut searcher = SearcherBuilder::new()
        .binary_detection(BinaryDetection::quit(0))
        .multi_line(input.multiline)
        .before_context(context(input.before))
        .after_context(context(input.after))
        .build();
    let (mut globs, mut types) = (OverrideBuilder::new(&search.root), TypesBuilder::new());
    if let Some(glob) = input.glob.as_deref().filter(|glob| !glob.is_empty()) {
        globs.add(glob)?;
    }
    if let Some(name) = &input.r#type {
        types.add_defaults().select(name);
    }
    let (globs, types) = (globs.build()?, types.build()?);
    let of_type = |walk: &mut ignore::WalkBuilder| {
        walk.types(types);
    };
    // As the walk's override, a glob would bring back files that git ignores.
    let named = |path: &std::path::Path| {
        path.as_os_str().is_empty() || !globs.matched(path, false).is_ignore()
    };

    let mut page = Page::new(input);
    let mut names = Vec::new();
    for path in search.files(of_type, named) {
        let mut file = Matches {
            name: search.name(&path),
            count: 0,
            input,
            page: &mut page,
        };
        // As in ripgrep, a file that cannot be read does not end the search.
        if searcher.search_path(&matcher, &path, &mut file).is_err() || file.count == 0 {
            continue;
        }
        let Matches { name, count, .. } = file;
        match input.output_mode {
            Mode::FilesWithMatches => page.add(&name),
            Mode::Count => page.add(&format!("{name}:{count}")),
            Mode::Content => {}
        }
        names.push(name);
        if page.has_more {
            break;
        }
    }
    let text = page.text();
    let details = json!({
        "mode": input.output_mode, "numFiles": names.len(), "filenames": names, "content": text,
    });
    Ok(Output::ok(text, details))
}

/// The lines of results that were asked for.
struct Page {
    wanted: std::ops::Range<usize>,
    passed: usize,
    text: String,
    has_more: bool,
}

impl Page {
    fn new(input: &Input) -> Self {
        let limit = match input.head_limit {
            Some(0) => usize::MAX,
            limit => limit.unwrap_or(USUAL_LINES),
        };
        Self {
            wanted: input.offset..input.offset.saturating_add(limit),
            passed: 0,
            text: String::new(),
            has_more: false,
        }
    }

    fn add(&mut self, line: &str) {
        if self.passed >= self.wanted.end || self.text.len() > LONGEST_TEXT {
            self.has_more = true;
            return;
        }
        if self.passed >= self.wanted.start {
            self.text.extend([line, "\n"]);
        }
        self.passed += 1;
    }

    fn text(self) -> String {
        match self.passed {
            0 => "Nothing matches.".to_owned(),
            passed if self.text.is_empty() => format!("There are only {passed} results."),
            next if self.has_more => {
                format!("{}[There is more. Go on with offset {next}.]", self.text)
            }
            _ => self.text,
        }
    }
}

/// What one file has.
struct Matches<'a> {
    name: String,
    count: usize,
    input: &'a Input,
    page: &'a mut Page,
}

impl Matches<'_> {
    /// Gives whether the search of this file should go on.
    fn show(&mut self, bytes: &[u8], first: Option<u64>, mark: char) -> bool {
        if self.input.output_mode != Mode::Content {
            return self.input.output_mode == Mode::Count || self.count == 0;
        }
        for (line, number) in String::from_utf8_lossy(bytes)
            .lines()
            .zip(first.unwrap_or(1)..)
        {
            let (name, kept) = (&self.name, &line[..line.floor_char_boundary(LONGEST_LINE)]);
            let cut = if kept.len() < line.len() {
                " [cut]"
            } else {
                ""
            };
            self.page.add(&match self.input.numbers {
                Some(false) => format!("{name}{mark}{kept}{cut}"),
                _ => format!("{name}{mark}{number}{mark}{kept}{cut}"),
            });
        }
        !self.page.has_more
    }
}

impl Sink for Matches<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch<'_>) -> io::Result<bool> {
        self.count += 1;
        Ok(self.show(found.bytes(), found.line_number(), ':'))
    }

    fn context(&mut self, _: &Searcher, line: &SinkContext<'_>) -> io::Result<bool> {
        Ok(self.show(line.bytes(), line.line_number(), '-'))
    }
}
