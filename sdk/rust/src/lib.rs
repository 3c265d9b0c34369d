//! Write modhost mods in Rust.
