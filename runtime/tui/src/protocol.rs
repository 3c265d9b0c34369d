//! All that passes between the terminal and whoever runs the agent, but for dialogs.

use modhost_protocol::Objection;

/// What the person wants.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// A prompt, a `/command` or a `!command`. No other comes until [`Update::Idle`].
    Submit(String),
    /// Stop the work in hand.
    Interrupt,
    /// Go to the next permission mode.
    NextMode,
    /// Send [`Update::Files`].
    ListFiles,
    /// Keep this in the history of prompts.
    Remember(String),
}

/// Something to show.
#[derive(Clone, Debug, PartialEq)]
pub enum Update {
    /// Something finished, for the scrollback.
    Entry(Entry),
    /// The next words of the model's answer, in Markdown.
    Words(String),
    /// The answer has come whole.
    WordsEnd,
    /// The answer broke off, and what is not in the scrollback yet is dropped.
    WordsVoid,
    /// Work goes on, under a word such as `Thinking`.
    Busy(&'static str),
    /// The work is over, and the next input may come.
    Idle,
    /// Something began, or got further.
    Running(Activity),
    /// The activity with this id is over.
    Ended(String),
    /// Puts this text, and all that waits to be sent, back in the draft.
    Return(String),
    /// What the footer says.
    Facts(Facts),
    /// A mod's part of the status line. No text clears it.
    Status(String, Vec<Text>),
    /// A mod's band, or none.
    Band(String, Option<Band>),
    /// A passing message, after who it is from.
    Toast(String, String),
    /// A session ended, and all that it drew goes.
    Reset,
    /// What `/` completes to.
    Commands(Vec<Command>),
    /// What `@` completes to.
    Files(Vec<String>),
    /// Earlier prompts, oldest first.
    History(Vec<String>),
    /// Give the terminal back.
    Quit,
}

/// Something in the scrollback.
#[derive(Clone, Debug, PartialEq)]
pub enum Entry {
    /// What the person sent.
    Prompt(String),
    /// A tool call that has ended.
    Call(Call),
    /// modhost's own words.
    Note(Level, String),
    /// What a command has to show, under a title.
    Report(String, Vec<Part>),
}

/// How much something matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// Information.
    Plain,
    /// Something is left to do.
    Warning,
    /// Something is wrong.
    Error,
}

/// A tool call that has ended.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Call {
    /// The tool.
    pub tool: String,
    /// What it was used on: a command line, a file or a pattern.
    pub subject: String,
    /// How it ended.
    pub outcome: Outcome,
    /// A few words in place of the output.
    pub summary: Option<String>,
    /// The output, of which the start is shown.
    pub output: String,
    /// What it changed in a file.
    pub diff: Vec<DiffLine>,
    /// Whether all of the output is shown.
    pub is_whole: bool,
}

/// How a call ended.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Outcome {
    /// It ran and succeeded.
    #[default]
    Ok,
    /// It failed.
    Failed,
    /// It was stopped, or the person said no.
    Stopped,
    /// A mod, a rule or a hook kept it from running.
    Refused(Objection),
    /// It ran, and its result was kept from the model.
    Withheld(Objection),
}

/// A line of a diff.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DiffLine {
    /// Its place in the file, if that is known.
    pub number: Option<usize>,
    /// What became of it.
    pub change: Change,
    /// Its text.
    pub text: String,
}

/// What became of a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// Nothing.
    Same,
    /// It is new.
    Added,
    /// It is gone.
    Removed,
    /// It stands for the lines between two hunks.
    Skipped,
}

/// A call or a subagent at work.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Activity {
    /// What tells it from the others.
    pub id: String,
    /// The tool, or the kind of subagent.
    pub name: String,
    /// What it works on.
    pub subject: String,
    /// How far it has got, if that is known.
    pub progress: Option<String>,
}

/// What the footer says.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Facts {
    /// The model, if one is configured.
    pub model: Option<String>,
    /// The permission mode, in words.
    pub mode: Text,
    /// How much of the model's window is used, in percent.
    pub context: Option<u8>,
    /// The tokens that were sent to the model, and those that came from it.
    pub tokens: (u64, u64),
}

/// A mod's lines above the prompt.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Band {
    /// How urgent it is.
    pub level: Level,
    /// Its lines.
    pub lines: Vec<Vec<Text>>,
}

/// A `/command`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Command {
    /// Without the slash.
    pub name: String,
    /// What it does.
    pub description: String,
}

/// A part of a report or a dialog.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Part {
    /// A paragraph.
    Line(Vec<Text>),
    /// An item of a list.
    Item(Text),
    /// Text of which every character counts, so that even an invisible one is spelled out.
    Exact(Text),
    /// Changes to a file, as exact.
    Diff(Vec<DiffLine>),
    /// Rows of cells. The last column is the one that wraps.
    Table(Vec<Vec<Text>>),
    /// An empty line.
    Gap,
}

impl Part {
    /// A paragraph in one style.
    pub fn line(text: impl Into<Text>) -> Self {
        Self::Line(vec![text.into()])
    }
}

/// Text in one style.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Text {
    /// The text.
    pub text: String,
    /// Its colour.
    pub color: Color,
    /// Whether it is bold.
    pub is_bold: bool,
}

impl Text {
    /// Text in a colour.
    pub fn new(text: impl ToString, color: Color) -> Self {
        Self {
            text: text.to_string(),
            color,
            is_bold: false,
        }
    }

    /// Bold text.
    pub fn bold(text: impl ToString, color: Color) -> Self {
        Self {
            is_bold: true,
            ..Self::new(text, color)
        }
    }

    /// Text that matters less.
    pub fn dim(text: impl ToString) -> Self {
        Self::new(text, Color::Gray)
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Self::new(text, Color::Plain)
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        Self::new(text, Color::Plain)
    }
}

/// A colour, which the terminal picks a shade for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[expect(missing_docs, reason = "they are what they are called")]
pub enum Color {
    #[default]
    Plain,
    Red,
    Yellow,
    Green,
    Blue,
    Magenta,
    Cyan,
    Gray,
}
