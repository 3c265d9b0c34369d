//! The cache of compiled code.

use std::{
    fs,
    os::unix::fs::{MetadataExt, PermissionsExt},
    path::{Path, PathBuf},
    sync::Arc,
};

use modhost_engine::{Runtime, Services, Session};
use modhost_policy::{Manifest, ModSpec, Wasm};

use crate::support::{Recorder, Scratch, test_mod};

/// Loads a mod, which must then run, and gives the notices.
async fn load(scratch: &Scratch) -> Vec<String> {
    let manifest = "name = 'empty'\nversion = '1.0.0'\nrole = 'observer'";
    let manifest = Manifest::parse(manifest, Path::new("mod.toml")).unwrap();
    let spec = ModSpec::new(manifest, Wasm::new(test_mod("empty")), "").unwrap();
    let seen = Arc::<Recorder>::default();
    let services = Services {
        screen: seen.clone(),
        ..Services::default()
    };
    let session = Session::new("test", "1", &scratch.project, scratch.scope());
    let runtime = Runtime::load(session, services, [spec.into()]).await;
    assert!(runtime.mods()[0].spec().is_ok());
    seen.notices()
}

fn only_entry(scratch: &Scratch) -> PathBuf {
    let entries: Vec<_> = fs::read_dir(scratch.modhost_home.join("cache/compiled"))
        .unwrap()
        .collect();
    assert_eq!(entries.len(), 1);
    entries[0].as_ref().unwrap().path()
}

#[tokio::test]
async fn compiled_code_is_private_reused_and_recompiled_when_damaged() {
    let scratch = Scratch::with_cold_cache();
    load(&scratch).await;
    let entry = only_entry(&scratch);
    assert_eq!(
        entry
            .parent()
            .unwrap()
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o077,
        0
    );

    let (inode, sound) = (entry.metadata().unwrap().ino(), fs::read(&entry).unwrap());
    load(&scratch).await;
    assert_eq!(
        entry.metadata().unwrap().ino(),
        inode,
        "it was compiled again"
    );

    let mut flipped = sound.clone();
    flipped[sound.len() / 3] ^= 1;
    for damaged in [flipped, sound[..100].to_vec(), Vec::new()] {
        fs::write(&entry, damaged).unwrap();
        assert_eq!(load(&scratch).await, [""; 0]);
        assert!(fs::read(only_entry(&scratch)).unwrap() == sound);
    }
}

#[tokio::test]
async fn a_mod_runs_without_a_cache_and_the_person_is_told() {
    let scratch = Scratch::with_cold_cache();
    fs::write(scratch.modhost_home.join("cache"), "not a folder").unwrap();
    let notices = load(&scratch).await;
    assert!(
        notices[0].starts_with("empty could not use the cache"),
        "{notices:?}"
    );
}
