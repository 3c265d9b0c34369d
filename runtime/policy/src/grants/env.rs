//! Environment variables, by name.

use super::{Flaw, Grants, NotGranted, Piece};

/// A variable is a model's key if its name has one of these words, and one of [`SECRETS`].
const PROVIDERS: &[&str] = &[
    "ANTHROPIC",
    "BEDROCK",
    "CEREBRAS",
    "CLAUDE",
    "CODEX",
    "COHERE",
    "DEEPSEEK",
    "FIREWORKS",
    "GEMINI",
    "GROQ",
    "LITELLM",
    "MISTRAL",
    "MODHOST",
    "OLLAMA",
    "OPENAI",
    "OPENROUTER",
    "TOGETHER",
    "XAI",
];
const SECRETS: &[&str] = &["KEY", "APIKEY", "TOKEN", "SECRET", "HEADERS"];

/// A variable that a mod may read.
#[derive(Debug, Clone)]
pub struct GrantedVariable(String);

impl GrantedVariable {
    /// Its name.
    pub fn name(&self) -> &str {
        &self.0
    }
}

impl Grants {
    /// May the mod read this variable? A model's API key can never be granted.
    pub fn variable(&self, name: &str) -> Result<GrantedVariable, NotGranted> {
        let tried = format_args!("reading the variable `{name}`");
        let name = variable(&[Piece::Value(name.to_owned())])
            .map_err(|flaw| NotGranted::ever(tried, flaw.problem))?;
        let line = format_args!("env = [\"{name}\"]");
        self.table
            .require(self.is_open || self.env.contains(&name), tried, line)?;
        Ok(GrantedVariable(name))
    }
}

/// The name of a variable that can be granted.
pub(crate) fn variable(pieces: &[Piece]) -> Result<String, Flaw> {
    let name = Piece::join(pieces);
    if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
        let problem = format!("`{name}` is not a variable's name");
        return Err(Flaw::new(problem, "name each variable in full"));
    }
    let upper = name.to_ascii_uppercase();
    let has = |words: &[&str]| upper.split('_').any(|word| words.contains(&word));
    if has(PROVIDERS) && has(SECRETS) || upper == "GOOGLE_API_KEY" {
        let problem = format!("`{name}` is the key to a model, which no mod may have");
        return Err(Flaw::new(
            problem,
            "give the mod a key of its own, under another name",
        ));
    }
    Ok(name)
}
