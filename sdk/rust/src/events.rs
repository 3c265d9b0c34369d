//! The events that [`on`](crate::on) takes. Each name is both a type and the value that selects it.
#![allow(
    non_upper_case_globals,
    reason = "so that one writes `on(ToolCall, …)`"
)]

use std::marker::PhantomData;

use modhost_protocol::Event;
pub use modhost_protocol::{
    AgentSpawn, CommandRun, PromptSubmit, SessionCompact, SessionEnd, SessionStart, ToolCall,
    TurnComplete, TurnStart,
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

/// An event as a hook gets it: one of the typed events, or [`AnyEvent`].
pub trait Hookable: Serialize + DeserializeOwned + 'static {
    /// What comes of it.
    type Output: Serialize + DeserializeOwned;
}

impl<E: Event> Hookable for E {
    type Output = E::Output;
}

/// Which events a hook gets.
pub struct Selector<E> {
    pub(crate) name: &'static str,
    event: PhantomData<E>,
}

impl<E> Selector<E> {
    const fn named(name: &'static str) -> Self {
        Self {
            name,
            event: PhantomData,
        }
    }
}

macro_rules! selectors {
    ($($event:ident),*) => {$(
        #[doc = concat!("Selects [`struct@", stringify!($event), "`].")]
        pub const $event: Selector<$event> = Selector::named($event::KIND.name);
    )*};
}

selectors!(
    SessionStart,
    SessionEnd,
    SessionCompact,
    PromptSubmit,
    TurnStart,
    TurnComplete,
    ToolCall,
    CommandRun,
    AgentSpawn
);

/// The fields of an event that [`matching`] selected.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AnyEvent(pub Value);

impl Hookable for AnyEvent {
    type Output = Value;
}

/// Selects every event whose name matches a glob.
///
/// ```no_run
/// # use modhost_sdk::prelude::*;
/// on(matching("turn.*"), Filter::any(), async |host, event, _next| {
///     host.count(event.name());
///     Ok(pass())
/// });
/// ```
pub const fn matching(glob: &'static str) -> Selector<AnyEvent> {
    Selector::named(glob)
}
