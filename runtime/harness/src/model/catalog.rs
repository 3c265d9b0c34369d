//! From a name that a person typed to a model on a server.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use modhost_policy::{Api, ModelConfig, Provider};
use parking_lot::Mutex;
use reqwest::{
    Client,
    header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue},
};
use url::Url;

use super::{Model, ModelError, anthropic};
use crate::{Environment, http};

const ALIASES: [(&str, &str); 4] = [
    ("default", "sonnet"),
    ("opus", "claude-opus-5-6"),
    ("sonnet", "claude-sonnet-5-6"),
    ("haiku", "claude-haiku-5-5"),
];
const SMALLEST_WINDOW: usize = 1000;
const ANTHROPIC: &str = "anthropic";
const ANTHROPIC_KEY: &str = "ANTHROPIC_API_KEY";
/// What gateways take in place of the key.
const ANTHROPIC_TOKEN: &str = "ANTHROPIC_AUTH_TOKEN";
/// With one of these, a person's work is not meant for Anthropic's own service.
const CLOUDS: [&str; 3] = [
    "CLAUDE_CODE_USE_BEDROCK",
    "CLAUDE_CODE_USE_VERTEX",
    "CLAUDE_CODE_USE_FOUNDRY",
];
const OPENAI_KEY: &str = "OPENAI_API_KEY";
/// A local server may think this long over a prompt before it says a word.
const LONGEST_SILENCE: Duration = Duration::from_secs(600);

/// Every model that can be named. No connection is made, and no certificate read, until one is.
pub struct Models {
    config: ModelConfig,
    environment: Arc<Environment>,
    tuning: Tuning,
    servers: Mutex<BTreeMap<String, Arc<Server>>>,
}

pub(super) struct Server {
    pub api: Api,
    pub url: Url,
    /// It sends the key, and follows no redirect.
    pub client: Client,
    pub key_variable: String,
    pub tuning: Tuning,
}

#[derive(Clone, Copy)]
pub(super) struct Tuning {
    pub output_tokens: u32,
    pub retries: u32,
    pub may_think: bool,
}

impl Models {
    pub(crate) fn new(config: ModelConfig, environment: Arc<Environment>, may_think: bool) -> Self {
        let tuning = Tuning {
            output_tokens: environment.number("CLAUDE_CODE_MAX_OUTPUT_TOKENS", 32_000),
            retries: environment.number("CLAUDE_CODE_MAX_RETRIES", 6),
            may_think,
        };
        Self {
            config,
            environment,
            tuning,
            servers: Mutex::default(),
        }
    }

    /// The variables that hold a key to a model.
    pub(crate) fn key_variables(config: &ModelConfig) -> Vec<String> {
        let usual = [
            ANTHROPIC_KEY,
            ANTHROPIC_TOKEN,
            OPENAI_KEY,
            "CLAUDE_CODE_OAUTH_TOKEN",
        ];
        let named = config
            .providers
            .values()
            .filter_map(|provider| provider.key_env.clone());
        named.chain(usual.map(str::to_owned)).collect()
    }

    /// The model for an alias, `PROVIDER/MODEL`, or one of Anthropic's names.
    pub fn get(&self, name: &str) -> Result<Model, ModelError> {
        let name = self.resolve(name);
        let (provider, name) = name.split_once('/').unwrap_or((ANTHROPIC, &name));
        let mut servers = self.servers.lock();
        if !servers.contains_key(provider) {
            servers.insert(provider.to_owned(), Arc::new(self.server(provider)?));
        }
        Ok(Model {
            name: name.to_owned(),
            server: Arc::clone(&servers[provider]),
        })
    }

    /// The name of the model for small jobs beside `main`. It is `haiku`, unless that would send a
    /// person's work to a provider that they did not choose.
    pub fn fast<'a>(&self, main: &'a str) -> &'a str {
        if self.suits("haiku", main) {
            "haiku"
        } else {
            main
        }
    }

    /// Whether a name that a file or a model gave can be used beside `main`. Those of Claude models
    /// cannot when the person works with another, unless they made it an alias.
    pub(crate) fn suits(&self, name: &str, main: &str) -> bool {
        name != "inherit"
            && (name.contains('/')
                || self.config.aliases.contains_key(name)
                || self.resolve(main).starts_with("claude-"))
    }

    /// How many tokens a model takes in all.
    pub fn window(&self, name: &str) -> usize {
        let usual = anthropic::window(&self.resolve(name));
        let usual = if name.ends_with("[1m]") {
            anthropic::LONG_WINDOW
        } else {
            usual
        };
        let window = self
            .environment
            .number("CLAUDE_CODE_MAX_CONTEXT_TOKENS", usual);
        window.max(SMALLEST_WINDOW)
    }

    /// What an alias stands for. One alias may name another.
    pub fn resolve(&self, name: &str) -> String {
        let once = |name: &str| {
            let variable = format!("ANTHROPIC_DEFAULT_{}_MODEL", name.to_uppercase());
            let built_in = || {
                let (_, model) = ALIASES.iter().find(|(alias, _)| *alias == name)?;
                Some(self.environment.get(&variable).unwrap_or(model))
            };
            let configured = self.config.aliases.get(name).map(String::as_str);
            configured.or_else(built_in).map(str::to_owned)
        };
        // Claude Code's settings ask for the long context so, and today's models always have it.
        let name = name.trim_end_matches("[1m]").to_owned();
        let steps = std::iter::successors(Some(name), |name| once(name));
        steps.take(8).last().unwrap_or_default()
    }

    fn provider(&self, name: &str) -> Result<Provider, ModelError> {
        if let Some(provider) = self.config.providers.get(name) {
            return Ok(provider.clone());
        }
        let is_set = |variable| self.environment.get(variable).is_some();
        let (api, url_variable, usual_url, key) = match name {
            ANTHROPIC => {
                let is_on = |cloud: &&str| {
                    self.environment
                        .get(cloud)
                        .is_some_and(|set| !matches!(set, "0" | "false"))
                };
                if let Some(cloud) = CLOUDS.into_iter().find(is_on) {
                    return Err(ModelError::Misconfigured(format!(
                        "{cloud} is set, and modhost cannot reach that cloud. To use Anthropic's API or a \
                         gateway instead, unset it, or add [providers.anthropic] to modhost's config"
                    )));
                }
                let key = if is_set(ANTHROPIC_TOKEN) {
                    ANTHROPIC_TOKEN
                } else {
                    ANTHROPIC_KEY
                };
                (
                    Api::Anthropic,
                    "ANTHROPIC_BASE_URL",
                    "https://api.anthropic.com",
                    key,
                )
            }
            "openai" => (
                Api::OpenAi,
                "OPENAI_BASE_URL",
                "https://api.openai.com/v1",
                OPENAI_KEY,
            ),
            _ => {
                return Err(ModelError::Misconfigured(format!(
                    "there is no provider `{name}`; add [providers.{name}] to modhost's config, \
                     or put `openai/` or `anthropic/` before the model's name"
                )));
            }
        };
        if !is_set(url_variable) && !is_set(key) {
            return Err(ModelError::Unconfigured);
        }
        Ok(Provider {
            api,
            url: self
                .environment
                .get(url_variable)
                .unwrap_or(usual_url)
                .to_owned(),
            key_env: Some(key.to_owned()),
        })
    }

    fn server(&self, name: &str) -> Result<Server, ModelError> {
        let provider = self.provider(name)?;
        let path = match provider.api {
            Api::Anthropic => "v1/messages",
            Api::OpenAi => "chat/completions",
        };
        let wrong = |why| ModelError::Misconfigured(format!("the provider `{name}`: {why}"));
        let url = format!("{}/{path}", provider.url.trim_end_matches('/'));
        let url = http::parse(&url).map_err(wrong)?;
        let mut headers = self.headers(&provider).map_err(wrong)?;
        if name == ANTHROPIC && !self.config.providers.contains_key(name) {
            self.add_gateway_headers(&mut headers).map_err(wrong)?;
        }
        let client = http::client(&url, |client| {
            client
                .default_headers(headers)
                .read_timeout(LONGEST_SILENCE)
        });
        Ok(Server {
            api: provider.api,
            client: client.map_err(wrong)?,
            url,
            key_variable: (provider.key_env).unwrap_or_else(|| format!("providers.{name}.key_env")),
            tuning: self.tuning,
        })
    }

    /// `ANTHROPIC_CUSTOM_HEADERS` has a `Name: value` on each line.
    fn add_gateway_headers(&self, headers: &mut HeaderMap) -> Result<(), String> {
        const VARIABLE: &str = "ANTHROPIC_CUSTOM_HEADERS";
        let parse = |line: &str| {
            let (name, value) = line.split_once(':')?;
            Some((
                HeaderName::try_from(name.trim()).ok()?,
                HeaderValue::try_from(value.trim()).ok()?,
            ))
        };
        let lines = self.environment.get(VARIABLE).unwrap_or_default().lines();
        for line in lines.filter(|line| !line.trim().is_empty()) {
            let (name, value) =
                parse(line).ok_or(format!("each line of {VARIABLE} must be `Name: value`"))?;
            headers.insert(name, value);
        }
        Ok(())
    }

    fn headers(&self, provider: &Provider) -> Result<HeaderMap, String> {
        let mut headers = HeaderMap::new();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        if provider.api == Api::Anthropic {
            headers.insert("anthropic-version", HeaderValue::from_static("2023-06-01"));
        }
        if let Some(variable) = &provider.key_env
            && let Some(key) = self.environment.get(variable).map(str::trim)
        {
            let (name, value) = if provider.api == Api::Anthropic && variable != ANTHROPIC_TOKEN {
                ("x-api-key", key.to_owned())
            } else {
                ("authorization", format!("Bearer {key}"))
            };
            let mut value = HeaderValue::try_from(value)
                .map_err(|_| format!("{variable} holds a character that no key has"))?;
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        Ok(headers)
    }
}
