//! The component that runs a mod in Claude Code's TypeScript format, on Boa.
//!
//! To the host it is a mod like any other, whose options are a [`Launch`]. It has no rights but
//! that mod's, so nothing here needs to hold against the JavaScript that it runs.
//!
//! `js` is the language and its event loop, `hooks` is `on` and `next`, `events` raises the format's
//! events within the host's, and `api` is `$`. All that every mod needs is Rust, because Boa parses
//! slowly; the JavaScript under `lib/` is loaded when a mod first uses it.
#![cfg(target_family = "wasm")]

mod api;
mod band;
mod call;
mod events;
mod hooks;
mod js;
mod native;
mod running;

#[allow(missing_docs, unsafe_code, reason = "generated from wit/")]
mod bindings {
    wit_bindgen::generate!({ path: "../../wit", world: "guest" });

    use super::Interpreter;
    export!(Interpreter);
}

use bindings::modhost::mods as wit;
use modhost_protocol::script::Launch;
use wit::hooks::Outcome;

struct Interpreter;

impl bindings::Guest for Interpreter {
    async fn register(options: String) -> Result<(), String> {
        let launch: Launch = serde_json::from_str(&options).map_err(|error| error.to_string())?;
        js::run(running::start(launch)).await
    }

    async fn handle(
        call: u64,
        handler: u32,
        event: String,
        input: String,
    ) -> Result<Outcome, String> {
        call::serve(call, events::handle(call, handler, event, input)).await
    }

    async fn cancel(call: u64) {
        call::cancel(call);
    }
}
