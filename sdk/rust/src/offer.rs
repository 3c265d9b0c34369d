//! What a mod offers: tools for the model, and commands for the person.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::{
    Error, Host, Result,
    export::{Handler, fail_registration},
    wit::{self, hooks},
};

/// Offers the model a tool. Needs its name under `tools` in the manifest.
///
/// The input type gives the tool's JSON Schema, with its doc comments as descriptions, and the
/// host checks each input against it. An error is the tool's error, for the model to read.
///
/// ```no_run
/// # use modhost_sdk::prelude::*;
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct Count {
///     /// The text whose words to count.
///     text: String,
/// }
///
/// tool("count_words", "Counts the words in a text.", async |_host, input: Count| {
///     Ok(input.text.split_whitespace().count().to_string())
/// });
/// ```
pub fn tool<I: DeserializeOwned + JsonSchema>(
    name: &str,
    description: &str,
    run: impl AsyncFn(Host, I) -> Result<String> + 'static,
) {
    let schema = schemars::schema_for!(I).to_value().to_string();
    if let Err(error) = wit::tool::register(name, description, &schema, answering(run).0) {
        fail_registration(Error::from_host(error));
    }
}

/// Offers the person `/name`. Needs its name under `commands` in the manifest.
///
/// ```no_run
/// # use modhost_sdk::prelude::*;
/// command("shout", "Says it louder.", async |_host, words| Ok(words.to_uppercase()));
/// ```
pub fn command(
    name: &str,
    description: &str,
    run: impl AsyncFn(Host, String) -> Result<String> + 'static,
) {
    if let Err(error) = wit::command::register(name, description, answering(run).0) {
        fail_registration(Error::from_host(error));
    }
}

fn answering<I: DeserializeOwned>(
    run: impl AsyncFn(Host, I) -> Result<String> + 'static,
) -> Handler {
    Handler::add(async move |host, delivery| {
        let text = run(host, serde_json::from_str(&delivery.input)?).await?;
        Ok(hooks::Outcome {
            decision: hooks::Decision::Answer(serde_json::to_string(&text)?),
            context: Vec::new(),
        })
    })
}
