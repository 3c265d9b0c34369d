//! The author's loop, with real cargo builds. They share one target folder, as a person's mods do.

mod building;
mod cases;
mod journey;
mod reload;
mod validate;
mod workshop;
