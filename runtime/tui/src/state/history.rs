//! Walking through earlier prompts.

#[derive(Default)]
pub struct History {
    /// Oldest first.
    entries: Vec<String>,
    /// During a walk: the texts from the draft backwards, with any edits, and the place among them.
    walk: Option<(Vec<String>, usize)>,
}

impl History {
    pub fn entries(&self) -> &[String] {
        &self.entries
    }

    pub fn begin_with(&mut self, earlier: Vec<String>) {
        self.entries.splice(..0, earlier);
    }

    /// Ends any walk, and says whether the text is news. A draft that the walk began from is kept.
    pub fn add(&mut self, text: &str) -> bool {
        if let Some((mut texts, 1..)) = self.walk.take() {
            self.add(&texts.swap_remove(0));
        }
        let is_news = !text.is_empty() && self.entries.last().is_none_or(|last| last != text);
        self.entries.extend(is_news.then(|| text.to_owned()));
        is_news
    }

    /// The text before or after the one that is `shown`, if there is one.
    pub fn step(&mut self, shown: String, is_back: bool) -> Option<&str> {
        let (texts, at) = self.walk.get_or_insert_with(|| (vec![String::new()], 0));
        texts[*at] = shown;
        let next = if is_back { *at + 1 } else { at.checked_sub(1)? };
        if next == texts.len() {
            texts.push(self.entries.iter().nth_back(*at)?.clone());
        }
        *at = next;
        Some(&texts[next])
    }
}
