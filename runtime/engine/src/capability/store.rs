//! Stored values.

use std::sync::Arc;

use modhost_policy::{Layer, Origin, Source};
use serde::de::IgnoredAny;
use wasmtime::component::Accessor;

use super::{Gate, Imports, open_gate, weight};
use crate::{ErrorKind, HostError, Key, Shelf, Store, sandbox::Instance, wit::store};

const KEY_LIMIT: usize = 1 << 10;

impl store::Host for Instance {}

impl<T> store::HostWithStore<T> for Imports {
    async fn get(
        store: &Accessor<T, Self>,
        shelf: Shelf,
        key: String,
    ) -> Result<Option<String>, HostError> {
        reach(store, shelf, key, 0, |values, key| values.get(key)).await
    }

    async fn set(
        store: &Accessor<T, Self>,
        shelf: Shelf,
        key: String,
        value: Option<String>,
    ) -> Result<(), HostError> {
        reach(store, shelf, key, weight(&value), move |values, key| {
            values.set(key, checked(value.as_deref())?)
        })
        .await
    }

    async fn compare_and_set(
        store: &Accessor<T, Self>,
        shelf: Shelf,
        key: String,
        expected: Option<String>,
        value: Option<String>,
    ) -> Result<bool, HostError> {
        reach(
            store,
            shelf,
            key,
            weight(expected.iter().chain(&value)),
            move |values, key| {
                values.compare_and_set(key, expected.as_deref(), checked(value.as_deref())?)
            },
        )
        .await
    }

    async fn keys(store: &Accessor<T, Self>, shelf: Shelf) -> Result<Vec<String>, HostError> {
        reach(store, shelf, String::new(), 0, |values, key| {
            values.keys(key.mod_name, key.shelf)
        })
        .await
    }
}

/// Runs one operation off the async threads, since a store may wait for a lock or a disk.
async fn reach<T, R: Send + 'static>(
    store: &Accessor<T, Imports>,
    shelf: Shelf,
    name: String,
    bytes: usize,
    operation: impl FnOnce(&dyn Store, Key<'_>) -> Result<R, HostError> + Send + 'static,
) -> Result<R, HostError> {
    let (gate, _held) = open_gate(store, name.len() + bytes)?;
    if name.len() > KEY_LIMIT {
        return Err(HostError::too_large("the key", KEY_LIMIT));
    }
    let owner = Arc::clone(&gate);
    let work = async {
        let done = tokio::task::spawn_blocking(move || {
            let key = Key {
                mod_name: &owner_of_values(&owner),
                shelf,
                name: &name,
            };
            operation(&*owner.services.store, key)
        });
        done.await
            .map_err(|error| HostError::new(ErrorKind::Failed, error.to_string()))?
    };
    gate.limited("the store", None, work).await
}

/// A project names its own mods, so a name alone would let one read a stranger's values.
fn owner_of_values(gate: &Gate) -> String {
    let Origin { layer, source, .. } = &gate.spec.origin;
    if *layer == Layer::Project && *source != Source::Bundled {
        return format!(
            "{} of {}",
            gate.name(),
            gate.session.scope.project().root().display()
        );
    }
    gate.name().to_owned()
}

fn checked(value: Option<&str>) -> Result<Option<&str>, HostError> {
    match value.map(serde_json::from_str::<IgnoredAny>) {
        Some(Err(error)) => Err(HostError::invalid(format!(
            "the value is not JSON: {error}"
        ))),
        _ => Ok(value),
    }
}
