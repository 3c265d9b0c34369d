//! `plugin.json` and `hooks.json`: a mod's name, its options and where its code begins.

use std::collections::{BTreeMap, BTreeSet};

use modhost_policy::{FileError, Manifest, did_you_mean, parse_json};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value as Json};
use toml::{Table, Value};

use crate::files::{self, Files};

pub const PLUGIN_FILE: &str = ".claude-plugin/plugin.json";
pub const HOOKS_FILE: &str = "hooks/hooks.json";

/// What goes before the name of an option that a config has a key of its own for.
const RENAMED: &str = "option_";

/// `plugin.json`. Its other keys are about parts of a plugin that are not a mod.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "an object")]
pub struct Plugin {
    pub name: String,
    version: Option<String>,
    description: Option<String>,
    user_config: BTreeMap<String, Setting>,
    hooks: Json,
}

#[derive(Debug, Deserialize)]
#[serde(expecting = "an object such as {\"type\": \"string\"}")]
struct Setting {
    r#type: Type,
    title: Option<String>,
    description: Option<String>,
    default: Option<Json>,
    #[serde(default)]
    required: bool,
    #[serde(default)]
    multiple: bool,
    options: Option<Vec<String>>,
    min: Option<f64>,
    max: Option<f64>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Type {
    String,
    Number,
    Boolean,
    Directory,
    File,
}

#[derive(Default, Deserialize)]
#[serde(
    default,
    expecting = "an object such as {\"modules\": [\"./register.ts\"]}"
)]
struct HooksFile {
    modules: Vec<String>,
    hooks: Map<String, Json>,
    #[serde(flatten)]
    others: Map<String, Json>,
}

/// Something that a file names, and where in it.
#[derive(Debug)]
pub struct Named {
    pub name: String,
    pub file: String,
    pub offset: usize,
}

/// What a plugin's hook files name.
#[derive(Debug, Default)]
pub struct Hooks {
    pub modules: Vec<Named>,
    /// The events that it has settings hooks for, which are programs and no part of the mod.
    pub commands: Vec<Named>,
}

impl Named {
    fn find(name: &str, file: &str, files: &Files) -> Self {
        Self {
            offset: files.text(file).find(&format!("\"{name}\"")).unwrap_or(0),
            name: name.to_owned(),
            file: file.to_owned(),
        }
    }
}

fn read<T: DeserializeOwned + Default>(
    files: &mut Files,
    path: &str,
) -> Result<Option<T>, FileError> {
    files.await_file(path);
    let parse = |files: &Files| parse_json(Some(files.text(path)), &files.shown(path));
    files.read(path)?.then(|| parse(files)).transpose()
}

impl Plugin {
    pub fn read(files: &mut Files) -> Result<Self, FileError> {
        let file = files.shown(PLUGIN_FILE);
        match read::<Self>(files, PLUGIN_FILE)? {
            Some(plugin) if !plugin.mod_name().is_empty() => Ok(plugin),
            Some(_) => Err(FileError::new(&file, "the mod has no name")
                .with_cure("add one with letters or digits, as in \"name\": \"my-mod\"")),
            None => Err(FileError::new(&file, "there is no such file")
                .with_cure("make it, with {\"name\": \"my-mod\"} in it")),
        }
    }

    /// The name in the form that a config takes.
    pub fn mod_name(&self) -> String {
        let words = self.name.split(|c: char| !c.is_ascii_alphanumeric());
        let mut words: Vec<_> = words
            .filter(|word| !word.is_empty())
            .map(str::to_ascii_lowercase)
            .collect();
        // A name in another script is spelt in code points.
        if words.is_empty() {
            let signs = self.name.chars().filter(|c| !c.is_ascii()).take(8);
            words.extend(signs.map(|c| format!("u{:x}", u32::from(c))));
        }
        words.join("-")
    }

    /// The keys of a manifest that this file has the facts for.
    pub fn manifest(&self) -> Table {
        let option =
            |(name, setting): (&String, &Setting)| (config_key(name), setting.declaration().into());
        let options: Table = self.user_config.iter().map(option).collect();
        Table::from_iter(
            [
                ("name", self.mod_name().into()),
                ("version", self.version.as_deref().unwrap_or("0.0.0").into()),
                (
                    "description",
                    self.description.as_deref().unwrap_or_default().into(),
                ),
                ("options", options.into()),
            ]
            .map(|(key, value): (_, Value)| (key.to_owned(), value)),
        )
    }

    /// The options that hold one text.
    pub fn texts(&self) -> BTreeSet<String> {
        let is_text = |setting: &Setting| matches!(setting.type_name(), "string" | "choice");
        self.user_config
            .iter()
            .filter(|(_, setting)| is_text(setting))
            .map(|(name, _)| name.clone())
            .collect()
    }

    /// Checked options, under the names that the mod knows them by. As in the original, one that
    /// is not set is an empty string, whatever its type.
    pub fn own_options(&self, mut options: Json) -> Json {
        if let Some(options) = options.as_object_mut() {
            for (name, setting) in &self.user_config {
                let value = options
                    .remove(&config_key(name))
                    .or(setting.default.clone());
                options.insert(name.clone(), value.unwrap_or("".into()));
            }
        }
        options
    }

    pub fn hooks(&self, files: &mut Files) -> Result<Hooks, FileError> {
        let mut paths = vec![HOOKS_FILE.to_owned()];
        let mut hooks = Hooks::default();
        let listed = self
            .hooks
            .as_array()
            .map_or(std::slice::from_ref(&self.hooks), Vec::as_slice);
        for more in listed {
            paths.extend(
                more.as_str()
                    .and_then(|path| files::join("", path))
                    .filter(|path| path != HOOKS_FILE),
            );
            let inline = more.get("hooks").unwrap_or(more).as_object();
            let events = inline.into_iter().flat_map(Map::keys);
            hooks
                .commands
                .extend(events.map(|event| Named::find(event, PLUGIN_FILE, files)));
        }
        let mut slip = None;
        for path in &paths {
            let file: HooksFile = read(files, path)?.unwrap_or_default();
            let named = |name: &String| Named::find(name, path, files);
            hooks.modules.extend(file.modules.iter().map(named));
            hooks.commands.extend(file.hooks.keys().map(named));
            let is_slip = |key: &&String| did_you_mean(key, ["modules"]).is_some();
            slip = slip.or(file.others.keys().find(is_slip).map(named));
        }
        match (hooks.modules.is_empty(), slip) {
            (false, _) => Ok(hooks),
            (true, Some(Named { name, file, offset })) => Err(files
                .error(&file, offset, format!("unknown key `{name}`"))
                .with_cure("did you mean `modules`?")),
            (true, None) => Err(FileError::new(
                &files.shown(HOOKS_FILE),
                "this plugin names no module, so it has no mod",
            )
            .with_cure("name one there, as in {\"modules\": [\"./register.ts\"]}")),
        }
    }
}

/// The key that sets an option in a config.
pub fn config_key(name: &str) -> String {
    match Manifest::is_config_key(name) {
        true => format!("{RENAMED}{name}"),
        false => name.to_owned(),
    }
}

impl Setting {
    fn type_name(&self) -> &'static str {
        match self.r#type {
            Type::Boolean => "boolean",
            Type::Number => "number",
            _ if self.multiple => "list of string",
            _ if self.options.is_some() => "choice",
            _ => "string",
        }
    }

    fn declaration(&self) -> Table {
        let name = self.type_name();
        // These stand for "not set", so no grant is made of them.
        let is_value = |default: &&Json| {
            default
                .as_str()
                .is_none_or(|text| !text.is_empty() && !self.multiple)
        };
        let default = self
            .default
            .as_ref()
            .filter(is_value)
            .and_then(|default| Value::try_from(default).ok());
        let optional = if self.required && self.default.is_none() {
            ""
        } else {
            "optional "
        };
        let about = self.description.as_deref().or(self.title.as_deref());
        let keys = [
            ("type", Some(format!("{optional}{name}").into())),
            ("default", default),
            ("description", about.map(Value::from)),
            (
                "choices",
                self.options
                    .clone()
                    .filter(|_| name == "choice")
                    .map(Value::from),
            ),
            (
                "min",
                self.min.filter(|_| name == "number").map(Value::from),
            ),
            (
                "max",
                self.max.filter(|_| name == "number").map(Value::from),
            ),
        ];
        keys.into_iter()
            .filter_map(|(key, value)| Some((key.to_owned(), value?)))
            .collect()
    }
}
