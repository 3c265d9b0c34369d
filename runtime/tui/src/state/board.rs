//! What mods have drawn, each under its own name.

use std::{
    collections::{BTreeMap, VecDeque},
    time::{Duration, Instant},
};

use crate::{Band, Text};

const TOAST_LASTS: Duration = Duration::from_secs(8);
/// Of one mod's, so that it cannot push another's away.
const MOST_TOASTS: usize = 2;

pub struct Toast {
    pub by: String,
    pub text: String,
    until: Instant,
}

#[derive(Default)]
pub struct Board {
    pub statuses: BTreeMap<String, Vec<Text>>,
    pub bands: BTreeMap<String, Band>,
    /// Oldest first.
    pub toasts: VecDeque<Toast>,
}

impl Board {
    pub fn set_status(&mut self, by: String, line: Vec<Text>) {
        match line.is_empty() {
            true => self.statuses.remove(&by),
            false => self.statuses.insert(by, line),
        };
    }

    pub fn set_band(&mut self, by: String, band: Option<Band>) {
        match band {
            None => self.bands.remove(&by),
            Some(band) => self.bands.insert(by, band),
        };
    }

    pub fn toast(&mut self, by: String, text: String, now: Instant) {
        let own = Vec::from_iter((0..self.toasts.len()).filter(|at| self.toasts[*at].by == by));
        if own.len() >= MOST_TOASTS {
            self.toasts.remove(own[0]);
        }
        let until = now + TOAST_LASTS;
        self.toasts.push_back(Toast { by, text, until });
    }

    pub fn expire(&mut self, now: Instant) {
        self.toasts.retain(|toast| toast.until > now);
    }

    pub fn next_expiry(&self) -> Option<Instant> {
        self.toasts.front().map(|toast| toast.until)
    }
}
