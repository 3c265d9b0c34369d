//! The mods inside the binary, where a scripted world would not do.

mod finish_task;
mod prod_radar;
mod vps_guard;
