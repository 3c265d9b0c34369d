//! `[options]`: the types that a manifest declares, and the check of a config's values against them.

use serde_json::{Map, Value as Json};

use super::CONFIG_KEYS;
use crate::FileError;
use crate::typed::{Node, Value, suggest};

const TYPES: [&str; 6] = ["string", "integer", "number", "boolean", "choice", "table"];
const MOST_NESTING: usize = 8;

/// The type of a value.
#[derive(Debug)]
pub(super) enum Schema {
    String,
    Boolean,
    Integer(Range),
    Number(Range),
    Choice(Vec<String>),
    List(Box<Schema>),
    Map(Box<Schema>),
    Table(Vec<Field>),
}

#[derive(Debug)]
pub(super) struct Range {
    min: Option<f64>,
    max: Option<f64>,
}

#[derive(Debug)]
pub(super) struct Field {
    name: String,
    schema: Schema,
    description: Option<String>,
    optional: bool,
    default: Option<Json>,
}

impl Schema {
    /// Reads a manifest's `[options]`.
    pub fn declare(options: &Node) -> Result<Self, FileError> {
        if let Some(taken) = CONFIG_KEYS.iter().find_map(|key| options.get(key)) {
            let problem = format!("`{}` is one of the config's own keys", taken.name);
            return Err(taken.error(problem).with_cure("rename this option"));
        }
        Self::table(options)
    }

    fn table(fields: &Node) -> Result<Self, FileError> {
        let fields = fields.table()?.iter().map(Field::declare);
        Ok(Self::Table(fields.collect::<Result<_, _>>()?))
    }

    /// Reads a type such as `list of map of integer`. The declaration's other keys describe the
    /// innermost type.
    fn named(words: &[&str], typed: &Node, declaration: &Node) -> Result<Self, FileError> {
        let inner = |words| Self::named(words, typed, declaration).map(Box::new);
        let range = || -> Result<_, FileError> {
            Ok(Range {
                min: declaration.optional("min", Node::number)?,
                max: declaration.optional("max", Node::number)?,
            })
        };
        let (schema, keys): (_, &[&str]) = match words {
            _ if words.len() > 2 * MOST_NESTING => return Err(typed.error("this nests too deeply")),
            ["list", "of", rest @ ..] => return Ok(Self::List(inner(rest)?)),
            ["map", "of", rest @ ..] => return Ok(Self::Map(inner(rest)?)),
            ["string"] => (Self::String, &[]),
            ["boolean"] => (Self::Boolean, &[]),
            ["integer"] => (Self::Integer(range()?), &["min", "max"]),
            ["number"] => (Self::Number(range()?), &["min", "max"]),
            ["choice"] => {
                declaration.require("choices", "[\"one\", \"other\"]")?;
                let choices = declaration.each("choices", |node| Ok(node.string()?.to_owned()))?;
                (Self::Choice(choices), &["choices"])
            }
            ["table"] => {
                let fields = declaration.require("fields", "{ name = \"string\" }")?;
                (Self::table(fields)?, &["fields"])
            }
            _ => {
                let name = words.join(" ");
                let known = TYPES.into_iter().chain(["list of …", "map of …"]);
                let error = typed.error(format!("unknown type `{name}`"));
                return Err(error.with_cure(suggest(&name, known)));
            }
        };
        let others = ["min", "max", "choices", "fields"].into_iter();
        let mut misplaced = others.filter(|key| !keys.contains(key));
        match misplaced.find_map(|key| declaration.get(key)) {
            Some(node) => Err(node
                .error(format!("a {} has no `{}`", words.join(" "), node.name))
                .with_cure("remove it, or change the type")),
            None => Ok(schema),
        }
    }

    /// Checks a value, and fills in the defaults within it.
    pub fn check(&self, node: &Node) -> Result<Json, FileError> {
        Ok(match self {
            Self::String => node.string()?.into(),
            Self::Boolean => node.boolean()?.into(),
            Self::Integer(range) => range.check(node.integer()?, node)?.into(),
            Self::Number(range) => range.check(node.number()?, node)?.into(),
            Self::Choice(choices) => {
                let choices: Vec<_> = choices.iter().map(|c| (c.as_str(), c.as_str())).collect();
                node.choice(&choices)?.into()
            }
            Self::List(item) => {
                let items = node.list()?.iter().map(|node| item.check(node));
                Json::Array(items.collect::<Result<_, _>>()?)
            }
            Self::Map(item) => {
                let entry = |node: &Node| Ok((node.name.clone(), item.check(node)?));
                let entries = node.table()?.iter().map(entry);
                Json::Object(entries.collect::<Result<_, FileError>>()?)
            }
            Self::Table(fields) => {
                let names: Vec<_> = fields.iter().map(|field| field.name.as_str()).collect();
                node.only(&names)?;
                let mut object = Map::new();
                for field in fields {
                    object.extend(field.value_in(node)?.map(|v| (field.name.clone(), v)));
                }
                Json::Object(object)
            }
        })
    }

    /// A config's line for each value that must be set, with the value left to fill in.
    pub fn required(&self, prefix: &str) -> Vec<String> {
        let Self::Table(fields) = self else {
            return Vec::new();
        };
        let lines = |field: &Field| {
            let key = format!("{prefix}{}", field.name);
            let value = match field.schema {
                Self::Table(_) | Self::List(_) | Self::Map(_) => {
                    return field.schema.required(&format!("{key}."));
                }
                Self::String | Self::Choice(_) => "\"…\"",
                Self::Boolean | Self::Integer(_) | Self::Number(_) => "…",
            };
            let about = field.description.as_ref().map(|text| format!("  # {text}"));
            vec![format!("{key} = {value}{}", about.unwrap_or_default())]
        };
        let is_required = |field: &&Field| !field.optional && field.default.is_none();
        fields.iter().filter(is_required).flat_map(lines).collect()
    }

    /// Checks that a placeholder's path leads to single values; the error is a problem and its cure.
    pub fn check_path(&self, path: &[String]) -> Result<(), (String, String)> {
        let fail = |problem: &str, cure: &str| Err((problem.to_owned(), cure.to_owned()));
        match (self, path) {
            (Self::List(item) | Self::Map(item), [step, rest @ ..]) if step == "*" => {
                item.check_path(rest)
            }
            (Self::List(_) | Self::Map(_), _) => fail(
                "stops at a list or a map, or picks from one",
                "take each entry with `.*`",
            ),
            (Self::Table(_), []) => fail("is a whole table", "name one of its fields"),
            (Self::Table(fields), [step, rest @ ..]) => {
                match fields.iter().find(|field| field.name == *step) {
                    Some(field) => field.schema.check_path(rest),
                    None if fields.is_empty() => {
                        fail("names an unknown option", "declare it under [options]")
                    }
                    None => fail(
                        &format!("names the unknown option `{step}`"),
                        &suggest(step, fields.iter().map(|field| field.name.as_str())),
                    ),
                }
            }
            (_, []) => Ok(()),
            (_, [step, ..]) => fail("goes past a single value", &format!("remove `.{step}`")),
        }
    }
}

impl Range {
    fn check<T>(&self, value: T, node: &Node) -> Result<T, FileError> {
        let number = node.number()?;
        let (problem, cure) = match (self.min, self.max) {
            (Some(min), _) if number < min => ("small", format!("use {min} or more")),
            (_, Some(max)) if number > max => ("large", format!("use {max} or less")),
            _ => return Ok(value),
        };
        let problem = format!("`{}` is too {problem}", node.name);
        Err(node.error(problem).with_cure(cure))
    }
}

impl Field {
    /// Reads `name = "TYPE"` or `name = { type = "TYPE", … }`.
    fn declare(node: &Node) -> Result<Self, FileError> {
        let is_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
        if node.name.is_empty() || !node.name.chars().all(is_name) {
            let error = node.error(format!("`{}` is not an option's name", node.name));
            return Err(error.with_cure("use letters, digits, `_` and `-`"));
        }
        let typed = match node.value {
            Value::String(_) => node,
            Value::Table(_) => {
                let keys = "type default description min max choices fields";
                node.only(&keys.split(' ').collect::<Vec<_>>())?;
                node.require("type", "\"string\"")?
            }
            _ => return Err(node.mismatch("a type", "{ type = \"integer\", default = 10 }")),
        };
        let words: Vec<&str> = typed.string()?.split_whitespace().collect();
        let required = words.strip_prefix(&["optional"]);
        let schema = Schema::named(required.unwrap_or(&words), typed, node)?;
        let description = node.optional("description", Node::string)?;
        Ok(Self {
            name: node.name.clone(),
            description: description.map(str::to_owned),
            optional: required.is_some(),
            default: node.optional("default", |default| schema.check(default))?,
            schema,
        })
    }

    fn value_in(&self, table: &Node) -> Result<Option<Json>, FileError> {
        if let Some(node) = table.get(&self.name) {
            return self.schema.check(node).map(Some);
        }
        if self.default.is_some() || self.optional {
            return Ok(self.default.clone());
        }
        match self.schema {
            Schema::List(_) => Ok(Some(Json::Array(Vec::new()))),
            Schema::Map(_) => Ok(Some(Json::Object(Map::new()))),
            Schema::Table(_) => {
                let mut empty = table.emptied();
                empty.name.clone_from(&self.name);
                self.schema.check(&empty).map(Some)
            }
            _ => {
                let within = match table.name.as_str() {
                    "" => "the mod's table in the config".to_owned(),
                    name => format!("`{name}`"),
                };
                let about = self.description.as_ref().map(|text| format!(" ({text})"));
                let (name, about) = (&self.name, about.unwrap_or_default());
                Err(table
                    .error(format!(
                        "the option `{name}` is not set, and has no default"
                    ))
                    .with_cure(format!("add `{name} = …` to {within}{about}")))
            }
        }
    }
}
