use modhost_policy::*;
use proptest::prelude::*;
use serde_json::json;

use crate::machine::*;

#[test]
fn with_no_config_the_default_mods_are_on_and_nothing_is_written() {
    let machine = Machine::new();
    let setup = machine.setup();
    assert_eq!(summary(&setup), ["vps-guard on"]);
    assert_eq!(
        (setup.standing, setup.notices.len()),
        (Standing::NoConfig, 0)
    );
    for file in [Machine::USER, Machine::PROJECT, Machine::MANAGED] {
        assert!(setup.watch.contains(&machine.top.join(file)));
    }
    assert!(!machine.top.join("user").exists());
}

#[test]
fn mods_come_in_file_order_and_only_chosen_folders_may_be_built() {
    let machine = Machine::new();
    let folders = [
        "etc/zeta",
        "my café/tools/team",
        "user/.config/modhost/yours",
        "user/alpha",
        "dev",
    ];
    let [_, _, yours, alpha, dev] = folders.map(|folder| machine.write_mod(folder, GUARD, ""));
    machine.write(Machine::MANAGED, "[mods.zeta]\npath = 'zeta'");
    let user = "\u{feff}[mods.yours]\r\npath = 'yours'\r\n[mods.alpha]\r\npath = '~/alpha'\r\nmode = 'shadow'\r\n[mods.radar]";
    machine.write(Machine::USER, user);
    machine.trusting("[mods.team]\npath = 'tools/team'");
    let request = Request {
        plugin_dirs: vec![dev.clone()],
        ..machine.request()
    };
    let setup = Setup::resolve(&request).unwrap();
    let expected = [
        "zeta on",
        "team on",
        "yours on",
        "alpha shadow",
        "radar on",
        "dev on",
        "vps-guard on",
    ];
    assert_eq!(summary(&setup), expected);
    assert_eq!(setup.buildable(), [&*yours, &*alpha, &*dev].into());
    assert!(setup.watch.contains(&dev.join("mod.wasm")));
}

#[test]
fn a_mistake_in_a_config_is_named_on_its_line() {
    let machine = Machine::new();
    for (line, part) in [
        ("mode = 'of'", "did you mean `off`?"),
        ("mode = off", "quote"),
        ("required = true", "only the managed config"),
        ("url = 'https://a.example/a.wasm'", "add `sha256"),
        ("sha256 = 'abc'", "64 hex digits"),
        ("[mod.b]", "did you mean `mods`?"),
        ("[vps-guard]", "[mods.vps-guard]"),
        ("[mods.My_Mod]", "not a mod's name"),
    ] {
        let file = machine.write(Machine::USER, format!("[mods.a]\n{line}"));
        let error = Setup::resolve(&machine.request()).unwrap_err();
        assert_eq!((error.file(), error.line()), (&*file, Some(2)), "{error}");
        assert_has(error, part);
    }
}

#[test]
fn a_mod_that_cannot_run_keeps_its_role_and_its_cure_from_the_model() {
    let machine = Machine::new();
    let config = "[mods.radar]\nsite = 1\n[mods.gone]\npath = 'gone'\n[mods.old]\nmode = 'off'";
    machine.write(Machine::USER, config);
    let setup = machine.setup();
    let expected = [
        "radar unavailable observer",
        "gone unavailable guard",
        "old off",
        "vps-guard on",
    ];
    assert_eq!(summary(&setup), expected);
    let radar = unavailable(&setup, "radar");
    assert_eq!(radar.reason, "its options are not valid");
    assert_has(radar.cure, "config.toml:2: unknown key `site`");
}

#[test]
fn a_users_table_for_a_mod_that_is_not_here_blocks_nothing_and_a_typo_is_told() {
    let machine = Machine::new();
    for line in [
        "",
        "mode = 'on'",
        "mode = 'shadow'",
        "mode = 'off'",
        "strict = true",
    ] {
        machine.write(
            Machine::USER,
            format!("[mods.vps-gaurd]\n{line}\n[mods.team]\n{line}"),
        );
        let setup = machine.setup();
        assert_eq!(
            summary(&setup),
            ["vps-gaurd off", "team off", "vps-guard on"]
        );
        assert_eq!(setup.notices.len(), 1);
        assert_has(
            &setup.notices[0],
            ":1: no mod is named `vps-gaurd`; did you mean `vps-guard`?",
        );
    }
    machine.write(Machine::MANAGED, "[mods.team]\nrequired = true");
    assert_eq!(summary(&machine.setup())[0], "team unavailable guard");
}

#[test]
fn a_project_configures_a_default_guard_that_no_one_else_set() {
    let machine = Machine::new();
    let setup = machine.trusting("[mods.vps-guard]\nbranches = ['trunk']");
    assert_eq!(summary(&setup), ["vps-guard on"]);
    assert_eq!(
        ready(&setup, "vps-guard").options["branches"],
        json!(["trunk"])
    );
    assert_eq!(
        summary(&machine.trusting("[mods.vps-guard]\nmode = 'off'")),
        ["vps-guard off"]
    );
}

#[test]
fn a_projects_options_for_the_users_guard_run_beside_it() {
    let machine = Machine::new();
    machine.write(Machine::USER, "[mods.vps-guard]\nbranches = ['mine']");
    let setup = machine.trusting("[mods.vps-guard]\nstrict = false");
    assert_eq!(
        ready(&setup, "vps-guard").options,
        json!({"branches": ["mine"], "strict": true})
    );
    assert_eq!(
        ready(&setup, "vps-guard@project").options,
        json!({"branches": ["mine"], "strict": false})
    );
    assert_has(
        &setup.notices[0],
        "config.toml:1: `vps-guard` runs as you set it",
    );

    let setup = machine.trusting("[mods.vps-guard]\nbranches = ['mine']");
    assert_eq!(summary(&setup), ["vps-guard on"]);
    let setup = machine.trusting("[mods.vps-guard]\nmode = 'off'");
    assert_has(&setup.notices[0], "`mode = \"off\"` has no effect");
    assert_eq!(machine.review().notices, setup.notices);
}

#[test]
fn a_projects_code_never_gets_the_options_of_the_users_mod() {
    let machine = Machine::new();
    machine.write(Machine::USER, "[mods.radar]\nsites.a = 'private'");
    machine.write_mod(
        "my café/radar",
        "role = 'observer'\n[options]\nsites = 'map of string'",
        "",
    );
    let setup = machine.trusting("[mods.radar]\npath = 'radar'");
    assert_eq!(ready(&setup, "radar").origin.source, Source::Bundled);
    assert_eq!(ready(&setup, "radar@project").options, json!({"sites": {}}));
}

#[test]
fn an_observers_tables_merge_with_the_project_on_top() {
    let machine = Machine::new();
    machine.write(
        Machine::USER,
        "[mods.radar]\nsites = { a = 'user', b = 'user' }",
    );
    let setup = machine.trusting("[mods.radar]\nsites.b = 'project'");
    assert_eq!(
        ready(&setup, "radar").options,
        json!({"sites": {"a": "user", "b": "project"}})
    );
}

#[test]
fn the_user_has_the_last_word_on_a_projects_own_guard() {
    let machine = Machine::new();
    machine.write_mod("my café/team", GUARD, "");
    machine.write(Machine::USER, "[mods.team]\nstrict = true");
    let setup = machine.trusting("[mods.team]\npath = 'team'\nstrict = false");
    assert_eq!(ready(&setup, "team").options["strict"], true);
    assert_has(&setup.notices[0], "`strict` has no effect");
    machine.write(Machine::USER, "[mods.team]\nmode = 'off'");
    assert_eq!(summary(&machine.setup()), ["team off", "vps-guard on"]);
}

#[test]
fn a_user_can_switch_off_a_managed_mod_unless_it_is_required() {
    let machine = Machine::new();
    machine.write(
        Machine::USER,
        "[mods.vps-guard]\nmode = 'off'\n[mods.radar]",
    );
    machine.write(
        Machine::MANAGED,
        "[mods.vps-guard]\n[mods.radar]\nmode = 'off'",
    );
    assert_eq!(summary(&machine.setup()), ["vps-guard off", "radar off"]);
    machine.write(Machine::MANAGED, "[mods.vps-guard]\nrequired = true");
    let setup = machine.setup();
    assert_eq!(summary(&setup), ["vps-guard on", "radar on"]);
    assert_has(&setup.notices[0], "stays on, as an administrator set it");
}

#[test]
fn plugin_dir_replaces_the_users_mod_but_not_a_managed_one() {
    let machine = Machine::new();
    let plugin_dirs = vec![machine.write_mod("vps-guard", GUARD, "mine")];
    let request = Request {
        plugin_dirs,
        ..machine.request()
    };
    assert_eq!(
        ready(&Setup::resolve(&request).unwrap(), "vps-guard")
            .wasm
            .bytes(),
        component("mine")
    );
    machine.write(Machine::MANAGED, "[mods.vps-guard]\nrequired = true");
    let setup = Setup::resolve(&request).unwrap();
    assert_eq!(summary(&setup), ["vps-guard on", "vps-guard@plugin-dir on"]);
    assert_eq!(ready(&setup, "vps-guard").origin.source, Source::Bundled);
}

fn any_table() -> impl Strategy<Value = String> {
    "\\[mods\\.vps-guard\\]\n(mode = '(on|shadow|off)'\n)?(path = '~/other'\n)?(strict = (true|false)\n)?(branches = \\[('x')?\\]\n)?"
}

fn first_instance(machine: &Machine) -> (Mode, Digest, serde_json::Value) {
    let request = Request {
        trust: true,
        ..machine.request()
    };
    let spec = ready(&Setup::resolve(&request).unwrap(), "vps-guard");
    (spec.mode, spec.wasm.digest(), spec.options)
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_project_changes_a_guard_that_the_user_or_an_admin_set(
        set in any_table().prop_filter("it is on", |table| !table.contains("off")),
        by in prop::sample::select(vec![Machine::USER, Machine::MANAGED]),
        project in any_table(),
    ) {
        let machine = Machine::new();
        machine.write_mod("user/other", GUARD, "other");
        machine.write(by, set);
        let alone = first_instance(&machine);
        machine.write(Machine::PROJECT, project);
        prop_assert_eq!(first_instance(&machine), alone);
    }

    #[test]
    fn no_one_changes_a_required_guard(user in any_table(), project in any_table()) {
        let machine = Machine::new();
        machine.write_mod("user/other", GUARD, "other");
        machine.write(Machine::MANAGED, "[mods.vps-guard]\nrequired = true");
        let alone = first_instance(&machine);
        machine.write(Machine::USER, user);
        machine.write(Machine::PROJECT, project);
        prop_assert_eq!(first_instance(&machine), alone);
    }
}
