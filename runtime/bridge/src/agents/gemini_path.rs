//! The file that Gemini CLI's tools open for a path, which is not always the one that it spells.

use std::path::{Path, PathBuf};

use modhost_policy::{real_path, tidy_path};
use percent_encoding::percent_decode_str;

/// It drops NULs and an `@` that starts no real name, and decodes percent escapes.
pub fn resolve(typed: &str, cwd: &str) -> PathBuf {
    let (clean, cwd) = (typed.replace('\0', ""), Path::new(cwd));
    let first = clean.split(['/', '\\']).next().unwrap_or_default();
    let is_name = || cwd.join(&clean).exists() || first != "@" && cwd.join(first).exists();
    let meant = clean
        .strip_prefix('@')
        .map(|rest| rest.trim_start_matches(['/', '\\']))
        .filter(|rest| !rest.is_empty() && !is_name());
    let whole = tidy_path(&cwd.join(meant.unwrap_or(&clean)));
    decode(&whole.to_string_lossy()).map_or(whole, |decoded| tidy_path(decoded.as_ref()))
}

/// Whether its tools could differ on the file. Some decode twice, and some before they follow `..`.
pub fn is_ambiguous(typed: &str, cwd: &str) -> bool {
    let clean = typed.replace('\0', "");
    let real = real_path(&resolve(typed, cwd));
    clean.contains('%') && clean.split('/').any(|part| part == "..")
        || clean.contains("%00")
        || decode(&real.to_string_lossy()).is_some()
}

/// None if there is no escape, or if one is malformed: it then takes the whole path as it is.
pub fn decode(path: &str) -> Option<String> {
    let decoded = percent_decode_str(path).decode_utf8().ok()?;
    let escapes = path.matches('%').count();
    (escapes > 0 && decoded.len() + 2 * escapes == path.len()).then(|| decoded.into_owned())
}
