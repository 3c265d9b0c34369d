//! Taking the person's actions, whatever else is going on.

use std::{collections::VecDeque, pin::pin, time::Duration};

use modhost_tui::{Action, Actions, Handle, Level, Update};
use tokio_util::sync::CancellationToken;

use super::{driver::Open, files, history::History, modes};

/// How long work is given to end by itself once the person has left.
const GRACE: Duration = Duration::from_secs(3);

pub struct Desk {
    ui: Handle,
    actions: Actions,
    /// None once it has failed, which is said once.
    history: Option<History>,
    submitted: VecDeque<String>,
    /// Cancelled when the person leaves.
    pub left: CancellationToken,
}

pub enum Next {
    Submitted(String),
    /// Something in the background wants the model's attention.
    Woken,
    Left,
}

impl Desk {
    pub fn new(ui: Handle, actions: Actions, history: History) -> Self {
        match history.read() {
            Ok(earlier) => ui.send(Update::History(earlier)),
            Err(error) => ui.note(Level::Warning, error),
        }
        Self {
            ui,
            actions,
            history: Some(history),
            submitted: VecDeque::new(),
            left: CancellationToken::new(),
        }
    }

    /// Waits for something to do.
    pub async fn next(&mut self, open: &Open, may_wake: bool) -> Next {
        loop {
            if self.left.is_cancelled() {
                return Next::Left;
            }
            if let Some(text) = self.submitted.pop_front() {
                return Next::Submitted(text);
            }
            tokio::select! {
                biased;
                () = self.act(Some(open), None) => {}
                () = open.agent().inbox().urgent(), if may_wake => return Next::Woken,
            }
        }
    }

    /// Waits for work, which Esc asks to end through `stop`. Gives none if it had to be dropped.
    pub async fn attend<T>(
        &mut self,
        open: Option<&Open>,
        stop: &CancellationToken,
        work: impl Future<Output = T>,
    ) -> Option<T> {
        let mut work = pin!(work);
        while !self.left.is_cancelled() {
            tokio::select! {
                biased;
                () = self.act(open, Some(stop)) => {}
                outcome = &mut work => return Some(outcome),
            }
        }
        stop.cancel();
        tokio::time::timeout(GRACE, work).await.ok()
    }

    /// Gives the terminal back, and takes what it still has to say.
    pub async fn leave(&mut self) {
        self.ui.send(Update::Quit);
        while !self.left.is_cancelled() {
            self.act(None, None).await;
        }
    }

    /// Deals with one action, or with a change to the footer. It may be dropped at any time.
    async fn act(&mut self, open: Option<&Open>, stop: Option<&CancellationToken>) {
        let stale = async {
            match open {
                Some(open) => open.front.stale.notified().await,
                None => std::future::pending().await,
            }
        };
        let action = tokio::select! {
            action = self.actions.recv() => action,
            () = stale => return open.into_iter().for_each(Open::show_facts),
        };
        match (action, open) {
            (None, _) => self.left.cancel(),
            (Some(Action::Submit(text)), _) => self.submitted.push_back(text),
            (Some(Action::Interrupt), _) => match (stop, open) {
                (Some(stop), _) => stop.cancel(),
                (None, Some(open)) => open.session.stop_subagents(None),
                (None, None) => {}
            },
            (Some(Action::Remember(text)), _) => {
                if let Some(Err(error)) = self.history.as_ref().map(|history| history.add(text)) {
                    self.history = None;
                    self.ui.note(Level::Warning, error);
                }
            }
            (Some(Action::NextMode), Some(open)) => {
                modes::cycle(&open.agent().harness().permissions, open.first_mode);
                open.show_facts();
            }
            (Some(Action::NextMode), None) => {}
            (Some(Action::ListFiles), _) => {
                let (ui, folder) = (
                    self.ui.clone(),
                    open.map_or(".".into(), |open| open.agent().cwd()),
                );
                tokio::task::spawn_blocking(move || ui.send(Update::Files(files::list(&folder))));
            }
        }
    }
}
