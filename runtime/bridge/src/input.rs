//! What an agent sends on standard input, and the little that is read of it before it is passed on.

use std::{
    fmt,
    io::{self, Read},
    path::{Path, PathBuf},
};

use serde::{
    Deserializer,
    de::{IgnoredAny, MapAccess, Visitor},
};

/// The most that an agent may send with one event.
pub(crate) const INPUT_LIMIT: usize = 32 << 20;

pub(crate) struct Input {
    pub bytes: Vec<u8>,
    /// As much of it as came before any flaw.
    pub envelope: Envelope,
    /// Why it cannot be passed on.
    pub flaw: Option<String>,
}

#[derive(Default)]
pub(crate) struct Envelope {
    pub hook_event_name: String,
    pub session_id: String,
    pub cwd: String,
}

impl Input {
    pub fn read() -> io::Result<Self> {
        let mut bytes = Vec::with_capacity(4096);
        io::stdin()
            .take(INPUT_LIMIT as u64 + 1)
            .read_to_end(&mut bytes)?;
        replace_lone_surrogates(&mut bytes);
        let mut envelope = Envelope::default();
        let flaw = match serde_json::Deserializer::from_slice(&bytes).deserialize_map(&mut envelope)
        {
            _ if bytes.len() > INPUT_LIMIT => {
                Some(format!("is larger than {} MiB", INPUT_LIMIT >> 20))
            }
            Err(error) => Some(format!("cannot be read: {error}")),
            Ok(()) if envelope.hook_event_name.is_empty() => Some("names no event".to_owned()),
            Ok(()) => None,
        };
        Ok(Self {
            bytes,
            envelope,
            flaw,
        })
    }
}

impl Envelope {
    pub fn folder(&self) -> io::Result<PathBuf> {
        std::path::absolute(Path::new(".").join(&self.cwd))
    }
}

/// Fills in each field as it comes, so that an error leaves those before it.
impl<'de> Visitor<'de> for &mut Envelope {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an event")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while let Some(key) = fields.next_key::<String>()? {
            match key.as_str() {
                "hook_event_name" => self.hook_event_name = fields.next_value()?,
                "session_id" => self.session_id = fields.next_value()?,
                "cwd" => self.cwd = fields.next_value()?,
                _ => IgnoredAny = fields.next_value()?,
            }
        }
        Ok(())
    }
}

/// JavaScript writes half of an emoji that it has cut as an escape, which no Rust string can hold.
/// A program or a file would get U+FFFD for it too.
fn replace_lone_surrogates(json: &mut [u8]) {
    let unit = |json: &[u8], at: usize| {
        let digits = json.get(at..at + 6)?.strip_prefix(br"\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let mut at = 0;
    while let Some(gap) = json.iter().skip(at).position(|byte| *byte == b'\\') {
        at += gap;
        match (unit(json, at), unit(json, at + 6)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => at += 6,
            (Some(0xd800..=0xdfff), _) => json[at..at + 6].copy_from_slice(br"\ufffd"),
            _ => {}
        }
        at += 2;
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_javascript_string_is_read(parts in prop::collection::vec(0..5_usize, 0..8)) {
            let escapes = [r"\ud83d", r"\uDE00", r"\\", "ud83d", r"\n"];
            let units: [&[u16]; 5] = [&[0xd83d], &[0xde00], &[92], &[117, 100, 56, 51, 100], &[10]];
            let written: String = parts.iter().map(|part| escapes[*part]).collect();
            let meant: Vec<_> = parts.iter().flat_map(|part| units[*part]).copied().collect();
            let mut json = format!("\"{written}\"").into_bytes();
            replace_lone_surrogates(&mut json);
            prop_assert_eq!(serde_json::from_slice(&json).ok(), Some(String::from_utf16_lossy(&meant)));
        }
    }
}
