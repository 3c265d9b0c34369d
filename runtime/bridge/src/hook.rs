//! The process that an agent starts for each event. It passes the bytes to the session's resident
//! process, and reads no config unless it must start that or something has failed.

use std::{
    io::{self, Read},
    sync::{Arc, OnceLock, mpsc},
    thread,
    time::Duration,
};

use crate::{
    Agent, Host, HostResult,
    host::is_guard,
    resident::{Address, Build, Envelope, INPUT_LIMIT, Request, Response, connect_or_start},
};

/// A resident process may be replaced, or die, as an event reaches it.
const TRIES: usize = 4;

/// Answers one event of an agent.
#[derive(Clone, Copy)]
pub struct Hook {
    /// Whose event it is.
    pub agent: Agent,
    /// When to give up. The agent lets a tool run once its own timeout has passed.
    pub deadline: Duration,
    /// How long a resident process that this hook starts may go unused.
    pub idle: Duration,
}

impl Hook {
    /// Below every agent's default timeout, and above what a mod may wait by default.
    pub const DEADLINE: Duration = Duration::from_secs(50);

    /// The usual [`idle`](Self::idle).
    pub const IDLE: Duration = Duration::from_secs(60 * 60);

    /// A hook with the usual limits.
    pub fn new(agent: Agent) -> Self {
        Self {
            agent,
            deadline: Self::DEADLINE,
            idle: Self::IDLE,
        }
    }

    /// Reads the event on standard input, and gives what to print. It cannot fail, since the
    /// agent would then let the tool run.
    pub fn answer(self, host: Arc<dyn Host>) -> String {
        let envelope = Arc::new(OnceLock::new());
        let (sender, answered) = mpsc::channel();
        let work = {
            let (host, envelope) = (Arc::clone(&host), Arc::clone(&envelope));
            move || sender.send(self.forward(&*host, &envelope)).ok()
        };
        let answer = match thread::Builder::new().spawn(work) {
            Ok(_) => answered
                .recv_timeout(self.deadline)
                .unwrap_or_else(|error| {
                    Err(match error {
                        mpsc::RecvTimeoutError::Timeout => {
                            format!("the mods did not answer within {:?}", self.deadline).into()
                        }
                        mpsc::RecvTimeoutError::Disconnected => "the hook crashed".into(),
                    })
                }),
            Err(error) => Err(error.into()),
        };
        answer.unwrap_or_else(|cause| self.fail(&*host, envelope.get(), &cause.to_string()))
    }

    fn forward(self, host: &dyn Host, heard: &OnceLock<Envelope>) -> HostResult<String> {
        let input = read_input()?;
        let envelope = serde_json::from_slice(&input)
            .map_err(|error| format!("the hook's input cannot be read: {error}"))?;
        let envelope = heard.get_or_init(|| envelope);
        let address = Address::of_session(host, self.agent, envelope)?;
        let request = Request::Hook {
            event: envelope.hook_event_name.clone(),
            length: input.len(),
            build: Build::of_this_process(),
        };
        for _ in 0..TRIES {
            let stream = connect_or_start(&address, self, envelope, host)
                .map_err(|error| format!("cannot start the resident process: {error}"))?;
            match request.exchange(stream, &input) {
                Ok(Response::Printed(answer)) => return Ok(answer),
                Ok(Response::Fault(cause)) => return Err(cause.into()),
                _ => {}
            }
        }
        Err("the resident process keeps ending before it answers".into())
    }

    /// An input that cannot be read may have announced a tool, and a config that cannot be read may
    /// have named a guard.
    fn fail(self, host: &dyn Host, envelope: Option<&Envelope>, cause: &str) -> String {
        let unknown = Envelope::default();
        let event = envelope.map_or(self.agent.before_tool(), |known| &known.hook_event_name);
        if event == self.agent.before_tool()
            && self
                .is_guarded(host, envelope.unwrap_or(&unknown))
                .unwrap_or(true)
        {
            self.agent.refuse_over(cause)
        } else {
            self.agent.warn_of(event, cause)
        }
    }

    fn is_guarded(self, host: &dyn Host, envelope: &Envelope) -> HostResult<bool> {
        let address = Address::of_session(host, self.agent, envelope);
        let remembered = address.ok().and_then(|address| address.remembered_folder());
        let entries = host
            .setup(&remembered.unwrap_or(envelope.folder()?))?
            .entries();
        Ok(entries.iter().any(is_guard))
    }
}

/// What the agent sends on standard input.
pub(crate) fn read_input() -> io::Result<Vec<u8>> {
    let mut input = Vec::with_capacity(4096);
    io::stdin()
        .take(INPUT_LIMIT as u64 + 1)
        .read_to_end(&mut input)?;
    if input.len() > INPUT_LIMIT {
        let problem = format!("the hook's input is larger than {} MiB", INPUT_LIMIT >> 20);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, problem));
    }
    Ok(input)
}
