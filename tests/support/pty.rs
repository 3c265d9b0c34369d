//! A program on a pseudo-terminal, and the screen that a person would see.

use std::{
    fs::File,
    io::{Read, Write},
    num::NonZeroU16,
    process::{Child, Command, ExitStatus},
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::{Condvar, Mutex};
use rustix::{
    process::{Pid, Signal, kill_process},
    pty::{self, OpenptFlags},
    termios::{self, LocalModes, Winsize},
};

const PATIENCE: Duration = Duration::from_secs(90);

pub struct Pty {
    master: File,
    child: Child,
    shared: Arc<(Mutex<vt100::Parser>, Condvar)>,
}

impl Pty {
    /// Runs the command, with only the variables that it names, as the leader of a new session.
    pub fn spawn(command: &Command, columns: u16, rows: u16) -> Self {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let master = File::from(pty::openpt(flags).unwrap());
        pty::unlockpt(&master).unwrap();
        let size = Winsize {
            ws_row: rows,
            ws_col: columns,
            ws_xpixel: 0,
            ws_ypixel: 0,
        };
        termios::tcsetwinsize(&master, size).unwrap();
        let end = || pty::ioctl_tiocgptpeer(&master, flags).unwrap();

        let mut leader = Command::new("/usr/bin/setsid");
        leader
            .arg("--ctty")
            .arg(command.get_program())
            .args(command.get_args());
        leader.env_clear().env("TERM", "xterm-256color");
        leader.envs(
            command
                .get_envs()
                .filter_map(|(name, value)| Some((name, value?))),
        );
        leader.current_dir(command.get_current_dir().unwrap_or(".".as_ref()));
        let child = leader
            .stdin(end())
            .stdout(end())
            .stderr(end())
            .spawn()
            .unwrap();

        let [rows, columns] = [rows, columns].map(|length| NonZeroU16::new(length).unwrap());
        let shared = Arc::new((
            Mutex::new(vt100::Parser::new(rows, columns, 0)),
            Condvar::new(),
        ));
        let (mut output, fed) = (master.try_clone().unwrap(), Arc::clone(&shared));
        std::thread::spawn(move || {
            let (mut bytes, mut held) = (vec![0; 1 << 16], Vec::new());
            while let Ok(count @ 1..) = output.read(&mut bytes) {
                // As a terminal does, it shows no part of a synchronised update until the end has come.
                held.extend(&bytes[..count]);
                let last = |mark: &[u8]| held.windows(mark.len()).rposition(|part| part == mark);
                let open = last(b"\x1b[?2026h").filter(|&begun| Some(begun) > last(b"\x1b[?2026l"));
                let whole = open.unwrap_or(held.len());
                fed.0.lock().process(held.drain(..whole).as_slice());
                fed.1.notify_all();
            }
        });
        Self {
            master,
            child,
            shared,
        }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn send(&self, keys: &str) {
        (&self.master).write_all(keys.as_bytes()).unwrap();
    }

    /// Waits until the screen is as wanted, and gives it.
    #[track_caller]
    pub fn until(&self, what: &str, is_so: impl Fn(&vt100::Screen) -> bool) -> vt100::Screen {
        let (mut parser, deadline) = (self.shared.0.lock(), Instant::now() + PATIENCE);
        while !is_so(parser.screen()) {
            let is_late = self.shared.1.wait_until(&mut parser, deadline).timed_out();
            assert!(
                !is_late,
                "expected {what} on:\n{}",
                parser.screen().contents()
            );
        }
        parser.screen().clone()
    }

    /// Waits until the screen has a text, and gives all that it has.
    #[track_caller]
    pub fn shows(&self, text: &str) -> String {
        self.until(text, |screen| screen.contents().contains(text))
            .contents()
    }

    /// Waits until a dialog with this text takes keys, and picks a choice.
    #[track_caller]
    pub fn answer(&self, text: &str, choice: u8) {
        let is_ready = |screen: String| screen.contains(text) && screen.contains("↑↓ ");
        self.until(text, |screen| is_ready(screen.contents()));
        self.send(&format!("{choice}\r"));
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_raw(self.id().cast_signed()).unwrap(), signal).unwrap();
    }

    /// Waits for the end, after which the terminal must be as it was found.
    #[track_caller]
    pub fn end(&mut self) -> ExitStatus {
        self.until("the modes to be reset", |screen| {
            !screen.bracketed_paste() && !screen.hide_cursor()
        });
        let status = self.child.wait().unwrap();
        assert!(!self.is_raw(), "the terminal is still raw");
        status
    }

    pub fn is_raw(&self) -> bool {
        let modes = termios::tcgetattr(&self.master).unwrap().local_modes;
        !modes.contains(LocalModes::ICANON | LocalModes::ECHO)
    }
}

impl Drop for Pty {
    fn drop(&mut self) {
        if self.child.try_wait().unwrap().is_none() {
            self.signal(Signal::TERM);
            self.child.wait().unwrap();
        }
    }
}
