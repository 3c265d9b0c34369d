//! The process that an agent starts for each event. It passes the bytes to the session's resident
//! process, and reads no config unless it must start that or something has failed.

use std::{
    sync::{Arc, OnceLock, mpsc},
    thread,
    time::Duration,
};

use crate::{
    Agent, Host, HostResult,
    host::is_guard,
    input::{Envelope, Input},
    resident::{Address, Build, Request, Response, await_greeting, connect_or_start},
};

/// A resident process may be replaced, or die, as an event reaches it.
const TRIES: usize = 4;

/// How long a resident process may take to greet, on a machine that is very busy.
const GREETING: Duration = Duration::from_secs(10);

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
        let input = Arc::new(OnceLock::new());
        let (sender, answered) = mpsc::channel();
        let work = {
            let (host, input) = (Arc::clone(&host), Arc::clone(&input));
            move || sender.send(self.forward(&*host, &input)).ok()
        };
        let mut is_late = false;
        let answer = match thread::Builder::new().spawn(work) {
            Ok(_) => answered
                .recv_timeout(self.deadline)
                .unwrap_or_else(|error| {
                    Err(match error {
                        mpsc::RecvTimeoutError::Timeout => {
                            is_late = true;
                            format!("the mods did not answer within {:?}", self.deadline).into()
                        }
                        mpsc::RecvTimeoutError::Disconnected => "the hook crashed".into(),
                    })
                }),
            Err(error) => Err(error.into()),
        };
        answer.unwrap_or_else(|cause| self.fail(&*host, input.get(), &cause.to_string(), is_late))
    }

    fn forward(self, host: &dyn Host, heard: &OnceLock<Input>) -> HostResult<String> {
        let input = Input::read()?;
        let Input {
            bytes,
            envelope,
            flaw,
        } = heard.get_or_init(|| input);
        if let Some(flaw) = flaw {
            return Err(format!("the hook's input {flaw}").into());
        }
        let address = Address::of_session(host, self.agent, envelope)?;
        let request = Request::Hook {
            event: envelope.hook_event_name.clone(),
            length: bytes.len(),
            build: Build::of_this_process(),
        };
        for _ in 0..TRIES {
            let stream = connect_or_start(&address, self, envelope, host)
                .map_err(|error| format!("cannot start the resident process: {error}"))?;
            let patience = GREETING.min(self.deadline / 2);
            let greeted = await_greeting(stream, &address, patience);
            match greeted.and_then(|stream| request.exchange(stream, bytes)) {
                Ok(Response::Printed(answer)) => return Ok(answer),
                Ok(Response::Fault(cause)) => return Err(cause.into()),
                _ => {}
            }
        }
        Err("the resident process keeps ending before it answers".into())
    }

    /// An input that names no event may have announced a tool, and a config that cannot be read may
    /// have named a guard. A prompt is refused only for what may well pass when it is sent again.
    fn fail(self, host: &dyn Host, input: Option<&Input>, cause: &str, is_late: bool) -> String {
        let (agent, unknown) = (self.agent, Envelope::default());
        let envelope = input.map_or(&unknown, |input| &input.envelope);
        let event = match envelope.hook_event_name.as_str() {
            "" => agent.before_tool(),
            named => named,
        };
        let is_guarded_at = |name| event == name && self.is_guarded(host, envelope).unwrap_or(true);
        match input {
            _ if is_guarded_at(agent.before_tool()) => agent.refuse_over(cause),
            Some(input) if is_guarded_at(agent.after_tool()) => {
                agent.withhold_over(&input.bytes, cause)
            }
            Some(input)
                if (is_late || input.flaw.is_some())
                    && is_guarded_at(agent.adapter().prompt_event()) =>
            {
                agent.refuse_prompt_over(cause)
            }
            _ => agent.warn_of(event, cause),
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
