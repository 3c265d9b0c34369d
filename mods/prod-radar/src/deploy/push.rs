//! What a `git push` really sent. The line says whether it pushes, and the output what came of it.

use modhost_sdk::shell::{Command, Folder, Git, Options};
use serde::{Deserialize, Serialize};

const PUSH: Options = Options::gnu("n|dry-run o|push-option= repo= receive-pack= exec=");

/// These print updated refs too.
const FETCHES: [&str; 4] = ["fetch", "pull", "remote", "submodule"];

/// `git push --tags` may send hundreds.
const MOST_REFS: usize = 5;

/// A branch or tag that a push updated.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sent {
    pub repository: Repository,
    pub branch: String,
    /// The start of the new commit's id. Git prints none for a new branch.
    #[serde(default)]
    pub commit: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Repository {
    /// `github.com/OWNER/NAME`. Left to itself, `gh` would prefer a fork's upstream.
    OnGitHub(String),
    /// Whichever one `gh` finds from this folder.
    Of(String),
}

impl Sent {
    pub fn key(&self) -> String {
        let (Repository::OnGitHub(place) | Repository::Of(place)) = &self.repository;
        format!("{} {place}", self.branch)
    }
}

#[derive(Default)]
pub struct Line {
    pushes: Vec<Push>,
    fetches: bool,
}

struct Push {
    folder: String,
    /// A dry run prints just what a real one does.
    is_real: bool,
}

/// What one push printed.
#[derive(Default)]
struct Report<'a> {
    remote: &'a str,
    /// Each with its new commit.
    branches: Vec<(&'a str, &'a str)>,
}

impl Line {
    /// `locate` gives a folder's path.
    pub fn read(
        commands: impl Iterator<Item = Command>,
        locate: impl Fn(&Folder) -> Option<String>,
    ) -> Self {
        let mut line = Self::default();
        for command in commands {
            let Some(git) = Git::of(&command) else {
                continue;
            };
            line.fetches |= FETCHES.contains(&git.subcommand.text());
            if git.subcommand == "push" {
                let folder = locate(&git.folder).filter(|_| command.is_local());
                line.pushes.push(Push {
                    folder: folder.unwrap_or_else(|| ".".to_owned()),
                    is_real: !PUSH.read(&git.args).has("dry-run"),
                });
            }
        }
        line
    }

    pub fn pushes(&self) -> bool {
        self.pushes.iter().any(|push| push.is_real)
    }

    pub fn sent(&self, output: &str) -> Vec<Sent> {
        let reports = self.reports(output);
        let mut sent = Vec::new();
        for (index, report) in reports.iter().enumerate() {
            // Reports pair off with pushes, unless one printed nothing or ran in a loop.
            let paired = self
                .pushes
                .get(index)
                .filter(|_| reports.len() == self.pushes.len());
            let push = paired.or_else(|| self.pushes.iter().find(|push| push.is_real));
            let Some(push) = push.filter(|push| push.is_real) else {
                continue;
            };
            let repository = on_github(report.remote);
            let repository = repository.unwrap_or_else(|| Repository::Of(push.folder.clone()));
            sent.extend(report.branches.iter().map(|(branch, commit)| Sent {
                repository: repository.clone(),
                branch: (*branch).to_owned(),
                commit: (*commit).to_owned(),
            }));
        }
        sent.truncate(MOST_REFS);
        sent
    }

    fn reports<'a>(&self, output: &'a str) -> Vec<Report<'a>> {
        let mut reports = Vec::<Report>::new();
        // `| tail` may have cut off the heading that tells a push's lines from a fetch's.
        let mut is_in_push = !self.fetches;
        for line in output.lines().map(str::trim_end) {
            let heading = line
                .strip_prefix("To ")
                .filter(|remote| remote.contains(['/', ':']));
            if let Some(remote) = heading.or((line == "Everything up-to-date").then_some("")) {
                is_in_push = true;
                let branches = Vec::new();
                reports.push(Report { remote, branches });
            } else if let Some(branch) = updated(line).filter(|_| is_in_push) {
                let mut report = reports.pop().unwrap_or_default();
                report.branches.push(branch);
                reports.push(report);
            } else if self.fetches && !line.starts_with([' ', '\t', '!', '=', '-']) {
                // A fetch's heading is translated, so any line that is no ref's ends the report.
                is_in_push = false;
            }
        }
        reports
    }
}

/// The remote's ref and its new commit, in a line that reports an update, plain or `--porcelain`.
fn updated(line: &str) -> Option<(&str, &str)> {
    let is_range = |summary: &str| {
        summary.contains("..")
            && summary
                .split('.')
                .all(|id| id.chars().all(|c| c.is_ascii_hexdigit()))
    };
    let words: Vec<_> = line.split_whitespace().collect();
    let target = match words.strip_prefix(&["+"]).unwrap_or(&words) {
        ["*", "[new", _, _, "->", target, ..] => target,
        [summary, _, "->", target, ..] if is_range(summary) => target,
        _ if !line.contains(":refs/") => return None,
        ["*", refs, "[new", _] => refs.split_once(':')?.1,
        [refs, summary, ..] if is_range(summary) => refs.split_once(':')?.1,
        _ => return None,
    };
    let name = match target.strip_prefix("refs/") {
        Some(full) => full.strip_prefix("heads/").or(full.strip_prefix("tags/"))?,
        None => target,
    };
    let range = words.iter().find(|word| is_range(word));
    let commit = range.and_then(|range| range.rsplit('.').next());
    Some((name, commit.unwrap_or_default()))
}

/// Git prints a remote's address without its user, as `github.com:a/b.git` or `https://github.com/a/b`.
fn on_github(remote: &str) -> Option<Repository> {
    let address = remote.split_once("://").map_or(remote, |(_, rest)| rest);
    let path = address
        .strip_prefix("github.com")?
        .strip_prefix([':', '/'])?;
    let name = path.trim_matches('/').trim_end_matches(".git");
    (name.split('/').count() == 2).then(|| Repository::OnGitHub(format!("github.com/{name}")))
}

#[cfg(test)]
mod tests {
    use modhost_sdk::shell::{Dialect, read_or_guess};

    use super::*;

    const PUSHED: &str = "To github.com:acme/shop.git\n   1a2b3c4..5d6e7f8  HEAD -> main\n";
    const FETCHED: &str = "Von github.com:acme/shop\n   1a2b3c4..5d6e7f8  dev -> origin/dev\n";

    fn sent(line: &str, output: &str) -> Vec<String> {
        let commands = read_or_guess(line, Dialect::Bash).into_iter();
        let line = Line::read(commands, |folder| folder.path().map(String::from));
        line.sent(output).iter().map(Sent::key).collect()
    }

    #[test]
    fn the_repository_is_the_one_pushed_to_or_else_the_folders() {
        let https = PUSHED.replace("github.com:", "https://github.com/");
        for output in [PUSHED, &https, &PUSHED.replace('\n', "\r\n")] {
            assert_eq!(sent("git push", output), ["main github.com/acme/shop"]);
        }
        for host in ["github.com.example", "work"] {
            assert_eq!(
                sent("git -C api push", &PUSHED.replace("github.com", host)),
                ["main api"]
            );
        }
    }

    #[test]
    fn a_fetch_before_or_after_a_push_is_not_part_of_it() {
        let output = format!("{FETCHED}{PUSHED}{FETCHED}");
        let line = "git pull && git push && git fetch";
        assert_eq!(sent(line, &output), ["main github.com/acme/shop"]);
    }

    #[test]
    fn a_dry_run_counts_for_nothing_beside_a_real_push() {
        let output = format!("{PUSHED}Everything up-to-date\n");
        assert_eq!(
            sent("git push -un origin main; git push origin dev", &output),
            [""; 0]
        );
    }

    #[test]
    fn an_update_with_its_heading_cut_off_counts_where_nothing_fetches() {
        let output = " + 1a2b3c4...5d6e7f8 fix -> fix (forced update)";
        assert_eq!(sent("git push -f 2>&1 | tail -1", output), ["fix ."]);
        assert_eq!(
            sent("(git pull; git push -f) 2>&1 | tail -1", output),
            [""; 0]
        );
    }

    #[test]
    fn other_arrows_and_refs_are_no_update() {
        for line in [
            "remote: 1a2b3c4..5d6e7f8 a -> b",
            "renamed: a.rs -> b.rs",
            "Updating 1a2b3c4..5d6e7f8",
            " * [new reference]   HEAD -> refs/for/main",
        ] {
            assert_eq!(updated(line), None, "{line}");
        }
    }
}
