use proptest::prelude::*;
use serde_json::json;

use crate::machine::*;

const DECLARED: &str = r#"
[options]
branches = { type = "list of string", default = ["main"] }
every = { type = "integer", default = 90, min = 5, max = 600 }
share = { type = "number", default = 1 }
level = { type = "choice", choices = ["quiet", "loud"], default = "quiet" }
note = "optional string"
rules = { type = "table", fields.push = { type = "boolean", default = true } }
disk = { type = "optional table", fields = { ssh = "string", path = { type = "string", default = "/" } } }

[options.projects]
type = "map of table"
fields.health = { type = "string", description = "the health endpoint" }
fields.ports = "list of integer"
"#;

#[test]
fn defaults_are_filled_in_at_every_depth() {
    let given = "every = 0x10\ndisk.ssh = 'vps'\nprojects.shop.health = 'up'";
    let expected = json!({
        "branches": ["main"], "every": 16, "share": 1.0, "level": "quiet", "rules": {"push": true},
        "disk": {"ssh": "vps", "path": "/"}, "projects": {"shop": {"health": "up", "ports": []}},
    });
    assert_eq!(try_spec(DECLARED, given).unwrap().options, expected);
    assert_eq!(try_spec(DECLARED, "").unwrap().options.get("disk"), None);
}

#[test]
fn a_bad_value_is_named_on_its_line() {
    for (given, part) in [
        ("branchs = []", "did you mean `branches`?"),
        ("branches = 'main'", "needs a list here, not a string"),
        ("branches = [1]", "needs a string"),
        ("every = 4", "use 5 or more"),
        ("every = 1.5", "needs an integer"),
        ("share = nan", "finite"),
        ("level = 'lound'", "did you mean `loud`?"),
        ("rules.push = 'yes'", "true or false"),
        (
            "[projects.shop]",
            "add `health = …` to `shop` (the health endpoint)",
        ),
    ] {
        let error = try_spec(DECLARED, &format!("# first\n{given}")).unwrap_err();
        assert_eq!(error.line(), Some(2), "{error}");
        assert_has(error, part);
    }
}

#[test]
fn options_cannot_multiply_into_endless_grants() {
    let manifest = "[options]\na = 'list of integer'\nb = 'list of integer'\n\
        [capabilities]\nprocess = [['x', '${options.a.*}', '${options.b.*}']]";
    let many: Vec<u32> = (0..101).collect();
    let error = try_spec(manifest, &format!("a = {many:?}\nb = {many:?}")).unwrap_err();
    assert_has(error, "more than 10000 grants");
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_value_reaches_the_mod_unchanged_or_is_refused_by_its_range(
        branches in prop::collection::vec(any::<String>(), 0..4),
        every in -10..700i64,
    ) {
        let given = toml::to_string(&json!({"branches": branches, "every": every})).unwrap();
        match try_spec(DECLARED, &given) {
            Ok(spec) => {
                prop_assert!((5..=600).contains(&every));
                prop_assert_eq!(&spec.options["branches"], &json!(branches));
            }
            Err(_) => prop_assert!(!(5..=600).contains(&every)),
        }
    }
}
