//! What a commit should come with, and what it did come with.

use std::fmt;

use regex_lite::Regex;
use serde::{Deserialize, Serialize};

use crate::commit::{Change, Commit};

const USUAL_WIKIS: [&str; 4] = ["docs/wiki", "doc/wiki", "wiki", ".wiki"];
const USUAL_LOG: &str = "log.md";

/// Markdown that source folders have too.
const NOT_PAGES: [&str; 4] = ["readme", "changelog", "contributing", "license"];

/// Nothing in these folders, at the top of the repository, is code.
const NOT_CODE: [&str; 3] = ["docs", ".claude", ".github"];

const SOURCE_ENDINGS: &str = "astro bash c cc cjs clj cljs cpp cr cs css cts cu cxx dart elm erl \
    ex exs fs go graphql groovy h hh hpp hs html java jl js jsx kt kts less lua m mjs ml mm mts nim \
    php pl pm prisma proto ps1 py r rb rs sass scala scss sh sol sql svelte swift tf ts tsx vb vue \
    zig zsh";

/// Names with the shape of a task key.
const NOT_KEYS: [&str; 6] = ["AES-", "CVE-", "ISO-", "RFC-", "SHA-", "UTF-"];

/// Paths are from the top of the repository.
pub struct Wiki {
    folder: String,
    log: String,
}

impl Wiki {
    /// Where the wiki may be, likeliest first.
    pub fn places(configured: Option<&str>) -> Vec<&str> {
        configured.map_or(USUAL_WIKIS.to_vec(), |folder| vec![tidy(folder)])
    }

    pub fn new(folder: &str, log: Option<&str>) -> Self {
        Self {
            log: log.map_or(format!("{folder}/{USUAL_LOG}"), |log| tidy(log).to_owned()),
            folder: format!("{folder}/"),
        }
    }

    /// Whether a folder with these files is a wiki, and not, say, an app's source.
    pub fn is_shown_by(&self, files: &[String]) -> bool {
        let is_log = |file: &String| self.log.strip_prefix(&self.folder) == Some(file);
        files.iter().any(|file| is_page(file) || is_log(file))
    }

    fn holds(&self, path: &str) -> bool {
        path.starts_with(&self.folder)
    }
}

fn is_page(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
    name.rsplit_once('.').is_some_and(|(stem, ending)| {
        matches!(ending, "md" | "mdx" | "markdown") && !NOT_PAGES.contains(&stem)
    })
}

fn tidy(path: &str) -> &str {
    path.trim_start_matches("./").trim_matches('/')
}

/// One thing that finishes a task.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Step {
    Page { folder: String },
    LogLine { file: String },
    TaskKey,
}

impl Step {
    pub fn is_in_wiki(&self) -> bool {
        *self != Self::TaskKey
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Page { folder } => write!(f, "update a page in {folder}"),
            Self::LogLine { file } => write!(f, "add a line to {file}"),
            Self::TaskKey => f.write_str("put the task key in the subject"),
        }
    }
}

/// A commit, held against the checklist.
#[derive(Debug)]
pub struct Review {
    pub commit: Commit,
    /// The steps that it takes, whether or not it needs them itself.
    pub done: Vec<Step>,
    /// The steps that it needs and does not take.
    pub missing: Vec<Step>,
}

impl Review {
    /// `earlier` are the last commits before this one.
    pub fn of(
        commit: &Commit,
        changes: &[Change],
        earlier: &[Commit],
        wiki: Option<&Wiki>,
        task_key: &Regex,
    ) -> Self {
        let mut review = Self {
            commit: commit.clone(),
            done: Vec::new(),
            missing: Vec::new(),
        };
        if let Some(wiki) = wiki {
            let any = |test: &dyn Fn(&Change) -> bool| changes.iter().any(test);
            let code = any(&|change| is_code(&change.path) && !wiki.holds(&change.path));
            let page = any(&|change| wiki.holds(&change.path) && change.path != wiki.log);
            let line = any(&|change| change.path == wiki.log && change.has_new_line);
            let (folder, file) = (wiki.folder.clone(), wiki.log.clone());
            review.check(Step::Page { folder }, page, code);
            review.check(Step::LogLine { file }, line, code);
        }
        let has_key = |commit: &&Commit| has_key(&commit.subject, task_key);
        let with_key = earlier.iter().filter(has_key).count();
        let is_habit = with_key > 0 && with_key * 2 >= earlier.len();
        review.check(Step::TaskKey, has_key(&commit), is_habit);
        review
    }

    fn check(&mut self, step: Step, is_done: bool, is_needed: bool) {
        if is_done {
            self.done.push(step);
        } else if is_needed {
            self.missing.push(step);
        }
    }
}

fn is_code(path: &str) -> bool {
    let is_source = path.rsplit_once('.').is_some_and(|(_, ending)| {
        let mut endings = SOURCE_ENDINGS.split(' ');
        endings.any(|known| known.eq_ignore_ascii_case(ending))
    });
    is_source
        && !path
            .split_once('/')
            .is_some_and(|(top, _)| NOT_CODE.contains(&top))
}

fn has_key(subject: &str, task_key: &Regex) -> bool {
    let mut found = task_key.find_iter(subject);
    found.any(|key| !NOT_KEYS.iter().any(|name| key.as_str().starts_with(name)))
}

#[cfg(test)]
mod tests {
    use super::*;

    const PAGE: &str = "update a page in wiki/";
    const LINE: &str = "add a line to wiki/log.md";
    const KEY: &str = "put the task key in the subject";

    fn missing(subject: &str, changes: &[&str], earlier: &[&str]) -> Vec<String> {
        let commit = |subject: &&str| Commit::parse(&format!("id 0 {subject}")).unwrap();
        let changes: Vec<_> = changes.iter().map(|c| Change::parse(c).unwrap()).collect();
        let earlier: Vec<_> = earlier.iter().map(commit).collect();
        let (wiki, key) = (Wiki::new("wiki", None), Regex::new(r"[A-Z]+-\d+").unwrap());
        let review = Review::of(&commit(&subject), &changes, &earlier, Some(&wiki), &key);
        review.missing.iter().map(Step::to_string).collect()
    }

    #[test]
    fn code_is_a_source_file_outside_the_folders_for_docs_and_tooling() {
        for path in [
            "main.rs",
            "src/zażółć gęślą.TS",
            "docsify/a.js",
            "db/1.sql",
            "app/docs/page.tsx",
        ] {
            assert!(is_code(path), "{path}");
        }
        let others = "README.md Cargo.lock rs docs/conf.py docs/api/a.js .claude/a.sh .github/a.py";
        for path in others.split(' ') {
            assert!(!is_code(path), "{path}");
        }
    }

    #[test]
    fn code_needs_a_page_and_a_new_line_in_the_log() {
        let with_code = |change| missing("x", &["1\t0\ta.rs", change], &[]);
        assert_eq!(with_code("1\t0\twikipedia/a.md"), [PAGE, LINE]);
        assert_eq!(with_code("1\t1\twiki/a.md"), [LINE]);
        assert_eq!(with_code("2\t1\twiki/log.md"), [PAGE]);
        assert_eq!(with_code("1\t1\twiki/log.md"), [PAGE]);
        assert_eq!(with_code("0\t1\twiki/log.md"), [PAGE, LINE]);
    }

    #[test]
    fn what_is_not_code_needs_nothing() {
        let changes = ["1\t0\tREADME.md", "-\t-\tlogo.png", "9\t0\twiki/build.py"];
        assert_eq!(missing("x", &changes, &[]), [""; 0]);
    }

    #[test]
    fn a_key_is_needed_where_half_of_the_history_has_one() {
        let history = |keys| [vec!["APP-1 Add"; keys], vec!["Add"; 20 - keys]].concat();
        assert_eq!(missing("Fix", &[], &history(10)), [KEY]);
        assert_eq!(missing("Read UTF-8", &[], &history(10)), [KEY]);
        assert_eq!(missing("Fix (APP-2)", &[], &history(10)), [""; 0]);
        assert_eq!(missing("Fix", &[], &history(9)), [""; 0]);
        assert_eq!(missing("Fix", &[], &[]), [""; 0]);
    }

    #[test]
    fn a_wiki_has_pages_or_the_log() {
        let wiki = Wiki::new("wiki", Some("wiki/log.txt"));
        let is_wiki = |file: &str| wiki.is_shown_by(&["views.py".into(), file.into()]);
        assert!(is_wiki("ops/Deploy.md") && is_wiki("log.txt"));
        assert!(!is_wiki("models.py") && !is_wiki("README.md"));
    }

    #[test]
    fn configured_paths_may_be_typed_loosely() {
        assert_eq!(Wiki::places(Some("./hand book/")), ["hand book"]);
        assert_eq!(Wiki::new("wiki", Some("./CHANGES.md")).log, "CHANGES.md");
    }
}
