//! Errors, in words that name the TypeScript file and line.

use std::fmt;

use boa_engine::{Context, JsError, JsNativeError, JsResult, JsValue, vm::SourcePath};

use super::{Fields, modules, string, text, with};
use crate::wit::{log, types};

/// A JavaScript `Error`.
pub fn error(message: impl ToString) -> JsError {
    JsNativeError::error()
        .with_message(message.to_string())
        .into()
}

impl From<types::Error> for JsError {
    fn from(refused: types::Error) -> Self {
        match refused.kind {
            // Mods tell a missing file or program by this word.
            types::ErrorKind::NotFound => error(format!("ENOENT: {}", refused.message)),
            _ => error(refused.message),
        }
    }
}

/// A line of the mod's compiled code, if one is known. It displays as ` (file:line)` of the source.
#[derive(Clone, Default)]
pub struct Place(Option<(String, u32)>);

impl Place {
    /// The innermost line of the mod's own that is running.
    pub fn of_caller(cx: &Context) -> Self {
        Self(cx.stack_trace().find_map(|frame| {
            let location = frame.position();
            let SourcePath::Path(path) = location.path else {
                return None;
            };
            Self::own(path.to_str()?, location.position?.line_number())
        }))
    }

    /// The same, from an error's `stack`, whose lines are `at function (path:line:column)`.
    fn in_stack(stack: &str) -> Self {
        Self(stack.lines().find_map(|line| {
            let (rest, _column) = line.split_once(" (")?.1.rsplit_once(':')?;
            let (path, line) = rest.rsplit_once(':')?;
            Self::own(path, line.parse().ok()?)
        }))
    }

    fn own(path: &str, line: u32) -> Option<(String, u32)> {
        modules::source_line(path, line).map(|_| (path.to_owned(), line))
    }

    /// The error as a value. One that Rust made has no stack, and gets this place.
    pub fn mark(&self, error: JsError, cx: &mut Context) -> JsResult<JsValue> {
        let is_new = error.as_native().is_some();
        let thrown = error.into_opaque(cx)?;
        if let (true, Some((path, line))) = (is_new, &self.0) {
            thrown.put("stack", string(&format!("    at $ ({path}:{line}:1)")), cx)?;
        }
        Ok(thrown)
    }

    /// The file and line of the source.
    pub fn in_source(&self) -> Option<(&str, u32)> {
        let (path, line) = self.0.as_ref()?;
        Some((path, modules::source_line(path, *line)?))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = self.in_source();
        place.map_or(Ok(()), |(path, line)| write!(f, " ({path}:{line})"))
    }
}

/// What was thrown, and where.
pub fn explain(error: JsError, cx: &mut Context) -> (String, Place) {
    let explained = error.into_opaque(cx).and_then(|thrown| {
        let stack = thrown.field("stack", cx)?.as_string();
        Ok(match stack {
            Some(stack) => (
                text(&thrown, cx)?,
                Place::in_stack(&stack.to_std_string_lossy()),
            ),
            None if thrown.is_string() || thrown.field("message", cx)?.is_string() => {
                (text(&thrown, cx)?, Place::default())
            }
            None => (thrown.display().to_string(), Place::default()),
        })
    });
    explained.unwrap_or_else(|error| (error.to_string(), Place::default()))
}

/// The same as one text, for a task.
pub fn describe(error: JsError) -> String {
    let (message, place) = with(|cx| explain(error, cx));
    format!("{message}{place}")
}

/// Tells of an error that ends no call.
pub fn report(within: &str, error: JsError) {
    log::fault(&format!("failed in {within}: {}", describe(error)));
}
