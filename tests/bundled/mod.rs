//! The mods inside the binary, where a scripted world would not do.

mod vps_guard;
