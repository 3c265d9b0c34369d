//! The binary, as people and scripts call it.

mod check;
mod hook;
mod journal;
mod sharing;
mod trust;
