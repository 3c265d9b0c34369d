//! The check that a query is one plain read.
//!
//! It works on tokens, so a word in a literal, a comment or a column's name is no alarm. It is not a
//! parser: a query that passes may still be wrong, and the server has checks of its own.

mod names;
mod scope;
mod statement;
#[cfg(test)]
mod tests;
mod tokens;

use modhost_sdk::Plain;
pub use names::Names;

use crate::refusal::Refusal;

const LONGEST_KIB: usize = 32;

/// A query that has passed. Its text is both what the person sees and what runs.
#[derive(Debug)]
pub struct Query {
    text: String,
    names: Names,
}

impl Query {
    pub fn check(sql: &str) -> Result<Self, Refusal> {
        if sql.len() > LONGEST_KIB << 10 {
            return Err(Refusal::TooLong(LONGEST_KIB));
        }
        let text = sql.trim_start_matches('\u{feff}').trim_ascii();
        let text = text.replace("\r\n", "\n");
        if let Some(character) = text.chars().find(|character| is_invisible(*character)) {
            return Err(Refusal::Invisible(character.into()));
        }
        let tokens = tokens::read(&text)?;
        statement::check(&tokens)?;
        let names = Names::check(&tokens)?;
        Ok(Self { text, names })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn names(&self) -> &Names {
        &self.names
    }
}

/// Whether the host would change it in a question, or a terminal draw nothing for it. The joiners
/// U+200C and U+200D pass, because Persian and emoji need them.
fn is_invisible(character: char) -> bool {
    let has_no_width = matches!(
        character,
        '\u{ad}' | '\u{180e}' | '\u{200b}' | '\u{2060}'..='\u{206f}' | '\u{feff}' | '\u{e0000}'..='\u{e0fff}'
    );
    let is_changed = || !Plain::new(&character.to_string()).chars().eq([character]);
    !matches!(character, ' '..='~') && (has_no_width || is_changed())
}
