//! `make picture`: plays `modhost demo` on a pseudo-terminal, and draws one of its screens as SVG.
#![allow(
    clippy::unwrap_used,
    reason = "a picture that cannot be made should stop"
)]

#[path = "../../tests/support/pty.rs"]
#[expect(unused, reason = "the tests use the rest")]
mod pty;

use std::{env, fs, process::Command};

use pty::Pty;
use vt100::{Cell, Color, Screen};

const COLUMNS: u16 = 96;
const ROWS: u16 = 38;
/// A cell's width and height, and the margin, in pixels.
const CELL: (f32, f32) = (8.4, 18.0);
const MARGIN: f32 = 16.0;
const GROUND: &str = "#16181d";
const INK: &str = "#dcdfe4";
const PALETTE: [&str; 8] = [
    GROUND, "#e5534b", "#7ec16e", "#e0b64f", "#5c9fef", "#c98be0", "#56c2cc", "#ffffff",
];

fn main() {
    let [_, modhost, file] = &Vec::from_iter(env::args())[..] else {
        panic!("usage: picture MODHOST FILE");
    };
    let mut demo = Command::new(modhost);
    let pty = Pty::spawn(
        demo.arg("demo").env("PATH", env::var_os("PATH").unwrap()),
        COLUMNS,
        ROWS,
    );
    pty.shows("❯ Good morning");
    pty.send("\r");
    pty.shows("❯ The shop is down");
    pty.send("\r");
    let screen = pty.until("the end of the outage's turn", |screen| {
        screen.contents().contains("still there.") && !screen.hide_cursor()
    });
    fs::write(file, svg(&screen)).unwrap();
}

fn svg(screen: &Screen) -> String {
    let width = f32::from(COLUMNS) * CELL.0 + 2.0 * MARGIN;
    let height = f32::from(ROWS) * CELL.1 + 2.0 * MARGIN;
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width:.0}\" height=\"{height:.0}\" font-size=\"14\" \
         font-family=\"Menlo, Consolas, 'DejaVu Sans Mono', monospace\">\n\
         <rect width=\"100%\" height=\"100%\" rx=\"8\" fill=\"{GROUND}\"/>\n"
    );
    for row in 0..ROWS {
        let cells = Vec::from_iter(
            (0..COLUMNS).filter_map(|column| Some((column, screen.cell(row, column)?))),
        );
        // Each word has a place of its own, so the columns hold whatever the font.
        let is_word = |cell: &Cell| {
            cell.contents() == "─" || cell.contents().bytes().any(|byte| byte.is_ascii_graphic())
        };
        let joins =
            |one: &Cell, next: &Cell| look(one) == look(next) && is_word(one) && is_word(next);
        for run in cells.chunk_by(|one, next| joins(one.1, next.1)) {
            let text = String::from_iter(run.iter().map(|(_, cell)| cell.contents()));
            let place = (
                MARGIN + f32::from(run[0].0) * CELL.0,
                MARGIN + f32::from(row) * CELL.1,
            );
            svg += &draw(&text, run[0].1, place, run.len() as f32 * CELL.0);
        }
    }
    svg + "</svg>\n"
}

fn color(color: Color) -> Option<&'static str> {
    match color {
        Color::Idx(32) => Some("#2f9be8"),
        Color::Idx(136) => Some("#af8700"),
        Color::Idx(index) => Some(PALETTE[usize::from(index % 8)]),
        _ => None,
    }
}

fn look(cell: &Cell) -> (Color, Color, bool, bool) {
    (cell.fgcolor(), cell.bgcolor(), cell.bold(), cell.dim())
}

fn draw(text: &str, cell: &Cell, (x, y): (f32, f32), width: f32) -> String {
    let block = |fill: &str, [x, y, width, height]: [f32; 4]| {
        format!(
            "<rect x=\"{x:.1}\" y=\"{y}\" width=\"{width:.1}\" height=\"{height}\" fill=\"{fill}\"/>\n"
        )
    };
    let ink = color(cell.fgcolor()).unwrap_or(if cell.dim() { "#8b919c" } else { INK });
    let ground = color(cell.bgcolor()).map(|fill| block(fill, [x, y, width + 0.6, CELL.1]));
    let figure = match text.trim() {
        "" => String::new(),
        "┃" => block(ink, [x + 3.0, y, 2.5, CELL.1]),
        rule if rule.starts_with('─') => block(ink, [x, y + CELL.1 / 2.0, width, 1.0]),
        word => format!(
            "<text x=\"{x:.1}\" y=\"{}\" fill=\"{ink}\"{}>{}</text>\n",
            y + 14.0,
            if cell.bold() {
                " font-weight=\"bold\""
            } else {
                ""
            },
            word.replace('&', "&amp;").replace('<', "&lt;")
        ),
    };
    ground.unwrap_or_default() + &figure
}
