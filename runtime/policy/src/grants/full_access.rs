//! Which templates amount to running anything at all.
//!
//! This words the question that a person is asked, and enforces nothing. It knows the common
//! programs, and errs towards the warning.

use super::Word;
use super::process::{file_name, ssh_local_words};

/// Programs that run the code they are given. A mod supplies standard input too, so fixed
/// arguments do not close them; the database clients each have an escape to the shell.
const INTERPRETERS: &str = "sh ash bash dash zsh ksh csh tcsh fish nu busybox pwsh powershell cmd \
    python pypy node nodejs deno bun perl ruby irb php lua luajit tclsh expect osascript R Rscript \
    julia java awk gawk mawk ed ex vi vim nvim emacs gdb psql mysql mariadb sqlite mongosh sftp \
    su xargs parallel at crontab";

/// Programs that run other programs, or code that their arguments name.
const LAUNCHERS: &str = "env sudo doas nice nohup setsid stdbuf time timeout watch flock chroot \
    nsenter unshare strace find sed make just npm npx pnpm yarn uv uvx pip pipx cargo go docker \
    podman kubectl systemd-run tmux screen rsync scp modhost";

/// The git commands that run or install code of the caller's choice, or write where they are told.
const OPEN_GIT_COMMANDS: &str = "config submodule bisect rebase difftool mergetool filter-branch \
    clone apply am hook remote push worktree init fast-import";

pub(super) fn is_open_ended(words: &[Word]) -> bool {
    let Some(program) = words.first().and_then(Word::fixed) else {
        return true;
    };
    let arguments = &words[1..];
    if matches!(arguments, [only] if only.fixed() == Some("--version")) {
        return false;
    }
    let program = family(program);
    match program {
        "ssh" => {
            let texts = arguments.iter().map(|word| word.fixed().unwrap_or("slot"));
            let (local, remote) = arguments.split_at(ssh_local_words(texts));
            let hops_again = remote.first().and_then(Word::fixed).map(family) == Some("ssh");
            has_slot(local) || local.iter().any(sets_command) || hops_again || is_open_ended(remote)
        }
        "git" => is_open_git(arguments),
        _ if is_among(LAUNCHERS, program) => {
            let is_notable = |word: &Word| {
                let name = family(word.fixed().unwrap_or_default());
                matches!(name, "ssh" | "git") || is_among(INTERPRETERS, name)
            };
            has_slot(arguments) || arguments.iter().any(is_notable)
        }
        _ => is_among(INTERPRETERS, program),
    }
}

fn is_open_git(mut arguments: &[Word]) -> bool {
    loop {
        arguments = match (arguments.first().map(Word::fixed), arguments) {
            (None, _) => return false,
            (Some(None), _) => return true,
            (Some(Some("-c")), [_, setting, rest @ ..]) => match setting.fixed() {
                Some(setting) if !names_program(setting) => rest,
                _ => return true,
            },
            (Some(Some("-C" | "--git-dir" | "--work-tree")), [_, folder, rest @ ..]) => {
                match folder.fixed() {
                    Some(_) => rest,
                    None => return true,
                }
            }
            (Some(Some(flag)), _) if flag.starts_with('-') => &arguments[1..],
            (Some(Some(command)), _) => {
                let is_open = has_slot(arguments) && is_among(OPEN_GIT_COMMANDS, command);
                let takes_patch = matches!(command, "apply" | "am");
                return is_open || takes_patch || arguments.iter().any(passes_program);
            }
        };
    }
}

fn names_program(setting: &str) -> bool {
    let key = setting.split('=').next().unwrap_or(setting).to_lowercase();
    let signs = "alias command cmd helper pager editor hook filter external fsmonitor pack program";
    signs.split(' ').any(|sign| key.contains(sign))
}

fn passes_program(word: &Word) -> bool {
    let (Word::Fixed(text) | Word::Slot { before: text, .. }) = word;
    let flags = [
        "--upload-pack",
        "--receive-pack",
        "--exec",
        "--output",
        "--open-files",
    ];
    flags.iter().any(|flag| text.starts_with(flag))
}

/// ProxyCommand, LocalCommand and their like.
fn sets_command(word: &Word) -> bool {
    let text = word.fixed().unwrap_or_default().to_lowercase();
    text.contains("command=") || text.contains("command ")
}

/// A program's name without its folder or version: `/usr/bin/python3.12` is `python`.
fn family(program: &str) -> &str {
    file_name(program).trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
}

fn has_slot(words: &[Word]) -> bool {
    words.iter().any(|word| word.fixed().is_none())
}

fn is_among(names: &str, name: &str) -> bool {
    names.split_whitespace().any(|known| known == name)
}
