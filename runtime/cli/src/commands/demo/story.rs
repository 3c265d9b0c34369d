//! What happens in the demo, in order.

use modhost_tui::{Entry, Part};
use serde_json::{Value, json};

pub const OFF_SCRIPT: &str =
    "The scripted model knows only its script. Send the prompt as it is, or try /mods or /help.";
pub const STRAYED: &str = "Then I will leave it there: I am a script, and have no line for that.";

pub enum Scene {
    Narrate(Entry),
    /// The shop's disk fills up.
    Outage,
    /// A line is added to a mod's options.
    Configure(&'static str, String),
    /// The story waits until the status line says this.
    Status(&'static str),
    Chapter(Chapter),
}

/// A prompt for the person to send, and the model's replies.
pub struct Chapter {
    pub prompt: &'static str,
    pub steps: Vec<Step>,
}

/// One reply. It is given only if what the model was last sent has `expects` in it.
pub struct Step {
    pub expects: &'static str,
    pub words: &'static str,
    pub call: Option<(&'static str, Value)>,
}

fn say(expects: &'static str, words: &'static str) -> Step {
    Step {
        expects,
        words,
        call: None,
    }
}

impl Step {
    fn calls(self, tool: &'static str, input: Value) -> Self {
        Self {
            call: Some((tool, input)),
            ..self
        }
    }

    fn runs(self, command: &str) -> Self {
        self.calls("Bash", json!({ "command": command }))
    }

    fn queries(self, purpose: &str, sql: &str) -> Self {
        self.calls(
            "prod_query",
            json!({"database": "shop", "purpose": purpose, "sql": sql}),
        )
    }
}

fn narrate(title: &str, text: &str) -> Scene {
    Scene::Narrate(Entry::Report(
        format!("Demo: {title}"),
        vec![Part::line(text)],
    ))
}

fn chapter(prompt: &'static str, steps: impl Into<Vec<Step>>) -> Scene {
    Scene::Chapter(Chapter {
        prompt,
        steps: steps.into(),
    })
}

pub fn scenes(url: &str) -> Vec<Scene> {
    let watch = |name| {
        Scene::Configure(
            "prod-radar",
            format!("projects.{name}.health = \"{url}/{name}/health\""),
        )
    };
    vec![
        narrate(
            "a morning at a small shop",
            "The agent and the four mods are real. The model is a script, the repository is thrown away \
             afterwards, and docker, psql and gh are stand-ins. Each prompt is typed for you: press Enter.",
        ),
        Scene::Status("● shop"),
        chapter(
            "Good morning. Who are you?",
            [say(
                "",
                "I am a **scripted model**: every word of mine was written beforehand. The mods that watch me \
             do not know that. `prod-radar` has the shop in the status line, and it is up.",
            )],
        ),
        narrate(
            "an outage",
            "The shop's disk fills up. The radar looks every 90 s, and at once when it reloads, so the demo \
             saves an option: one more project to watch.",
        ),
        Scene::Outage,
        watch("blog"),
        Scene::Status("● blog  ✗ shop"),
        outage(),
        narrate(
            "the recovery",
            "Another saved option makes the radar look again.",
        ),
        watch("api"),
        Scene::Status("● api  ● blog  ● shop"),
        commit(),
        query(),
        narrate(
            "a new rule, with no restart",
            "The demo adds `release` to the shared branches of vps-guard. Your own commands meet the same guards.",
        ),
        Scene::Configure(
            "vps-guard",
            r#"shared_branches = ["main", "release"]"#.to_owned(),
        ),
        chapter("!git push --force origin main:release", []),
        narrate(
            "the end",
            "`modhost` opens this agent with a model of yours. `modhost connect claude` puts the same mods \
             into Claude Code, and `modhost plugin new my-rule` begins one of your own.",
        ),
    ]
}

fn outage() -> Scene {
    chapter(
        "The shop is down. Find out why, and fix it.",
        [
            say("", "").runs("docker logs --tail 1 shop"),
            say(
                "no space left",
                "The disk is full. I will clear out the images.",
            )
            .runs("docker image prune -af"),
            say(
                "Refused by vps-guard",
                "Those are the rollback targets. I will do as the guard suggests.",
            )
            .runs("docker image prune -f"),
            say(
                "reclaimed",
                "That freed **11.2 GB**, and every tagged image is still there.",
            ),
        ],
    )
}

fn commit() -> Scene {
    let edit = json!({
        "file_path": "src/deploy.py",
        "old_string": "    check_health()\n",
        "new_string": "    check_health()\n    run(\"docker image prune -f\")\n",
    });
    chapter(
        "Keep that from happening again, and push it.",
        [
            say("", "").calls("Read", json!({"file_path": "src/deploy.py"})),
            say(
                "check_health",
                "Each deploy leaves an image behind, so each should clear up.",
            )
            .calls("Edit", edit),
            say("Edited", "")
                .runs("git commit -qam 'SHOP-12 Prune dangling images after a deploy'"),
            say(
                "finish-task",
                "`finish-task` reminds me that the wiki and its log belong in this commit.",
            )
            .runs(
                "echo 'Each deploy prunes dangling images.' >> docs/wiki/deploys.md\n\
             echo '- SHOP-12 Prune after a deploy' >> docs/wiki/log.md\n\
             git commit -qa --amend --no-edit",
            ),
            say("", "").runs("git push"),
            say(
                "main -> main",
                "Pushed, with its wiki page. The radar will follow the deploy.",
            ),
        ],
    )
}

fn query() -> Scene {
    chapter(
        "Did any orders fail during the outage?",
        [
            say("", "I will put the failed ones back in the queue.").queries(
                "Retry the failed orders",
                "UPDATE orders SET status = 'new' WHERE status = 'failed'",
            ),
            say(
                "Refused (write)",
                "Production is read-only to me. I will only look.",
            )
            .queries(
                "Find the orders that failed in the outage",
                "SELECT id, email, total FROM orders WHERE status = 'failed'",
            ),
            say(
                "[email]",
                "Two did. The addresses were masked before I saw them.\n\n\
             | Order | Total |\n|---|--:|\n| 1042 | 59.00 |\n| 1043 | 12.50 |\n",
            ),
        ],
    )
}
