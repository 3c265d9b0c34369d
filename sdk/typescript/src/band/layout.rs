//! From a tree of Box and Text to lines of spans. Direction, gaps and colours count; sizes,
//! padding and borders do not, since the host frames a band itself.

use serde::Deserialize;
use serde_json::Value;

use crate::wit::ui::{Color, Span};

type Line = Vec<Span>;

#[derive(Deserialize)]
#[serde(untagged, expecting = "a drawing holds only text and elements")]
pub enum Node {
    Text(String),
    Element {
        r#type: String,
        #[serde(default)]
        props: Box<Props>,
        #[serde(default)]
        children: Vec<Node>,
    },
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Props {
    color: Option<String>,
    bold: Option<bool>,
    dim_color: Option<bool>,
    display: String,
    flex_direction: String,
    justify_content: String,
    gap: Value,
    column_gap: Value,
    margin_left: Value,
    margin_right: Value,
}

fn span(text: &str, color: Color, bold: bool) -> Span {
    let text = text.to_owned();
    Span { text, color, bold }
}

fn blank(width: usize) -> Option<Span> {
    (width > 0).then(|| span(&" ".repeat(width), Color::Plain, false))
}

/// A number of cells, or a word for a small one.
fn cells(space: &Value) -> usize {
    let is_named = space.as_str().is_some_and(|name| name != "none");
    space
        .as_u64()
        .map_or(is_named.into(), |cells| cells.min(40) as usize)
}

fn width(line: &Line) -> usize {
    line.iter().map(|span| span.text.chars().count()).sum()
}

impl Node {
    pub fn lines(&self) -> Result<Vec<Line>, String> {
        self.styled(Color::Plain, false)
    }

    fn styled(&self, color: Color, bold: bool) -> Result<Vec<Line>, String> {
        let (kind, props, children) = match self {
            Self::Text(text) => {
                let lines = text.split('\n');
                return Ok(lines.map(|line| vec![span(line, color, bold)]).collect());
            }
            Self::Element {
                r#type,
                props,
                children,
            } => (r#type.as_str(), props, children),
        };
        let dim = (props.dim_color == Some(true)).then_some(Color::Gray);
        let color = props.color.as_deref().map(named).or(dim).unwrap_or(color);
        let bold = props.bold.unwrap_or(bold);
        let blocks = children.iter().map(|child| child.styled(color, bold));
        let mut blocks = blocks.collect::<Result<Vec<_>, _>>()?;
        blocks.retain(|block| !block.is_empty());
        if props.flex_direction.ends_with("-reverse") {
            blocks.reverse();
        }
        match kind {
            "Text" => Ok(run_on(blocks)),
            "Box" if props.display != "none" => Ok(props.arrange(blocks)),
            "Box" | "engine" => Ok(Vec::new()),
            _ => Err(format!("modhost does not support the element {kind}")),
        }
    }
}

/// Each block begins where the one before it ended.
fn run_on(blocks: Vec<Vec<Line>>) -> Vec<Line> {
    let mut lines: Vec<Line> = Vec::new();
    for block in blocks {
        let mut block = block.into_iter();
        if let Some(last) = lines.last_mut() {
            last.extend(block.next().into_iter().flatten());
        }
        lines.extend(block);
    }
    lines
}

impl Props {
    fn arrange(&self, blocks: Vec<Vec<Line>>) -> Vec<Line> {
        let lines = match self.flex_direction.starts_with("column") {
            true => blocks.concat(),
            false => self.side_by_side(blocks),
        };
        let margins = |line: Line| {
            let left = blank(cells(&self.margin_left)).into_iter();
            let right = blank(cells(&self.margin_right));
            left.chain(line).chain(right).collect()
        };
        lines.into_iter().map(margins).collect()
    }

    fn side_by_side(&self, blocks: Vec<Vec<Line>>) -> Vec<Line> {
        let is_spread = self.justify_content.starts_with("space-");
        let gap = cells(&self.gap).max(cells(&self.column_gap));
        let gap = gap.max(if is_spread { 2 } else { 0 });
        let (mut lines, mut left) = (Vec::<Line>::new(), 0);
        for block in blocks {
            let widest = block.iter().map(width).max().unwrap_or_default();
            lines.resize(lines.len().max(block.len()), Vec::new());
            for (line, more) in lines.iter_mut().zip(block) {
                line.extend(blank(left - width(line)).into_iter().chain(more));
            }
            left += widest + gap;
        }
        lines
    }
}

/// The nearest of the terminal's colours to a name, a key of the theme, or `#rrggbb`.
fn named(name: &str) -> Color {
    if let Some(digits) = name.strip_prefix('#').filter(|digits| digits.len() == 6)
        && let Ok(rgb) = u32::from_str_radix(digits, 16)
    {
        let [_, red, green, blue] = rgb.to_be_bytes().map(u32::from);
        let brightest = red.max(green).max(blue);
        return match [red, green, blue].map(|part| part * 10 >= brightest * 7) {
            [true, false, false] => Color::Red,
            [true, true, false] => Color::Yellow,
            [false, true, false] => Color::Green,
            [false, true, true] => Color::Cyan,
            [false, false, true] => Color::Blue,
            [true, false, true] => Color::Magenta,
            _ if brightest < 200 => Color::Gray,
            _ => Color::Plain,
        };
    }
    match name.trim_end_matches("Bright") {
        "red" | "error" | "diffRemoved" => Color::Red,
        "yellow" | "warning" | "claude" => Color::Yellow,
        "green" | "success" | "diffAdded" => Color::Green,
        "blue" | "suggestion" | "permission" => Color::Blue,
        "magenta" | "merged" => Color::Magenta,
        "cyan" | "planMode" => Color::Cyan,
        "gray" | "grey" | "black" | "inactive" | "subtle" => Color::Gray,
        _ => Color::Plain,
    }
}
