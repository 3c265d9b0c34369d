//! What a front end adds to the chain, and what it gets back.

use std::{ops::Deref, sync::Arc};

use modhost_protocol::{Event, Objection, Refusal};

use super::Payload;

/// What happens to an event beneath the mods. A closure from [`Cleared`] to a future of the
/// result is a `Steps` with no one to ask.
pub trait Steps<E: Event>: Sync {
    /// Sees the event after the observers and before the guards. It may refuse it, or give the
    /// event that goes on in its place.
    fn admit(&self, _event: &E) -> impl Future<Output = Result<Option<E>, Objection>> + Send {
        async { Ok(None) }
    }

    /// The last word, on the event as it would run. No mod can lift a refusal from here.
    ///
    /// `questions` are the guards' and modhost's own, and only a person may answer them. It is
    /// called once, and again only if a guard has a new question meanwhile.
    fn permit(
        &self,
        event: &E,
        mut questions: Vec<Objection>,
    ) -> impl Future<Output = Result<(), Objection>> + Send {
        async move {
            if questions.is_empty() || self.approve(event, &questions).await {
                return Ok(());
            }
            let mut declined = questions.swap_remove(0);
            declined
                .reason
                .push_str(" That needs a person's approval, which was not given.");
            Err(declined)
        }
    }

    /// All of [`permit`](Self::permit) for a front end with no rules of its own.
    /// Asks a person whether the event may go on although guards have questions about it.
    /// Only a person may answer; with no one to ask, the answer is no.
    fn approve(&self, _event: &E, _questions: &[Objection]) -> impl Future<Output = bool> + Send {
        async { false }
    }

    /// Does what the event stands for, such as running the tool. It is called at most once.
    fn run(&self, event: Cleared<E>) -> impl Future<Output = E::Output> + Send;
}

impl<E: Event, F, Run> Steps<E> for F
where
    F: Fn(Cleared<E>) -> Run + Sync,
    Run: Future<Output = E::Output> + Send,
{
    fn run(&self, event: Cleared<E>) -> impl Future<Output = E::Output> + Send {
        self(event)
    }
}

/// An event that every guard has judged and passed. Only the chain can make one.
#[derive(Debug)]
pub struct Cleared<E>(pub(super) Arc<Payload<E>>);

impl<E: Event> Cleared<E> {
    /// The event itself.
    pub fn into_inner(self) -> E {
        Payload::into_value(self.0)
    }
}

impl<E> Deref for Cleared<E> {
    type Target = E;

    fn deref(&self) -> &E {
        &self.0.value
    }
}

/// What came of an event.
#[derive(Debug)]
pub struct Dispatched<E: Event> {
    /// The event, as the last rewrite left it.
    pub event: E,
    /// Its result, or who refused it.
    pub result: Result<E::Output, Refusal>,
    /// What mods added for the model.
    pub context: Vec<Context>,
}

/// Text that a mod added for the model.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Context {
    /// The mod's name.
    pub by: String,
    /// The text.
    pub text: String,
}
