//! How much a template lets a mod do.
//!
//! This words the question that a person is asked, and picks what may run in shadow mode. A
//! template is narrow only if it is known here to be.

use super::Word;
use super::process::{file_name, ssh_local_words};

/// Programs that run the code they are given. A mod supplies standard input too, so fixed
/// arguments do not close them; the database clients each have an escape to the shell.
const INTERPRETERS: &str = "sh ash bash dash zsh ksh csh tcsh fish nu busybox pwsh powershell cmd \
    python pypy node nodejs deno bun perl ruby irb php lua luajit tclsh expect osascript R Rscript \
    julia java awk gawk mawk ed ex vi vim nvim emacs gdb psql mysql mariadb sqlite mongosh sftp \
    su xargs parallel at crontab";

/// Programs that run other programs, or code that their arguments, their input or the project holds.
const LAUNCHERS: &str = "env sudo doas nice nohup setsid stdbuf time timeout watch flock chroot \
    nsenter unshare strace find sed gsed docker docker-compose podman kubectl systemd-run systemctl \
    launchctl open xdg-open tmux screen direnv mise nix nix-shell modhost claude codex gemini";

/// Programs that run a project's code.
const BUILD_TOOLS: &str = "make gmake just task cmake ninja meson bazel npm npx pnpm pnpx yarn bunx \
    uv uvx pip pipx poetry pytest tox cargo rustc rustup go mvn gradle sbt dotnet swift mix gem \
    bundle rake composer cc gcc g++ clang brew apt apt-get terraform ansible ansible-playbook";

/// Programs whose input says what they write, or where.
const FED_WRITERS: &str = "tee sponge dd patch tar bsdtar cpio unzip curl wget rsync scp";

/// Programs that change whichever file they are given.
const WRITERS: &str = "cp mv rm ln install chmod chown truncate shred unlink sort uniq zip gzip";

/// Programs that change no file and show none, whatever they are given.
const HARMLESS: &str = "df pwd true echo printf sleep uname whoami id uptime nproc free";

/// The git commands that only read the repository.
const GIT_READERS: &str = "rev-parse rev-list for-each-ref show-ref log show diff-tree status \
    ls-files ls-tree cat-file merge-base describe";

/// Without any one of these, `git fetch` may move, make or delete a ref.
const MOVES_NO_REF: &str = "--refmap= --no-tags --no-prune --no-recurse-submodules";

/// Options of `git fetch` that only make it do less.
const QUIET: &str = "--quiet --no-auto-gc --no-auto-maintenance --no-write-fetch-head";

/// The git commands that run or install code of the caller's choice, or write where they are told.
const OPEN_GIT_COMMANDS: &str = "config submodule bisect rebase difftool mergetool filter-branch \
    clone apply am hook remote push worktree init fast-import";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Latitude {
    /// It only looks things up.
    Narrow,
    /// It does whatever that program does.
    Unknown,
    /// It amounts to running anything at all.
    Full,
}

impl Latitude {
    pub fn of(words: &[Word]) -> Self {
        let Some(program) = words.first().and_then(Word::fixed) else {
            return Self::Full;
        };
        let arguments = &words[1..];
        let (is_full, is_narrow) = match family(program) {
            _ if texts(arguments) == ["--version"] => (false, false),
            "ssh" => return ssh(arguments).max(Self::by_name(program)),
            "git" => (is_open_git(arguments), is_narrow_git(&texts(arguments))),
            "gh" => (is_open_gh(arguments), is_narrow_gh(&texts(arguments))),
            name => {
                let open = [INTERPRETERS, LAUNCHERS, BUILD_TOOLS, FED_WRITERS];
                let is_full = open.iter().any(|names| is_among(names, name))
                    || is_among(WRITERS, name) && has_slot(arguments);
                (is_full, is_among(HARMLESS, name))
            }
        };
        match (is_full, is_narrow) {
            (true, _) => Self::Full,
            (false, true) => Self::by_name(program),
            (false, false) => Self::Unknown,
        }
    }

    /// `/tmp/git` and `git2` could be anything.
    fn by_name(program: &str) -> Self {
        match family(program) == program {
            true => Self::Narrow,
            false => Self::Unknown,
        }
    }
}

fn ssh(arguments: &[Word]) -> Latitude {
    let all = texts(arguments);
    let (local, remote) = arguments.split_at(ssh_local_words(all.iter().map(String::as_str)));
    let hops_again = remote.first().and_then(Word::fixed).map(family) == Some("ssh");
    if has_slot(local) || local.iter().any(sets_command) || hops_again {
        return Latitude::Full;
    }
    let is_plain = |word: &String| match word.split_once(['=', ' ', '\t']) {
        Some((setting, _)) => is_among("BatchMode ConnectTimeout", setting),
        None => !word.starts_with('-') || is_among("-T -n -q -o -p -l", word),
    };
    match all[..local.len()].iter().all(is_plain) {
        true => Latitude::of(remote),
        false => Latitude::of(remote).max(Latitude::Unknown),
    }
}

fn is_open_gh(arguments: &[Word]) -> bool {
    let command = &arguments[..arguments.len().min(2)];
    let is_open = |name| is_among("api alias extension ext codespace cs config", name);
    has_slot(command)
        || command.first().and_then(Word::fixed).is_some_and(is_open)
        || arguments.iter().any(is_any_flag)
}

fn is_narrow_gh(arguments: &[String]) -> bool {
    matches!(arguments, [noun, verb, rest @ ..]
        if is_among("run pr issue release workflow", noun)
            && is_among("list view status checks", verb)
            && !rest.iter().any(|word| word == "-w" || word.starts_with("--web")))
}

fn is_narrow_git(arguments: &[String]) -> bool {
    let [command, rest @ ..] = arguments else {
        return false;
    };
    let is_flag = |word: &&String| word.starts_with('-');
    let (flags, operands): (Vec<_>, Vec<_>) = rest.iter().partition(is_flag);
    match command.as_str() {
        "--no-pager" | "--no-optional-locks" => is_narrow_git(rest),
        "config" => operands.is_empty() && rest.first().is_some_and(|flag| flag == "--list"),
        "fetch" | "ls-remote" => {
            let has = |wanted| flags.iter().any(|flag| *flag == wanted);
            let is_known = |flag: &&String| is_among(MOVES_NO_REF, flag) || is_among(QUIET, flag);
            let is_branch = |name: &&String| name.starts_with("refs/heads/");
            // A colon makes a remote a URL, and names the ref that a fetch is to move.
            (command == "ls-remote" || MOVES_NO_REF.split(' ').all(has))
                && flags.iter().all(is_known)
                && operands.iter().skip(1).all(is_branch)
                && !operands.iter().any(|word| word.contains(':'))
        }
        command => is_among(GIT_READERS, command),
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
    flags.iter().any(|flag| text.starts_with(flag)) || is_any_flag(word)
}

/// A slot in a flag's name, as in `--{}`.
fn is_any_flag(word: &Word) -> bool {
    matches!(word, Word::Slot { before, .. } if before.starts_with('-') && !before.contains('='))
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

/// The words, with `{}` for each slot.
fn texts(words: &[Word]) -> Vec<String> {
    let text = |word: &Word| match word {
        Word::Fixed(text) => text.clone(),
        Word::Slot { before, after } => format!("{before}{{}}{after}"),
    };
    words.iter().map(text).collect()
}

fn has_slot(words: &[Word]) -> bool {
    words.iter().any(|word| word.fixed().is_none())
}

fn is_among(names: &str, name: &str) -> bool {
    names.split_whitespace().any(|known| known == name)
}
