//! `[limits]`: how much a mod may use.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::FileError;
use crate::typed::Node;

/// What a mod may use. A manifest can lower each, or raise it up to a ceiling.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// Bytes of memory.
    pub memory: usize,
    /// CPU time for each hook.
    pub cpu: Duration,
    /// How long a hook may wait, not counting `next` or a person.
    pub wait: Duration,
    /// Bytes in one input, response or process output.
    pub payload: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            memory: 64 << 20,
            cpu: Duration::from_secs(1),
            wait: Duration::from_secs(30),
            payload: 8 << 20,
        }
    }
}

impl Limits {
    pub(super) fn read(table: &Node) -> Result<Self, FileError> {
        table.only(&["memory_mib", "cpu_ms", "wait_ms", "payload_mib"])?;
        let up_to = |key, ceiling: u32| {
            table.optional(key, |node| match u32::try_from(node.integer()?) {
                Ok(number) if (1..=ceiling).contains(&number) => Ok(number),
                _ => Err(node
                    .error(format!("`{key}` is out of range"))
                    .with_cure(format!("use a number from 1 to {ceiling}"))),
            })
        };
        let mebibytes = |number: u32| (number as usize) << 20;
        let milliseconds = |number: u32| Duration::from_millis(number.into());
        let usual = Self::default();
        Ok(Self {
            memory: up_to("memory_mib", 1024)?.map_or(usual.memory, mebibytes),
            cpu: up_to("cpu_ms", 30_000)?.map_or(usual.cpu, milliseconds),
            wait: up_to("wait_ms", 600_000)?.map_or(usual.wait, milliseconds),
            payload: up_to("payload_mib", 64)?.map_or(usual.payload, mebibytes),
        })
    }
}
