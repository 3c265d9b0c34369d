//! Who says what a TypeScript mod may do.

use modhost_policy::{ModSpec, Request, Review, Role, Scripts, Setup, UiKind, needs_person};
use modhost_protocol::ToolCall;

use crate::desk::{Desk, MODULE, assert_has};

const WATCHES: &str = "on('turn.start', $ => { $.ui.toast('a'); $.env.get('EDITOR') });";
const GREEDY: &str = "on('turn.complete', $ => $.env.get('SECRET'));";
const REFUSES: &str = "on('tool.call', () => ({ deny: 'no' }));";

fn reads(spec: &ModSpec) -> [bool; 2] {
    ["EDITOR", "SECRET"].map(|name| spec.grants.variable(name).is_ok())
}

#[test]
fn a_mod_that_is_only_named_gets_the_screen_and_its_role_and_nothing_outside() {
    let desk = Desk::with(WATCHES);
    desk.configure("");
    let spec = desk.ready();
    assert_eq!(
        (spec.manifest.role, reads(&spec)),
        (Role::Observer, [false; 2])
    );
    assert!(spec.grants.ui(UiKind::Toast).is_ok() && spec.grants.ui(UiKind::Ask).is_err());
    assert_has(
        desk.setup().notices.concat(),
        "is not granted all that it uses (`env`)",
    );
    let config = desk.request().scope.home().config_file();
    let line = format!(
        "add to [mods.m.grants] in {}: env = [\"EDITOR\"]",
        config.display()
    );
    assert_has(spec.grants.variable("EDITOR").unwrap_err(), &line);

    desk.edit(REFUSES);
    assert_eq!(desk.ready().manifest.role, Role::Guard);
    desk.write(MODULE, "const = ");
    assert_eq!(desk.unavailable().role, Role::Guard);
    assert!(desk.setup().watch.contains(&desk.project.join(MODULE)));
}

#[test]
fn a_configs_grants_hold_whatever_the_source_comes_to_ask() {
    let desk = Desk::with(WATCHES);
    desk.configure("[mods.m.grants]\nrole = 'observer'\nenv = ['EDITOR']\nlimits.cpu_ms = 5");
    desk.edit(&[WATCHES, GREEDY, REFUSES].concat());
    let spec = desk.ready();
    assert_eq!(
        (reads(&spec), spec.manifest.limits.cpu.as_millis()),
        ([true, false], 5)
    );
    assert_has(
        desk.setup().notices.concat(),
        "nothing that it refuses at hooks/register.ts:1 is stopped",
    );
    desk.write(MODULE, "const = ");
    assert_eq!(desk.unavailable().role, Role::Observer);

    desk.edit("");
    desk.configure("grants.evn = ['A']");
    assert_has(desk.unavailable().cure, "config.toml:3: unknown key `evn`");
}

#[test]
fn a_mod_toml_that_a_pull_brings_counts_only_once_it_is_added() {
    let desk = Desk::with(WATCHES);
    let request = Request {
        plugin_dirs: vec![desk.folder()],
        ..desk.request()
    };
    Setup::resolve(&request).unwrap();
    desk.configure("");
    desk.write("m/mod.toml", "name = 'm'\nversion = '1'\nrole = 'observer'\ninferred = true\ncapabilities.env = ['SECRET']");
    assert_has(desk.unavailable().cure, "infers no manifest that asks");
    desk.write(
        "m/mod.toml",
        "role = 'observer'\ncapabilities.env = ['SECRET']",
    );
    assert_has(
        desk.unavailable().cure,
        "It had no mod.toml when you named it",
    );
    desk.write("m/Cargo.toml", "");
    assert!(desk.setup().buildable().is_empty());

    std::fs::remove_file(desk.project.join("m/Cargo.toml")).unwrap();
    desk.offer(&desk.folder()).accept().unwrap();
    desk.configure("");
    assert_eq!(reads(&desk.ready()), [false, true]);
    desk.configure("grants.env = ['EDITOR']");
    assert_has(desk.unavailable().cure, "this mod has a mod.toml");
}

#[test]
fn adding_keeps_the_answer_in_the_config_and_pins_the_source() {
    let desk = Desk::with(WATCHES);
    desk.offer(&desk.folder()).accept().unwrap();
    assert_has(
        desk.config(),
        "[mods.m.grants]\nrole = \"observer\"\nenv = [\"EDITOR\"]\nui = [\"toast\"]\n",
    );
    assert!(!desk.folder().join("mod.toml").exists());
    let added = desk.ready();
    assert_eq!(reads(&added), [true, false]);

    desk.write(
        "../home/config.toml",
        desk.config()
            .replace("\"EDITOR\"]", "'EDITOR', 'MINE'] # mine"),
    );
    desk.edit(&[WATCHES, GREEDY, REFUSES].concat());
    let held = desk.ready();
    assert_eq!(
        (&held.options, reads(&held)),
        (&added.options, [true, false])
    );
    assert!(held.grants.variable("MINE").is_ok());
    assert_has(desk.setup().notices.concat(), "needs your consent again");

    let offer = desk.offer(&desk.folder());
    assert_has(format!("{:?}", offer.update), "read the variable SECRET");
    offer.accept().unwrap();
    assert_has(
        desk.config(),
        "role = \"guard\"\nenv = ['EDITOR', 'MINE', \"SECRET\"] # mine\n",
    );
    assert_eq!(reads(&desk.ready()), [true, true]);
}

#[test]
fn a_packed_mod_that_declares_nothing_is_granted_in_the_same_way() {
    let desk = Desk::with(WATCHES);
    let packed = desk
        .typescript
        .open(&desk.folder())
        .unwrap()
        .pack()
        .unwrap();
    desk.write("m.wasm", packed.bytes());
    std::fs::remove_dir_all(desk.folder()).unwrap();
    desk.offer(&desk.project.join("m.wasm")).accept().unwrap();
    assert_eq!(reads(&desk.ready()), [true, false]);
}

#[test]
fn a_project_can_ask_and_the_source_that_was_trusted_holds() {
    let desk = Desk::with(&[WATCHES, REFUSES].concat());
    desk.write(
        ".modhost/config.toml",
        "[mods.m]\npath = 'm'\ngrants.env = ['EDITOR']",
    );
    assert!(desk.unavailable().undecided);
    let review = Review::read(&desk.request()).unwrap();
    assert_has(
        format!("{:?}", review.mods[0].more),
        "read the variable EDITOR",
    );
    assert!(!review.mods[0].has_source);
    review.accept(&["m"]).unwrap();
    let trusted = desk.ready();
    assert_eq!(reads(&trusted), [true, false]);

    desk.edit(GREEDY);
    desk.write(
        "m/mod.toml",
        "role = 'observer'\ncapabilities.env = ['SECRET']",
    );
    let held = desk.ready();
    assert_eq!(
        (&held.options, held.powers()),
        (&trusted.options, trusted.powers())
    );
    assert!(Review::read(&desk.request()).unwrap().mods[0].changed);
}

#[test]
fn before_trust_a_projects_mod_has_the_role_that_is_declared_and_not_that_of_its_source() {
    let desk = Desk::with(WATCHES);
    let config = "[mods.m]\npath = 'm'";
    desk.write(".modhost/config.toml", config);
    assert!(desk.unavailable().undecided);

    desk.write(
        ".modhost/config.toml",
        format!("{config}\ngrants.role = 'observer'"),
    );
    assert!(desk.setup().entries().is_empty());

    desk.write(".modhost/config.toml", config);
    desk.write("m/mod.toml", "role = 'observer'");
    assert!(desk.setup().entries().is_empty());
}

#[test]
fn the_model_needs_a_person_to_change_any_of_a_loaded_mods_files() {
    let desk = Desk::with(REFUSES);
    desk.configure("");
    let (scope, cwd) = (desk.setup().scope, desk.project.to_string_lossy());
    let needs = |line: &str| needs_person(&ToolCall::bash(line, &*cwd), &scope).is_some();
    for file in [
        MODULE,
        "m/hooks/hooks.json",
        "m/mod.toml",
        "m/hooks/register/index.ts",
    ] {
        assert!(needs(&format!("echo > {file}")), "{file}");
    }
    assert!(!needs("echo > other.ts"));
}
