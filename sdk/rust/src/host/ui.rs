//! What a mod shows the person. Each kind needs its name under `ui` in the manifest.

pub use crate::wit::ui::{Color, Span, Tone};
use crate::{Error, Host, Result, wit::ui};

impl Span {
    /// Text in a colour.
    pub fn new(text: impl Into<String>, color: Color) -> Self {
        Self {
            text: text.into(),
            color,
            bold: false,
        }
    }

    /// The same, in bold.
    #[must_use]
    pub fn bold(self) -> Self {
        Self { bold: true, ..self }
    }
}

impl<T: Into<String>> From<T> for Span {
    fn from(text: T) -> Self {
        Self::new(text, Color::Plain)
    }
}

impl Host {
    /// Sets the mod's part of the status line. No spans clear it.
    ///
    /// ```no_run
    /// # use modhost_sdk::prelude::*;
    /// # fn example(host: Host) -> Result<()> {
    /// host.status([Span::new("●", Color::Green), " shop".into()])
    /// # }
    /// ```
    pub fn status(self, line: impl IntoIterator<Item: Into<Span>>) -> Result<()> {
        let line: Vec<Span> = line.into_iter().map(Into::into).collect();
        ui::status(&line).map_err(Error::from_host)
    }

    /// Sets the mod's band above the prompt, a line for each item. No lines clear it.
    pub fn band(self, tone: Tone, lines: impl IntoIterator<Item: Into<Span>>) -> Result<()> {
        let lines: Vec<_> = lines.into_iter().map(|line| vec![line.into()]).collect();
        ui::band(tone, &lines).map_err(Error::from_host)
    }

    /// Takes the mod's band away.
    pub fn clear_band(self) -> Result<()> {
        ui::band(Tone::Plain, &[]).map_err(Error::from_host)
    }

    /// Shows a passing message.
    pub fn toast(self, text: impl AsRef<str>) -> Result<()> {
        ui::toast(text.as_ref()).map_err(Error::from_host)
    }

    /// Sends a notification to the desktop.
    pub fn notify(self, title: impl AsRef<str>, body: impl AsRef<str>) -> Result<()> {
        ui::notify(title.as_ref(), body.as_ref()).map_err(Error::from_host)
    }

    /// Asks the person whether to do something, which `action` names (`"Run"`). With no one to
    /// ask, the answer is no. To have a tool call approved, a guard returns [`ask`](crate::ask).
    pub async fn confirm(self, question: impl Into<String>, action: &str) -> Result<bool> {
        Ok(self.choose(question, &[action]).await?.is_some())
    }

    /// Asks the person to pick one of the choices, and gives its index, or none if they decline.
    pub async fn choose(
        self,
        question: impl Into<String>,
        choices: &[&str],
    ) -> Result<Option<usize>> {
        let choices = choices.iter().map(ToString::to_string).collect();
        let picked = ui::ask(self.call, question.into(), choices).await;
        Ok(picked
            .map_err(Error::from_host)?
            .map(|index| index as usize))
    }
}
