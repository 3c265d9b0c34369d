//! How much of a model's window some text takes, judged with no tokenizer.

/// Counting bytes, not characters, charges more for the scripts that tokenizers cut finer.
pub const BYTES_PER_TOKEN: usize = 4;

/// About how many tokens a text is.
pub fn estimate(text: &str) -> usize {
    text.len().div_ceil(BYTES_PER_TOKEN)
}

/// As much of the start of a text as is estimated to fit in `most` tokens.
pub fn cut(text: &str, most: usize) -> &str {
    &text[..text.floor_char_boundary(most.saturating_mul(BYTES_PER_TOKEN))]
}

/// The most that each of some texts may take for all to fit a budget, when the short ones stay whole.
pub fn fair_share(sizes: impl Iterator<Item = usize>, mut budget: usize) -> usize {
    let mut sizes: Vec<_> = sizes.collect();
    sizes.sort_unstable();
    for (index, &size) in sizes.iter().enumerate() {
        let share = budget / (sizes.len() - index);
        if size > share {
            return share;
        }
        budget -= size;
    }
    sizes.last().copied().unwrap_or_default()
}
