use std::fs;

use modhost_policy::*;

use crate::machine::*;

const TEAM: &str = "[mods.team]\npath = 'tools/team'\n";
const FOLDER: &str = "my café/tools/team";

fn with_team_guard() -> Machine {
    let machine = Machine::new();
    machine.write_mod(FOLDER, GUARD, "first");
    machine.write(Machine::PROJECT, TEAM);
    machine
}

fn trusted() -> Machine {
    let machine = with_team_guard();
    machine.review().accept(&[]).unwrap();
    machine
}

#[track_caller]
fn assert_first_copy_holds(setup: &Setup, standing: Standing) {
    let team = ready(setup, "team");
    assert_eq!(
        (team.mode, team.wasm.bytes()),
        (Mode::On, &*component("first"))
    );
    assert_eq!((team.grants, setup.standing), (Grants::default(), standing));
}

#[test]
fn an_undecided_guard_refuses_and_nothing_of_the_projects_runs_or_is_built() {
    let machine = with_team_guard();
    machine.write(
        Machine::PROJECT,
        format!("{TEAM}[mods.radar]\n[mods.vps-guard]\nstrict = false"),
    );
    let setup = machine.setup();
    assert_eq!(
        summary(&setup),
        [
            "vps-guard on",
            "team undecided",
            "vps-guard@project undecided"
        ]
    );
    assert_eq!(ready(&setup, "vps-guard").options["strict"], true);
    assert!(setup.buildable().is_empty());
    let team = unavailable(&setup, "team");
    assert!(!team.reason.contains("modhost") && team.cure.contains("modhost trust"));
}

#[test]
fn a_project_that_would_switch_on_no_guard_only_gets_a_notice() {
    let machine = Machine::new();
    machine.write(
        Machine::PROJECT,
        "[mods.radar]\n[mods.vps-guard]\nmode = 'off'",
    );
    let setup = machine.setup();
    assert_eq!(summary(&setup), ["vps-guard on"]);
    assert_has(&setup.notices[0], "is not in effect");
}

#[test]
fn declining_stands_until_the_project_names_another_guard() {
    let machine = trusted();
    decline(&machine.scope()).unwrap();
    assert_eq!(summary(&machine.setup()), ["vps-guard on"]);
    machine.write(Machine::PROJECT, "broken [");
    assert_eq!(machine.setup().standing, Standing::Declined);
    machine.write(
        Machine::PROJECT,
        format!("{TEAM}[mods.other]\npath = 'other'"),
    );
    assert_eq!(
        summary(&machine.setup()),
        ["vps-guard on", "other undecided"]
    );
}

#[test]
fn a_broken_config_that_was_never_trusted_is_an_error_until_declined() {
    let machine = Machine::new();
    machine.write(Machine::PROJECT, "\nbroken [");
    assert_eq!(
        Setup::resolve(&machine.request()).unwrap_err().line(),
        Some(2)
    );
    decline(&machine.scope()).unwrap();
    assert_eq!(summary(&machine.setup()), ["vps-guard on"]);
}

#[test]
fn the_trust_flag_keeps_nothing_and_builds_nothing() {
    let machine = with_team_guard();
    let setup = Setup::resolve(&Request {
        trust: true,
        ..machine.request()
    })
    .unwrap();
    assert_first_copy_holds(&setup, Standing::Trusted);
    assert!(setup.buildable().is_empty());
    assert_eq!(machine.setup().standing, Standing::Undecided);
}

#[test]
fn no_edit_has_an_effect_until_it_is_trusted() {
    let edits: [fn(&Machine); 7] = [
        |machine| drop(machine.write(Machine::PROJECT, format!("{TEAM}mode = 'off'"))),
        |machine| drop(machine.write(Machine::PROJECT, "broken [")),
        |machine| fs::remove_dir_all(machine.root().join(".modhost")).unwrap(),
        |machine| fs::remove_dir_all(machine.root().join("tools")).unwrap(),
        |machine| drop(machine.write_mod(FOLDER, GUARD, "second")),
        |machine| drop(machine.write_mod(FOLDER, "role = 'observer'", "first")),
        |machine| drop(machine.write_mod(FOLDER, &format!("{GUARD}rewrite = true"), "first")),
    ];
    for edit in edits {
        let machine = trusted();
        assert_first_copy_holds(&machine.setup(), Standing::Trusted);
        assert!(machine.review().is_settled());
        edit(&machine);
        let setup = machine.setup();
        assert_first_copy_holds(&setup, Standing::Edited);
        assert_eq!(ready(&setup, "team").manifest.role, Role::Guard);
        assert_has(&setup.notices[0], "modhost trust");
        assert!(!Review::read(&machine.request()).is_ok_and(|review| review.is_settled()));
    }
}

#[test]
fn a_review_shows_what_changed_and_accepts_only_what_it_showed() {
    let machine = trusted();
    machine.write(
        Machine::PROJECT,
        format!("{TEAM}site = 'https://a.example'\n"),
    );
    machine.write_mod(FOLDER, GUARD, "second");
    let review = machine.review();
    assert_eq!(
        review.config_diff().last().unwrap(),
        "+site = 'https://a.example'"
    );
    let team = &review.mods[0];
    assert_eq!(
        (team.is_new, team.changed, team.more.len()),
        (false, true, 1)
    );
    assert_has(&team.more[0], "https://a.example");

    machine.write_mod(FOLDER, GUARD, "third");
    review.accept(&[]).unwrap();
    assert_eq!(
        ready(&machine.setup(), "team").wasm.bytes(),
        component("second")
    );
}

#[test]
fn a_trusted_deletion_ends_the_projects_mods() {
    let machine = trusted();
    fs::remove_dir_all(machine.root().join(".modhost")).unwrap();
    let review = machine.review();
    assert_eq!(review.removed, ["team"]);
    review.accept(&[]).unwrap();
    assert_eq!(machine.setup().standing, Standing::NoConfig);
}

#[test]
fn moving_the_root_does_not_shake_off_a_trusted_guard() {
    let machine = trusted();
    let setup_in = |cwd| Setup::resolve(&machine.request_in(cwd)).unwrap();
    machine.write("my café/nested/.git/HEAD", "");
    assert_first_copy_holds(&setup_in("my café/nested"), Standing::Trusted);

    machine.write(".git/HEAD", "");
    for marker in [".git", ".modhost"] {
        fs::remove_dir_all(machine.root().join(marker)).unwrap();
    }
    assert_first_copy_holds(&setup_in("my café/tools"), Standing::Edited);
}

#[test]
fn source_is_reviewed_unbuilt_and_then_followed_within_its_grants() {
    let machine = with_team_guard();
    let folder = machine.top.join(FOLDER);
    fs::remove_file(folder.join("mod.wasm")).unwrap();
    let review = machine.review();
    assert!(review.mods[0].has_source && review.mods[0].powers.is_some());

    review.accept(&[]).unwrap();
    assert!(machine.setup().buildable().is_empty());
    machine.write_mod(FOLDER, GUARD, "built");
    assert_has(unavailable(&machine.setup(), "team").cure, "modhost trust");

    review.accept(&["team"]).unwrap();
    let setup = machine.setup();
    assert_eq!(
        (setup.buildable(), setup.standing),
        ([&*folder].into(), Standing::Trusted)
    );
    assert_eq!(ready(&setup, "team").wasm.bytes(), component("built"));

    machine.write_mod(FOLDER, GUARD, "first");
    machine.review().accept(&["team"]).unwrap();
    for wider in [
        format!("{GUARD}rewrite = true"),
        GUARD.replace("guard", "observer"),
    ] {
        machine.write_mod(FOLDER, &wider, "wider");
        assert_first_copy_holds(&machine.setup(), Standing::Edited);
    }
}

#[test]
fn a_worktree_shares_trust_but_not_leave_to_build() {
    let machine = with_team_guard();
    machine.write("my café/.gitignore", "mod.wasm");
    machine.add_worktree();
    machine.review().accept(&["team"]).unwrap();
    let setup_in = |cwd| Setup::resolve(&machine.request_in(cwd)).unwrap();
    assert_first_copy_holds(&setup_in("side"), Standing::Trusted);
    assert!(setup_in("side").buildable().is_empty());
    machine.write_mod("side/tools/team", GUARD, "second");
    assert_first_copy_holds(&setup_in("side"), Standing::Edited);

    machine.write("copy/.modhost/config.toml", TEAM);
    for claim in [".git", ".git/worktrees/side"] {
        machine.write(
            "copy/.git",
            format!("gitdir: {}", machine.root().join(claim).display()),
        );
        assert_eq!(setup_in("copy").standing, Standing::Undecided);
    }
}

#[test]
fn a_repository_nested_in_a_worktree_keeps_the_projects_guards() {
    let machine = with_team_guard();
    machine.add_worktree();
    machine.review().accept(&["team"]).unwrap();
    machine.git("init ../side/vendor/nested");
    let setup = Setup::resolve(&machine.request_in("side/vendor/nested")).unwrap();
    assert_first_copy_holds(&setup, Standing::Trusted);
    assert!(setup.buildable().is_empty());
}

#[test]
fn leave_to_build_follows_neither_a_new_path_nor_a_link() {
    let machine = with_team_guard();
    machine.review().accept(&["team"]).unwrap();
    assert!(machine.review().mods[0].origin.may_build);
    machine.write_mod("my café/other/team", GUARD, "first");
    machine.write(Machine::PROJECT, TEAM.replace("tools", "other"));
    assert!(!machine.review().mods[0].origin.may_build);

    fs::remove_dir_all(machine.top.join(FOLDER)).unwrap();
    machine.link(FOLDER, "my café/other/team");
    assert!(machine.setup().buildable().is_empty());
}

#[test]
fn a_pinned_url_runs_only_its_bytes_and_only_once_they_were_shown() {
    let machine = Machine::new();
    let packed = Package::open(&machine.write_mod("team", GUARD, "first"))
        .unwrap()
        .pack()
        .unwrap();
    let config = format!(
        "[mods.team]\nurl = 'https://a.example/t.wasm'\nsha256 = '{}'",
        packed.digest()
    );
    let setup = machine.trusting(&config);
    assert_eq!(
        unavailable(&setup, "team").reason,
        "it has not been downloaded"
    );

    let (download, scope) = (&machine.review().downloads[0], machine.scope());
    assert_has(
        download.keep(component("other"), scope.home()).unwrap_err(),
        "the config pins",
    );
    download
        .keep(packed.bytes().to_vec(), scope.home())
        .unwrap();
    assert_eq!(
        unavailable(&machine.setup(), "team").reason,
        "a person has not trusted it"
    );
    assert_eq!(
        ready(&machine.trusting(&config), "team").wasm.digest(),
        packed.digest()
    );
}

#[test]
fn a_damaged_record_is_an_error_that_trusting_again_mends() {
    let machine = trusted();
    let records = machine.scope().home().data_dir().join("trust");
    let record = fs::read_dir(records)
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    for (text, part) in [
        ("{", "damaged"),
        (r#"{"version": 2, "new": 1}"#, "another version"),
    ] {
        fs::write(&record, text).unwrap();
        assert_has(Setup::resolve(&machine.request()).unwrap_err(), part);
    }
    machine.review().accept(&[]).unwrap();
    assert_first_copy_holds(&machine.setup(), Standing::Trusted);
}

#[test]
fn the_users_own_config_is_not_taken_for_a_projects() {
    let machine = Machine::new();
    machine.write(Machine::PROJECT, "[mods.radar]");
    let scope = Scope::new(
        Project::discover(&machine.root()),
        Home::at(machine.root().join(".modhost")),
    );
    let setup = Setup::resolve(&Request {
        scope,
        ..machine.request()
    })
    .unwrap();
    assert_eq!(
        (summary(&setup).len(), setup.standing),
        (2, Standing::NoConfig)
    );
}
