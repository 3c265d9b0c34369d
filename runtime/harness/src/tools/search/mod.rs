//! `Glob` and `Grep`, on ripgrep's crates. Neither shows a file that `Read` could not open unasked.

mod glob;
mod grep;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

pub(super) use glob::Glob;
pub(super) use grep::Grep;
use ignore::WalkBuilder;
use modhost_policy::real_path;
use tokio_util::sync::CancellationToken;

use super::Output;
use crate::{Agent, Permissions};

const REPOSITORIES: [&str; 4] = [".git", ".hg", ".svn", ".jj"];

/// A search of a folder or a file, on a thread of its own.
struct Search {
    root: PathBuf,
    cwd: PathBuf,
    permissions: Arc<Permissions>,
    given_up: CancellationToken,
}

impl Search {
    async fn run(
        path: Option<&str>,
        agent: &Agent,
        work: impl FnOnce(Self) -> Result<Output, String> + Send + 'static,
    ) -> Result<Output, String> {
        let search = Self {
            root: agent.path(path.unwrap_or(".")),
            cwd: agent.cwd(),
            permissions: agent.permissions(),
            given_up: CancellationToken::new(),
        };
        if !search.root.is_dir() && !search.root.is_file() {
            return Err(format!(
                "There is no file or folder {}.",
                search.root.display()
            ));
        }
        let _stops_the_walk = search.given_up.clone().drop_guard();
        let done = tokio::task::spawn_blocking(|| work(search)).await;
        done.map_err(|error| error.to_string())?
    }

    /// The files that `wanted` picks, in the order of their names. Symlinks are not followed.
    fn files(
        &self,
        adjust: impl FnOnce(&mut WalkBuilder),
        wanted: impl Fn(&Path) -> bool,
    ) -> impl Iterator<Item = PathBuf> {
        let mut walk = WalkBuilder::new(&self.root);
        walk.filter_entry(|entry| !REPOSITORIES.iter().any(|name| entry.file_name() == *name));
        adjust(walk.hidden(false).sort_by_file_name(Ord::cmp));
        let real_root = real_path(&self.root);
        let entries = walk
            .build()
            .flatten()
            .take_while(|_| !self.given_up.is_cancelled());
        let files = entries.filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
        files.map(ignore::DirEntry::into_path).filter(move |path| {
            let within = path.strip_prefix(&self.root).unwrap_or(path);
            let is_root = within.as_os_str().is_empty();
            wanted(within) && (is_root || !self.permissions.hides(path, &real_root.join(within)))
        })
    }

    /// A path as the model is shown it: from the working folder, if it is in there.
    fn name(&self, path: &Path) -> String {
        let shown = path.strip_prefix(&self.cwd).unwrap_or(path);
        shown.to_string_lossy().into_owned()
    }
}
