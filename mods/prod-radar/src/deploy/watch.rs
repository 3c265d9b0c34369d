//! What is news about one push.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::gh::{Run, Trouble};
use super::push::Sent;

/// GitHub's clock and this machine's may differ.
const CLOCK_SLACK: Duration = Duration::from_secs(60);
const FIRST_RUN_WITHIN: Duration = Duration::from_secs(3 * 60);
const ALL_RUNS_WITHIN: Duration = Duration::from_secs(30 * 60);

#[derive(Serialize, Deserialize)]
pub struct Watch {
    pub sent: Sent,
    pub is_over: bool,
    /// When the call that pushed began and ended, in Unix milliseconds.
    began_ms: u64,
    ended_ms: u64,
    has_seen_a_run: bool,
    /// Whether all runs had finished at the last poll.
    was_quiet: bool,
    told: BTreeSet<u64>,
    /// Runs that had finished for earlier pushes. A quick second push would take them for its own.
    earlier: BTreeSet<u64>,
}

#[derive(Debug, PartialEq)]
pub enum News {
    Finished(Run),
    AllFinished,
    GaveUp(String),
}

impl Watch {
    pub fn new(sent: Sent, began_ms: u64, ended_ms: u64, last: Option<&Self>) -> Self {
        Self {
            sent,
            is_over: false,
            began_ms,
            ended_ms,
            has_seen_a_run: false,
            was_quiet: false,
            told: BTreeSet::new(),
            earlier: last.map_or_else(BTreeSet::new, |last| &last.earlier | &last.told),
        }
    }

    /// Takes in what `gh` answered.
    pub fn advance(&mut self, answer: &Result<Vec<Run>, Trouble>, now_ms: u64) -> Vec<News> {
        if self.is_over {
            return Vec::new();
        }
        let runs = self.own(answer.as_deref().unwrap_or_default());
        self.has_seen_a_run |= !runs.is_empty();
        let finished = runs.iter().filter(|run| run.has_finished());
        let untold = finished.filter(|run| self.told.insert(run.database_id));
        let mut news: Vec<_> = untold.map(|&run| News::Finished(run.clone())).collect();

        let is_quiet = !runs.is_empty() && runs.iter().all(|run| run.has_finished());
        if self.was_quiet && news.is_empty() && (is_quiet || answer.is_err()) {
            self.is_over = true;
        } else if is_quiet {
            // The end of one workflow may start another, so one more poll follows.
            news.push(News::AllFinished);
        } else {
            let waited = Duration::from_millis(now_ms.saturating_sub(self.ended_ms));
            let why = self.why_give_up(answer.as_ref().err(), waited);
            self.is_over = why.is_some();
            news.extend(why.map(News::GaveUp));
        }
        self.was_quiet = is_quiet;
        news
    }

    /// The newest run of each workflow and event, among those that this push may have started.
    fn own<'a>(&self, runs: &'a [Run]) -> Vec<&'a Run> {
        // GitHub's times are in whole seconds.
        let began = Duration::from_secs(self.began_ms / 1000);
        let since = SystemTime::UNIX_EPOCH + began.saturating_sub(CLOCK_SLACK);
        let mut recent = Vec::from_iter(runs.iter().filter(|run| run.created() >= Some(since)));
        recent.retain(|run| !self.earlier.contains(&run.database_id));
        // Only a run that a push started is sure to have the pushed commit.
        let is_for_another =
            |run: &Run| run.event == "push" && !run.head_sha.starts_with(&self.sent.commit);
        recent.retain(|run| !is_for_another(run));
        recent.sort_by_key(|run| (run.created(), run.database_id));
        let mut newest = BTreeMap::new();
        for run in recent {
            newest.insert(
                (&run.workflow_name, run.workflow_database_id, &run.event),
                run,
            );
        }
        newest.into_values().collect()
    }

    fn why_give_up(&self, trouble: Option<&Trouble>, waited: Duration) -> Option<String> {
        let (patience, why) = if self.has_seen_a_run {
            (
                ALL_RUNS_WITHIN,
                "its runs have not finished in half an hour.",
            )
        } else {
            (FIRST_RUN_WITHIN, "no workflow run appeared in 3 minutes.")
        };
        match trouble {
            Some(Trouble::Lasting(why)) => Some((*why).to_owned()),
            _ if waited < patience => None,
            Some(Trouble::Passing(error)) => Some(format!("gh fails: {error}")),
            None => Some(why.to_owned()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::push::Repository;
    use super::*;

    /// The push is at 00:10:00.5.
    const PUSHED: u64 = 600_500;
    const MINUTE: u64 = 60_000;

    fn watch(last: Option<&Watch>) -> Watch {
        let (repository, branch) = (Repository::Of(".".into()), "main".into());
        let commit = "5d6e7f8".into();
        Watch::new(
            Sent {
                repository,
                branch,
                commit,
            },
            PUSHED,
            PUSHED,
            last,
        )
    }

    fn run(id: u64, workflow: &str, time: &str, conclusion: &str) -> Run {
        let status = if conclusion.is_empty() {
            "queued"
        } else {
            "completed"
        };
        Run {
            database_id: id,
            workflow_name: workflow.into(),
            created_at: format!("1970-01-01T00:{time}Z"),
            status: status.into(),
            conclusion: conclusion.into(),
            ..Run::default()
        }
    }

    fn gave_up(why: &str) -> [News; 1] {
        [News::GaveUp(why.into())]
    }

    #[test]
    fn each_finished_run_is_told_once_and_then_the_end() {
        let mut watch = watch(None);
        let ci = run(1, "CI", "10:02", "success");
        let early = Ok(vec![ci.clone(), run(2, "Deploy", "10:02", "")]);
        assert_eq!(watch.advance(&early, PUSHED), [News::Finished(ci.clone())]);
        assert_eq!(watch.advance(&early, PUSHED), []);

        let deploy = run(2, "Deploy", "10:02", "failure");
        let late = Ok(vec![ci, deploy.clone()]);
        assert_eq!(
            watch.advance(&late, PUSHED),
            [News::Finished(deploy), News::AllFinished]
        );
        assert_eq!(watch.advance(&late, PUSHED), []);
    }

    #[test]
    fn a_run_that_another_one_starts_is_followed_and_a_quiet_poll_ends_the_watch() {
        let (mut watch, ci) = (watch(None), run(1, "CI", "10:02", "success"));
        let first = watch.advance(&Ok(vec![ci.clone()]), PUSHED);
        assert_eq!(first, [News::Finished(ci.clone()), News::AllFinished]);

        let deploy = run(2, "Deploy", "10:40", "success");
        let both = Ok(vec![ci, deploy.clone()]);
        assert_eq!(
            watch.advance(&both, PUSHED),
            [News::Finished(deploy), News::AllFinished]
        );
        assert!(!watch.is_over);
        assert_eq!(
            (watch.advance(&both, PUSHED), watch.is_over),
            (vec![], true)
        );
    }

    #[test]
    fn only_the_newest_run_of_a_workflow_since_a_minute_before_counts() {
        let runs = [
            run(4, "CI", "10:05", ""),
            run(3, "CI", "09:30", "cancelled"),
            run(2, "Lint", "09:00", ""),
            run(1, "Old", "08:59", "failure"),
        ];
        assert_eq!(watch(None).own(&runs), [&runs[0], &runs[2]]);
    }

    #[test]
    fn a_teammates_later_push_and_a_pull_request_do_not_hide_this_pushs_run() {
        let run = |id, event: &str, commit: &str| Run {
            event: event.into(),
            head_sha: commit.into(),
            ..run(id, "CI", "10:05", "")
        };
        let runs = [
            run(1, "push", "5d6e7f80a"),
            run(2, "pull_request", "5d6e7f80a"),
            run(3, "push", "0000aaaa0"),
        ];
        assert_eq!(watch(None).own(&runs), [&runs[1], &runs[0]]);
    }

    #[test]
    fn a_second_push_does_not_take_the_runs_of_the_first() {
        let (mut first, runs) = (watch(None), Ok(vec![run(1, "CI", "10:01", "success")]));
        first.advance(&runs, PUSHED);
        assert_eq!(watch(Some(&first)).advance(&runs, PUSHED), []);
    }

    #[test]
    fn it_gives_up_on_no_run_and_on_one_that_does_not_end() {
        let none = |minutes: u64| watch(None).advance(&Ok(vec![]), PUSHED + minutes * MINUTE);
        assert_eq!(none(2), []);
        assert_eq!(none(3), gave_up("no workflow run appeared in 3 minutes."));

        let queued = Ok(vec![run(1, "CI", "10:01", "")]);
        let slow = |minutes: u64| watch(None).advance(&queued, PUSHED + minutes * MINUTE);
        assert_eq!(slow(29), []);
        assert_eq!(
            slow(30),
            gave_up("its runs have not finished in half an hour.")
        );
    }

    #[test]
    fn it_outlasts_a_passing_trouble_and_not_a_lasting_one() {
        let (mut watch, offline) = (watch(None), Err(Trouble::Passing("offline".into())));
        watch.advance(&Ok(vec![run(1, "CI", "10:01", "")]), PUSHED);
        assert_eq!(watch.advance(&offline, PUSHED + 10 * MINUTE), []);
        assert_eq!(
            watch.advance(&Err(Trouble::Lasting("out")), PUSHED),
            gave_up("out")
        );
    }
}
