//! The files whose text the line itself supplies, as in `cat > run.sh <<EOF … EOF; bash run.sh`.

use crate::{Access, Command, Folder, Word};

/// The word that `<(…)` gives: a file whose number is not known.
pub const PROCESS_FILE: &str = "/dev/fd/\u{fffc}";
/// Only the files written last are kept, since each word of each command is looked up among them.
const MAX_KEPT: usize = 8;

#[derive(Default)]
pub struct Files {
    written: Vec<(Place, Word)>,
    /// What the last `<(…)` printed.
    pub substituted: Option<Word>,
}

#[derive(PartialEq)]
struct Place {
    path: Folder,
    local: bool,
}

impl Place {
    fn new(path: &Word, folder: &Folder, site: &Command) -> Option<Self> {
        let path = folder.join(path);
        (path != Folder::Unknown).then(|| Self {
            path,
            local: site.is_local(),
        })
    }
}

impl Files {
    /// `site` tells the machine. With no `text`, what was known of the file is lost.
    pub fn write(
        &mut self,
        path: &Word,
        folder: &Folder,
        site: &Command,
        access: Access,
        text: Option<Word>,
    ) {
        let Some(place) =
            Place::new(path, folder, site).filter(|_| !path.text().starts_with("/dev/"))
        else {
            return;
        };
        let old = self
            .written
            .iter()
            .position(|(known, _)| *known == place)
            .map(|at| self.written.remove(at).1);
        let text = match (old.filter(|_| access == Access::Append), text) {
            // Joining costs the whole length each time, so a long file keeps only its start.
            (Some(old), Some(text)) if old.text().len() < 4096 => {
                Some(Word::from(&*[old.text(), text.text()].concat()))
            }
            (old, text) => old.or(text),
        };
        if self.written.len() == MAX_KEPT {
            self.written.remove(0);
        }
        self.written.extend(text.map(|text| (place, text)));
    }

    pub fn read(&self, path: &Word, folder: &Folder, site: &Command) -> Option<Word> {
        if *path == *PROCESS_FILE {
            return self.substituted.clone();
        }
        // The last name is compared first, because that needs no allocation.
        let name = path.text().rsplit('/').next()?;
        let mut alike = self.written.iter().filter(|(known, _)| matches!(&known.path, Folder::Path(known) | Folder::Home(known) if known.ends_with(name)));
        let (_, text) =
            alike.find(|(known, _)| Some(known) == Place::new(path, folder, site).as_ref())?;
        Some(text.clone())
    }
}
