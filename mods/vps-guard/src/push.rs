//! The arguments of `git push`.

use modhost_sdk::shell::{Git, Options, Word};

use crate::idioms;

const OPTIONS: Options = Options::gnu(
    "f|force force-with-lease=? force-if-includes follow-tags mirror branches|all tags d|delete n|dry-run prune \
     repo= o|push-option= receive-pack= exec= recurse-submodules= h|help",
);

/// More leases than this are taken to cover every branch, and are not compared with each.
const MAX_LEASES: usize = 16;

/// A push that would send something.
pub struct Push {
    /// None where git chooses.
    pub remote: Option<Word>,
    pub updates: Vec<Update>,
}

pub struct Update {
    pub forced: bool,
    pub refs: Refs,
    /// Whether it names a branch with no colon, which `push.default` may send to its upstream.
    pub is_bare: bool,
}

pub enum Refs {
    /// Whatever the configuration says, which is usually the current branch.
    Default,
    /// Every branch: `--all`, `--mirror` or `:`.
    All,
    /// A deletion has an empty source.
    Named { source: Word, destination: Word },
}

impl Push {
    pub fn of(git: &Git) -> Option<Self> {
        let args = (git.subcommand == "push").then(|| OPTIONS.read(&git.args))?;
        if args.has_any(&["help", "dry-run"]) {
            return None;
        }
        let forced = args.has_any(&["force", "force-with-lease", "mirror"]);
        // `--force-with-lease=topic` forces only that branch.
        let forces_all = args.has_any(&["force", "mirror"])
            || git
                .args
                .iter()
                .any(|arg| arg.text().starts_with("--force-w") && !arg.text().contains('='));
        let leases: Vec<_> = args.values("force-with-lease").collect();
        // In `git push $FLAGS origin`, the second word is the remote.
        let mut words = match args.operands.as_slice() {
            [flags, rest @ ..]
                if flags.may_split() && rest.first().is_some_and(|word| word == "origin") =>
            {
                rest.iter()
            }
            words => words.iter(),
        };
        let remote = words.next().or(args.value("repo")).cloned();
        let configured = configured_refspecs(git);
        if words.len() == 0 {
            words = configured.iter();
        }
        let mut updates = Vec::new();
        while let Some(word) = words.next() {
            if word == "tag" && words.next().is_some() {
                continue;
            }
            let refspec = idioms::refspec(word).trim_start_matches('+');
            let (source, destination) = match refspec.rsplit_once(':') {
                _ if args.has("delete") => ("", refspec),
                Some((source, "")) => (source, source),
                Some(both) => both,
                None => (refspec, refspec),
            };
            let refs = match destination {
                "" => Refs::All,
                _ => Refs::Named {
                    source: source.into(),
                    destination: destination.into(),
                },
            };
            let covered = forces_all
                || leases.len() > MAX_LEASES
                || leases.iter().any(|lease| may_cover(lease, &refs));
            // It deletes each branch that the pattern covers and this clone lacks.
            let prunes = args.has("prune") && (destination.is_empty() || destination.contains('*'));
            updates.push(Update {
                forced: (forced && covered) || prunes || word.text().starts_with('+'),
                is_bare: source == refspec,
                refs,
            });
        }
        if args.has_any(&["all", "mirror"]) {
            updates.push(Update {
                forced: forced || args.has("prune"),
                is_bare: false,
                refs: Refs::All,
            });
        } else if updates.is_empty()
            && !args.has("tags")
            && !args.operands.iter().any(|word| word == "tag")
        {
            updates.push(Update {
                forced,
                is_bare: false,
                refs: Refs::Default,
            });
        }
        Some(Self { remote, updates })
    }
}

/// The refspecs that `git -c remote.origin.push=…` gives to a push that names none.
fn configured_refspecs(git: &Git) -> Vec<Word> {
    let settings = git
        .config
        .iter()
        .filter_map(|set| set.text().split_once('='));
    settings
        .filter(|(key, _)| key.starts_with("remote.") && key.ends_with(".push"))
        .map(|(_, refspec)| refspec.into())
        .collect()
}

/// Whether `--force-with-lease=NAME[:COMMIT]` may be about one of `refs`.
fn may_cover(lease: &Word, refs: &Refs) -> bool {
    let Refs::Named { destination, .. } = refs else {
        return true;
    };
    let leased = lease.text().split(':').next().unwrap_or_default();
    let names = [leased, destination.text()].map(branch_name);
    is_head(destination)
        || names[0] == names[1]
        || names
            .iter()
            .any(|name| name.contains(['*', Word::COMPUTED]))
}

/// Whether the word means the current branch, whichever that is.
pub fn is_head(word: &Word) -> bool {
    word == "@" || word.text().eq_ignore_ascii_case("HEAD")
}

/// `main`, from any of the ways to write it in a refspec.
pub fn branch_name(name: &str) -> &str {
    name.strip_prefix("refs/heads/")
        .or(name.strip_prefix("heads/"))
        .unwrap_or(name)
}
