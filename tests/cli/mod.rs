//! The binary, as people and scripts call it.

mod check;
mod hook;
mod journal;
mod log;
mod replay;
mod sharing;
mod trust;
