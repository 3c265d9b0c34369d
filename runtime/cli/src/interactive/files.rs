//! The files that `@` completes to.

use std::path::Path;

use ignore::WalkBuilder;

/// Matching more would be felt at each key.
const MOST_FILES: usize = 50_000;

/// What is not ignored, by paths from the folder, shallowest first.
pub fn list(folder: &Path) -> Vec<String> {
    let mut walk = WalkBuilder::new(folder);
    walk.hidden(false)
        .filter_entry(|entry| entry.file_name() != ".git");
    let named = walk.build().flatten().skip(1).filter_map(|entry| {
        let path = entry.path().strip_prefix(folder).ok()?.to_str()?;
        let slash = if entry.file_type()?.is_dir() { "/" } else { "" };
        Some((
            entry.depth(),
            path.starts_with('.'),
            format!("{path}{slash}"),
        ))
    });
    let mut named = Vec::from_iter(named.take(MOST_FILES));
    named.sort();
    named.into_iter().map(|(.., path)| path).collect()
}
