//! The session behind the terminal: opening it, and doing what the person submits.

use std::{path::Path, sync::Arc};

use modhost_harness::{Agent, Ending, Error, Mode, Places, Session, Turn};
use modhost_protocol::Status;
use modhost_tui::{Actions, Entry, Facts, Handle, Level, Part, Text, Update};
use tokio_util::sync::CancellationToken;

use super::{
    commands::{self, Builtin, Then},
    desk::{Desk, Next},
    front::Front,
    history::History,
    modes,
    screen::ModScreen,
    trust,
};
use crate::{
    Result,
    agent::AgentFlags,
    launch::{self, Launched, ModFlags},
};

/// How often in a row the background may wake the model, so that it cannot spend without end.
const MOST_WAKINGS: u32 = 8;

/// A session that is running.
pub struct Open {
    pub ui: Handle,
    pub session: Session,
    pub front: Arc<Front>,
    pub screen: Arc<ModScreen>,
    pub mods: ModFlags,
    pub first_mode: Mode,
    launched: Launched,
}

impl Open {
    async fn start(ui: &Handle, flags: AgentFlags, mods: &ModFlags) -> Result<Self> {
        let front = Arc::new(Front::new(ui.clone(), places(mods)?.project));
        let screen = Arc::new(ModScreen::new(ui.clone()));
        let closing = screen.closed.clone().drop_guard();
        let (session, launched) = flags
            .start(mods, screen.clone(), front.clone(), None)
            .await?;
        closing.disarm();
        if !session.agent().conversation().messages().is_empty() {
            let id = session.agent().harness().session_id();
            ui.note(Level::Plain, format!("Going on with the session {id}."));
        }
        front.replay(session.agent().conversation().messages());
        Ok(Self {
            ui: ui.clone(),
            first_mode: session.agent().harness().permissions.mode(),
            mods: mods.clone(),
            session,
            front,
            screen,
            launched,
        })
    }

    pub fn agent(&self) -> &Agent {
        self.session.agent()
    }

    pub fn show_facts(&self) {
        let (agent, spent) = (self.agent(), *self.front.spent.lock());
        let sent =
            spent.input_tokens + spent.cache_creation_input_tokens + spent.cache_read_input_tokens;
        let window = agent.window();
        self.ui.send(Update::Facts(Facts {
            model: agent.model().ok().map(|model| model.name().to_owned()),
            mode: modes::label(agent.harness().permissions.mode()),
            context: (window.used * 100)
                .checked_div(window.size)
                .map(|share| share.min(100) as u8),
            tokens: (sent, spent.output_tokens),
        }));
    }

    /// The session's id, if there is anything in it to go on with.
    pub fn resumable(&self) -> Option<String> {
        let has_messages = !self.agent().conversation().messages().is_empty();
        has_messages.then(|| self.agent().harness().session_id().to_owned())
    }

    async fn end(self, reason: &str) {
        self.session.end(reason).await;
        self.screen.closed.cancel();
        self.ui.send(Update::Reset);
        self.launched
            .close_telling(|error| match modhost_tui::is_open() {
                true => self.ui.note(Level::Warning, error),
                false => crate::terminal::warn(error),
            });
    }

    /// A `!command`, a `/command` of modhost's own, or what the harness takes.
    async fn perform(&self, text: &str, turn: &mut Turn) -> Result<Then> {
        if let Some(line) = text.strip_prefix('!') {
            let called = self.agent().call_for_person(line.trim(), &turn.stop).await;
            self.front.called(&called, true);
            return Ok(match called.result.status {
                Status::Denied | Status::Interrupted => Then::Pause,
                _ => Then::GoOn,
            });
        }
        if let Some((command, arguments)) = Builtin::typed(text, self)? {
            let then = turn
                .stop
                .run_until_cancelled(command.run(arguments, self))
                .await;
            return then.unwrap_or(Ok(Then::Pause));
        }
        // What keeps the prompt from the model gives it back. What goes wrong later does not.
        if !text.starts_with('/') {
            self.agent().model()?;
        }
        let ending = self.session.submit(text, turn).await;
        if turn.requests == 0 && !turn.answer.is_empty() {
            let answer = vec![Part::line(turn.answer.as_str())];
            self.ui
                .add(Entry::Report(text.split(' ').take(1).collect(), answer));
        }
        self.ended(ending)
    }

    fn ended(&self, ending: std::result::Result<Ending, Error>) -> Result<Then> {
        self.ui.send(Update::WordsEnd);
        match ending {
            Ok(Ending::Done) => return Ok(Then::GoOn),
            Ok(Ending::Refused(why)) => return Err(why.into()),
            Ok(Ending::Halted(why)) => self.ui.note(Level::Plain, format!("The turn ended. {why}")),
            Ok(Ending::Interrupted) => self.ui.note(Level::Plain, "Interrupted."),
            Ok(Ending::OutOfRequests) => self
                .ui
                .note(Level::Warning, "The model has had all its requests."),
            Err(error) => self.ui.note(Level::Error, error),
        }
        Ok(Then::Pause)
    }
}

pub fn from_home(path: &Path, places: &Places) -> String {
    match places
        .scope
        .user_folder()
        .map(|home| path.strip_prefix(home))
    {
        Some(Ok(inner)) => format!("~/{}", inner.display()),
        _ => path.display().to_string(),
    }
}

fn places(mods: &ModFlags) -> Result<Places> {
    let cwd = launch::current_dir()?;
    Ok(Places::new(&mods.request(&cwd)?.scope, &cwd))
}

pub struct Driver {
    ui: Handle,
    desk: Desk,
    flags: AgentFlags,
    /// An error only if one session has ended and neither it nor the next could be opened.
    open: Result<Open>,
    wakings_left: u32,
}

impl Driver {
    /// Gives none if the person left first.
    pub async fn open(
        ui: Handle,
        actions: Actions,
        flags: AgentFlags,
        mods: ModFlags,
    ) -> Result<Option<Self>> {
        let (places, request) = (places(&mods)?, mods.request_here()?);
        let folder = from_home(&places.start, &places);
        let title = format!("modhost {}", env!("CARGO_PKG_VERSION"));
        ui.add(Entry::Report(
            title,
            vec![Part::line(Text::dim(format!("{folder} · /help")))],
        ));

        let mut desk = Desk::new(ui.clone(), actions, History::within(&places.records()));
        let opening = desk.left.clone().run_until_cancelled_owned(async {
            trust::at_start(&ui, &request).await?;
            Open::start(&ui, flags.clone(), &mods).await
        });
        let Some(open) = desk
            .attend(None, &CancellationToken::new(), opening)
            .await
            .flatten()
        else {
            return Ok(None);
        };
        let open = open?;
        if let Err(error) = open.agent().model() {
            ui.note(
                Level::Warning,
                format!("{error}\n`!commands` and /mods work without one."),
            );
        }
        Ok(Some(Self {
            ui,
            desk,
            flags,
            open: Ok(open),
            wakings_left: MOST_WAKINGS,
        }))
    }

    pub fn session(&self) -> Option<&Open> {
        self.open.as_ref().ok()
    }

    /// Does what the command line said.
    pub async fn begin_with(&mut self, text: &str) {
        self.ui.add(Entry::Prompt(text.to_owned()));
        self.ui.send(Update::Busy("Working"));
        self.perform(text).await;
    }

    /// Says that the next input may come.
    pub fn rest(&self) {
        if let Some(open) = self.session() {
            open.show_facts();
            self.ui.send(Update::Commands(commands::all(open)));
        }
        self.ui.send(Update::Idle);
    }

    /// Waits for what the person submits next. Meanwhile the model works on whatever wakes it.
    pub async fn next(&mut self) -> Option<String> {
        loop {
            let open = self.open.as_ref().ok()?;
            match self.desk.next(open, self.wakings_left > 0).await {
                Next::Left => return None,
                Next::Submitted(text) => {
                    self.wakings_left = MOST_WAKINGS;
                    return Some(text);
                }
                Next::Woken => self.wakings_left -= 1,
            }
            self.ui.send(Update::Busy("Working"));
            let mut turn = Turn::default();
            let stop = turn.stop.clone();
            let work = async { open.ended(open.session.wake(&mut turn).await) };
            let then = self.desk.attend(Some(open), &stop, work).await?;
            self.follow(then, "").await;
            self.rest();
        }
    }

    pub async fn perform(&mut self, text: &str) {
        let (Ok(open), mut turn) = (&self.open, Turn::default()) else {
            return;
        };
        let stop = turn.stop.clone();
        let work = Box::pin(open.perform(text, &mut turn));
        if let Some(then) = self.desk.attend(Some(open), &stop, work).await {
            self.follow(then, text).await;
        }
    }

    async fn follow(&mut self, then: Result<Then>, text: &str) {
        match then {
            Ok(Then::GoOn) => {}
            Ok(Then::Pause) => {
                self.wakings_left = 0;
                self.ui.send(Update::Return(String::new()));
            }
            Ok(Then::Open { id, reason }) => self.reopen(id, reason).await,
            Ok(Then::Leave) => self.desk.leave().await,
            Err(error) => {
                self.ui.note(Level::Error, error);
                self.ui.send(Update::Return(text.to_owned()));
            }
        }
    }

    /// If the other session cannot be opened, this one is opened again.
    async fn reopen(&mut self, id: Option<String>, reason: &str) {
        let Ok(old) = std::mem::replace(&mut self.open, Err("no session is open".into())) else {
            return;
        };
        let (ui, mods, first_mode) = (&self.ui, old.mods.clone(), old.first_mode);
        let [wanted, fallback] =
            [id, old.resumable()].map(|id| self.flags.reopening(id, reason, &old.session));
        let work = async {
            old.end(reason).await;
            match Open::start(ui, wanted, &mods).await {
                Ok(open) => return Ok(open),
                Err(error) => ui.note(Level::Error, error),
            }
            Open::start(ui, fallback, &mods).await
        };
        if let Some(opened) = self
            .desk
            .attend(None, &CancellationToken::new(), Box::pin(work))
            .await
        {
            self.open = opened.map(|open| Open { first_mode, ..open });
        }
    }

    /// Gives the terminal back and ends the session. Gives its id, if it can be gone on with.
    pub async fn close(mut self) -> Result<Option<String>> {
        self.desk.leave().await;
        let open = self.open?;
        let id = open.resumable();
        open.end("prompt_input_exit").await;
        Ok(id)
    }
}
