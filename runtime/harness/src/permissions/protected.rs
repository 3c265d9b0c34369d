//! The files through which a write could run code later, outside every rule.

use std::path::Path;

/// Only a person can approve a write in these, in every mode.
pub(crate) const PROTECTED: [&str; 7] = [
    ".git",
    ".claude",
    ".vscode",
    ".idea",
    ".modhost",
    ".mcp.json",
    ".claude.json",
];

/// No allow rule and no `acceptEdits` covers these: shells and everyday tools run what they say.
const SENSITIVE: [&str; 21] = [
    ".husky",
    ".cargo",
    ".devcontainer",
    ".devcontainer.json",
    ".yarn",
    ".mvn",
    ".gitconfig",
    ".gitmodules",
    ".bashrc",
    ".bash_profile",
    ".bash_login",
    ".zshrc",
    ".zprofile",
    ".zshenv",
    ".profile",
    ".envrc",
    ".npmrc",
    ".yarnrc",
    ".yarnrc.yml",
    ".pre-commit-config.yaml",
    ".ripgreprc",
];

pub(super) fn is_protected(path: &Path) -> bool {
    has_part(path, &PROTECTED)
}

pub(super) fn is_sensitive(path: &Path) -> bool {
    has_part(path, &SENSITIVE)
}

/// Names are compared without case, as some file systems do. Agents' worktrees are ordinary checkouts.
fn has_part(path: &Path, names: &[&str]) -> bool {
    let parts: Vec<_> = path.iter().collect();
    (0..parts.len()).any(|at| match parts[at..] {
        [claude, worktrees, _, ..] if claude == ".claude" && worktrees == "worktrees" => false,
        _ => names
            .iter()
            .any(|name| parts[at].eq_ignore_ascii_case(name)),
    })
}
