//! Answering one request to a resident process.

use std::{
    io,
    sync::{
        Arc, Weak,
        atomic::{AtomicBool, Ordering},
    },
};

use async_trait::async_trait;
use modhost_engine::Mod;
use modhost_protocol::{SessionEnd, StartCause};
use parking_lot::Mutex;
use tokio::sync::{Notify, OnceCell, RwLock};

use super::{Address, Brief, Build, Connection, Query, Request, Response};
use crate::{
    Agent, Host, HostResult,
    happening::Happening,
    session::{Conversation, Person, Session},
};

pub(super) struct Server {
    host: Arc<dyn Host>,
    brief: Brief,
    agent: Agent,
    address: Address,
    build: Build,
    /// Empty while the config cannot be read.
    conversation: OnceCell<Conversation>,
    /// The mods that were last found to have every variable that they are granted.
    supplied: Mutex<Option<Weak<[Arc<Mod>]>>>,
    /// Each request reads it, so whoever can write it is alone.
    working: RwLock<()>,
    is_vacated: AtomicBool,
    closing: Notify,
}

impl Server {
    pub fn new(host: Arc<dyn Host>, brief: Brief) -> HostResult<Self> {
        Ok(Self {
            agent: brief.place.agent.parse()?,
            address: Address::at(brief.key.clone())?,
            build: Build::of_this_process(),
            conversation: OnceCell::new(),
            supplied: Mutex::default(),
            working: RwLock::default(),
            is_vacated: AtomicBool::new(false),
            closing: Notify::new(),
            host,
            brief,
        })
    }

    /// It fails only if the other end has gone, and then there is no one to tell.
    pub async fn answer(self: Arc<Self>, mut connection: Connection) -> io::Result<()> {
        connection.greet().await?;
        match connection.receive().await? {
            Request::Hook {
                event,
                length,
                build,
            } => {
                let input = connection.receive_bytes(length).await?;
                let response = self.hook(&event, &input, &build).await;
                let response = response.unwrap_or_else(|cause| Response::Fault(cause.to_string()));
                connection.send(&response).await
            }
            Request::Status => {
                let drawn = self.conversation.get().map(|it| it.session.board.draw());
                connection
                    .send(&Response::Printed(drawn.unwrap_or_default()))
                    .await
            }
            Request::Tool { name, input } => {
                let _working = self.working.read().await;
                let Some(conversation) = self.conversation.get() else {
                    return connection.send(&Response::Retired).await;
                };
                let client = Arc::new(Client(connection.into()));
                let result = conversation
                    .session
                    .run_tool(&name, input, client.clone())
                    .await;
                client.0.lock().await.send(&Response::Done(result)).await
            }
        }
    }

    async fn hook(&self, event: &str, input: &[u8], build: &Build) -> HostResult<Response> {
        let adapter = self.agent.adapter();
        let happening = adapter
            .read(input)
            .map_err(|error| format!("the hook's input cannot be read: {error}"))?;
        if let Happening::End(end) = happening {
            self.end(end).await;
            return Ok(Response::Printed(String::new()));
        }

        let conversation = self.conversation().await?;
        conversation.session.mods.catch_up().await;
        if (*build > self.build || self.lacks_a_variable(&conversation.session))
            && self.working.try_write().is_ok()
            && conversation.is_settled()
        {
            self.vacate();
        }
        let _working = self.working.read().await;
        if self.is_vacated.load(Ordering::Relaxed) {
            return Ok(Response::Retired);
        }
        let answer = adapter.write(event, conversation.hear(happening).await?);
        let has_news = answer.as_object().is_some_and(|fields| !fields.is_empty());
        Ok(Response::Printed(if has_news {
            answer.to_string()
        } else {
            String::new()
        }))
    }

    async fn conversation(&self) -> HostResult<&Conversation> {
        let open = async || {
            let cause = match self.brief.is_successor {
                true => StartCause::Reload,
                false => StartCause::Startup,
            };
            let session = Session::open(&*self.host, &self.brief.place, cause).await?;
            let address = self.address.clone();
            Ok(Conversation::new(
                session,
                self.agent,
                self.brief.process,
                address,
            ))
        };
        self.conversation.get_or_try_init(open).await
    }

    /// Whether a mod has since been granted a variable that this process was not given.
    fn lacks_a_variable(&self, session: &Session) -> bool {
        let mods = session.runtime().mods();
        let mut supplied = self.supplied.lock();
        let current = Arc::downgrade(&mods);
        if supplied
            .as_ref()
            .is_some_and(|known| known.ptr_eq(&current))
        {
            return false;
        }
        let mut specs = mods.iter().filter_map(|loaded| loaded.spec().ok());
        let withheld = &self.brief.withheld;
        let lacks = specs.any(|spec| {
            withheld
                .iter()
                .any(|name| spec.grants.variable(name).is_ok())
        });
        *supplied = (!lacks).then_some(current);
        lacks
    }

    /// The log is complete by the time that the agent hears back.
    async fn end(&self, end: SessionEnd) {
        // The mods of a session that went idle are owed its end too.
        let conversation = match self.brief.is_successor {
            true => self.conversation().await.ok(),
            false => self.conversation.get(),
        };
        if let Some(conversation) = conversation {
            conversation.end(end).await;
        }
        self.close_log();
        // One that stays behind is a few bytes in a cache.
        self.address.forget_folder().ok();
        self.vacate();
    }

    /// The agent has exited without a word.
    pub async fn end_unannounced(&self) {
        let reason = "exit".to_owned();
        self.end(SessionEnd { reason }).await;
    }

    /// Gives up the socket's name, once: by a second time it may be a successor's.
    pub fn vacate(&self) {
        if !self.is_vacated.swap(true, Ordering::Relaxed) {
            // The next hook removes a socket that stays behind.
            self.address.vacate().ok();
            self.closing.notify_one();
        }
    }

    pub async fn closed(&self) {
        self.closing.notified().await;
    }

    pub fn close_log(&self) {
        if let Some(conversation) = self.conversation.get() {
            conversation.session.mods.close();
        }
    }
}

/// `modhost mcp`, which puts questions to the person.
struct Client(tokio::sync::Mutex<Connection>);

#[async_trait]
impl Person for Client {
    async fn ask(&self, query: Query) -> Option<usize> {
        let mut connection = self.0.lock().await;
        connection.send(&Response::Ask(query)).await.ok()?;
        connection.receive().await.ok()?
    }
}
