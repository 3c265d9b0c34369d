//! Whether to wait for standard input, when there is a prompt without it.

use std::{fs, io, os::unix::process::parent_id};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::terminal::warn;

const PATIENCE: Timespec = Timespec {
    tv_sec: 3,
    tv_nsec: 0,
};

/// Whether it has something, or has ended, within a few seconds, or else is a slow program's output.
pub fn is_coming() -> bool {
    let stdin = io::stdin();
    if poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&PATIENCE)) != Ok(0) {
        return true;
    }
    let is_coming = follows_in_pipeline();
    warn(match is_coming {
        true => "waiting for the program before modhost in the pipeline",
        false => {
            "standard input was silent for 3 s, and is not read; `-p -` waits for it, and `</dev/null` skips it"
        }
    });
    is_coming
}

/// Whether another child of this process's parent prints to it. Only Linux tells.
fn follows_in_pipeline() -> bool {
    let (Ok(pipe), Ok(processes)) = (fs::read_link("/proc/self/fd/0"), fs::read_dir("/proc"))
    else {
        return false;
    };
    let same_parent = format!("\nPPid:\t{}\n", parent_id());
    let mut others = processes.flatten().map(|process| process.path());
    pipe.to_string_lossy().starts_with("pipe:")
        && others.any(|process| {
            fs::read_link(process.join("fd/1")).is_ok_and(|output| output == pipe)
                && fs::read_to_string(process.join("status"))
                    .is_ok_and(|status| status.contains(&same_parent))
        })
}
