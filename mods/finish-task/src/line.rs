//! Where a command line may commit. Whether it did is for the repository to say.

use modhost_sdk::shell::{Command, Folder, Git};

/// A reset makes no commit, but may undo one that has a reminder.
const WATCHED: [&str; 2] = ["commit", "reset"];

const OTHER_MOVES: &str = "am bisect checkout cherry-pick merge pull rebase reset revert switch";

pub struct Line {
    /// The folders to look at before and after the call. None if the line cannot commit.
    pub folders: Vec<Folder>,
    /// Whether nothing in the line but a commit moves `HEAD`.
    pub only_commits: bool,
}

impl Line {
    pub fn read(commands: impl Iterator<Item = Command>) -> Self {
        let local = commands.filter(Command::is_local);
        let mut line = Self {
            folders: Vec::new(),
            only_commits: true,
        };
        for git in local.filter_map(|command| Git::of(&command)) {
            let could_be = |name| git.subcommand.could_be(name);
            line.only_commits &= !OTHER_MOVES.split(' ').any(could_be);
            if WATCHED.into_iter().any(could_be) {
                // A folder may be computed, or not be there yet, and a `cd` may fail.
                line.watch(Folder::Start);
                line.watch(git.folder);
            }
        }
        line
    }

    fn watch(&mut self, folder: Folder) {
        if !self.folders.contains(&folder) {
            self.folders.push(folder);
        }
    }
}

#[cfg(test)]
mod tests {
    use modhost_sdk::shell::{Dialect, read_or_guess};

    use super::*;

    fn read(line: &str) -> Line {
        Line::read(read_or_guess(line, Dialect::Bash).into_iter())
    }

    #[test]
    fn each_folder_that_commits_is_watched_once() {
        let line = read("git commit -am a; cd apps && git -C api commit -am b; git -C web status");
        assert_eq!(
            line.folders,
            [Folder::Start, Folder::Path("apps/api".into())]
        );
    }

    #[test]
    fn text_and_other_machines_are_not_watched() {
        for line in [
            "echo git commit",
            "git log --grep commit",
            "ssh vps git commit -am x",
        ] {
            assert_eq!(read(line).folders, [], "{line}");
        }
    }

    #[test]
    fn a_pull_beside_the_commit_is_noticed() {
        assert!(read("git add . && git commit -m x && git push").only_commits);
        assert!(!read("git pull && git commit -m x").only_commits);
    }
}
