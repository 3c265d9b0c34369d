//! The options of a case: its file's, with its own laid over them.

use modhost_policy::{FileError, ModSpec, Package, Scripts, TomlFile};
use toml::Value;

use super::format::{Keyed, Place, quoted};

/// The mod under test.
pub struct Subject<'a> {
    pub package: Package,
    pub scripts: &'a dyn Scripts,
}

#[derive(Clone, Default)]
pub struct Options(Vec<Setting>);

#[derive(Clone)]
struct Setting {
    key: String,
    value: Value,
    /// Where it was last set.
    place: Place,
}

impl Options {
    pub fn lay(&mut self, typed: &Keyed) {
        for (key, value) in typed {
            let mut value = value.clone();
            if let Some(index) = self.0.iter().position(|old| old.key == *key.get_ref()) {
                value = merged(self.0.remove(index).value, value);
            }
            let (place, key) = (key.span(), key.get_ref().clone());
            self.0.push(Setting { key, value, place });
        }
    }

    /// The mod with these options, checked as a config's are. An option that is missing is blamed on `case`.
    pub fn apply(
        &self,
        Subject { package, scripts }: &Subject<'_>,
        file: &TomlFile,
        case: &Place,
    ) -> Result<ModSpec, FileError> {
        // The first line is for errors about the table as a whole.
        let mut text = String::from("# options\n");
        let mut places = vec![case.clone()];
        for Setting { key, value, place } in &self.0 {
            let setting = format!("{} = {value}\n", quoted(key));
            places.extend(setting.lines().map(|_| place.clone()));
            text += &setting;
        }
        let mut spec = ModSpec::new(package.manifest.clone(), package.wasm.clone(), &text)
            .map_err(|error| {
                if error.file() == package.manifest.file() {
                    return error;
                }
                let place = error.line().and_then(|line| places.get(line - 1));
                let moved = file.error(place.unwrap_or(case).clone(), error.problem());
                moved.with_cure(error.cure().unwrap_or("see [options] in mod.toml"))
            })?;
        if spec.manifest.is_inferred {
            spec.grants = spec.grants.for_scripted_world();
        }
        scripts.launch(spec, &mut Vec::new())
    }
}

fn merged(under: Value, over: Value) -> Value {
    match (under, over) {
        (Value::Table(mut table), Value::Table(over)) => {
            for (key, value) in over {
                let value = match table.remove(&key) {
                    Some(under) => merged(under, value),
                    None => value,
                };
                table.insert(key, value);
            }
            Value::Table(table)
        }
        (_, over) => over,
    }
}
