//! Write modhost mods in Rust.
//!
//! A mod names a function with [`register!`], and sets its hooks there with [`on`]:
//!
//! ```
//! use modhost_sdk::prelude::*;
//!
//! register!(hooks);
//!
//! fn hooks(_options: &'static ()) {
//!     on(ToolCall, Filter::tool("Bash"), async |_host, call, next| {
//!         if call.commands().any(|command| command.is(["terraform", "destroy"])) {
//!             return Ok(deny("no-destroy", "Run `terraform plan -destroy` and show it to a person."));
//!         }
//!         next.run(call).await
//!     });
//! }
//! # fn main() {}
//! ```
//!
//! A hook is middleware. It gets the [`Host`], through which it reaches what a person granted; the
//! event, as an [`Input`]; and [`Next`], which runs the rest of the chain and then the tool. It
//! returns an [`Outcome`]: what `next` gave, or [`pass`], [`deny`], [`ask`] or [`answer`]. If it
//! returns an error or panics, a guard refuses the call and an observer is skipped.
//!
//! A mod runs on one thread, but its calls interleave at each `await`. Keep state in a `Cell` or
//! `RefCell`, and what must outlive a reload in the [`Store`].
//!
//! This crate knows the contract in `wit/`, and nothing of the host behind it.

mod error;
pub mod events;
mod export;
mod filter;
mod hook;
mod host;
mod input;
mod offer;
mod outcome;

#[doc(hidden)]
#[allow(missing_docs, unsafe_code, reason = "generated from wit/")]
pub mod bindings {
    wit_bindgen::generate!({
        path: "../../wit",
        world: "guest",
        pub_export_macro: true,
        default_bindings_module: "modhost_sdk::bindings",
    });
}

use bindings::modhost::mods as wit;
pub use error::{Error, ErrorKind, Result};
#[doc(hidden)]
pub use export::{Exports, Registered, Registration, register_with};
pub use filter::Filter;
pub use futures::future::{join, join_all};
pub use hook::{Hook, Next, on};
pub use host::{
    Color, Entry, Exit, Host, Program, Request, Response, Shelf, Span, Store, Timer, Tone,
};
pub use input::Input;
pub use modhost_protocol::{Objection, Plain, Refusal, Reply, StartCause, Status, ToolResult};
pub use modhost_shell as shell;
pub use offer::{command, tool};
pub use outcome::{Outcome, answer, ask, deny, pass};

/// Everything that most mods use.
pub mod prelude {
    pub use std::time::Duration;

    pub use crate::events::*;
    pub use crate::{
        Color, Error, ErrorKind, Filter, Host, Input, Next, Outcome, Result, Shelf, Span, Status,
        Tone, ToolResult, answer, ask, command, deny, on, pass, register, tool,
    };
}
