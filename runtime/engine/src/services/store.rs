//! Where mods' values are kept.

use std::collections::BTreeMap;

use parking_lot::Mutex;

use crate::HostError;
pub use crate::wit::store::Shelf;

/// Which value is meant. The store knows the session and the project that it serves.
#[derive(Clone, Copy, Debug)]
pub struct Key<'a> {
    /// Whose value it is.
    pub mod_name: &'a str,
    /// Who shares it.
    pub shelf: Shelf,
    /// The mod's own name for it.
    pub name: &'a str,
}

impl Key<'_> {
    /// The bytes of names and values that one mod may keep on one shelf.
    pub const QUOTA: usize = 4 << 20;

    /// What a value takes of the quota. Each has a fixed part, which bounds their number.
    pub fn cost(&self, value: &str) -> usize {
        64 + self.name.len() + value.len()
    }

    /// The error for a write that would pass the quota.
    pub fn shelf_is_full() -> HostError {
        HostError::too_large(
            "the store is full: what this mod would keep on that shelf",
            Self::QUOTA,
        )
    }
}

/// Mods' values, as JSON text. Its methods may block. A write past [`Key::QUOTA`] changes nothing.
pub trait Store: Send + Sync {
    /// Reads a value.
    fn get(&self, key: Key<'_>) -> Result<Option<String>, HostError>;

    /// Writes a value, or removes it.
    fn set(&self, key: Key<'_>, value: Option<&str>) -> Result<(), HostError>;

    /// Writes a value only if the present one is `expected`, atomically, and says whether it did.
    fn compare_and_set(
        &self,
        key: Key<'_>,
        expected: Option<&str>,
        value: Option<&str>,
    ) -> Result<bool, HostError>;

    /// The names on one of a mod's shelves, in order.
    fn keys(&self, mod_name: &str, shelf: Shelf) -> Result<Vec<String>, HostError>;
}

/// A store that ends with the process.
#[derive(Default)]
pub struct MemoryStore(Mutex<BTreeMap<(String, u8), MemoryShelf>>);

#[derive(Default)]
struct MemoryShelf {
    values: BTreeMap<String, String>,
    used: usize,
}

impl MemoryShelf {
    fn get(&self, key: Key<'_>) -> Option<&str> {
        self.values.get(key.name).map(String::as_str)
    }

    fn set(&mut self, key: Key<'_>, value: Option<&str>) -> Result<(), HostError> {
        let cost = |value: Option<&str>| value.map_or(0, |value| key.cost(value));
        let used = self.used - cost(self.get(key)) + cost(value);
        if used > Key::QUOTA {
            return Err(Key::shelf_is_full());
        }
        self.used = used;
        match value {
            Some(value) => self.values.insert(key.name.to_owned(), value.to_owned()),
            None => self.values.remove(key.name),
        };
        Ok(())
    }
}

impl MemoryStore {
    fn with_shelf<T>(
        &self,
        mod_name: &str,
        shelf: Shelf,
        visit: impl FnOnce(&mut MemoryShelf) -> T,
    ) -> T {
        visit(
            self.0
                .lock()
                .entry((mod_name.to_owned(), shelf as u8))
                .or_default(),
        )
    }
}

impl Store for MemoryStore {
    fn get(&self, key: Key<'_>) -> Result<Option<String>, HostError> {
        self.with_shelf(key.mod_name, key.shelf, |shelf| {
            Ok(shelf.get(key).map(str::to_owned))
        })
    }

    fn set(&self, key: Key<'_>, value: Option<&str>) -> Result<(), HostError> {
        self.with_shelf(key.mod_name, key.shelf, |shelf| shelf.set(key, value))
    }

    fn compare_and_set(
        &self,
        key: Key<'_>,
        expected: Option<&str>,
        value: Option<&str>,
    ) -> Result<bool, HostError> {
        self.with_shelf(key.mod_name, key.shelf, |shelf| {
            if shelf.get(key) != expected {
                return Ok(false);
            }
            shelf.set(key, value).map(|()| true)
        })
    }

    fn keys(&self, mod_name: &str, shelf: Shelf) -> Result<Vec<String>, HostError> {
        self.with_shelf(mod_name, shelf, |shelf| {
            Ok(shelf.values.keys().cloned().collect())
        })
    }
}
