//! Files that hold batches while the database cannot take them, so that no writer waits and
//! nothing is lost. Whoever next writes or reads takes them in.

use std::{
    fs,
    io::{self, Write},
    path::PathBuf,
};

use jiff::Timestamp;

use crate::{
    Journal, JournalError,
    batch::Batch,
    database::{Database, forget_some_old},
};

const SUFFIX: &str = ".v1.json";

fn folder(journal: &Journal) -> PathBuf {
    journal.folder.join("spool")
}

pub(crate) fn put(journal: &Journal, batch: &Batch) -> io::Result<()> {
    modhost_policy::make_private(&folder(journal))?;
    let prefix = format!("{}-", batch.time.as_microsecond());
    let mut file = tempfile::Builder::new()
        .prefix(&prefix)
        .tempfile_in(folder(journal))?;
    file.write_all(&serde_json::to_vec(batch)?)?;
    let mut name = file.path().as_os_str().to_owned();
    name.push(SUFFIX);
    file.persist(name)?;
    Ok(())
}

/// The spooled batches, oldest first.
pub(crate) fn waiting(journal: &Journal) -> Vec<PathBuf> {
    let files = fs::read_dir(folder(journal))
        .into_iter()
        .flatten()
        .flatten();
    let mut files: Vec<_> = files.map(|file| file.path()).collect();
    files.retain(|file| file.to_string_lossy().ends_with(SUFFIX));
    files.sort();
    files
}

/// Writes the spooled batches and then a new one, all or nothing.
pub(crate) fn write_with(
    database: &mut Database,
    spooled: &[PathBuf],
    new: Option<&Batch>,
) -> Result<(), JournalError> {
    let transaction = database.write()?;
    for file in spooled {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let now = Timestamp::now().as_millisecond();
        let is_new =
            transaction.execute("INSERT OR IGNORE INTO spooled VALUES (?, ?)", (name, now))? == 1;
        // A power cut can leave a file empty; there is then nothing in it to save.
        if is_new && let Ok(batch) = serde_json::from_slice::<Batch>(&fs::read(file)?) {
            batch.insert(&transaction)?;
        }
    }
    new.map(|batch| batch.insert(&transaction)).transpose()?;
    forget_some_old(&transaction)?;
    transaction.commit()?;
    for file in spooled {
        // Another process may have been quicker, and a file that stays is known by its name.
        fs::remove_file(file).ok();
    }
    Ok(())
}
