//! force-push: a forced push to a shared branch, or to one that the line does not name, and the
//! deletion of a shared branch.

use modhost_sdk::shell::Word;

use super::Refusal;
use crate::push::{Push, Refs, branch_name, is_head};
use crate::repository::Branch;

const CURE: &str = "Run `git pull --rebase`, then a plain `git push`.";

pub fn judge(push: &Push, shared: &[String]) -> Option<Refusal> {
    forcing(push, shared).or_else(|| deleting(push, shared))
}

/// The branches that a push forces by their own name alone.
pub fn bare_names(push: &Push) -> impl Iterator<Item = &str> {
    push.updates.iter().filter_map(|update| match &update.refs {
        Refs::Named { source, .. } if update.forced && update.is_bare => {
            source.literal().map(branch_name)
        }
        _ => None,
    })
}

/// With `push.default = upstream`, a branch that was made from a shared one is pushed over it.
pub fn judge_upstreams(push: &Push, branches: &[Branch], shared: &[String]) -> Option<Refusal> {
    let Branch {
        name,
        upstream_name,
        ..
    } = branches.iter().find(|branch| {
        branch.pushes_to_upstream
            && bare_names(push).any(|name| name == branch.name)
            && push
                .remote
                .as_ref()
                .is_none_or(|remote| remote.could_be(&branch.remote))
            && is_shared(&branch.upstream_name.as_str().into(), shared)
    })?;
    let reason = format!(
        "This repository pushes {name} to its upstream, {upstream_name}, and that branch is shared. Name \
         the destination too: `git push --force-with-lease origin YOUR-BRANCH:YOUR-BRANCH`."
    );
    Some(Refusal::new("force-push", reason))
}

fn deleting(push: &Push, shared: &[String]) -> Option<Refusal> {
    push.updates.iter().find_map(|update| match &update.refs {
        Refs::Named { source, destination } if source == "" && destination.is_literal() && is_shared(destination, shared) => {
            let reason = format!(
                "Deleting {destination} erases other people's commits, because that branch is shared. Leave \
                 it to a person."
            );
            Some(Refusal::new("force-push", reason))
        }
        _ => None,
    })
}

fn forcing(push: &Push, shared: &[String]) -> Option<Refusal> {
    push.updates.iter().filter(|update| update.forced).find_map(|update| {
        let named = match &update.refs {
            Refs::Named { destination, .. } if !is_head(destination) && !destination.text().starts_with(Word::COMPUTED) => {
                is_shared(destination, shared).then_some(())?;
                Some(destination).filter(|name| !name.text().contains(WILDCARDS))
            }
            _ => None,
        };
        let reason = match named {
            Some(branch) => format!("A forced push to {branch} can erase other people's commits, because that branch is shared. {CURE}"),
            None => format!(
                "This forced push does not name its destination in full, so it could erase other people's \
                 commits on a shared branch. {CURE} If the branch is yours alone, write out its name: \
                 `git push --force-with-lease origin YOUR-BRANCH`."
            ),
        };
        Some(Refusal::new("force-push", reason))
    })
}

const WILDCARDS: [char; 2] = ['*', Word::COMPUTED];

fn is_shared(destination: &Word, shared: &[String]) -> bool {
    shared.iter().any(|branch| may_name(destination, branch))
}

fn may_name(destination: &Word, branch: &str) -> bool {
    ["", "heads/", "refs/heads/"]
        .iter()
        .any(|folder| overlap(destination.text(), &format!("{folder}{branch}")))
}

/// Whether some name fits both patterns, going by what lies before and after their wildcards.
fn overlap(a: &str, b: &str) -> bool {
    fn ends(pattern: &str) -> Option<(&str, &str)> {
        Some((
            pattern.split_once(WILDCARDS)?.0,
            pattern.rsplit_once(WILDCARDS)?.1,
        ))
    }
    let fits = |name: &str, (start, end): (&str, &str)| {
        name.strip_prefix(start)
            .is_some_and(|rest| rest.ends_with(end))
    };
    match (ends(a), ends(b)) {
        (None, None) => a == b,
        (Some(a), None) => fits(b, a),
        (None, Some(b)) => fits(a, b),
        (Some(a), Some(b)) => {
            (a.0.starts_with(b.0) || b.0.starts_with(a.0))
                && (a.1.ends_with(b.1) || b.1.ends_with(a.1))
        }
    }
}
