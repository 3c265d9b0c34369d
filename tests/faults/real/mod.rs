//! Writes that are cut short, by strace or by a small file system.

mod full_disk;
mod job;
mod kills;
