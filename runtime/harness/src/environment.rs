//! Environment variables: the process's own, under those that settings give.

use std::{collections::BTreeMap, path::PathBuf, str::FromStr};

use tokio::process::Command;

/// The variables of a session.
pub struct Environment {
    all: BTreeMap<String, String>,
    from_settings: BTreeMap<String, String>,
    /// The names of those that hold a key to a model.
    keys: Vec<String>,
}

impl Environment {
    pub(crate) fn new(from_settings: BTreeMap<String, String>, keys: Vec<String>) -> Self {
        let own = std::env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        });
        Self {
            all: own.chain(from_settings.clone()).collect(),
            from_settings,
            keys,
        }
    }

    /// A variable, unless it is empty.
    pub fn get(&self, name: &str) -> Option<&str> {
        let value = self.all.get(name).map(String::as_str);
        value.filter(|value| !value.is_empty())
    }

    /// A variable that may be given to a hook or a server: any but a key to a model.
    pub(crate) fn shared(&self, name: &str) -> Option<&str> {
        self.get(name)
            .filter(|_| !self.keys.iter().any(|key| key == name))
    }

    /// A variable that holds a number.
    pub fn number<T: FromStr>(&self, name: &str, default: T) -> T {
        let number = self.get(name).and_then(|text| text.parse().ok());
        number.unwrap_or(default)
    }

    /// Where a program is. Relative folders in `PATH` are passed over: they lie in the project.
    pub(crate) fn locate(&self, program: &str) -> Option<PathBuf> {
        let folders = std::env::split_paths(self.get("PATH").unwrap_or_default());
        let usual = ["/usr/bin", "/bin"].map(PathBuf::from);
        let folders = folders.chain(usual).filter(|folder| folder.is_absolute());
        folders
            .map(|folder| folder.join(program))
            .find(|path| path.is_file())
    }

    /// A command with these variables, but no key to a model.
    pub fn command(&self, program: &str) -> Command {
        // Only a program that is given by its path can be started without a fork.
        let located = (!program.contains('/')).then(|| self.locate(program));
        let mut command = Command::new(located.flatten().unwrap_or_else(|| program.into()));
        // Scripts know by this that an agent runs them.
        command.env("CLAUDECODE", "1").envs(&self.from_settings);
        for key in &self.keys {
            command.env_remove(key);
        }
        command
    }
}

/// Fills in each `${name}`, and each `$NAME` too if `bare`. What `value` does not know stays.
pub(crate) fn expand(text: &str, bare: bool, value: impl Fn(&str) -> Option<String>) -> String {
    let mut pieces = text.split('$');
    let mut expanded = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let is_name = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
        let reference = match piece.strip_prefix('{') {
            Some(braced) => braced.split_once('}'),
            None => {
                bare.then(|| piece.split_at(piece.find(|c| !is_name(c)).unwrap_or(piece.len())))
            }
        };
        let named = reference.filter(|(name, _)| !name.is_empty());
        match named.and_then(|(name, rest)| Some((value(name)?, rest))) {
            Some((value, rest)) => expanded.extend([value.as_str(), rest]),
            None => expanded.extend(["$", piece]),
        }
    }
    expanded
}

#[cfg(test)]
mod tests {
    use super::expand;

    #[test]
    fn a_value_is_filled_in_once_and_the_unknown_stays() {
        let value = |name: &str| (name == "A").then(|| "${A}!".to_owned());
        assert_eq!(
            expand("${A} $A ${B} $ ${", false, value),
            "${A}! $A ${B} $ ${"
        );
        assert_eq!(expand("x$A/$AB", true, value), "x${A}!/$AB");
    }
}
