//! An example guard: it masks access tokens in what tools return.
//!
//! It is a guard so that, if it fails, the result is withheld and not shown unmasked.

use modhost_sdk::prelude::*;

/// What follows a prefix is no token if it is shorter, as in `sk-learn`.
const SHORTEST: usize = 16;

#[derive(serde::Deserialize)]
struct Options {
    prefixes: Vec<String>,
}

register!(hooks);

fn hooks(options: &'static Options) {
    on(ToolCall, Filter::any(), async |_host, call, next| {
        let outcome = next.run(call).await?;
        let result = outcome.result()?;
        let prefixes = options.prefixes.iter();
        let text = prefixes.fold(result.text.clone(), |text, prefix| mask(&text, prefix));
        if text == result.text {
            return Ok(outcome);
        }
        Ok(answer(ToolResult { text, ..result }))
    });
}

fn mask(text: &str, prefix: &str) -> String {
    let in_token = |letter: char| letter.is_ascii_alphanumeric() || "_-".contains(letter);
    let (mut masked, mut copied) = (String::new(), 0);
    for (start, _) in text.match_indices(prefix) {
        // Some results are JSON, in which a line ends with the letter n.
        let before = &text[..start];
        let follows_escape = ["\\n", "\\r", "\\t"]
            .iter()
            .any(|end| before.ends_with(end));
        if start < copied || before.ends_with(in_token) && !follows_escape {
            continue;
        }
        let secret = start + prefix.len();
        let end = text.len() - text[secret..].trim_start_matches(in_token).len();
        if end - secret >= SHORTEST {
            masked.extend([&text[copied..secret], "[masked]"]);
            copied = end;
        }
    }
    masked + &text[copied..]
}
