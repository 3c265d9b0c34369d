//! `${options.a.*.b}`: grants that are drawn from options.
//!
//! A text is cut into pieces before any value is put in, and stays in pieces afterwards. So a value
//! is never read as syntax.

use serde_json::Value as Json;

use super::options::Schema;
use crate::FileError;
use crate::grants::Piece;
use crate::typed::Node;

/// The most grants that a manifest may turn into.
pub(super) const MOST_GRANTS: usize = 10_000;

/// A string of `[capabilities]`.
#[derive(Debug)]
pub(super) struct Text {
    pub node: Node,
    parts: Vec<Part>,
}

#[derive(Debug)]
enum Part {
    Typed(String),
    Placeholder(Vec<String>),
}

/// The entry that each `*` stands for, by the path up to and including that `*`. A list or map
/// with no entry has `None`, which makes what is beneath it unset.
#[derive(Clone, Default)]
pub(super) struct Choice<'a>(Vec<(&'a [String], Option<String>)>);

impl Text {
    pub fn read(node: &Node, schema: &Schema) -> Result<Self, FileError> {
        let mut parts = Vec::new();
        let mut typed = String::new();
        let mut rest = node.string()?;
        while let Some((before, after)) = rest.split_once("${") {
            typed.push_str(before);
            if before.ends_with('$') {
                typed.push('{');
                rest = after;
                continue;
            }
            let closed = after.split_once('}');
            let path = closed.and_then(|(inside, _)| inside.strip_prefix("options."));
            let (Some(path), Some((_, after))) = (path, closed) else {
                return Err(node
                    .error("`${` does not begin a placeholder")
                    .with_cure("write `${options.NAME}`, or `$${` for the characters themselves"));
            };
            let steps: Vec<String> = path.split('.').map(str::to_owned).collect();
            schema.check_path(&steps).map_err(|(problem, cure)| {
                let problem = format!("`${{options.{path}}}` {problem}");
                node.error(problem).with_cure(cure)
            })?;
            parts.extend((!typed.is_empty()).then(|| Part::Typed(std::mem::take(&mut typed))));
            parts.push(Part::Placeholder(steps));
            rest = after;
        }
        typed.push_str(rest);
        parts.extend((!typed.is_empty()).then_some(Part::Typed(typed)));
        let node = node.clone();
        Ok(Self { node, parts })
    }

    pub fn placeholders(&self) -> impl Iterator<Item = &[String]> {
        self.parts.iter().filter_map(|part| match part {
            Part::Placeholder(path) => Some(path.as_slice()),
            Part::Typed(_) => None,
        })
    }

    /// The pieces with a harmless word for each value, to check the text before there are options.
    pub fn sample(&self) -> Vec<Piece> {
        let piece = |part: &Part| match part {
            Part::Typed(text) => Piece::Typed(text.clone()),
            Part::Placeholder(_) => Piece::Value("value".to_owned()),
        };
        self.parts.iter().map(piece).collect()
    }

    /// The pieces for one choice of entries, or `None` if a value is unset.
    pub fn fill(&self, options: &Json, choice: &Choice<'_>) -> Option<Vec<Piece>> {
        let piece = |part: &Part| match part {
            Part::Typed(text) => Some(Piece::Typed(text.clone())),
            Part::Placeholder(path) => Some(Piece::Value(match choice.find(options, path)? {
                Json::String(text) => text.clone(),
                other => other.to_string(),
            })),
        };
        self.parts.iter().map(piece).collect()
    }

    /// Where to report that this text, filled, is no good: at the first value that the config gave.
    pub fn blame<'a>(&'a self, table: &'a Node, choice: &Choice<'_>) -> &'a Node {
        let given = |path| {
            let keys = choice.keys(path)?;
            keys.iter().try_fold(table, |node, key| node.get(key))
        };
        self.placeholders().find_map(given).unwrap_or(&self.node)
    }
}

impl<'a> Choice<'a> {
    /// Every way to choose an entry for each `*` in `texts`. Placeholders that agree up to a `*`
    /// share its entry. It stops once there are more than [`MOST_GRANTS`].
    pub fn all(texts: &[&'a Text], options: &Json) -> Vec<Self> {
        let mut choices = vec![Self::default()];
        for text in texts {
            let stars = text.placeholders().flat_map(|path| {
                let ends = (0..path.len()).filter(|&end| path[end] == "*");
                ends.map(|end| &path[..=end])
            });
            for star in stars {
                let extended = choices.iter().flat_map(|old| old.extend(star, options));
                choices = extended.take(MOST_GRANTS + 1).collect();
            }
        }
        choices
    }

    fn extend(&self, star: &'a [String], options: &Json) -> Vec<Self> {
        if self.0.iter().any(|(chosen, _)| *chosen == star) {
            return vec![self.clone()];
        }
        let mut keys: Vec<_> = match self.find(options, &star[..star.len() - 1]) {
            Some(Json::Object(entries)) => entries.keys().cloned().map(Some).collect(),
            Some(Json::Array(items)) => (0..items.len()).map(|i| Some(i.to_string())).collect(),
            _ => Vec::new(),
        };
        if keys.is_empty() {
            keys.push(None);
        }
        let with = |key| Self(self.0.iter().cloned().chain([(star, key)]).collect());
        keys.into_iter().map(with).collect()
    }

    fn keys(&self, path: &[String]) -> Option<Vec<String>> {
        let key = |end: usize| match self.0.iter().find(|(star, _)| *star == &path[..=end]) {
            Some((_, key)) => key.clone(),
            None => Some(path[end].clone()),
        };
        (0..path.len()).map(key).collect()
    }

    fn find<'j>(&self, options: &'j Json, path: &[String]) -> Option<&'j Json> {
        let keys = self.keys(path)?;
        keys.iter().try_fold(options, |value, key| match value {
            Json::Array(items) => items.get(key.parse::<usize>().ok()?),
            other => other.get(key),
        })
    }
}
