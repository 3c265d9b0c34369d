//! behind-upstream: a push of the current branch to an upstream that has commits which it lacks.

use modhost_sdk::shell::{Command, Git, Link, Options, Word};

use super::Refusal;
use crate::push::{Push, Refs, branch_name, is_head};
use crate::repository::Branch;

const SWITCH: Options =
    Options::gnu("b= B= c|create= C|force-create= orphan= d|detach t|track=? p|patch conflict=");
const INTEGRATE: Options = Options::gnu(
    "s|strategy= X|strategy-option= m|message= x|exec= onto= depth= S=? abort dry-run h|help",
);

/// What a command earlier in the line does to the branch that a later push finds.
pub enum Step {
    /// Checks out this branch. None for a new one, or for no branch.
    Switch(Option<Word>),
    /// Brings in the commits of one of these. With none, those of the upstream.
    Integrate(Vec<Word>),
}

impl Step {
    /// `between` is the commands after this one, up to and with the push.
    pub fn of(git: &Git, between: &[Command]) -> Option<Self> {
        match git.subcommand.text() {
            "checkout" | "switch" => Self::switch(git),
            "pull" | "rebase" | "merge" | "reset" if leads_on(between) => Self::integrate(git),
            _ => None,
        }
    }

    fn switch(git: &Git) -> Option<Self> {
        let args = SWITCH.read(&git.args);
        if args.has_any(&[
            "b",
            "B",
            "create",
            "force-create",
            "orphan",
            "detach",
            "track",
        ]) {
            return Some(Self::Switch(None));
        }
        let restores_files =
            args.has("patch") || git.args.iter().rev().skip(1).any(|arg| arg == "--");
        match args.operands.as_slice() {
            [target]
                if !restores_files
                    && target != "."
                    && !target.text().contains('*')
                    && !is_head(target) =>
            {
                Some(Self::Switch(Some(target.clone())))
            }
            _ => None,
        }
    }

    fn integrate(git: &Git) -> Option<Self> {
        let args = INTEGRATE.read(&git.args);
        let sources = match git.subcommand.text() {
            _ if args.has_any(&["abort", "dry-run", "help"]) => return None,
            "pull" => args.operands.iter().skip(1).cloned().collect(),
            "reset" => vec![args.operands.first()?.clone()],
            _ => args
                .value("onto")
                .into_iter()
                .chain(&args.operands)
                .cloned()
                .collect(),
        };
        Some(Self::Integrate(sources))
    }
}

/// Whether the last of these commands runs after the one before them has ended well. It does not
/// in `git pull || git push` or `git pull & git push`, and does in `git pull || exit; git push`.
fn leads_on(commands: &[Command]) -> bool {
    commands
        .iter()
        .any(|command| matches!(command.follows, Link::Then | Link::And))
}

/// Whether the commands after a push catch up and push again if it fails, as in
/// `git push || (git pull --rebase && git push)`.
pub fn recovers(after: &[Command]) -> bool {
    const NEARBY: usize = 16;
    let mut subcommands = after
        .iter()
        .take(NEARBY)
        .filter_map(Git::of)
        .map(|git| git.subcommand);
    after.first().is_some_and(|next| next.follows == Link::Or)
        && subcommands.any(|name| matches!(name.text(), "pull" | "rebase" | "merge"))
        && subcommands.any(|name| name == "push")
}

/// Whether it is worth asking git about this push. A forced one has been permitted by now.
pub fn may_apply(push: &Push) -> bool {
    push.updates.iter().any(|update| match &update.refs {
        Refs::Named { source, .. } => !update.forced && source.is_literal() && source != "",
        Refs::Default | Refs::All => !update.forced,
    })
}

/// The branch to compare with its upstream: the one that is checked out after `steps`, if the push
/// sends it there and it has not caught up on the way.
pub fn branch_to_compare<'a>(
    push: &Push,
    steps: &[Step],
    branches: &'a [Branch],
) -> Option<&'a Branch> {
    let mut current = branches.iter().find(|branch| branch.is_current);
    let mut caught_up = Vec::new();
    for step in steps {
        match (step, current) {
            (Step::Switch(target), _) => {
                current = branches
                    .iter()
                    .find(|branch| target.as_ref().is_some_and(|name| *name == *branch.name))
            }
            (Step::Integrate(sources), Some(branch))
                if sources.is_empty()
                    || sources.iter().any(|source| is_upstream(source, branch)) =>
            {
                caught_up.push(&branch.name);
            }
            (Step::Integrate(_), _) => {}
        }
    }
    current.filter(|branch| !caught_up.contains(&&branch.name) && goes_upstream(push, branch))
}

fn is_upstream(source: &Word, branch: &Branch) -> bool {
    let names = [
        &branch.upstream_name,
        branch.short_upstream(),
        &branch.tracking_ref,
        &branch.remote,
        "FETCH_HEAD",
    ];
    let text = source.text().to_ascii_lowercase();
    names.iter().any(|name| source.could_be(name))
        || text.ends_with("@{u}")
        || text.ends_with("@{upstream}")
}

fn goes_upstream(push: &Push, branch: &Branch) -> bool {
    let same_name = branch.name == branch.upstream_name;
    let remote = push
        .remote
        .as_ref()
        .map_or(branch.push_remote.as_str(), Word::text);
    remote == branch.remote
        && push
            .updates
            .iter()
            .filter(|update| !update.forced)
            .any(|update| match &update.refs {
                Refs::Default => same_name || branch.pushes_to_upstream,
                Refs::All => same_name,
                Refs::Named {
                    source,
                    destination,
                } => {
                    let arrives = if is_head(destination) {
                        same_name
                    } else {
                        branch_name(destination.text()) == branch.upstream_name
                    };
                    arrives && (is_head(source) || branch_name(source.text()) == branch.name)
                }
            })
}

pub fn judge(branch: &Branch, behind: u64) -> Option<Refusal> {
    let commits = match behind {
        0 => return None,
        1 => "1 commit".to_owned(),
        _ => format!("{behind} commits"),
    };
    let (upstream, name) = (branch.short_upstream(), &branch.name);
    let reason = format!(
        "{upstream} has {commits} that {name} lacks. Run `git pull --rebase` on {name}, then push again."
    );
    Some(Refusal::new("behind-upstream", reason))
}
