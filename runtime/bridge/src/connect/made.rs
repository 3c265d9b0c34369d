//! What `connect` made in a file, so that `disconnect` removes nothing else that it leaves empty.

use std::{
    collections::BTreeSet,
    io,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use modhost_policy::{Digest, Home, real_path, write_atomically};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    Document,
    json::{BLANK, prune},
};

/// It is part of the folder's name.
const VERSION: u32 = 1;

/// The keys at the top of a file under which modhost's entries go.
const HOLDERS: [&str; 2] = ["hooks", "mcpServers"];

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Made {
    /// Whether it made the file itself.
    pub file: bool,
    /// Of [`HOLDERS`], and of the events under `hooks`.
    keys: BTreeSet<String>,
}

impl Made {
    /// With no record, as in a teammate's clone, all that is there counts as the person's.
    pub fn recall(file: &Path, text: &str) -> Self {
        let recorded = || serde_json::from_slice(&std::fs::read(record(file).ok()?).ok()?).ok();
        // A file that no longer names modhost has been replaced since.
        let current = text.contains("modhost").then(recorded).flatten();
        current.unwrap_or_else(|| Self {
            file: file.symlink_metadata().is_err(),
            keys: BTreeSet::new(),
        })
    }

    /// Adds the keys that are new in the second text.
    pub fn note(&mut self, before: &str, after: &str) {
        let keys = |text: &str| -> BTreeSet<String> {
            let document = Document::parse(text.trim_start_matches('\u{feff}'));
            let top = document.map_or(Value::Null, |document| document.to_value());
            let events = top["hooks"]
                .as_object()
                .into_iter()
                .flat_map(|hooks| hooks.keys());
            let holders = HOLDERS.into_iter().filter(|key| top.get(key).is_some());
            holders.map(str::to_owned).chain(events.cloned()).collect()
        };
        self.keys.extend(&keys(after) - &keys(before));
    }

    /// A JSON text without whatever was made and now holds nothing.
    pub fn unmake(&self, text: &str) -> Result<String, String> {
        let document = Document::parse(text)?;
        if let Some(hooks) = document.top.object_value("hooks") {
            self.keys.iter().for_each(|event| prune(&hooks, event));
        }
        for key in HOLDERS.into_iter().filter(|key| self.keys.contains(*key)) {
            prune(&document.top, key);
        }
        let text = document.into_text();
        Ok(if self.file && text == BLANK {
            String::new()
        } else {
            text
        })
    }

    pub fn save(&self, file: &Path) -> io::Result<()> {
        write_atomically(&record(file)?, &serde_json::to_vec(self)?)
    }
}

fn record(file: &Path) -> io::Result<PathBuf> {
    let home = Home::from_env().map_err(io::Error::other)?;
    let name = Digest::of(real_path(file).as_os_str().as_bytes());
    Ok(home
        .data_dir()
        .join(format!("connected-{VERSION}/{name}.json")))
}
