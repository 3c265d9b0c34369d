//! JavaScript: the realm and its globals, modules, the event loop, and values seen from Rust.

mod date;
mod errors;
mod event_loop;
mod globals;
mod json;
mod modules;
mod realm;
mod values;

pub use errors::{Place, describe, error, explain, report};
pub use event_loop::{Pending, idle, outside, promise, pump, run, settled, spawn};
pub use json::{from_json, frozen, to_json, to_value};
pub use modules::{forget_modules, import, library};
pub use realm::{begin, with};
pub use values::{Fields, Native, call, function, items, object, string, text};
