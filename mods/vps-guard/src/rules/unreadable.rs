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
    let line = line.to_ascii_lowercase();
    let program = guarded
        .iter()
        .find(|program| mentions(&line, &program.to_ascii_lowercase()))?;
    let reason = format!(
        "This line mentions {program} and cannot be parsed ({error}), so it cannot be checked. Correct it, or \
         run it as several simpler commands."
    );
    Some(Refusal::new("unreadable", reason))
}

/// `.git` and `git-notes` are other words. The line may be megabytes long, so it is not cut up.
fn mentions(line: &str, program: &str) -> bool {
    let in_word = |c: char| c.is_alphanumeric() || matches!(c, '.' | '_' | '-' | '+');
    line.match_indices(program).any(|(at, _)| {
        let after = &line[at + program.len()..];
        !line[..at].ends_with(in_word)
            && !after
                .strip_prefix(".exe")
                .unwrap_or(after)
                .starts_with(in_word)
    })
}
