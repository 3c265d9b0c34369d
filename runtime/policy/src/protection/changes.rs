//! Which of a command's words name files that it would change.
//!
//! A program that is not known here is taken to change any protected path that it is given.

use modhost_shell::{Command, Folder, Git, Options, Word};

use super::targets::Reach;

pub(super) enum Change {
    To(Word, Reach),
    /// The same, from a folder other than the command's.
    In(Folder, Word, Reach),
    /// `merges`: a folder's contents go into `to`, and not the folder itself.
    Copy {
        from: Word,
        to: Word,
        merges: bool,
    },
    /// The command is a `find` that deletes what it finds.
    Found,
    /// Code that may name any file.
    Code(Word),
}

/// A file that a command is known to change.
#[derive(Debug)]
pub struct Changed {
    /// What names it.
    pub word: Word,
    /// Where a relative path starts.
    pub folder: Folder,
    /// Whether all that is beneath it changes too.
    pub is_tree: bool,
}

/// The files that a command is known to change. A path that it is merely given is not among them.
pub fn changed_by(command: &Command) -> Vec<Changed> {
    let changed = |word, folder: &Folder, reach| Changed {
        word,
        folder: folder.clone(),
        is_tree: reach == Reach::Tree,
    };
    let (changes, here) = (of(command), &command.folder);
    // An interpreter's operands are as likely its script.
    if changes
        .iter()
        .any(|change| matches!(change, Change::Code(_)))
    {
        return Vec::new();
    }
    let mut files = Vec::new();
    for change in changes {
        match change {
            Change::To(_, Reach::Named) | Change::Found | Change::Code(_) => {}
            Change::To(word, reach) => files.push(changed(word, here, reach)),
            Change::In(folder, word, reach) => files.push(changed(word, &folder, reach)),
            Change::Copy { from, to, .. } => {
                let name = from.text().trim_end_matches('/').rsplit('/').next();
                let inside = format!("{}/{}", to.text(), name.unwrap_or_default());
                files.push(changed(inside.as_str().into(), here, Reach::File));
                files.push(changed(to, here, Reach::File));
            }
        }
    }
    files
}

const COPY: Options = Options::gnu(
    "t|target-directory= T|no-target-directory S|suffix= m|mode= l|link s|symbolic-link",
);
const SYNC: Options = Options::go("e|rsh= exclude= include= f|filter= files-from= exclude-from=");
const SED: Options = Options::gnu("i|in-place=? I=? e|expression= f|file= l|line-length=");
const AWK: Options = Options::gnu("i|include= f|file= v|assign= F|field-separator=");
const TAR: Options = Options::gnu("x|extract f|file= C|directory= remove-files");
const OUTPUT: Options = Options::gnu("o|output=");

pub(super) fn of(command: &Command) -> Vec<Change> {
    let args = command.args.as_slice();
    let has = |flag: &str| command.is([command.program.as_str(), flag]);
    let unversioned = |c: char| c.is_ascii_digit() || c == '.';
    match command.program.trim_end_matches(unversioned) {
        "" | "cat" | "bat" | "tac" | "head" | "tail" | "less" | "more" | "nl" | "wc" | "cut"
        | "tr" | "grep" | "egrep" | "fgrep" | "rg" | "ag" | "ack" | "fd" | "ls" | "eza"
        | "tree" | "stat" | "file" | "du" | "df" | "diff" | "cmp" | "comm" | "jq" | "od"
        | "hexdump" | "strings" | "column" | "paste" | "base" | "cksum" | "md5sum" | "sha1sum"
        | "sha256sum" | "shasum" | "echo" | "printf" | "test" | "[" | "[[" | "cd" | "pushd"
        | "pwd" | "realpath" | "readlink" | "dirname" | "basename" | "which" | "type"
        | "command" | "ldd" | "lsof" | "export" | "local" | "declare" | "true" | "false" | ":"
        | "get-content" | "gc" | "get-childitem" | "gci" | "dir" | "get-item" | "select-string"
        | "sls" | "test-path" | "resolve-path" | "join-path" | "get-filehash" | "set-location"
        | "write-host" | "write-output" => Vec::new(),

        "rm" if has("--recursive") || args.iter().any(is_recursive_rm) => {
            operands(args, Reach::Tree)
        }
        "rm" => operands(args, Reach::Folder),
        "chmod" | "chown" | "chgrp" | "chattr" | "setfacl" => operands(args, Reach::Folder),
        "trash" | "trash-put" | "rimraf" | "remove-item" | "ri" | "del" | "rd" | "erase"
        | "rename-item" => operands(args, Reach::Tree),
        "tee" | "sponge" | "truncate" | "touch" | "shred" | "unlink" | "rmdir" | "rename"
        | "gzip" | "bzip" | "xz" | "nano" | "pico" | "micro" | "hx" | "code" | "sudoedit"
        | "sd" | "set-content" | "sc" | "add-content" | "ac" | "clear-content" | "out-file"
        | "new-item" | "ni" | "tee-object" => operands(args, Reach::File),
        "cp" | "install" | "mv" | "ln" | "copy-item" | "move-item" => copies(command, &COPY),
        "rsync" | "scp" => copies(command, &SYNC),
        "dd" => values_after(args, "of=", Reach::File),
        "sort" | "modhost" => each(OUTPUT.read(args).values("output"), Reach::File),
        "uniq" | "xxd" => operands(args, Reach::File).into_iter().skip(1).collect(),
        "yq" | "dasel" | "tomlq" if !has("-i") && !has("--inplace") && !has("put") => Vec::new(),
        "unzip" => operands(args, Reach::Folder),
        "tar" => tar(args),
        "find" if has("-delete") => vec![Change::Found],
        "find" => {
            let prints = args
                .windows(2)
                .filter(|pair| pair[0].text().starts_with("-fprint"));
            each(prints.map(|pair| &pair[1]), Reach::File)
        }
        "sed" | "gsed" => sed(args),
        "awk" | "gawk" | "mawk" => {
            let given = AWK.read(args);
            let script = given.operands.first().filter(|_| !given.has("file"));
            let edited = given.operands.iter().filter(|_| given.has("include"));
            let mut changes = each(edited, Reach::File);
            changes.extend(
                script
                    .filter(|code| code.text().contains('>'))
                    .cloned()
                    .map(Change::Code),
            );
            changes
        }
        "python" if matches!(args, [flag, module, ..] if flag == "-m" && module == "json.tool") => {
            operands(&args[2..], Reach::File)
                .into_iter()
                .skip(1)
                .collect()
        }
        "python" | "node" | "nodejs" | "deno" | "bun" | "perl" | "ruby" | "php" | "lua" | "ed"
        | "ex" | "vi" | "vim" | "nvim" | "emacs" => {
            let mut changes = operands(args, Reach::File);
            changes.extend(args.iter().chain(&command.stdin).cloned().map(Change::Code));
            changes
        }
        "patch" | "apply_patch" => patch(command),
        "git" => git(command),
        _ => named(args),
    }
}

/// `rm` removes nothing when it is given a letter that it does not know.
fn is_recursive_rm(arg: &Word) -> bool {
    let is_known = |letter| "dfiIPrRvWx".contains(letter) || letter == Word::COMPUTED;
    let letters = arg.text().strip_prefix('-');
    letters.is_some_and(|letters| letters.contains(['r', 'R']) && letters.chars().all(is_known))
}

fn each<'a>(words: impl IntoIterator<Item = &'a Word>, reach: Reach) -> Vec<Change> {
    let change = |word: &Word| Change::To(word.clone(), reach);
    words.into_iter().map(change).collect()
}

fn operands(args: &[Word], reach: Reach) -> Vec<Change> {
    each(
        args.iter().filter(|arg| !arg.text().starts_with('-')),
        reach,
    )
}

fn values_after(args: &[Word], prefix: &str, reach: Reach) -> Vec<Change> {
    let values = args
        .iter()
        .filter_map(|arg| arg.text().strip_prefix(prefix));
    values
        .map(|value| Change::To(value.into(), reach))
        .collect()
}

/// The words, and the values of `--key=value` words, that look like paths.
fn named(args: &[Word]) -> Vec<Change> {
    let paths = args
        .iter()
        .filter(|arg| arg.text().contains(['/', '\\', '.']));
    let change = |arg: &Word| match arg.text().split_once('=') {
        Some((key, value)) if key.starts_with('-') => Change::To(value.into(), Reach::Named),
        _ => Change::To(arg.clone(), Reach::Named),
    };
    paths.map(change).collect()
}

fn copies(command: &Command, options: &Options) -> Vec<Change> {
    let program = command.program.as_str();
    // A cmdlet's `-Destination` would read as a cluster of letters.
    let plain = |arg: &&Word| !program.ends_with("-item") || !arg.text().starts_with('-');
    let given = options.read(
        &command
            .args
            .iter()
            .filter(plain)
            .cloned()
            .collect::<Vec<_>>(),
    );
    let here = Word::from(".");
    let (to, sources) = match (given.value("target-directory"), given.operands.as_slice()) {
        (Some(to), sources) => (to, sources),
        (None, only @ [_]) if program == "ln" => (&here, only),
        (None, [sources @ .., to]) => (to, sources),
        (None, []) => return Vec::new(),
    };
    let mut changes = Vec::new();
    for from in sources {
        let merges = given.has("no-target-directory")
            || from.text().ends_with("/.")
            || from == "."
            || program == "rsync" && from.text().ends_with('/');
        changes.push(Change::Copy {
            from: from.clone(),
            to: to.clone(),
            merges,
        });
    }
    if matches!(program, "mv" | "move-item") {
        changes.extend(each(sources, Reach::Tree));
    } else if program == "ln" || given.has_any(&["link", "symbolic-link", "remove-source-files"]) {
        // What is written to the link later is written to its target.
        changes.extend(each(sources, Reach::Folder));
    }
    changes
}

fn sed(args: &[Word]) -> Vec<Change> {
    let given = SED.read(args);
    let has_script = given.has_any(&["expression", "file"]);
    let (first, files) = given
        .operands
        .split_at(usize::from(!has_script).min(given.operands.len()));
    let scripts = given.values("expression").chain(first);
    let written = scripts.filter_map(|script| script.text().rsplit_once("w "));
    let edited = files.iter().filter(|_| given.has_any(&["in-place", "I"]));
    let mut changes = each(edited, Reach::File);
    changes.extend(written.map(|(_, file)| Change::To(file.trim().into(), Reach::Named)));
    changes
}

fn tar(args: &[Word]) -> Vec<Change> {
    let mut args = args.to_vec();
    if let Some(letters) = args
        .first_mut()
        .filter(|first| !first.text().starts_with('-'))
    {
        *letters = Word::from(&*format!("-{}", letters.text()));
    }
    let given = TAR.read(&args);
    match given.has_any(&["extract", "remove-files"]) {
        true => each(
            given.values("directory").chain(&given.operands),
            Reach::Folder,
        ),
        false => each(given.values("file"), Reach::File),
    }
}

/// The files that a patch names in its headers.
fn patch(command: &Command) -> Vec<Change> {
    let texts = command.stdin.iter().chain(&command.args);
    let lines = texts.flat_map(|text| text.text().lines());
    let headers = lines.filter(|line| ["+++ ", "--- ", "*** "].iter().any(|s| line.starts_with(s)));
    let names = headers.flat_map(str::split_whitespace);
    let names = names.map(|name| name.trim_start_matches("a/").trim_start_matches("b/"));
    let mut changes = named(&command.args);
    changes.extend(names.map(|name| Change::To(name.into(), Reach::Named)));
    changes
}

/// Only the paths that git is given count: `git checkout .` and `git pull` are everyday work, and
/// the trusted copy of a project's config outlasts them.
fn git(command: &Command) -> Vec<Change> {
    let Some(git) = Git::of(command) else {
        return Vec::new();
    };
    let has = |flag: &str| git.args.iter().any(|arg| arg == flag);
    match git.subcommand.text() {
        "apply" | "am" => patch(command),
        "rm" if has("--cached") => Vec::new(),
        "restore" if has("--staged") && !has("--worktree") => Vec::new(),
        "checkout" | "restore" | "rm" | "mv" | "clean" | "stash" | "clone" => {
            let paths = git.args.iter().filter(|arg| !arg.text().starts_with('-'));
            let change = |path: &Word| Change::In(git.folder.clone(), path.clone(), Reach::Folder);
            paths.map(change).collect()
        }
        _ => values_after(&git.args, "--output=", Reach::File),
    }
}
