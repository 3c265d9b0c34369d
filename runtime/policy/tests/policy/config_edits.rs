use std::fs;

use modhost_policy::*;

use crate::machine::*;

fn edited(text: &str, edit: impl Fn(&ConfigFile) -> Result<bool, FileError>) -> String {
    let machine = Machine::new();
    let path = machine.write(Machine::USER, text);
    assert!(edit(&ConfigFile::at(&path)).unwrap());
    assert!(!edit(&ConfigFile::at(&path)).unwrap());
    fs::read_to_string(path).unwrap()
}

#[test]
fn an_edit_changes_only_its_value() {
    let text = "\u{feff}# mine\r\n[mods.b]\r\nmode  =  'on' # why\r\n\r\n[mods.a]\r\nx = [\r\n  1, # one\r\n]\r\n";
    assert_eq!(
        edited(text, |file| file.set_mode("b", Mode::Off)),
        text.replace("'on'", "\"off\"")
    );
}

#[test]
fn disabling_and_enabling_leaves_the_file_as_it_was() {
    for text in [
        "",
        "# only a comment\n",
        "[mods.a]\nx = 1\n# x = 2\n",
        "[mods.b]\nx = 1\n",
    ] {
        let disabled = edited(text, |file| file.set_mode("b", Mode::Off));
        assert!(disabled.starts_with(text), "{disabled}");
        assert_eq!(edited(&disabled, |file| file.clear_mode("b")), text);
    }
}

#[test]
fn every_way_to_write_a_table_can_be_edited() {
    for text in [
        "mods = { a = { x = 1 } }",
        "mods.a.x = 1",
        "[mods]\na.x = 1",
        "[mods.a.x]\ny = 1",
    ] {
        for name in ["a", "b"] {
            let text = edited(text, |file| file.set_mode(name, Mode::Shadow));
            let table: toml::Table = text.parse().unwrap();
            assert_eq!(
                table["mods"][name]["mode"].as_str(),
                Some("shadow"),
                "{text}"
            );
            assert!(table["mods"]["a"].get("x").is_some(), "{text}");
        }
    }
}

#[test]
fn removing_a_mod_keeps_the_comments_that_are_not_about_it() {
    let text =
        "# My mods\n\n# about a\n[mods.a]\nx = 1\n[mods.a.sub]\ny = 1\n\n# about b\n[mods.b]\n";
    assert_eq!(
        edited(text, |file| file.remove("a")),
        "# My mods\n\n# about b\n[mods.b]\n"
    );
}

#[test]
fn a_file_that_cannot_be_understood_is_left_alone() {
    let machine = Machine::new();
    for text in ["[mods.a", "mods = 1", "mods.a = 1"] {
        let path = machine.write(Machine::USER, text);
        assert_eq!(
            ConfigFile::at(&path)
                .set_mode("a", Mode::Off)
                .unwrap_err()
                .line(),
            Some(1)
        );
        assert_eq!(fs::read_to_string(path).unwrap(), text);
    }
}

#[test]
fn edits_at_the_same_time_are_all_kept() {
    let machine = Machine::new();
    let file = &ConfigFile::at(machine.top.join(Machine::USER));
    std::thread::scope(|threads| {
        for index in 0..16 {
            threads.spawn(move || file.set_mode(&format!("mod-{index}"), Mode::Off).unwrap());
        }
    });
    assert_eq!(machine.setup().mods.len(), 17);
}
