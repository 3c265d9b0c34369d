//! Values that outlive a reload.

use std::{
    cell::Cell,
    hash::{BuildHasher, RandomState},
};

use futures::lock::Mutex;
use serde::{Serialize, de::DeserializeOwned};

pub use crate::wit::store::Shelf;
use crate::{
    Error, Host, Result,
    wit::{clock, store},
};

/// Updates from this instance take turns. So they never clash, and each is answered before the next begins.
static TURN: Mutex<()> = Mutex::new(());

thread_local! {
    /// How long an update may wait before it tries again. It grows with each clash, since writers
    /// that all try again at once would mostly clash again.
    static LONGEST_PAUSE_MS: Cell<u64> = const { Cell::new(1) };
}

impl Host {
    /// The mod's values on one shelf.
    ///
    /// ```no_run
    /// # use modhost_sdk::prelude::*;
    /// # async fn example(host: Host) -> Result<()> {
    /// let store = host.store(Shelf::Project);
    /// let pushes: u64 = store.update("pushes", |count| count.unwrap_or(0) + 1).await?;
    /// # Ok(()) }
    /// ```
    pub fn store(self, shelf: Shelf) -> Store {
        Store(shelf)
    }
}

/// The mod's values on one shelf, each kept as JSON.
#[derive(Clone, Copy, Debug)]
pub struct Store(Shelf);

impl Store {
    /// Reads a value.
    pub async fn get<T: DeserializeOwned>(self, key: &str) -> Result<Option<T>> {
        parse(self.json(key).await?.as_deref())
    }

    /// Writes a value.
    pub async fn set(self, key: &str, value: &impl Serialize) -> Result<()> {
        self.put(key, Some(serde_json::to_string(value)?)).await
    }

    /// Removes a value.
    pub async fn remove(self, key: &str) -> Result<()> {
        self.put(key, None).await
    }

    /// Changes a value atomically, across processes too, and gives the new one. `change` runs
    /// again if someone else wrote first.
    pub async fn update<T: Serialize + DeserializeOwned>(
        self,
        key: &str,
        mut change: impl FnMut(Option<T>) -> T,
    ) -> Result<T> {
        let _turn = TURN.lock().await;
        loop {
            let before = self.json(key).await?;
            let value = change(parse(before.as_deref())?);
            let after = Some(serde_json::to_string(&value)?);
            let written = store::compare_and_set(self.0, key.to_owned(), before, after).await;
            if written.map_err(Error::from_host)? {
                LONGEST_PAUSE_MS.set((LONGEST_PAUSE_MS.get() * 7 / 8).max(1));
                return Ok(value);
            }
            LONGEST_PAUSE_MS.set((LONGEST_PAUSE_MS.get() * 2).min(512));
            clock::sleep(RandomState::new().hash_one(()) % LONGEST_PAUSE_MS.get()).await;
        }
    }

    /// As [`update`](Self::update), for a value that starts as its default and is changed in place.
    pub async fn edit<T: Serialize + DeserializeOwned + Default>(
        self,
        key: &str,
        mut change: impl FnMut(&mut T),
    ) -> Result<T> {
        let edited = |value: Option<T>| {
            let mut value = value.unwrap_or_default();
            change(&mut value);
            value
        };
        self.update(key, edited).await
    }

    /// The keys, in order.
    pub async fn keys(self) -> Result<Vec<String>> {
        store::keys(self.0).await.map_err(Error::from_host)
    }

    async fn json(self, key: &str) -> Result<Option<String>> {
        store::get(self.0, key.to_owned())
            .await
            .map_err(Error::from_host)
    }

    async fn put(self, key: &str, json: Option<String>) -> Result<()> {
        let written = store::set(self.0, key.to_owned(), json).await;
        written.map_err(Error::from_host)
    }
}

fn parse<T: DeserializeOwned>(json: Option<&str>) -> Result<Option<T>> {
    Ok(json.map(serde_json::from_str).transpose()?)
}
