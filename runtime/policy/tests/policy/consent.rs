use std::fs;

use modhost_policy::*;

use crate::machine::*;

fn offer(machine: &Machine) -> Offer {
    Offer::from_path(&machine.top.join("theirs"), &machine.request()).unwrap()
}

fn added() -> (Machine, Digest) {
    let machine = Machine::new();
    machine.write_mod("theirs", GUARD, "first");
    let offer = offer(&machine);
    assert_eq!((&offer.update, &offer.replaces), (&None, &None));
    assert_eq!(summary(&machine.setup()), ["vps-guard on"]);
    offer.accept().unwrap();
    (machine, offer.sha256())
}

#[test]
fn changed_code_does_not_run_until_it_is_added_again() {
    let (machine, first) = added();
    let setup = machine.setup();
    assert!(setup.notices.is_empty() && setup.buildable().is_empty());

    machine.write_mod("theirs", &format!("{GUARD}context = true"), "second");
    let setup = machine.setup();
    assert_eq!(ready(&setup, "theirs").wasm.digest(), first);
    assert_has(&setup.notices[0], "needs your consent again");

    let second = offer(&machine);
    let update = second.update.as_ref().unwrap();
    assert_eq!((update.changed, update.more.len()), (true, 1));
    second.accept().unwrap();
    ready(&machine.setup(), "theirs").grants.context().unwrap();
}

#[test]
fn an_added_mod_outlives_its_folder_but_not_damage_to_its_copy() {
    let (machine, first) = added();
    fs::remove_dir_all(machine.top.join("theirs")).unwrap();
    assert_eq!(ready(&machine.setup(), "theirs").wasm.digest(), first);
    let copy = machine
        .scope()
        .home()
        .data_dir()
        .join(format!("mods/{first}.wasm"));
    fs::write(copy, component("other")).unwrap();
    assert_eq!(summary(&machine.setup())[0], "theirs unavailable guard");
}

#[test]
fn options_that_widen_the_grants_need_consent_again() {
    let (machine, _) = added();
    let config = fs::read_to_string(machine.top.join(Machine::USER)).unwrap();
    machine.write(Machine::USER, format!("{config}strict = false"));
    assert_eq!(summary(&machine.setup())[0], "theirs on");
    machine.write(Machine::USER, format!("{config}site = 'https://a.example'"));
    assert_has(
        unavailable(&machine.setup(), "theirs").cure,
        "send to https://a.example",
    );
    offer(&machine).accept().unwrap();
    ready(&machine.setup(), "theirs")
        .grants
        .url("https://a.example")
        .unwrap();
}

#[test]
fn a_download_is_pinned_by_the_hash_of_its_file_and_says_what_it_replaces() {
    let machine = Machine::new();
    let packed = Package::open(&machine.write_mod("vps-guard", GUARD, "x"))
        .unwrap()
        .pack()
        .unwrap();
    let from = |url| Offer::from_download(url, packed.bytes().to_vec(), &machine.request());
    assert_has(
        from("http://a.example/x.wasm").unwrap_err(),
        "not an https URL",
    );
    let offer = from("https://a.example/x.wasm").unwrap();
    assert_eq!(offer.replaces, Some(Source::Bundled));
    offer.accept().unwrap();
    let expected = format!(
        "[mods.vps-guard]\nurl = \"https://a.example/x.wasm\"\nsha256 = \"{}\"\n",
        packed.digest()
    );
    assert_eq!(
        fs::read_to_string(machine.top.join(Machine::USER)).unwrap(),
        expected
    );
    assert_eq!(
        ready(&machine.setup(), "vps-guard").wasm.digest(),
        packed.digest()
    );
}

#[test]
fn a_required_option_gets_the_config_and_the_table_to_paste() {
    let machine = Machine::new();
    let options = "role = 'guard'\n[options]\nteam = { type = 'string', description = 'Whose' }\nall = 'list of string'";
    let folder = machine.write_mod("theirs", options, "");
    let error = Offer::from_path(&folder, &machine.request()).unwrap_err();
    assert_eq!(error.file(), machine.top.join(Machine::USER));
    assert!(
        error
            .to_string()
            .ends_with("\n  [mods.theirs]\n  team = \"…\"  # Whose"),
        "{error}"
    );
    machine.write(Machine::USER, "[mods.theirs]\nteam = 'a'");
    offer(&machine).accept().unwrap();
    assert_eq!(ready(&machine.setup(), "theirs").options["team"], "a");
}
