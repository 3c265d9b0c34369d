//! Where a repository stands, and which commits were made between two positions.
//!
//! `HEAD` also moves on a checkout, pull, reset or rebase. The reflog says which it was.

/// How many reflog entries must agree to find an earlier position again. One is too few: checking
/// out the same branch twice in a second leaves two that are alike.
const OVERLAP: usize = 5;

const COMMITS: [&str; 3] = ["commit", "commit (initial)", "commit (amend)"];

#[derive(Debug, PartialEq)]
pub struct Position {
    head: String,
    /// Newest first.
    reflog: Vec<Move>,
}

#[derive(Debug, PartialEq)]
struct Move {
    to: String,
    /// In Unix seconds.
    at: u64,
    action: String,
}

impl Position {
    /// `reflog` has lines such as `1a2b HEAD@{1768471200} commit (amend): Subject`.
    pub fn new(head: &str, reflog: &str) -> Self {
        let parse = |line: &str| {
            let (to, rest) = line.split_once(" HEAD@{")?;
            let (at, message) = rest.split_once('}')?;
            Some(Move {
                to: to.to_owned(),
                at: at.parse().ok()?,
                action: message.split(':').next()?.trim().to_owned(),
            })
        };
        Self {
            head: head.to_owned(),
            reflog: reflog.lines().filter_map(parse).collect(),
        }
    }

    /// The commits made since `earlier`, oldest first. Where that position is unknown, as in a new
    /// worktree, the time tells. Where the reflog is switched off, a move of `HEAD` counts if it
    /// cannot have been anything else.
    pub fn commits_since(
        &self,
        earlier: Option<&Self>,
        started: u64,
        only_commits: bool,
    ) -> Vec<&str> {
        if self.reflog.is_empty() {
            let has_moved = earlier.is_none_or(|earlier| earlier.head != self.head);
            return Vec::from_iter((has_moved && only_commits).then_some(&*self.head));
        }
        let new = earlier.and_then(|earlier| self.moves_since(earlier));
        let new = new.unwrap_or_else(|| {
            let recent = self.reflog.iter().take_while(|entry| entry.at >= started);
            recent.count()
        });
        let moves = self.reflog[..new].iter().rev();
        let commits = moves.filter(|entry| COMMITS.contains(&&*entry.action));
        commits.map(|entry| &*entry.to).collect()
    }

    fn moves_since(&self, earlier: &Self) -> Option<usize> {
        let known = earlier.reflog.chunks(OVERLAP).next()?;
        let mut windows = self.reflog.windows(known.len());
        windows.position(|window| window == known)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: &str = "b HEAD@{100} commit: Second\na HEAD@{100} commit (initial): First";

    fn since_start(moves: &str) -> Vec<String> {
        let now = Position::new("", &format!("{moves}\n{START}"));
        let made = now.commits_since(Some(&Position::new("b", START)), 100, true);
        made.into_iter().map(String::from).collect()
    }

    #[test]
    fn only_commits_count_among_the_moves() {
        let moves = "g HEAD@{100} commit (amend): Fix: it\n\
                     f HEAD@{100} commit (merge): Merge branch 'x'\n\
                     e HEAD@{100} pull --rebase (pick): commit: Third\n\
                     d HEAD@{100} commit: Third\n\
                     c HEAD@{100} checkout: moving from main to commit\n\
                     a HEAD@{100} reset: moving to HEAD~";
        assert_eq!(since_start(moves), ["d", "g"]);
    }

    #[test]
    fn a_commit_from_the_same_second_is_not_taken_twice() {
        assert_eq!(since_start(""), [""; 0]);
    }

    #[test]
    fn with_no_earlier_position_the_time_tells() {
        let now = Position::new("c", &format!("c HEAD@{{101}} commit: Third\n{START}"));
        assert_eq!(now.commits_since(None, 101, true), ["c"]);
    }

    #[test]
    fn with_no_reflog_a_move_counts_unless_it_may_be_something_else() {
        let (before, now) = (Position::new("a", ""), Position::new("b", ""));
        assert_eq!(now.commits_since(Some(&before), 0, true), ["b"]);
        assert_eq!(now.commits_since(Some(&before), 0, false), [""; 0]);
        assert_eq!(now.commits_since(Some(&now), 0, true), [""; 0]);
    }
}
