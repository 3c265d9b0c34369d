//! What a mod shows the person. All of its text becomes [`Plain`] here.

use modhost_policy::UiKind;
use modhost_protocol::Plain;
use tokio::sync::oneshot;
use wasmtime::component::Accessor;

use super::{Gate, Imports, open_gate, weight};
use crate::{
    Band, ErrorKind, HostError, Question, Show, Span, Tone,
    fault::clip,
    sandbox::{Instance, Signal},
    wit::ui,
};

const LINE_LIMIT: usize = 1 << 10;
const MOST_SPANS: usize = 128;
const MOST_BAND_LINES: usize = 12;
const MOST_CHOICES: usize = 9;

/// A question is never cut, so a longer one is refused.
const QUESTION_LIMIT: usize = 64 << 10;

impl ui::Host for Instance {
    fn status(&mut self, line: Vec<ui::Span>) -> Result<(), HostError> {
        show(
            &*self.open_gate()?,
            UiKind::Status,
            Show::Status(spans(&line)),
        )
    }

    fn band(&mut self, tone: Tone, lines: Vec<Vec<ui::Span>>) -> Result<(), HostError> {
        let lines: Vec<_> = lines
            .iter()
            .take(MOST_BAND_LINES)
            .map(|line| spans(line))
            .collect();
        let band = (!lines.is_empty()).then_some(Band { tone, lines });
        show(&*self.open_gate()?, UiKind::Band, Show::Band(band))
    }

    fn toast(&mut self, text: String) -> Result<(), HostError> {
        show(&*self.open_gate()?, UiKind::Toast, Show::Toast(line(&text)))
    }

    fn notify(&mut self, title: String, body: String) -> Result<(), HostError> {
        let (title, body) = (line(&title), Plain::new(&clip(&body, LINE_LIMIT)));
        show(
            &*self.open_gate()?,
            UiKind::Notify,
            Show::Notification { title, body },
        )
    }
}

impl<T> ui::HostWithStore<T> for Imports {
    async fn ask(
        store: &Accessor<T, Self>,
        call: u64,
        text: String,
        choices: Vec<String>,
    ) -> Result<Option<u32>, HostError> {
        let (gate, _held) = open_gate(store, weight(&choices) + text.len())?;
        gate.spec.grants.ui(UiKind::Ask)?;
        if text.len() > QUESTION_LIMIT {
            return Err(HostError::too_large("the question", QUESTION_LIMIT));
        }
        if !(1..=MOST_CHOICES).contains(&choices.len()) {
            return Err(HostError::invalid(format!(
                "a question takes 1 to {MOST_CHOICES} choices"
            )));
        }
        if gate.shadows(|| format!("asked: {text}")) {
            return Ok(None);
        }
        let question = Question {
            by: gate.name().to_owned(),
            text: Plain::new(&text),
            choices: choices.iter().map(|choice| line(choice)).collect(),
        };
        let (_asking, over) = oneshot::channel();
        store.with(|mut store| store.get().frame(call)?.signal(Signal::Asking(over)))?;
        let picked = gate.services.screen.ask(question).await;
        Ok(picked
            .filter(|index| *index < choices.len())
            .and_then(|index| index.try_into().ok()))
    }
}

fn show(gate: &Gate, kind: UiKind, item: Show) -> Result<(), HostError> {
    gate.spec.grants.ui(kind)?;
    let interrupts = matches!(kind, UiKind::Toast | UiKind::Notify);
    if gate.shadows(|| format!("shown: {item}")) || (gate.is_retired() && !interrupts) {
        return Ok(());
    }
    if interrupts && !gate.interruptions.take() {
        let problem = "too many toasts and notifications in one minute";
        return Err(HostError::new(ErrorKind::TooLarge, problem));
    }
    gate.services.screen.show(gate.name(), item);
    Ok(())
}

fn line(text: &str) -> Plain {
    Plain::line(&clip(text, LINE_LIMIT))
}

fn spans(spans: &[ui::Span]) -> Vec<Span> {
    let mut room = LINE_LIMIT;
    let fit = |span: &ui::Span| {
        let text = (room > 0).then(|| Plain::line(&clip(&span.text, room)))?;
        room = room.saturating_sub(text.len());
        Some(Span {
            text,
            color: span.color,
            bold: span.bold,
        })
    };
    spans.iter().take(MOST_SPANS).map_while(fit).collect()
}
