//! The engine as a library, with real mods in real sandboxes.

mod cache;
mod chain;
mod files;
mod http;
mod misbehaving;
mod offers;
mod process;
mod reload;
mod screen;
mod store;
mod timers;
