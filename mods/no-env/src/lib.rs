//! An example guard: it keeps `.env` files from being read or edited.
//!
//! It goes by the names in a call, so a search through a whole folder still reaches them.

use modhost_sdk::{prelude::*, shell::Command};

const REASON: &str = "That file holds secrets. Use .env.example, or ask the person.";

/// They name a file without showing or changing what is in it.
const HARMLESS: [&str; 5] = ["echo", "ls", "stat", "test", "["];

register!(hooks);

fn hooks(_options: &'static ()) {
    on(ToolCall, Filter::any(), async |_host, call, _next| {
        if call.files.iter().any(|file| is_secret(file)) || call.commands().any(opens_secret) {
            return Ok(deny("env-file", REASON));
        }
        Ok(pass())
    });
}

fn opens_secret(command: Command) -> bool {
    let arguments = command
        .args
        .iter()
        .filter(|_| !HARMLESS.contains(&&*command.program));
    let redirected = command.redirections.iter().map(|one| &one.target);
    arguments
        .chain(redirected)
        .any(|word| is_secret(word.text()))
}

fn is_secret(path: &str) -> bool {
    let name = path
        .rsplit(['/', '\\'])
        .next()
        .unwrap_or(path)
        .to_lowercase();
    match name.strip_prefix(".env") {
        Some(".example" | ".sample" | ".template") | None => false,
        Some(rest) => rest.is_empty() || rest.starts_with(['.', '*']),
    }
}
