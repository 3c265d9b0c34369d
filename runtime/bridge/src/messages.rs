//! A screen for an agent that can only pass messages on to the person.

use modhost_engine::{Notice, Screen, Show};
use parking_lot::Mutex;

/// Gathers what the person should read, for the next reply to a hook.
pub struct Messages(Mutex<Vec<String>>);

impl Messages {
    /// Starts with these messages.
    pub fn new(messages: Vec<String>) -> Self {
        Self(Mutex::new(messages))
    }

    /// Takes all that has gathered.
    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock())
    }
}

impl Screen for Messages {
    fn show(&self, mod_name: &str, item: Show) {
        if matches!(item, Show::Toast(_) | Show::Notification { .. }) {
            self.0.lock().push(format!("{mod_name}: {item}"));
        }
    }

    fn notice(&self, mod_name: &str, notice: Notice) {
        self.0.lock().push(format!("{mod_name} {notice}"));
    }
}
