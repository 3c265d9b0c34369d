//! The mod's side of the contract: the three exports, and the table of handlers behind them.

use std::{cell::RefCell, collections::BTreeMap, marker::PhantomData, rc::Rc};

use futures::future::{AbortHandle, Abortable, LocalBoxFuture};
use serde::de::DeserializeOwned;

use crate::{Error, Host, Result, bindings::Guest, wit::hooks::Outcome};

/// Names the function that sets the mod's hooks.
///
/// The function takes the mod's options as `&'static T`, where `T` is `Deserialize`, or `()` for a
/// mod with none. It returns nothing, or a `Result<()>` whose error stops the mod from loading.
///
/// ```
/// use modhost_sdk::prelude::*;
///
/// #[derive(serde::Deserialize)]
/// struct Options {
///     banned_tool: String,
/// }
///
/// register!(hooks);
///
/// fn hooks(options: &'static Options) {
///     on(ToolCall, Filter::tool(&options.banned_tool), async |_host, _call, _next| {
///         Ok(deny("banned-tool", format!("Do without {}.", options.banned_tool)))
///     });
/// }
/// # fn main() {}
/// ```
#[macro_export]
macro_rules! register {
    ($function:path) => {
        const _: () = {
            struct Mod;

            impl $crate::Registration for Mod {
                fn register(options: &str) -> $crate::Result<()> {
                    $crate::register_with(options, $function)
                }
            }

            type Exports = $crate::Exports<Mod>;

            #[cfg(target_arch = "wasm32")]
            #[allow(unsafe_code, reason = "the component ABI")]
            const _: () = {
        $crate::bindings::export!(Exports with_types_in $crate::bindings);
            };

            // A native build, as for unit tests, exports nothing. This keeps the mod's code in use.
            #[cfg(not(target_arch = "wasm32"))]
            let _ = (
                <Mod as $crate::Registration>::register,
                size_of::<Exports>(),
            );
        };
    };
}

/// What the host hands a handler.
pub(crate) struct Delivery {
    pub event: String,
    pub input: String,
}

type Run = Rc<dyn Fn(Host, Delivery) -> LocalBoxFuture<'static, Result<Outcome>>>;

#[derive(Default)]
struct Tables {
    handlers: BTreeMap<u32, Run>,
    last_handler: u32,
    in_flight: BTreeMap<u64, AbortHandle>,
    registration_error: Option<Error>,
}

thread_local! {
    static TABLES: RefCell<Tables> = RefCell::default();
}

/// A hook, timer, tool or command, by the number that the host calls it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Handler(pub u32);

impl Handler {
    pub fn reserve() -> Self {
        TABLES.with_borrow_mut(|tables| {
            tables.last_handler += 1;
            Self(tables.last_handler)
        })
    }

    pub fn add(run: impl AsyncFn(Host, Delivery) -> Result<Outcome> + 'static) -> Self {
        let handler = Self::reserve();
        handler.set(run);
        handler
    }

    pub fn set(self, run: impl AsyncFn(Host, Delivery) -> Result<Outcome> + 'static) {
        let run = Rc::new(run);
        let run: Run = Rc::new(move |host, delivery| {
            let run = Rc::clone(&run);
            Box::pin(async move { run(host, delivery).await })
        });
        TABLES.with_borrow_mut(|tables| tables.handlers.insert(self.0, run));
    }

    pub fn find(self) -> Option<Run> {
        TABLES.with_borrow(|tables| tables.handlers.get(&self.0).cloned())
    }

    pub fn remove(self) {
        TABLES.with_borrow_mut(|tables| tables.handlers.remove(&self.0));
    }
}

pub(crate) fn fail_registration(error: Error) {
    TABLES.with_borrow_mut(|tables| {
        tables.registration_error.get_or_insert(error);
    });
}

/// What the function that [`register!`] names may return.
pub trait Registered {
    /// Whether the mod may load.
    fn into_result(self) -> Result<()>;
}

impl Registered for () {
    fn into_result(self) -> Result<()> {
        Ok(())
    }
}

impl Registered for Result<()> {
    fn into_result(self) -> Result<()> {
        self
    }
}

/// Calls the author's function with its options, which are leaked so that hooks can borrow them.
pub fn register_with<O: DeserializeOwned, R: Registered>(
    options: &str,
    function: fn(&'static O) -> R,
) -> Result<()> {
    // The host always sends a table, and serde reads `()` only from null.
    let takes_none = std::any::TypeId::of::<O>() == std::any::TypeId::of::<()>();
    let options = serde_json::from_str(if takes_none { "null" } else { options })
        .map_err(|error| Error::new(format!("its options do not fit their Rust type: {error}")))?;
    function(Box::leak(Box::new(options))).into_result()?;
    TABLES.with_borrow_mut(|tables| tables.registration_error.take().map_or(Ok(()), Err))
}

/// The one thing that differs between mods' exports.
pub trait Registration {
    /// Sets the mod's hooks.
    fn register(options: &str) -> Result<()>;
}

/// The exports of a mod.
pub struct Exports<R>(PhantomData<R>);

impl<R: Registration> Guest for Exports<R> {
    async fn register(options: String) -> Result<(), String> {
        R::register(&options).map_err(|error| error.to_string())
    }

    async fn handle(
        call: u64,
        handler: u32,
        event: String,
        input: String,
    ) -> Result<Outcome, String> {
        // A timer may be stopped while its next run is already on the way.
        let Some(run) = Handler(handler).find() else {
            return crate::host::finished().map_err(|error| error.to_string());
        };
        let (abort, aborted) = AbortHandle::new_pair();
        TABLES.with_borrow_mut(|tables| tables.in_flight.insert(call, abort));
        let outcome = Abortable::new(run(Host { call }, Delivery { event, input }), aborted).await;
        TABLES.with_borrow_mut(|tables| tables.in_flight.remove(&call));
        let outcome = outcome.map_err(|_| "the call was cancelled")?;
        outcome.map_err(|error| error.to_string())
    }

    async fn cancel(call: u64) {
        if let Some(abort) = TABLES.with_borrow_mut(|tables| tables.in_flight.remove(&call)) {
            abort.abort();
        }
    }
}
