//! The binary, as people and scripts call it.

mod check;
mod journal;
mod log;
mod manual;
mod replay;
mod sharing;
mod trust;
