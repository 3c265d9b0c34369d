//! TOML values that remember where they were typed, for files whose shape is not known until run time.

use toml::de::DeValue;

use super::{FileError, TomlFile, suggest};

/// Keys are looked up one by one.
const MOST_KEYS: usize = 1000;

/// A value, the key that it was given under, and its place. Each node knows its own file, so tables
/// of several files can be merged and still be blamed rightly.
#[derive(Debug, Clone)]
pub(crate) struct Node {
    pub name: String,
    pub value: Value,
    file: TomlFile,
    offset: usize,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Value {
    String(String),
    Integer(i64),
    Number(f64),
    Boolean(bool),
    Date,
    List(Vec<Node>),
    /// In the order of the file.
    Table(Vec<Node>),
}

/// Nodes are equal wherever they were typed.
impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && self.value == other.value
    }
}

impl Node {
    pub(super) fn new(
        file: &TomlFile,
        name: &str,
        offset: usize,
        value: DeValue<'_>,
    ) -> Result<Self, FileError> {
        let too_large = || file.error(offset..offset, format!("`{name}` is too large a number"));
        let value = match value {
            DeValue::String(text) => Value::String(text.into_owned()),
            DeValue::Integer(digits) => Value::Integer(
                i64::from_str_radix(digits.as_str(), digits.radix()).map_err(|_| too_large())?,
            ),
            DeValue::Float(digits) => {
                Value::Number(digits.as_str().parse().map_err(|_| too_large())?)
            }
            DeValue::Boolean(flag) => Value::Boolean(flag),
            DeValue::Datetime(_) => Value::Date,
            DeValue::Array(items) => Value::List(
                items
                    .into_iter()
                    .map(|item| Self::new(file, name, item.span().start, item.into_inner()))
                    .collect::<Result<_, _>>()?,
            ),
            DeValue::Table(table) if table.len() > MOST_KEYS => {
                let problem = format!("a table can have at most {MOST_KEYS} keys");
                return Err(file.error(offset..offset, problem));
            }
            DeValue::Table(table) => {
                let mut fields = table
                    .into_iter()
                    .map(|(key, value)| {
                        Self::new(file, key.get_ref(), key.span().start, value.into_inner())
                    })
                    .collect::<Result<Vec<_>, _>>()?;
                fields.sort_by_key(|field| field.offset);
                Value::Table(fields)
            }
        };
        Ok(Self {
            name: name.to_owned(),
            value,
            file: file.clone(),
            offset,
        })
    }

    /// An empty table at the same place.
    pub fn emptied(&self) -> Self {
        Self {
            name: self.name.clone(),
            value: Value::Table(Vec::new()),
            file: self.file.clone(),
            offset: self.offset,
        }
    }

    /// A table at the same place, under this name and with these fields.
    pub fn with_fields(&self, name: &str, fields: impl IntoIterator<Item = Self>) -> Self {
        Self {
            name: name.to_owned(),
            value: Value::Table(fields.into_iter().collect()),
            ..self.emptied()
        }
    }

    /// This table without these keys.
    pub fn without(&self, keys: &[&str]) -> Result<Self, FileError> {
        let fields = self.table()?.iter();
        let kept = fields.filter(|field| !keys.contains(&field.name.as_str()));
        Ok(self.with_fields(&self.name, kept.cloned()))
    }

    /// Lays this over `weaker`: tables merge key by key, and any other value replaces the weaker
    /// one whole. The values that are replaced by different ones are added to `lost`.
    pub fn over(&self, weaker: &Self, lost: &mut Vec<Self>) -> Self {
        let (Value::Table(strong), Value::Table(weak)) = (&self.value, &weaker.value) else {
            lost.extend((self != weaker).then(|| weaker.clone()));
            return self.clone();
        };
        let merge = |field: &Self| match self.get(&field.name) {
            Some(stronger) => stronger.over(field, lost),
            None => field.clone(),
        };
        let added = strong
            .iter()
            .filter(|field| weaker.get(&field.name).is_none());
        let value = Value::Table(weak.iter().map(merge).chain(added.cloned()).collect());
        Self {
            value,
            ..self.emptied()
        }
    }

    /// This table as the text of a file.
    pub fn to_toml(&self) -> String {
        let value = self.plain();
        value
            .as_table()
            .map(ToString::to_string)
            .unwrap_or_default()
    }

    fn plain(&self) -> toml::Value {
        match &self.value {
            Value::String(text) => text.as_str().into(),
            Value::Integer(number) => (*number).into(),
            Value::Number(number) => (*number).into(),
            Value::Boolean(flag) => (*flag).into(),
            // No key of ours takes one.
            Value::Date => "date".into(),
            Value::List(items) => toml::Value::Array(items.iter().map(Self::plain).collect()),
            Value::Table(fields) => {
                let field = |field: &Self| (field.name.clone(), field.plain());
                toml::Value::Table(fields.iter().map(field).collect())
            }
        }
    }

    /// The file and the line, as `FILE:LINE`.
    pub fn place(&self) -> String {
        let line = self.error("").line().unwrap_or(1);
        format!("{}:{line}", self.file.path().display())
    }

    pub fn error(&self, problem: impl Into<String>) -> FileError {
        self.file.error(self.offset..self.offset, problem)
    }

    /// The error for a value that is not `wanted`, such as "a list"; `example` is one that is.
    pub fn mismatch(&self, wanted: &str, example: &str) -> FileError {
        let found = match self.value {
            Value::String(_) => "a string",
            Value::Integer(_) => "an integer",
            Value::Number(_) => "a decimal number",
            Value::Boolean(_) => "a boolean",
            Value::Date => "a date",
            Value::List(_) => "a list",
            Value::Table(_) => "a table",
        };
        self.error(format!("`{}` needs {wanted} here, not {found}", self.name))
            .with_cure(format!("write it like {example}"))
    }

    pub fn string(&self) -> Result<&str, FileError> {
        match &self.value {
            Value::String(text) => Ok(text),
            _ => Err(self.mismatch("a string", "\"text\", in quotes")),
        }
    }

    pub fn integer(&self) -> Result<i64, FileError> {
        match self.value {
            Value::Integer(number) => Ok(number),
            _ => Err(self.mismatch("an integer", "10, without quotes")),
        }
    }

    pub fn number(&self) -> Result<f64, FileError> {
        match self.value {
            Value::Integer(number) => Ok(number as f64),
            Value::Number(number) if number.is_finite() => Ok(number),
            _ => Err(self.mismatch("a finite number", "1.5, without quotes")),
        }
    }

    pub fn boolean(&self) -> Result<bool, FileError> {
        match self.value {
            Value::Boolean(flag) => Ok(flag),
            _ => Err(self.mismatch("a boolean", "true or false, without quotes")),
        }
    }

    pub fn list(&self) -> Result<&[Node], FileError> {
        match &self.value {
            Value::List(items) => Ok(items),
            _ => Err(self.mismatch("a list", "[…, …], in square brackets")),
        }
    }

    pub fn table(&self) -> Result<&[Node], FileError> {
        match &self.value {
            Value::Table(fields) => Ok(fields),
            _ => Err(self.mismatch("a table", "{ key = value }")),
        }
    }

    /// The value that goes with this string among `choices`.
    pub fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T, FileError> {
        let typed = self.string()?;
        let found = choices.iter().find(|(name, _)| *name == typed);
        found.map(|(_, value)| *value).ok_or_else(|| {
            self.error(format!("`{}` cannot be `{typed}`", self.name))
                .with_cure(suggest(typed, choices.iter().map(|(name, _)| *name)))
        })
    }

    /// Checks that this is a table with no key but the known ones.
    pub fn only(&self, known: &[&str]) -> Result<(), FileError> {
        let mut fields = self.table()?.iter();
        match fields.find(|field| !known.contains(&field.name.as_str())) {
            Some(field) => Err(field
                .error(format!("unknown key `{}`", field.name))
                .with_cure(suggest(&field.name, known.iter().copied()))),
            None => Ok(()),
        }
    }

    /// A table's field, or a list's item by its index.
    pub fn get(&self, key: &str) -> Option<&Node> {
        match &self.value {
            Value::Table(fields) => fields.iter().find(|field| field.name == key),
            Value::List(items) => items.get(key.parse::<usize>().ok()?),
            _ => None,
        }
    }

    pub fn require(&self, key: &str, example: &str) -> Result<&Node, FileError> {
        self.get(key).ok_or_else(|| {
            self.error(format!("`{key}` is missing"))
                .with_cure(format!("add `{key} = {example}`"))
        })
    }

    /// Reads a field that need not be there.
    pub fn optional<'a, T>(
        &'a self,
        key: &str,
        read: impl FnOnce(&'a Node) -> Result<T, FileError>,
    ) -> Result<Option<T>, FileError> {
        self.get(key).map(read).transpose()
    }

    /// Reads each item of a list that need not be there.
    pub fn each<'a, T>(
        &'a self,
        key: &str,
        read: impl FnMut(&'a Node) -> Result<T, FileError>,
    ) -> Result<Vec<T>, FileError> {
        let items = self.optional(key, Node::list)?.unwrap_or_default();
        items.iter().map(read).collect()
    }
}
