//! Files.

use wasmtime::component::Accessor;

use super::{Imports, open_gate};
use crate::{FolderEntry, HostError, Metadata, sandbox::Instance, wit::fs};

impl fs::Host for Instance {}

impl<T> fs::HostWithStore<T> for Imports {
    async fn read(store: &Accessor<T, Self>, path: String) -> Result<Vec<u8>, HostError> {
        let (gate, _held) = open_gate(store, path.len())?;
        let file = gate.spec.grants.read(&path, &gate.session.protected())?;
        let reading = gate
            .services
            .world
            .read(file, gate.spec.manifest.limits.payload);
        gate.limited("reading", None, reading).await
    }

    async fn stat(store: &Accessor<T, Self>, path: String) -> Result<Metadata, HostError> {
        let (gate, _held) = open_gate(store, path.len())?;
        let (grants, scope) = (&gate.spec.grants, &gate.session.protected());
        let world = &gate.services.world;
        match grants.read(&path, scope) {
            Ok(file) => gate.limited("reading", None, world.stat(file)).await,
            Err(refusal) => {
                let folder = grants.list(&path, scope).map_err(|_| refusal.clone())?;
                let found = gate.limited("reading", None, world.stat(folder)).await?;
                found.is_folder.then_some(found).ok_or(refusal.into())
            }
        }
    }

    async fn write(
        store: &Accessor<T, Self>,
        path: String,
        contents: Vec<u8>,
    ) -> Result<(), HostError> {
        let (gate, _held) = open_gate(store, path.len() + contents.len())?;
        let file = gate.spec.grants.write(&path, &gate.session.protected())?;
        gate.fits(&path, contents.len())?;
        if gate.shadows(|| format!("written {path}")) {
            return Ok(());
        }
        gate.limited("writing", None, gate.services.world.write(file, contents))
            .await
    }

    async fn list(store: &Accessor<T, Self>, path: String) -> Result<Vec<FolderEntry>, HostError> {
        let (gate, _held) = open_gate(store, path.len())?;
        let (grants, scope) = (&gate.spec.grants, &gate.session.protected());
        let folder = grants.list(&path, scope)?;
        let full = folder.full();
        let mut entries = gate
            .limited("listing", None, gate.services.world.list(folder))
            .await?;
        entries.retain(|entry| {
            let path = full.join(&entry.name);
            let path = path.to_string_lossy();
            let granted = if entry.is_folder {
                grants.list(&path, scope)
            } else {
                grants.read(&path, scope)
            };
            granted.is_ok()
        });
        gate.fits(
            "the list",
            entries.iter().map(|entry| entry.name.len()).sum(),
        )?;
        entries.sort_by(|one, other| one.name.cmp(&other.name));
        Ok(entries)
    }
}
