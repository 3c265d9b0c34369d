//! What the Markdown of instructions means to the harness: comments to drop, and `@path` imports.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd, TextMergeWithOffset};

/// The body of a file of instructions, taken apart.
#[derive(Debug, Default, PartialEq, Eq)]
pub(in crate::context) struct Markup {
    /// Without its block comments.
    pub text: String,
    /// What follows each `@` outside code, with where it stood in the body.
    pub mentions: Vec<(usize, String)>,
}

impl Markup {
    pub fn of(body: &str) -> Self {
        let mut markup = Self::default();
        if !body.contains('@') && !body.contains("<!--") {
            body.clone_into(&mut markup.text);
            return markup;
        }
        let events = Parser::new_ext(body, Options::ENABLE_TABLES).into_offset_iter();
        let (mut depth, mut is_code, mut copied) = (0_usize, false, 0);
        for (event, range) in TextMergeWithOffset::new(events) {
            match event {
                Event::Start(tag) => {
                    is_code = matches!(tag, Tag::CodeBlock(_));
                    if tag == Tag::HtmlBlock && depth == 0 {
                        markup.drop_comments(body, range, &mut copied);
                    }
                    depth += 1;
                }
                Event::End(tag) => {
                    is_code &= tag != TagEnd::CodeBlock;
                    depth -= 1;
                }
                Event::Text(_) if !is_code => markup.find_mentions(body, range),
                _ => {}
            }
        }
        markup.text.push_str(&body[copied..]);
        markup
    }

    /// Takes a block of HTML. What shares a line with a comment stays, and so does one that never ends.
    fn drop_comments(&mut self, body: &str, block: Range<usize>, copied: &mut usize) {
        if !body[block.clone()].trim_start().starts_with("<!--") {
            return;
        }
        let find = |mark, from: usize| Some(from + body[from..block.end].find(mark)?);
        let mut at = block.start;
        while let Some(start) = find("<!--", at) {
            let Some(end) = find("-->", start + "<!".len()) else {
                return;
            };
            self.find_mentions(body, at..start);
            self.text.push_str(&body[*copied..start]);
            at = end + "-->".len();
            *copied = at;
        }
        self.find_mentions(body, at..block.end);
    }

    fn find_mentions(&mut self, body: &str, prose: Range<usize>) {
        for (at, _) in body[prose.clone()].match_indices('@') {
            let at = prose.start + at;
            let begins_word = match at == prose.start {
                true => !body[..at].ends_with('\\'),
                false => body[..at].ends_with(char::is_whitespace),
            };
            if begins_word && let Some(path) = path_at(&body[at + 1..prose.end]) {
                self.mentions.push((at, path));
            }
        }
    }
}

/// The word that a text begins with, up to any `#section`. A space in it is written `\ `.
fn path_at(text: &str) -> Option<String> {
    let mut before = ' ';
    let end = text.find(|letter: char| {
        let is_escaped = std::mem::replace(&mut before, letter) == '\\';
        letter == '#' || letter.is_whitespace() && !(is_escaped && letter == ' ')
    });
    let path = &text[..end.unwrap_or(text.len())];
    (!path.is_empty()).then(|| path.replace("\\ ", " ").replace("\\_", "_"))
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn an_import_begins_a_word_of_prose() {
        let body = "@a_b_c.md **@b.md#top** me@no.md `@no.md` \\@no.md @c\\ d.md\n\n    @no.md\n\n\
                    <!-- @no.md --> @e.md\n\n- ```\n  @no.md\n  ```\n- @f.md";
        let paths = Markup::of(body).mentions.into_iter().map(|(_, path)| path);
        assert_eq!(
            Vec::from_iter(paths),
            ["a_b_c.md", "b.md", "c d.md", "e.md", "f.md"]
        );
    }

    #[test]
    fn only_whole_comments_that_begin_a_block_are_dropped() {
        for (body, text) in [
            ("a\n<!-- b\n\nc -->\nd", "a\n\nd"),
            ("<!-- a --> b <!-- c -->\nd", " b \nd"),
            ("a <!-- b -->", "a <!-- b -->"),
            ("```\n<!-- a -->\n```", "```\n<!-- a -->\n```"),
            ("<!-- a\n\nb", "<!-- a\n\nb"),
        ] {
            assert_eq!(Markup::of(body).text, text);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn nothing_but_comments_is_lost(body in "(<!--|-->|@|é|\n|\t| |`|> |- |\\\\|&amp;){0,24}") {
            let markup = Markup::of(&body);
            let comments = regex::Regex::new("(?s)<!--.*?-->").unwrap();
            let prose = comments.replace_all(&body, "").matches('é').count();
            prop_assert!(markup.text.matches('é').count() >= prose);
            prop_assert!(markup.mentions.iter().all(|(at, _)| body[*at..].starts_with('@')));
        }
    }
}
