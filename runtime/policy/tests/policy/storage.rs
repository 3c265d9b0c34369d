use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use modhost_policy::*;
use proptest::prelude::*;

use crate::machine::*;

fn packed(machine: &Machine) -> Wasm {
    Package::open(&machine.write_mod("mine", GUARD, "code"))
        .unwrap()
        .pack()
        .unwrap()
}

#[test]
fn a_packed_mod_carries_its_manifest_once() {
    let machine = Machine::new();
    let first = packed(&machine);
    let mut package = Package::open(&machine.write("mine.wasm", first.bytes())).unwrap();
    assert_eq!(package.manifest.text(), manifest_text("mine", GUARD));
    assert_eq!(package.pack().unwrap().digest(), first.digest());
    package.manifest = Manifest::parse(&manifest_text("other", GUARD), Path::new("")).unwrap();
    let again = Package::unpack(package.pack().unwrap(), Path::new("")).unwrap();
    assert_eq!(again.manifest.name, "other");
}

#[test]
fn a_file_that_is_no_packed_mod_says_what_it_is() {
    let whole = packed(&Machine::new()).bytes().to_vec();
    let section = &whole[component("code").len()..];
    let mut newer = whole.clone();
    newer[whole.len() - manifest_text("mine", GUARD).len() - 1] = 2;
    for (bytes, part) in [
        (b"<html>".to_vec(), "not a WebAssembly component"),
        (component("code"), "carries no manifest"),
        (whole[..whole.len() - 1].to_vec(), "damaged"),
        ([&whole, section].concat(), "more than one"),
        (newer, "upgrade modhost"),
    ] {
        assert_has(
            Package::unpack(Wasm::new(bytes), Path::new("x")).unwrap_err(),
            part,
        );
    }
}

#[test]
fn a_digest_is_sha256_in_hex() {
    let hex = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    assert_eq!(Digest::of(b"abc").to_string(), hex);
    assert_eq!(
        hex.to_uppercase().parse::<Digest>().unwrap(),
        Digest::of(b"abc")
    );
    assert!(hex[1..].parse::<Digest>().is_err());
}

#[test]
fn writing_keeps_a_files_mode_and_its_symlink() {
    let machine = Machine::new();
    let real = machine.write("dotfiles/config", "old");
    fs::set_permissions(&real, Permissions::from_mode(0o640)).unwrap();
    machine.link("link", "dotfiles/config");
    write_atomically(&machine.top.join("link"), b"new").unwrap();
    assert_eq!(fs::read(&real).unwrap(), b"new");
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert!(machine.top.join("link").is_symlink());
}

#[test]
fn an_open_folder_is_made_private() {
    let machine = Machine::new();
    fs::set_permissions(machine.root(), Permissions::from_mode(0o777)).unwrap();
    make_private(&machine.root()).unwrap();
    assert_eq!(
        machine.root().metadata().unwrap().permissions().mode() & 0o777,
        0o700
    );
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_manifest_of_any_length_is_read_back(length in 0..20_000usize) {
        let text = manifest_text("a", &format!("role = 'guard'\n#{}", "x".repeat(length)));
        let manifest = Manifest::parse(&text, Path::new("")).unwrap();
        let packed = Package { manifest, wasm: Wasm::new(component("code")) }.pack().unwrap();
        let read = Package::unpack(packed, Path::new("")).unwrap();
        prop_assert_eq!(read.manifest.text(), text);
    }
}
