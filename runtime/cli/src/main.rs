//! The `modhost` binary.

fn main() {}
