//! Commands that write a person's files, each with what it finds and what it leaves when all goes well.

use std::{collections::BTreeMap, fs, path::PathBuf, process::Command};

use ignore::WalkBuilder;
use serde_json::{Value, json};

use crate::support::{Model, Puppet, Run, Scratch};

pub type Files = BTreeMap<PathBuf, Vec<u8>>;

pub struct Job {
    pub scratch: Scratch,
    pub model: Model,
    arguments: &'static str,
    pub before: Files,
    pub after: Files,
    /// What comes of one call to the guard `m`, before and after.
    verdicts: [String; 2],
}

impl Job {
    pub const ALL: [&str; 6] = [
        "plugin disable finish-task",
        "plugin add --yes m",
        "trust --yes",
        "connect claude",
        "connect codex",
        Self::AGENT,
    ];
    pub const AGENT: &str = "-p Begin. --permission-mode acceptEdits";

    pub async fn new(arguments: &'static str) -> Self {
        let scratch = Scratch::new();
        // Each takes more than one page of a disk.
        let comments = "# A person's own words.\n".repeat(200);
        let settings = json!({"theirs": comments}).to_string();
        scratch.configure(&comments);
        scratch.write("../home/.claude/settings.json", &settings);
        scratch.write("../home/.claude.json", &settings);
        scratch.write("../home/.codex/config.toml", &comments);
        scratch.write("notes.md", format!("Old\n{}", comments.repeat(20)));
        Puppet::guard("m").save(&scratch, "m");
        if arguments.starts_with("trust") {
            scratch.write(".modhost/config.toml", "[mods.m]\npath = 'm'");
        }
        let script = vec![
            json!({"Read": {"file_path": "notes.md", "limit": 1}}),
            json!({"Edit": {"file_path": "notes.md", "old_string": "Old", "new_string": "New"}}),
            json!({"Write": {"file_path": "new/file.md", "content": comments}}),
        ];
        let mut job = Self {
            scratch,
            model: Model::start(script).await,
            arguments,
            before: Files::new(),
            after: Files::new(),
            verdicts: Default::default(),
        };
        (job.before, job.verdicts[0]) = (job.files(), job.verdict());
        job.command().run().exits(0);
        (job.after, job.verdicts[1]) = (job.files(), job.verdict());
        assert!(job.before != job.after, "{arguments} changes nothing");
        job.reset();
        job
    }

    pub fn command(&self) -> Command {
        let words = Vec::from_iter(self.arguments.split(' '));
        match words.split_first() {
            Some((&"-p", rest)) => self.scratch.agent(&self.model.server.url, rest),
            _ => self.scratch.modhost(&words),
        }
    }

    fn verdict(&self) -> String {
        let call: Value = json!({"input": {"command": "ls", "m": [{"deny": "No."}]}});
        self.scratch.verdict(&[], call)
    }

    /// All but the cache, the journal and transcripts, which differ from run to run.
    pub fn files(&self) -> Files {
        let mut walk = WalkBuilder::new(&self.scratch.root);
        walk.standard_filters(false).filter_entry(|entry| {
            !matches!(
                entry.file_name().to_str(),
                Some("cache" | "journal" | "projects")
            )
        });
        let paths = walk.build().map(|entry| entry.unwrap().into_path());
        let read = |path: PathBuf| (path.clone(), fs::read(path).unwrap());
        paths.filter(|path| path.is_file()).map(read).collect()
    }

    /// Each file is as it was or as it is to be, and so is the guards' verdict. Gives the files
    /// that are in neither state's list.
    pub fn check_interrupted(&self, how: &str) -> Files {
        let (mut files, arguments) = (self.files(), self.arguments);
        for (path, after) in &self.after {
            let now = files.remove(path);
            let is_whole = [self.before.get(path), Some(after)].contains(&now.as_ref());
            let size = now.map(|bytes| bytes.len());
            assert!(
                is_whole,
                "`{arguments}`, {how}: {path:?} has {size:?} bytes"
            );
        }
        let verdict = self.verdict();
        assert!(
            self.verdicts.contains(&verdict),
            "`{arguments}`, {how}: {verdict}"
        );
        files
    }

    /// Running it again finishes the work.
    pub fn check_next_run(&self, how: &str) {
        self.command().run().exits(0);
        let (files, arguments) = (self.files(), self.arguments);
        for (path, after) in &self.after {
            assert!(
                files.get(path) == Some(after),
                "`{arguments}`, again after {how}: {path:?}"
            );
        }
    }

    pub fn reset(&self) {
        for path in self.files().keys() {
            fs::remove_file(path).unwrap();
        }
        let data = self.scratch.modhost_home.join("data");
        fs::create_dir_all(&data)
            .and_then(|()| fs::remove_dir_all(data))
            .unwrap();
        for (path, bytes) in &self.before {
            self.scratch.write(path, bytes);
        }
    }
}
