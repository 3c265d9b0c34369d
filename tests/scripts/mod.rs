//! TypeScript mods through the binary: making, checking, granting, sharing and reloading them.

mod author;
mod running;
