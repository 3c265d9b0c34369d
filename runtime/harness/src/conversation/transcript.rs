//! A conversation on disk: a header, then one line of JSON for each change.

use std::{
    fs::{self, File, TryLockError},
    io::{self, BufRead, BufReader, Write},
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use modhost_policy::make_private;
use serde::{Deserialize, Serialize};

use super::{Block, Role, Shortening};

/// The newest format that can be read.
const VERSION: u32 = 2;

/// A line is never changed. What the model is sent comes of applying them all in order.
#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Line {
    /// The format of the lines from here on, which is the oldest that has them.
    ModhostTranscript { version: u32 },
    Message {
        timestamp: Timestamp,
        cwd: String,
        role: Role,
        content: Vec<Block>,
    },
    /// Some results are sent shorter from here on.
    Shortened {
        timestamp: Timestamp,
        results: Vec<Shortening>,
    },
    /// A message of the user's takes the place of all but the last `kept`.
    Summary {
        timestamp: Timestamp,
        content: Vec<Block>,
        kept: usize,
    },
    /// The session runs as this kind of subagent.
    Agent { name: String },
}

/// A transcript that cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct TranscriptError {
    path: PathBuf,
    problem: String,
}

/// An open transcript, which no other process can open meanwhile.
///
/// Each line is one write, with no `fsync`: it outlives the process, but perhaps not the machine.
pub struct Transcript {
    path: PathBuf,
    file: File,
    /// That of its last header, or 0.
    version: u32,
}

impl Transcript {
    /// Opens a transcript, or begins one that only the user can read.
    pub fn open(path: &Path) -> Result<Self, TranscriptError> {
        let open = || -> io::Result<File> {
            path.parent().map_or(Ok(()), make_private)?;
            let mut options = File::options();
            let options = options.read(true).append(true).create(true).mode(0o600);
            let file = options.open(path)?;
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => Err(io::Error::other(
                    "this session is open in another modhost; close it there first",
                )),
                // A file system without locks is no reason not to work.
                Ok(()) | Err(TryLockError::Error(_)) => Ok(file),
            }
        };
        Ok(Self {
            file: open().map_err(|error| failure(path, error))?,
            path: path.to_owned(),
            version: 0,
        })
    }

    /// The sessions that have a transcript in a folder, by id, newest first.
    pub fn list(folder: &Path) -> Vec<String> {
        let files = fs::read_dir(folder).into_iter().flatten().flatten();
        let mut sessions: Vec<_> = files
            .filter_map(|file| {
                let id = file
                    .file_name()
                    .to_str()?
                    .strip_suffix(".jsonl")?
                    .to_owned();
                let metadata = file.metadata().ok().filter(|metadata| metadata.len() > 0)?;
                Some((metadata.modified().ok()?, id))
            })
            .collect();
        sessions.sort();
        sessions.into_iter().rev().map(|(_, id)| id).collect()
    }

    /// The person's first words in a transcript, to know it by. Another process may have it open.
    pub fn first_prompt(path: &Path) -> Option<String> {
        let lines = BufReader::new(File::open(path).ok()?).lines();
        lines
            .map_while(Result::ok)
            .find_map(|line| match serde_json::from_str(&line).ok()? {
                Line::Message {
                    role: Role::User,
                    content,
                    ..
                } => content.iter().find_map(Block::spoken).map(str::to_owned),
                _ => None,
            })
    }

    /// Gives each line in turn, so that what a summary replaced is not held, and drops a last one
    /// that a crash cut short.
    pub(super) fn read(&mut self, mut take: impl FnMut(Line)) -> Result<(), TranscriptError> {
        let (path, mut reader) = (&self.path, BufReader::new(&self.file));
        let (mut line, mut whole) = (Vec::new(), 0);
        for number in 1_u64.. {
            line.clear();
            let read = reader.read_until(b'\n', &mut line);
            read.map_err(|error| failure(path, error))?;
            if !line.ends_with(b"\n") {
                break;
            }
            whole += line.len() as u64;
            match serde_json::from_slice(&line) {
                Ok(Line::ModhostTranscript {
                    version: version @ 1..=VERSION,
                }) => self.version = version,
                Ok(Line::ModhostTranscript { version }) => {
                    let problem = format!("its format is version {version}; update modhost");
                    return Err(failure(path, problem));
                }
                Ok(line) => take(line),
                Err(error) => {
                    return Err(failure(path, format!("line {number} is damaged: {error}")));
                }
            }
        }
        if !line.is_empty() {
            let cut = self.file.set_len(whole);
            cut.map_err(|error| failure(path, error))?;
        }
        Ok(())
    }

    pub(super) fn append(&mut self, line: &Line) -> Result<(), TranscriptError> {
        let version = if matches!(line, Line::Message { .. }) {
            1
        } else {
            VERSION
        };
        let header = (self.version < version).then_some(Line::ModhostTranscript { version });
        let mut bytes = Vec::new();
        for line in header.iter().chain([line]) {
            serde_json::to_writer(&mut bytes, line).map_err(|error| failure(&self.path, error))?;
            bytes.push(b'\n');
        }
        append_whole(&self.file, &bytes).map_err(|error| failure(&self.path, error))?;
        self.version = self.version.max(version);
        Ok(())
    }
}

/// The part of a line that a full disk took would damage the next one, so it is taken back.
fn append_whole(mut file: &File, bytes: &[u8]) -> io::Result<()> {
    let length = file.metadata()?.len();
    file.write_all(bytes)
        .or_else(|error| file.set_len(length).and(Err(error)))
}

fn failure(path: &Path, problem: impl ToString) -> TranscriptError {
    TranscriptError {
        path: path.to_owned(),
        problem: problem.to_string(),
    }
}

/// A session in which nothing was said leaves no file.
impl Drop for Transcript {
    fn drop(&mut self) {
        if self
            .file
            .metadata()
            .is_ok_and(|metadata| metadata.len() == 0)
        {
            // One that stays is passed over by `list`.
            fs::remove_file(&self.path).ok();
        }
    }
}
