//! What the commits in one repository still lack.

use serde::{Deserialize, Serialize};

use crate::checklist::{Review, Step};
use crate::commit::Commit;

/// Oldest first.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Ledger(Vec<Reminder>);

#[derive(Debug, Serialize, Deserialize)]
struct Reminder {
    commit: Commit,
    missing: Vec<Step>,
}

/// What one call adds to the counters.
#[derive(Debug, Default, PartialEq)]
pub struct Tally {
    /// Reminders, less those that only take the place of one for an amended commit.
    pub raised: usize,
    /// Reminders that got all that they asked of the wiki.
    pub followed: usize,
}

impl Ledger {
    /// Enters the commits of one call, oldest first. `living` are the recent commits that are still
    /// on a branch: a reminder goes when its commit does.
    pub fn enter(&mut self, reviews: &[Review], living: &[Commit]) -> Tally {
        let done: Vec<_> = reviews.iter().flat_map(|review| &review.done).collect();
        let stands = |commit: &Commit, later: &[Review]| {
            living.iter().any(|other| other.is_version_of(commit))
                && !later.iter().any(|other| other.commit.is_version_of(commit))
        };

        let (mut followed, mut replaced) = (0, 0);
        self.0.retain_mut(|reminder| {
            let wanted_wiki = reminder.wants_wiki();
            reminder.missing.retain(|step| !done.contains(&step));
            followed += usize::from(wanted_wiki && !reminder.wants_wiki());
            let stands = stands(&reminder.commit, reviews);
            replaced += usize::from(!stands);
            stands && !reminder.missing.is_empty()
        });

        let kept = self.0.len();
        for (index, review) in reviews.iter().enumerate() {
            let (commit, mut missing) = (review.commit.clone(), review.missing.clone());
            // The code and the wiki may be committed apart, in either order.
            missing.retain(|step| !(step.is_in_wiki() && done.contains(&step)));
            if !missing.is_empty() && stands(&commit, &reviews[index + 1..]) {
                self.0.push(Reminder { commit, missing });
            }
        }
        let raised = (self.0.len() - kept).saturating_sub(replaced);
        Tally { raised, followed }
    }

    /// A line for each reminder, newest first.
    pub fn lines(&self) -> impl Iterator<Item = String> {
        self.0.iter().rev().map(|Reminder { commit, missing }| {
            let steps: Vec<_> = missing.iter().map(Step::to_string).collect();
            format!(
                "{:.7} {:.60}: {}",
                commit.id,
                commit.subject,
                steps.join("; ")
            )
        })
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// An amend of a commit among the `pushed` would take a force-push, so none is suggested.
    pub fn for_the_model(&self, top: &str, pushed: &[Commit]) -> String {
        let is_pushed = |owed: &Reminder| pushed.iter().any(|it| it.is_version_of(&owed.commit));
        let request = if self.0.iter().any(is_pushed) {
            format!(
                "Pushed commits must stay as they are, so take these steps in {top} in a new commit"
            )
        } else {
            format!("Before you push, take these steps in {top}, by an amend or in a new commit")
        };
        let list: String = self
            .lines()
            .flat_map(|line| ["\n- ".into(), line])
            .collect();
        format!("The commit was made, but the task is not finished. {request}:{list}")
    }
}

impl Reminder {
    fn wants_wiki(&self) -> bool {
        self.missing.iter().any(Step::is_in_wiki)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn commit(line: &str) -> Commit {
        Commit::parse(line).unwrap()
    }

    /// Steps are letters: `p` for the page, `l` for the log and `k` for the key.
    fn review(line: &str, done: &str, missing: &str) -> Review {
        let step = |letter| match letter {
            'p' => Step::Page {
                folder: "w/".into(),
            },
            'l' => Step::LogLine { file: "log".into() },
            _ => Step::TaskKey,
        };
        Review {
            commit: commit(line),
            done: done.chars().map(step).collect(),
            missing: missing.chars().map(step).collect(),
        }
    }

    /// Gives the reminders raised and followed, and the lines that are left.
    fn enter(ledger: &mut Ledger, reviews: &[Review], living: &[&str]) -> (usize, usize, String) {
        let living: Vec<_> = living.iter().map(|line| commit(line)).collect();
        let Tally { raised, followed } = ledger.enter(reviews, &living);
        (raised, followed, Vec::from_iter(ledger.lines()).join("\n"))
    }

    fn owing(missing: &str) -> Ledger {
        let mut ledger = Ledger::default();
        let (raised, ..) = enter(&mut ledger, &[review("a 1 A", "", missing)], &["a 1 A"]);
        assert_eq!(raised, 1);
        ledger
    }

    #[test]
    fn a_reminder_is_followed_when_its_last_wiki_step_is_taken() {
        let mut ledger = owing("pl");
        let page = enter(&mut ledger, &[review("b 2 B", "p", "")], &["a 1 A"]);
        assert_eq!(page, (0, 0, "a A: add a line to log".into()));
        let line = enter(&mut ledger, &[review("c 3 C", "l", "")], &["a 1 A"]);
        assert_eq!(line, (0, 1, String::new()));
    }

    #[test]
    fn an_amend_that_still_lacks_a_step_is_the_same_reminder() {
        for amended in ["b 1 A", "b 1 Reworded"] {
            let left = enter(&mut owing("pl"), &[review(amended, "p", "l")], &[amended]);
            let line = format!("b {}: add a line to log", &amended[4..]);
            assert_eq!(left, (0, 0, line));
        }
    }

    #[test]
    fn a_key_is_no_wiki_update() {
        let left = enter(&mut owing("k"), &[review("b 1 K-1", "k", "")], &["b 1 K-1"]);
        assert_eq!(left, (0, 0, String::new()));
    }

    #[test]
    fn a_reminder_outlives_a_rebase_and_not_a_reset() {
        let rebased = enter(&mut owing("p"), &[], &["z 1 A"]);
        assert_eq!(rebased, (0, 0, "a A: update a page in w/".into()));
        assert_eq!(enter(&mut owing("p"), &[], &[]), (0, 0, String::new()));
    }

    #[test]
    fn commits_of_one_call_share_their_wiki_steps_in_either_order() {
        let reviews = [review("a 1 A", "pl", ""), review("b 2 B", "", "pl")];
        let left = enter(&mut Ledger::default(), &reviews, &["a 1 A", "b 2 B"]);
        assert_eq!(left, (0, 0, String::new()));
    }
}
