//! `on` and `next`: a mod's hooks, and the chain through them. Sessions and tests share it.

mod chain;
mod matcher;
mod next;
mod registry;

pub use chain::{Chain, Failure};
pub use matcher::fits;
pub use registry::{Hook, Registry};
