//! Markdown as rows of a given width.

mod stream;
mod table;

use std::mem;

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};
use ratatui::{
    style::{Modifier, Style},
    text::Span,
};
pub use stream::{Piece, Stream};
use table::Table;

use crate::{
    text::{Row, blank, wrap, wrap_code},
    theme::{ACCENT, BOLD, DIM, PLAIN, span},
};

/// Deeper nesting is not indented further, so that there is always room for the text.
const NARROWEST: usize = 16;

fn parser(source: &str) -> Parser<'_> {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    Parser::new_ext(source, options)
}

pub fn render(source: &str, width: usize) -> Vec<Row> {
    let mut writer = Writer {
        width,
        ..Writer::default()
    };
    let mut events = parser(source).into_offset_iter();
    for (event, range) in &mut events {
        writer.take(event, &source[range]);
    }
    // The links that use them may have gone to the scrollback already.
    let mut definitions = Vec::from_iter(events.reference_definitions().iter());
    definitions.sort_by_key(|(_, definition)| definition.span.start);
    for (label, definition) in definitions {
        let line = span(format!("[{label}]: {}", definition.dest), DIM);
        writer.put(wrap(&[line], width));
    }
    writer.rows
}

#[derive(Default)]
struct Writer {
    width: usize,
    rows: Vec<Row>,
    inline: Vec<Span<'static>>,
    styles: Vec<Style>,
    /// For each open quote and item: what goes before its next row, and before those after.
    margins: Vec<(Span<'static>, Span<'static>)>,
    /// For each open link: where its text begins, and its address.
    links: Vec<(usize, String)>,
    code: Option<String>,
    table: Option<Table>,
    wants_gap: bool,
}

impl Writer {
    fn take(&mut self, event: Event<'_>, source: &str) {
        match event {
            Event::Start(tag) => self.start(tag, source),
            Event::End(tag) => self.end(tag),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => match &mut self.code
            {
                Some(code) => code.push_str(&text),
                None => self.write(&text, PLAIN),
            },
            Event::Code(text) => self.write(&text, ACCENT),
            Event::SoftBreak | Event::HardBreak => self.write("\n", PLAIN),
            Event::TaskListMarker(is_done) => {
                self.write(if is_done { "[x] " } else { "[ ] " }, DIM)
            }
            Event::Rule => {
                self.begin_block();
                self.put(vec![span("┄".repeat(self.room().min(24)), DIM).into()]);
                self.wants_gap = true;
            }
            _ => self.write(source, PLAIN),
        }
    }

    fn start(&mut self, tag: Tag<'_>, source: &str) {
        let with = |modifier| PLAIN.add_modifier(modifier);
        match tag {
            Tag::Emphasis => self.styles.push(with(Modifier::ITALIC)),
            Tag::Strong | Tag::TableHead => self.styles.push(BOLD),
            Tag::Strikethrough => self.styles.push(with(Modifier::CROSSED_OUT)),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                self.links.push((self.inline.len(), dest_url.to_string()));
                self.styles.push(with(Modifier::UNDERLINED));
            }
            Tag::Heading { level, .. } => {
                self.begin_block();
                let is_title = level == HeadingLevel::H1;
                let line = if is_title {
                    with(Modifier::UNDERLINED)
                } else {
                    PLAIN
                };
                self.styles.push(BOLD.patch(line));
            }
            Tag::BlockQuote(_) => {
                self.begin_block();
                self.margins.push((span("▎ ", DIM), span("▎ ", DIM)));
            }
            Tag::Item => {
                self.wants_gap = false;
                // The number is the one that was written, since the list may come in pieces.
                let written = source
                    .trim_start()
                    .split(|c: char| !c.is_ascii_digit())
                    .next();
                let mark = match written.unwrap_or_default() {
                    "" => span("• ", DIM),
                    number => span(format!("{number}. "), DIM),
                };
                let under = blank(mark.width());
                self.margins.push((mark, under));
            }
            Tag::CodeBlock(_) | Tag::HtmlBlock => {
                self.begin_block();
                self.code = Some(String::new());
            }
            Tag::Table(alignments) => {
                self.begin_block();
                self.table = Some(Table::new(alignments));
            }
            Tag::List(_) if !self.margins.is_empty() => self.flush(),
            Tag::Paragraph | Tag::List(_) => self.begin_block(),
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough | TagEnd::TableHead => {
                self.styles.pop();
            }
            TagEnd::Link | TagEnd::Image => {
                self.styles.pop();
                let (start, address) = self.links.pop().unwrap_or_default();
                let words = self.inline.iter().skip(start).map(|span| &*span.content);
                if String::from_iter(words) != address {
                    self.write(&format!(" ({address})"), DIM);
                }
            }
            TagEnd::TableCell => {
                if let Some(table) = &mut self.table {
                    table.add(mem::take(&mut self.inline));
                }
            }
            TagEnd::TableRow => {}
            _ => self.end_block(tag),
        }
    }

    fn end_block(&mut self, tag: TagEnd) {
        self.flush();
        let room = self.room();
        if let Some(code) = self.code.take() {
            let rows = code.lines().flat_map(|line| wrap_code(line, PLAIN, room));
            self.put(rows.collect());
        }
        if let Some(table) = self.table.take() {
            self.put(table.rows(room));
        }
        match tag {
            TagEnd::Heading(_) => drop(self.styles.pop()),
            TagEnd::Item | TagEnd::BlockQuote(_) => {
                if self.margins.last().is_some_and(|(next, rest)| next != rest) {
                    self.put(vec![Row::default()]);
                }
                self.margins.pop();
            }
            _ => {}
        }
        self.wants_gap = true;
    }

    fn write(&mut self, text: &str, style: Style) {
        let outer = self.styles.iter().fold(PLAIN, |all, one| all.patch(*one));
        self.inline.push(span(text, outer.patch(style)));
    }

    fn begin_block(&mut self) {
        self.flush();
        if mem::take(&mut self.wants_gap) {
            self.put(vec![Row::default()]);
        }
    }

    fn flush(&mut self) {
        if !self.inline.is_empty() {
            let rows = wrap(&mem::take(&mut self.inline), self.room());
            self.put(rows);
        }
    }

    /// How many of the margins are drawn, and their width.
    fn margin(&self) -> (usize, usize) {
        let (mut count, mut width) = (0, 0);
        for (_, rest) in &self.margins {
            if width + rest.width() + NARROWEST > self.width {
                break;
            }
            (count, width) = (count + 1, width + rest.width());
        }
        (count, width)
    }

    fn room(&self) -> usize {
        self.width - self.margin().1
    }

    fn put(&mut self, rows: Vec<Row>) {
        let drawn = self.margin().0;
        for mut row in rows {
            let margins = self.margins.iter_mut().take(drawn);
            let margins = margins.map(|(next, rest)| mem::replace(next, rest.clone()));
            row.spans.splice(..0, margins);
            self.rows.push(row);
        }
    }
}
