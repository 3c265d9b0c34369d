//! A list, however it was typed.

use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{Error, SeqAccess, Visitor},
};

/// A YAML list of texts, or one text with commas. A comma within brackets parts nothing, so
/// `*.{ts,tsx}` and `Bash(a, b)` stay whole.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct List(pub Vec<String>);

impl<'de> Deserialize<'de> for List {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Items).map(Self)
    }
}

struct Items;

impl<'de> Visitor<'de> for Items {
    type Value = Vec<String>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list, or a text with commas")
    }

    fn visit_unit<E: Error>(self) -> Result<Self::Value, E> {
        Ok(Vec::new())
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Self::Value, E> {
        // A list in brackets arrives as text if its items lacked their quotes.
        let inside = text.trim().strip_prefix('[');
        let inside = inside.and_then(|text| text.strip_suffix(']'));
        // But in `[id]/[page]` the first bracket closes before the end.
        let is_list = |inside: &&str| inside.matches(['[', ']']).next() != Some("]");
        Ok(split(inside.filter(is_list).unwrap_or(text)).collect())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        let mut all = Vec::new();
        while let Some(item) = items.next_element::<Option<String>>()? {
            all.extend(split(&item.unwrap_or_default()));
        }
        Ok(all)
    }
}

fn split(text: &str) -> impl Iterator<Item = String> {
    let mut depth = 0_usize;
    let items = text.split(move |letter| {
        depth += usize::from("([{".contains(letter));
        depth = depth.saturating_sub(usize::from(")]}".contains(letter)));
        depth == 0 && (letter == ',' || letter == '\n')
    });
    let items = items.map(|item| item.trim().trim_matches(['"', '\'', '“', '”', '‘', '’']));
    items.filter(|item| !item.is_empty()).map(str::to_owned)
}
