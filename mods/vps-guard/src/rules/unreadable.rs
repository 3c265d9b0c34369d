//! unreadable: a line that cannot be parsed, and that mentions a guarded program.

use modhost_sdk::shell::{Docker, ReadError};

use super::Refusal;
use crate::options::Options;

pub fn judge(line: &str, error: &ReadError, options: &Options) -> Option<Refusal> {
    let on = &options.rules;
    let mut guarded: Vec<&str> = options
        .custom
        .iter()
        .map(|rule| rule.program.as_str())
        .collect();
    if on.volume_prune || on.image_prune_all || on.compose_down_volumes {
        guarded.extend(Docker::PROGRAMS);
    }
    if on.force_push || on.behind_upstream || on.commit_colon {
        guarded.push("git");
    }
    // `.git` and `git-notes` are other words.
    let program = line
        .split(|c: char| !c.is_alphanumeric() && !"._-+".contains(c))
        .find_map(|word| {
            let word = word.strip_suffix(".exe").unwrap_or(word);
            guarded
                .iter()
                .find(|program| program.eq_ignore_ascii_case(word))
        })?;
    let reason = format!(
        "This line mentions {program} and cannot be parsed ({error}), so it cannot be checked. Correct it, or \
         run it as several simpler commands."
    );
    Some(Refusal::new("unreadable", reason))
}
