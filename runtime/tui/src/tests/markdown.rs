//! The model's answer, whole and in pieces.

use insta::assert_snapshot;
use proptest::prelude::*;

use super::{Rig, seeded};
use crate::{Update, markdown::Stream};

const BLOCKS: [&str; 8] = [
    "# A title",
    "Some *words*, **bold** and `code`, with [a link](https://example.com) and 日本語, enough to wrap.",
    "1. First, with enough words that it goes on to another row\n   - inner\n   - [x] done\n2. Second",
    "> A quotation\n>\n> in two parts",
    "```rust\nfn main() {\n\n    println!(\"a line of code that is too long for the screen\");\n}\n```",
    "| Name | Count | Remark |\n|---|--:|---|\n| one | 1 | A cell with so many words that it has to wrap |\n| two | 20 | |",
    "---",
    "A generic Vec<String>\nand a second line.",
];

fn streamed(text: &str, step: usize) -> String {
    let mut rig = Rig::new(60, 120);
    for chunk in Vec::from_iter(text.chars()).chunks(step) {
        rig.send(Update::Words(chunk.iter().collect()));
    }
    rig.send(Update::WordsEnd);
    rig.screen()
}

#[test]
fn each_kind_of_block() {
    assert_snapshot!(streamed(&BLOCKS.join("\n\n"), usize::MAX));
}

#[test]
fn a_table_with_too_many_columns_becomes_records() {
    let row = |cell: &str| format!("|{}\n", format!("{cell}|").repeat(9));
    assert_snapshot!(streamed(
        &[row("Heading"), row("-"), row("a value")].concat(),
        usize::MAX
    ));
}

#[test]
fn however_long_a_block_grows_little_of_it_is_parsed_again_and_none_is_lost() {
    for (start, unit, most) in [
        ("```\n", "code\n\n", 32),
        ("", "- item\n", 32),
        ("", "a line\n", 2 << 10),
        ("", "word ", 33 << 10),
    ] {
        let (mut stream, mut kept) = (Stream::default(), String::new());
        stream.push(start);
        for _ in 0..500 {
            stream.push(&unit.repeat(20));
            kept.extend(std::iter::from_fn(|| stream.settle()).map(|piece| piece.source));
            assert!(stream.open().source.len() <= most, "{unit:?}");
        }
        assert_eq!(
            (kept + &stream.finish().source).matches(unit).count(),
            10_000
        );
    }
}

proptest! {
    #![proptest_config(proptest::test_runner::Config { cases: 32, ..seeded() })]

    #[test]
    fn an_answer_looks_the_same_however_it_was_cut(blocks in prop::sample::subsequence(&BLOCKS[..], 1..5).prop_shuffle(), step in 1..40usize) {
        let text = blocks.join("\n\n");
        let mut whole = Rig::new(60, 120);
        whole.state.answer.push(&text);
        whole.send(Update::WordsEnd);
        prop_assert_eq!(streamed(&text, step), whole.screen());
    }
}
