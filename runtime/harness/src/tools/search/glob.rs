//! `Glob`: files by name.

use std::{cmp::Reverse, path::Path};

use modhost_policy::glob_builder;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::Search;
use crate::{
    Agent,
    tools::{Builtin, Nature, Output},
};

const MOST_FILES: usize = 100;

pub(crate) struct Glob;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Input {
    /// Such as `src/**/*.{ts,tsx}`. One without a slash matches at any depth.
    pattern: String,
    /// The folder to search: the working folder unless given.
    path: Option<String>,
}

impl Builtin for Glob {
    const NAME: &str = "Glob";
    const DESCRIPTION: &str = "Finds files by name, the most recently changed first.";
    const NATURE: Nature = Nature::Reads;
    type Input = Input;

    async fn run(&self, input: Input, agent: &Agent) -> Result<Output, String> {
        Search::run(input.path.as_deref(), agent, move |search| {
            find(&search, &input.pattern)
        })
        .await
    }
}

fn find(search: &Search, pattern: &str) -> Result<Output, String> {
    let within = Path::new(pattern).strip_prefix(&search.root);
    let within = within.map_or(pattern.into(), Path::to_string_lossy);
    if within.starts_with('/') || within.starts_with("../") {
        return Err(
            "The pattern leaves the folder. Give the folder to search as `path`.".to_owned(),
        );
    }
    let depth = if pattern.contains('/') { "" } else { "**/" };
    let glob = format!("{depth}{}", within.trim_start_matches("./"));
    let mut glob = glob_builder(&glob).map_err(|error| error.to_string())?;
    let glob = glob.literal_separator(true).build();
    let glob = glob.map_err(|error| error.to_string())?.compile_matcher();
    let all_files = |walk: &mut ignore::WalkBuilder| {
        walk.standard_filters(false);
    };
    let mut files: Vec<_> = search
        .files(all_files, |path| glob.is_match(path))
        .collect();
    files.sort_by_cached_key(|path| Reverse(path.metadata().and_then(|data| data.modified()).ok()));
    let names: Vec<_> = files
        .iter()
        .take(MOST_FILES)
        .map(|path| search.name(path))
        .collect();
    let text = match files.len() {
        0 => "No files match.".to_owned(),
        1..=MOST_FILES => names.join("\n"),
        total => format!(
            "{}\n[{total} files match. Narrow the pattern.]",
            names.join("\n")
        ),
    };
    let truncated = files.len() > names.len();
    let details = json!({ "filenames": names, "numFiles": names.len(), "truncated": truncated });
    Ok(Output::ok(text, details))
}
