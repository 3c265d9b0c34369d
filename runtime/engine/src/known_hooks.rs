//! The hooks that each guard last set, so that one that cannot load still refuses within them.

use std::{fs, io, path::PathBuf};

use modhost_policy::{Digest, Scope};
use serde::{Deserialize, Serialize};

use crate::{
    hook::{Hook, HookRequest},
    sandbox::PrivateCache,
};

const VERSION: u32 = 1;

#[derive(PartialEq, Serialize, Deserialize)]
struct Stored {
    version: u32,
    hooks: Vec<HookRequest>,
}

/// One guard's record. It is kept per project, since two projects may use one name.
pub(crate) struct KnownHooks {
    cache: PrivateCache,
    file: PathBuf,
}

impl KnownHooks {
    pub fn of(mod_name: &str, scope: &Scope) -> io::Result<Self> {
        let cache = PrivateCache::open(scope.home(), "hooks")?;
        let project = scope.project().root().as_os_str().as_encoded_bytes();
        let key = Digest::of(&[project, b"\0", mod_name.as_bytes()].concat());
        let file = cache.path(&format!("{key}.json"));
        Ok(Self { cache, file })
    }

    pub fn recall(&self) -> Option<Vec<Hook>> {
        let hooks = self.stored()?.hooks;
        hooks.iter().map(|hook| Hook::parse(hook).ok()).collect()
    }

    pub fn remember(&self, hooks: Vec<HookRequest>) -> io::Result<()> {
        let stored = Stored {
            version: VERSION,
            hooks,
        };
        if self.stored().as_ref() == Some(&stored) {
            return Ok(());
        }
        self.cache.write(&self.file, &serde_json::to_vec(&stored)?)
    }

    fn stored(&self) -> Option<Stored> {
        let stored: Stored = serde_json::from_slice(&fs::read(&self.file).ok()?).ok()?;
        (stored.version == VERSION).then_some(stored)
    }
}
