//! Puts a line to each rule. Those that need only its text come first, so that a line which they
//! refuse never starts git.

use std::cell::LazyCell;

use modhost_sdk::Result;
use modhost_sdk::shell::{self, Command, Dialect, Git};

use crate::idioms;
use crate::options::Options;
use crate::push::Push;
use crate::repository::{Machine, Repository};
use crate::rules::behind_upstream::{self, Step};
use crate::rules::commit_colon::{self, TaskKey};
use crate::rules::{Refusal, docker, force_push, team, unreadable};

pub async fn line(
    line: &str,
    dialect: Dialect,
    options: &Options,
    machine: &impl Machine,
) -> Result<Option<Refusal>> {
    let mut commands = match shell::read(line, dialect) {
        Ok(commands) => commands,
        Err(error) if options.rules.unreadable => {
            return Ok(unreadable::judge(line, &error, options));
        }
        Err(_) => shell::read_or_guess(line, dialect)
            .into_iter()
            .filter(|command| !command.unread)
            .collect(),
    };
    for arg in commands.iter_mut().flat_map(|command| &mut command.args) {
        if let Some(option) = idioms::possible_option(arg) {
            *arg = option;
        }
    }
    if let Some(refusal) = commands
        .iter()
        .find_map(|command| by_text(command, options))
    {
        return Ok(Some(refusal));
    }
    let key = LazyCell::new(|| TaskKey::new(&options.task_key));
    for (index, command) in commands.iter().enumerate() {
        let (so_far, after) = commands.split_at(index + 1);
        let Some(git) = as_git(command) else { continue };
        let refusal = match git.subcommand.text() {
            "commit" if options.rules.commit_colon => {
                match commit_colon::subject_with_colon(command, &git) {
                    Some(subject) => {
                        commit(
                            &subject,
                            key.as_ref().map_err(Clone::clone)?,
                            &git,
                            so_far,
                            machine,
                        )
                        .await?
                    }
                    None => None,
                }
            }
            "push" if command.is_local() => match forced(&git, so_far, options, machine).await? {
                None if options.rules.behind_upstream && !behind_upstream::recovers(after) => {
                    push(&git, so_far, machine).await?
                }
                refusal => refusal,
            },
            _ => None,
        };
        if refusal.is_some() {
            return Ok(refusal);
        }
    }
    Ok(None)
}

fn as_git(command: &Command) -> Option<Git> {
    if command.is_computed() {
        Git::assume(command)
    } else {
        Git::of(command)
    }
}

fn by_text(command: &Command, options: &Options) -> Option<Refusal> {
    let forced = || force_push::judge(&Push::of(&as_git(command)?)?, &options.shared_branches);
    docker::judge(command, &options.rules)
        .or_else(|| options.rules.force_push.then(forced)?)
        .or_else(|| team::judge(command, &options.custom))
}

/// `commands` is the line up to and with the commit.
async fn commit(
    subject: &str,
    key: &TaskKey,
    git: &Git,
    commands: &[Command],
    machine: &impl Machine,
) -> Result<Option<Refusal>> {
    let refusal = key.judge(subject);
    if refusal.is_some()
        && commands.last().is_some_and(Command::is_local)
        && let Some(repository) =
            Repository::open(machine, &idioms::work_tree(git, commands)).await?
        && key.colon_is_the_habit(&repository.recent_subjects().await?)
    {
        return Ok(None);
    }
    Ok(refusal)
}

/// `commands` is the line up to and with the push.
async fn forced(
    git: &Git,
    commands: &[Command],
    options: &Options,
    machine: &impl Machine,
) -> Result<Option<Refusal>> {
    if options.rules.force_push
        && let Some(push) = Push::of(git)
        && force_push::bare_names(&push).next().is_some()
        && let Some(repository) =
            Repository::open(machine, &idioms::work_tree(git, commands)).await?
    {
        let branches = repository.branches().await?;
        return Ok(force_push::judge_upstreams(
            &push,
            &branches,
            &options.shared_branches,
        ));
    }
    Ok(None)
}

/// `commands` is the line up to and with the push.
async fn push(git: &Git, commands: &[Command], machine: &impl Machine) -> Result<Option<Refusal>> {
    let Some(push) = Push::of(git).filter(behind_upstream::may_apply) else {
        return Ok(None);
    };
    let Some(repository) = Repository::open(machine, &idioms::work_tree(git, commands)).await?
    else {
        return Ok(None);
    };
    let mut steps = Vec::new();
    for (index, command) in commands.iter().enumerate() {
        if let Some(earlier) = as_git(command).filter(|_| command.is_local())
            && let Some(step) = Step::of(&earlier, &commands[index + 1..])
            && let folder = idioms::work_tree(&earlier, &commands[..=index])
            && repository.may_hold(&folder).await?
        {
            let restores_file = match &step {
                Step::Switch(Some(name)) if earlier.subcommand == "checkout" => {
                    repository.is_only_a_path(name, &folder).await?
                }
                _ => false,
            };
            steps.extend((!restores_file).then_some(step));
        }
    }
    let branches = repository.branches().await?;
    let Some(branch) = behind_upstream::branch_to_compare(&push, &steps, &branches) else {
        return Ok(None);
    };
    let behind = repository.commits_behind(branch).await?;
    Ok(behind.and_then(|behind| behind_upstream::judge(branch, behind)))
}
