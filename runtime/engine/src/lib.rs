//! Loads mods into sandboxes and sends events through them.
//!
//! The engine knows no agent and no mod by name. A front end gives it the mods to run and its
//! [`Services`] (the outside world, the screen, the store and the log), raises events, and supplies
//! the last [`Steps`] of each one, such as running the tool.
//!
//! ```no_run
//! use modhost_engine::{Cleared, Runtime, Services, Session};
//! use modhost_policy::{Entry, Home, ModSpec, Project, Scope};
//! use modhost_protocol::{ToolCall, ToolResult};
//!
//! # async fn embed() -> Result<(), Box<dyn std::error::Error>> {
//! let cwd = std::env::current_dir()?;
//! let scope = Scope::new(Project::discover(&cwd), Home::from_env()?);
//! let guard = ModSpec::open("no-terraform-destroy.wasm".as_ref())?;
//!
//! let session = Session::new("my-agent", "session-1", &cwd, scope);
//! let runtime = Runtime::load(session, Services::default(), [Entry::Ready(guard.into())]).await;
//!
//! let call = ToolCall::bash("terraform destroy", cwd.to_string_lossy());
//! let run_tool = |call: Cleared<ToolCall>| async move { ToolResult::ok(format!("ran {}", call.tool)) };
//! match runtime.dispatch(call, &run_tool).await.result {
//!     Ok(result) => println!("{}", result.text),
//!     Err(refusal) => println!("{refusal}"),
//! }
//! # Ok(()) }
//! ```
//!
//! It needs a Tokio runtime with time and I/O on. Dispatch from a spawned task: each hop from
//! `block_on` to a mod's task wakes another thread.

mod capability;
mod chain;
mod fault;
mod filter;
mod hook;
mod known_hooks;
mod loaded;
mod runtime;
mod sandbox;
mod services;
mod verdict;
mod world;

#[allow(missing_docs, reason = "generated from wit/")]
mod bindings {
    wasmtime::component::bindgen!({
        path: "../../wit",
        world: "guest",
        imports: { "modhost:mods/hooks.on": trappable },
        additional_derives: [PartialEq, Eq, serde::Serialize, serde::Deserialize],
    });
}

use bindings::modhost::mods as wit;
pub use capability::{Command, Tool};
pub use chain::{Cleared, Context, Dispatched, Steps};
pub use hook::Hook;
pub use loaded::Mod;
pub use runtime::Runtime;
pub use sandbox::precompile;
pub use services::{
    Action, Band, Color, Decision, Key, Log, MemoryStore, Notice, Question, Record, Screen,
    Services, Session, Shelf, Show, Span, Store, Tone,
};
pub use verdict::Verdict;
pub use wit::{
    fs::{Entry as FolderEntry, Metadata},
    http::Response,
    process::Exit,
    types::{Error as HostError, ErrorKind},
};
pub use world::{
    Fetch, RealWorld, ShutWorld, World, http_body, http_client, http_error, tls_config,
};
