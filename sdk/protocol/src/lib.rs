//! The events that mods hook, and their results.
