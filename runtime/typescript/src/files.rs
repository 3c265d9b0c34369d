//! A mod's files, from its folder or from a packed copy. Nothing outside the folder can be reached.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use modhost_policy::{FileError, Wasm, read_file, real_path};

/// The custom section that holds the files, as a JSON object of texts by path.
const SECTION: &str = "modhost-typescript";
const VERSION: u8 = 1;

const FILE_BYTES: usize = 2 << 20;
const TOTAL_BYTES: usize = 8 << 20;
const MOST_FILES: usize = 1000;

/// The files that have been asked for, by their paths within the folder. A text has no byte-order
/// mark and LF line ends, so a mod's hash does not depend on how it was checked out.
#[derive(Debug)]
pub struct Files {
    /// The folder, or the packed file, as the person named it.
    root: PathBuf,
    /// Where more can be read, with symlinks resolved.
    folder: Option<PathBuf>,
    texts: BTreeMap<String, String>,
    /// Each file whose change would matter.
    pub watch: BTreeSet<PathBuf>,
}

impl Files {
    pub fn in_folder(folder: &Path) -> Self {
        Self {
            root: folder.to_owned(),
            folder: Some(real_path(folder)),
            texts: BTreeMap::new(),
            watch: BTreeSet::new(),
        }
    }

    /// The files that a component carries, if it is a TypeScript mod's. `root` is for errors.
    pub fn carried_by(wasm: &Wasm, root: &Path) -> Result<Option<Self>, FileError> {
        let error = |problem: &str, cure| FileError::new(root, problem).with_cure(cure);
        let texts = match wasm.carried(SECTION) {
            None => return Ok(None),
            Some((VERSION, json)) => serde_json::from_slice(json)
                .map_err(|_| error("its source is damaged", "pack or download it again"))?,
            Some(_) => return Err(error("a newer modhost packed this file", "upgrade modhost")),
        };
        let files = Self {
            root: root.to_owned(),
            folder: None,
            texts,
            watch: BTreeSet::new(),
        };
        files.check_size().map(|()| Some(files))
    }

    pub fn to_wasm(&self) -> Wasm {
        let json = serde_json::Value::from_iter(self.texts.clone());
        Wasm::carrying(SECTION, VERSION, json.to_string().as_bytes())
    }

    /// A path as it is shown in errors.
    pub fn shown(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    /// The text of a file that has been read.
    pub fn text(&self, path: &str) -> &str {
        self.texts.get(path).map_or("", String::as_str)
    }

    pub fn error(&self, path: &str, offset: usize, problem: impl Into<String>) -> FileError {
        FileError::new(&self.shown(path), problem).at(self.text(path), offset)
    }

    /// Notes that it matters whether this file is there.
    pub fn await_file(&mut self, path: &str) {
        self.watch
            .extend(self.folder.as_ref().map(|folder| folder.join(path)));
    }

    /// Reads a file, and says whether there is one. `path` is as [`join`] gives it.
    pub fn read(&mut self, path: &str) -> Result<bool, FileError> {
        let (Some(folder), false) = (&self.folder, self.texts.contains_key(path)) else {
            return Ok(self.texts.contains_key(path));
        };
        let (file, shown) = (folder.join(path), self.shown(path));
        if !file.is_file() {
            return Ok(false);
        }
        let real = real_path(&file);
        self.watch.insert(file);
        if !real.starts_with(folder) {
            return Err(
                FileError::new(&shown, "this links to a file outside the mod's folder")
                    .with_cure("put a copy of the file in the folder"),
            );
        }
        let bytes =
            read_file(&real, FILE_BYTES).map_err(|error| FileError::unreadable(&shown, &error))?;
        let text = String::from_utf8(bytes).map_err(|_| {
            FileError::new(&shown, "this file is not UTF-8 text").with_cure("save it as UTF-8")
        })?;
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        self.texts.insert(path.to_owned(), text);
        self.check_size().map(|()| true)
    }

    fn check_size(&self) -> Result<(), FileError> {
        let bytes: usize = self.texts.values().map(String::len).sum();
        if self.texts.len() <= MOST_FILES && bytes <= TOTAL_BYTES {
            return Ok(());
        }
        let most = format!("{MOST_FILES} files and {} MiB", TOTAL_BYTES >> 20);
        Err(FileError::new(
            &self.root,
            format!("a mod's source can have at most {most}"),
        ))
    }
}

/// Where `relative` leads from the file `from`, unless that is out of the folder.
pub fn join(from: &str, relative: &str) -> Option<String> {
    let mut parts: Vec<&str> = from.split('/').collect();
    parts.pop();
    for part in relative.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            name => parts.push(name),
        }
    }
    (!relative.starts_with('/')).then(|| parts.join("/"))
}
