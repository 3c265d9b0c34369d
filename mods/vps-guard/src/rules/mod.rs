//! The decisions, one file for each rule or family. None of them reaches outside the mod.
//!
//! The model reads each reason and tries again. So a reason puts in backticks only commands that
//! are allowed, and never says how to switch its rule off.

pub mod behind_upstream;
pub mod commit_colon;
pub mod docker;
pub mod force_push;
pub mod team;
pub mod unreadable;

#[derive(Debug, PartialEq)]
pub struct Refusal {
    pub rule: String,
    pub reason: String,
}

impl Refusal {
    fn new(rule: &str, reason: impl Into<String>) -> Self {
        Self {
            rule: rule.into(),
            reason: reason.into(),
        }
    }
}
