//! One headless run of the agent against a scripted model.

use serde_json::{Value, json};

use super::{Model, Ran, Run, Scratch};

pub struct Played {
    pub ran: Ran,
    pub model: Model,
}

impl Scratch {
    /// Writes the user's own settings, which need no trust.
    pub fn settings(&self, settings: Value) {
        self.write(
            self.home.join(".claude/settings.json"),
            settings.to_string(),
        );
    }

    /// Configures the two bundled mods that are off until then.
    pub fn with_four_mods(&self, health_url: &str) {
        let config = format!(
            "[mods.prod-radar]\nprojects.shop.health = '{health_url}'\n\
             [mods.prod-query.databases.shop]\nuser = 'postgres'\ndatabase = 'shop'\n"
        );
        self.write(self.modhost_home.join("config.toml"), config);
    }

    /// Runs the agent, which must succeed.
    pub async fn play(&self, flags: &[&str], replies: impl Into<Vec<Value>>) -> Played {
        self.play_with(flags, Model::start(replies.into()).await)
    }

    #[track_caller]
    pub fn play_with(&self, flags: &[&str], model: Model) -> Played {
        let ran = self
            .agent(&model.server.url, &["Begin."])
            .args(flags)
            .run()
            .exits(0);
        Played { ran, model }
    }
}

impl Model {
    /// The words of each tool's result, with `! ` before an error's.
    pub fn results(&self) -> Vec<String> {
        self.tool_results().iter().map(Self::words_of).collect()
    }

    pub fn words_of(result: &Value) -> String {
        let mark = if result["is_error"] == true { "! " } else { "" };
        format!("{mark}{}", result["content"][0]["text"].as_str().unwrap())
    }

    /// All that the last request's user side says, as JSON.
    pub fn told(&self) -> String {
        let mut messages = self.requests().pop().unwrap()["messages"].take();
        messages
            .as_array_mut()
            .unwrap()
            .retain(|message| message["role"] == "user");
        messages.to_string()
    }
}

/// A scripted call of Bash.
pub fn bash(command: &str) -> Value {
    json!({"Bash": {"command": command}})
}
