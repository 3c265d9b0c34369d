//! `[models]` and `[providers.NAME]`: where the harness finds its models.

use std::collections::BTreeMap;

use crate::typed::Node;
use crate::{FileError, Request, TomlFile};

/// The keys at the top of a config that are about models.
pub(super) const KEYS: [&str; 2] = ["models", "providers"];

/// What the user's and the managed config say about models. A project's can say nothing, so it
/// cannot send a key, or the person's work, anywhere.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ModelConfig {
    /// Names for models, such as `default` and `sonnet`.
    pub aliases: BTreeMap<String, String>,
    /// Servers, by the name that goes before a model's.
    pub providers: BTreeMap<String, Provider>,
}

/// A server of models.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Provider {
    /// How to talk to it.
    pub api: Api,
    /// Its base URL.
    pub url: String,
    /// The variable that holds its key, if it wants one.
    pub key_env: Option<String>,
}

/// A way of talking to a model.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Api {
    /// Anthropic's Messages API.
    Anthropic,
    /// OpenAI's chat completions.
    OpenAi,
}

impl ModelConfig {
    /// Reads the user's config, and the managed one over it.
    pub fn read(request: &Request) -> Result<Self, FileError> {
        let mut config = Self::default();
        for path in [request.scope.home().config_file(), request.managed_file()] {
            let Some(file) = TomlFile::read_if_present(&path)? else {
                continue;
            };
            let root = file.root()?;
            for alias in root.optional("models", Node::table)?.unwrap_or_default() {
                config
                    .aliases
                    .insert(alias.name.clone(), alias.string()?.to_owned());
            }
            for table in root.optional("providers", Node::table)?.unwrap_or_default() {
                config
                    .providers
                    .insert(table.name.clone(), provider(table)?);
            }
        }
        Ok(config)
    }
}

fn provider(table: &Node) -> Result<Provider, FileError> {
    table.only(&["api", "url", "key_env"])?;
    let apis = [("openai", Api::OpenAi), ("anthropic", Api::Anthropic)];
    let url = table.require("url", "\"http://localhost:8080/v1\"")?;
    Ok(Provider {
        api: table
            .optional("api", |api| api.choice(&apis))?
            .unwrap_or(Api::OpenAi),
        url: url.string()?.to_owned(),
        key_env: table.optional("key_env", Node::string)?.map(str::to_owned),
    })
}
