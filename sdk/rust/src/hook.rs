//! Setting hooks, and passing an event on from one.

use std::{marker::PhantomData, rc::Rc};

use crate::{
    Error, Filter, Host, Input, Outcome, Result,
    events::{Hookable, Selector},
    export::Handler,
    wit::hooks,
};

/// Hooks each event that the selector names and the filter matches. Call it from the function
/// that [`register!`](crate::register) names. A mod's hooks run in the order in which it set them.
///
/// ```no_run
/// # use modhost_sdk::prelude::*;
/// on(ToolCall, Filter::shell(), async |host, call, next| {
///     let outcome = next.run(call).await?;
///     if outcome.result()?.status == Status::Failed {
///         host.count("failed-command");
///     }
///     Ok(outcome)
/// });
/// ```
pub fn on<E: Hookable>(
    events: Selector<E>,
    filter: Filter,
    hook: impl AsyncFn(Host, Input<E>, Next<E>) -> Result<Outcome<E>> + 'static,
) -> Hook<E> {
    let handler = Handler::add(async move |host, delivery| {
        let next = Next {
            host,
            event: PhantomData,
        };
        hook(host, Input::new(delivery), next).await?.into_wit()
    });
    hooks::on(events.name, &filter.0, handler.0);
    Hook {
        handler,
        event: PhantomData,
    }
}

/// A hook that [`on`] has set.
pub struct Hook<E> {
    handler: Handler,
    event: PhantomData<E>,
}

impl<E: Hookable> Hook<E> {
    /// Says what becomes of the event when the hook returns an error. A panic, or running out of
    /// time or memory, cannot be caught.
    ///
    /// ```no_run
    /// # use modhost_sdk::prelude::*;
    /// on(ToolCall, Filter::tool("WebFetch"), async |host, _call, _next| {
    ///     let frozen = host.get("https://ci.example/freeze").send().await?.text() == "yes";
    ///     Ok(if frozen { deny("freeze", "Wait for the freeze to end.") } else { pass() })
    /// })
    /// .catch(async |_host, error| Ok(ask("freeze", format!("CI did not say: {error}"))));
    /// ```
    pub fn catch(self, recover: impl AsyncFn(Host, Error) -> Result<Outcome<E>> + 'static) {
        let Some(hook) = self.handler.find() else {
            return;
        };
        self.handler.set(async move |host, delivery| {
            match Rc::clone(&hook)(host, delivery).await {
                Err(error) => recover(host, error).await?.into_wit(),
                outcome => outcome,
            }
        });
    }
}

/// The rest of the chain: the hooks further in, then the tool.
pub struct Next<E> {
    host: Host,
    event: PhantomData<E>,
}

impl<E: Hookable> Next<E> {
    /// Passes the event on, and waits for what comes of it. The wait counts against no limit.
    /// Passing on a changed event needs the `rewrite` grant.
    pub async fn run(self, event: Input<E>) -> Result<Outcome<E>> {
        let refusal = hooks::next(self.host.call, event.into_rewritten()?).await;
        Ok(Outcome::passed(
            self.host,
            refusal.map_err(Error::from_host)?,
        ))
    }
}
