//! A dialog: a box as wide as the screen, in the prompt's place.

use super::{Size, parts, prompt, window};
use crate::{
    dialogs::{Manner, Role},
    state::Asking,
    text::{Row, blank, fit, hang, keep_first, marked, pad},
    theme::{ACCENT, BOLD, DIM, PLAIN, YELLOW, span},
};

/// The borders, the row under the body, and the hint.
const CHROME: usize = 4;
const SMALLEST: Size = Size {
    width: 24,
    height: CHROME + 3,
};

/// What bears on the hint.
#[derive(Default)]
pub struct Aside {
    pub is_ready: bool,
    /// How many more dialogs wait.
    pub waiting: usize,
    pub has_draft: bool,
}

/// Lays it out, and notes how much of it that shows. Gives the cursor's place too, if it has one.
pub fn rows(asking: &mut Asking, size: Size, aside: &Aside) -> (Vec<Row>, Option<(usize, usize)>) {
    if size.width < SMALLEST.width || size.height < SMALLEST.height {
        let plea = span("A dialog needs a larger window", YELLOW);
        return (vec![fit(&[plea], size.width)], None);
    }
    let padding = usize::from(size.height > 2 * SMALLEST.height);
    let (width, room) = (size.width - 4, size.height - CHROME - padding);
    if asking.page.width != width {
        (asking.page.rows, asking.page.width) = (parts::rows(&asking.form.body, width), width);
    }
    let spare = room.saturating_sub(asking.page.rows.len());
    let height = spare.max(room / 2).max(room.min(6) - 2);
    let (choices, cursor) = choices(asking, Size { width, height });

    let page = &mut asking.page;
    page.height = page.rows.len().min(room - choices.len());
    page.top = page.top.min(page.rows.len() - page.height);
    let below = page.rows.len() - page.height - page.top;
    page.was_read |= below == 0;
    let mut inside = page.rows[page.top..][..page.height].to_vec();
    let scrolling = match (page.top, below) {
        (0, 0) => String::new(),
        (above, 0) => format!("↑ {above} more above · PgUp, Home"),
        (_, below) => format!("↓ {below} more below · PgDn, End"),
    };
    if !inside.is_empty() {
        inside.push(fit(
            &[span(scrolling, asking.form.border.patch(BOLD))],
            width,
        ));
    }
    inside.splice(..0, vec![Row::default(); padding]);
    let cursor = cursor.map(|(row, column)| (1 + inside.len() + row, 2 + column));
    inside.extend(choices);

    let mut rows = boxed(asking, inside, aside.waiting, size.width);
    rows.push(fit(&[blank(2), span(hint(asking, aside), DIM)], size.width));
    (rows, cursor)
}

fn boxed(asking: &Asking, inside: Vec<Row>, waiting: usize, width: usize) -> Vec<Row> {
    let line = |text: &str| span(text, asking.form.border);
    let mut title = vec![span(&asking.form.title, BOLD)];
    title.extend((waiting > 0).then(|| span(format!(" ({waiting} more to come)"), DIM)));
    let title = fit(&title, width - 6);
    let rest = line(&format!(" {}╮", "─".repeat(width - 5 - title.width())));
    let mut rows = vec![Row::from(
        [vec![line("╭─ ")], title.spans, vec![rest]].concat(),
    )];
    let sided = |row| {
        [
            vec![line("│ ")],
            pad(row, width - 4).spans,
            vec![line(" │")],
        ]
        .concat()
    };
    rows.extend(inside.into_iter().map(sided).map(Row::from));
    rows.push(line(&format!("╰{}╯", "─".repeat(width - 2))).into());
    rows
}

/// The choices around the selected one, or that one with the words that it takes.
fn choices(asking: &Asking, room: Size) -> (Vec<Row>, Option<(usize, usize)>) {
    if let Some(words) = &asking.words {
        let mut rows = choice(asking, asking.selected, room.width);
        rows.truncate(1);
        let field = Size {
            width: room.width - 5,
            height: (room.height - 1).max(1),
        };
        let (text, (row, column)) = prompt::draft(words, field);
        rows.extend(hang(text, &[span("   › ", ACCENT)], &[blank(5)]));
        return (rows, Some((row + 1, column + 5)));
    }
    let (mut rows, mut selected) = (Vec::new(), 0);
    for index in 0..asking.form.choices.len() {
        if index == asking.selected {
            selected = rows.len();
        }
        rows.extend(choice(asking, index, room.width));
    }
    rows.drain(..window(selected, rows.len(), room.height));
    rows.truncate(room.height);
    (rows, None)
}

fn choice(asking: &Asking, index: usize, width: usize) -> Vec<Row> {
    let (form, choice) = (&asking.form, &asking.form.choices[index]);
    let (pointer, style) = match index == asking.selected {
        true => ('❯', ACCENT.patch(BOLD)),
        false => (' ', PLAIN),
    };
    let tick = match form.manner == Manner::Several && choice.role == Role::Picks {
        true if asking.ticked.contains(&index) => "[x] ",
        true => "[ ] ",
        false => "",
    };
    let digits = form.choices.len().to_string().len();
    let mark = span(format!("{pointer} {:digits$}. {tick}", index + 1), style);
    let label = span(&choice.label, style);
    if form.manner != Manner::Menu {
        let detail = (!choice.detail.is_empty()).then(|| span(format!("\n{}", choice.detail), DIM));
        let text = Vec::from_iter([label].into_iter().chain(detail));
        return keep_first(marked(mark, &text, width), 4, width);
    }
    if choice.detail.is_empty() {
        return vec![fit(&[mark, label], width)];
    }
    let labels = form
        .choices
        .iter()
        .map(|other| span(&other.label, PLAIN).width());
    let column = (mark.width() + labels.max().unwrap_or_default()).min(width * 2 / 3);
    let mut row = pad(fit(&[mark, label], column), column + 2);
    row.spans.push(span(&choice.detail, DIM));
    vec![fit(&row.spans, width)]
}

fn hint(asking: &Asking, aside: &Aside) -> &'static str {
    match asking.form.manner {
        _ if !aside.is_ready && aside.has_draft => {
            "Your typing goes on in the draft. Pause to answer."
        }
        _ if !aside.is_ready => "…",
        _ if asking.words.is_some() => "Enter sends · Esc goes back",
        _ if aside.has_draft && !asking.has_moved => {
            "↑↓ first, since you have a draft · Esc declines"
        }
        _ if asking.must_read_on() => "Enter shows the rest first · Esc declines",
        Manner::Menu => "↑↓ choose · Enter picks · Esc closes",
        Manner::Several => "↑↓ choose · Space ticks · Enter confirms · Esc declines",
        Manner::Guarded if aside.has_draft => "↑↓ choose · Enter confirms · Esc declines",
        Manner::Guarded => "↑↓ or a number chooses · Enter confirms · Esc declines",
    }
}
