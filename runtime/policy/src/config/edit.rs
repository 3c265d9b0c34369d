//! Changing a config without disturbing what a person typed.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use toml_edit::{DocumentMut, Item, RawString, Table, TableLike, Value};

use crate::manifest::{GRANTS, check_name};
use crate::typed::{self, Node};
use crate::{Digest, FileError, Mode, TomlFile, disk, write_atomically};

/// A config to edit. Each edit keeps comments, order and line ends, is written atomically, and
/// waits for any other edit of the same file. A file that is not TOML is left as it is.
#[derive(Debug, Clone)]
pub struct ConfigFile(PathBuf);

impl ConfigFile {
    /// The config at `path`, which need not exist yet.
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    /// Sets a mod's `mode`, making its table if need be. Says whether the file changed.
    pub fn set_mode(&self, name: &str, mode: Mode) -> Result<bool, FileError> {
        self.edit(name, |document| {
            set(table_of(document, name)?, "mode", &mode.to_string());
            Some(())
        })
    }

    /// Takes out a mod's `mode`, and its table if that held nothing else, which leaves the mod to
    /// the other layers. Says whether the file changed.
    pub fn clear_mode(&self, name: &str) -> Result<bool, FileError> {
        self.edit(name, |document| {
            let table = mods_of(document)?.get_mut(name)?.as_table_like_mut()?;
            table.remove("mode")?;
            if table.is_empty() {
                remove_table(document, name);
            }
            Some(())
        })
    }

    /// Takes out a mod's table, options and all. Says whether there was one.
    pub fn remove(&self, name: &str) -> Result<bool, FileError> {
        self.edit(name, |document| remove_table(document, name))
    }

    /// Points a mod at exactly these bytes, and adds to its `grants`; `key` is `path` or `url`.
    pub(crate) fn pin(
        &self,
        name: &str,
        (key, place): (&str, &str),
        digest: Digest,
        grants: Option<&str>,
    ) -> Result<bool, FileError> {
        self.edit(name, |document| {
            let table = table_of(document, name)?;
            table.remove(if key == "path" { "url" } else { "path" });
            set(table, key, place);
            set(table, "sha256", &digest.to_string());
            grants.map_or(Some(()), |lines| grant(table, lines))
        })
    }

    /// The config as it would be with these lines added to a mod's `grants`.
    pub(crate) fn granting(&self, name: &str, lines: &str) -> Result<TomlFile, FileError> {
        let mut document = self.document(name, &typed::read_text(&self.0)?.unwrap_or_default())?;
        table_of(&mut document, name).and_then(|table| grant(table, lines));
        TomlFile::made_from(&document.to_string(), &self.0)
    }

    fn document(&self, name: &str, saved: &str) -> Result<DocumentMut, FileError> {
        let path = &self.0;
        let file = TomlFile::new(saved, path)?;
        let root = file.root()?;
        check_name(name, &root).map_err(|error| FileError::new(path, error.problem()))?;
        if let Some(mods) = root.get("mods") {
            mods.table()?;
            mods.optional(name, Node::table)?;
        }
        (file.text().parse())
            .map_err(|error: toml_edit::TomlError| FileError::new(path, error.message()))
    }

    /// `change` gives `None` when it finds nothing to do.
    fn edit(
        &self,
        name: &str,
        change: impl FnOnce(&mut DocumentMut) -> Option<()>,
    ) -> Result<bool, FileError> {
        let path = &self.0;
        let unwritable = |error| FileError::unwritable(path, &error);
        let _lock = lock_folder_of(path).map_err(unwritable)?;
        let saved = typed::read_text(path)?.unwrap_or_default();
        let mut document = self.document(name, &saved)?;
        let before = document.to_string();
        if change(&mut document).is_none() || document.to_string() == before {
            return Ok(false);
        }
        let line_end = if saved.contains("\r\n") { "\r\n" } else { "\n" };
        let mark = if saved.starts_with('\u{feff}') {
            "\u{feff}"
        } else {
            ""
        };
        let text = mark.to_owned() + &document.to_string().replace('\n', line_end);
        write_atomically(path, text.as_bytes()).map_err(unwritable)?;
        Ok(true)
    }
}

/// The file itself is replaced by each edit, so the lock is on its folder.
fn lock_folder_of(path: &Path) -> io::Result<File> {
    let path = disk::real(path);
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    let folder = File::open(folder)?;
    folder.lock()?;
    Ok(folder)
}

fn mods_of(document: &mut DocumentMut) -> Option<&mut dyn TableLike> {
    document.as_table_mut().get_mut("mods")?.as_table_like_mut()
}

fn table_of<'a>(document: &'a mut DocumentMut, name: &str) -> Option<&'a mut dyn TableLike> {
    if !document.contains_key("mods") {
        let mut mods = Table::new();
        mods.set_implicit(true);
        document.insert("mods", Item::Table(mods));
    }
    if !mods_of(document)?.contains_key(name) {
        let mut table = Table::new();
        // Comments at the end of the file stay beneath what they follow.
        let comments = text_of(Some(document.trailing())).trim_end().to_owned();
        if !comments.is_empty() && document["mods"].is_table() {
            table.decor_mut().set_prefix(comments + "\n\n");
            document.set_trailing("");
        }
        mods_of(document)?.insert(name, Item::Table(table));
    }
    mods_of(document)?.get_mut(name)?.as_table_like_mut()
}

fn set(table: &mut dyn TableLike, key: &str, text: &str) {
    let mut new = Value::from(text);
    match table.get_mut(key).and_then(Item::as_value_mut) {
        Some(old) if old.as_str() == Some(text) => {}
        Some(old) => {
            *new.decor_mut() = old.decor().clone();
            *old = new;
        }
        None => {
            table.insert(key, Item::Value(new));
        }
    }
}

/// Adds to what the person has granted, and takes nothing away: a guard stays one.
fn grant(table: &mut dyn TableLike, lines: &str) -> Option<()> {
    let wanted: DocumentMut = lines.parse().ok()?;
    if !table.contains_key(GRANTS) {
        table.insert(GRANTS, Item::Table(Table::new()));
    }
    let grants = table.get_mut(GRANTS)?.as_table_like_mut()?;
    let meaning = |value: &Value| value.to_string().trim().parse::<toml::Value>().ok();
    for (key, new) in wanted.iter() {
        match (grants.get_mut(key), new.as_array()) {
            (Some(Item::Value(Value::Array(old))), Some(new)) => {
                for item in new {
                    if old.iter().all(|had| meaning(had) != meaning(item)) {
                        old.push_formatted(item.clone());
                    }
                }
            }
            (Some(old), _) if old.as_str() == Some("guard") => {}
            _ => drop(grants.insert(key, new.clone())),
        }
    }
    Some(())
}

/// A comment that touches the table's header goes with it. Those further up are about something
/// else, and move to whatever comes next.
fn remove_table(document: &mut DocumentMut, name: &str) -> Option<()> {
    let mut removed = mods_of(document)?.remove(name)?;
    let mut orphans = Vec::new();
    each_header(&mut removed, &mut |table| {
        let above = text_of(table.decor().prefix()).rsplit_once("\n\n");
        let comments = above
            .map(|(comments, _)| comments)
            .filter(|text| text.contains('#'));
        orphans.extend(comments.map(|text| (table.position(), format!("{text}\n"))));
    });
    for (position, comments) in orphans.into_iter().rev() {
        let mut later = Vec::new();
        each_header(document.as_item_mut(), &mut |table| {
            later.push(table.position())
        });
        match later.into_iter().filter(|other| *other > position).min() {
            None => document.set_trailing(comments + text_of(Some(document.trailing()))),
            Some(next) => each_header(document.as_item_mut(), &mut |table| {
                if table.position() == next {
                    let prefix = format!("{comments}{}", text_of(table.decor().prefix()));
                    table.decor_mut().set_prefix(prefix);
                }
            }),
        }
    }
    Some(())
}

/// Visits each table in `item` that has a `[header]` line.
fn each_header(item: &mut Item, visit: &mut dyn FnMut(&mut Table)) {
    let tables: Vec<&mut Table> = match item {
        Item::Table(table) => vec![table],
        Item::ArrayOfTables(tables) => tables.iter_mut().collect(),
        _ => Vec::new(),
    };
    for table in tables {
        if !table.is_implicit() && !table.is_dotted() {
            visit(table);
        }
        table
            .iter_mut()
            .for_each(|(_, item)| each_header(item, visit));
    }
}

fn text_of(raw: Option<&RawString>) -> &str {
    raw.and_then(RawString::as_str).unwrap_or_default()
}
