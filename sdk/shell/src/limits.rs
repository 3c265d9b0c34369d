//! Limits that keep any line within a mod's stack, memory and time.

use crate::{ReadError, Word};

/// The longest line, in bytes.
pub const MAX_LENGTH: usize = 2 << 20;
/// How deep one script may nest its brackets, quotes and blocks.
pub const MAX_NESTING: usize = 32;
/// How deep the walk may go, through all scripts, functions and wrappers.
pub const MAX_WALK_DEPTH: usize = 64;
/// How many commands one top-level statement may join. rable nests a list one level for each.
pub const MAX_JOINED: usize = 1000;
/// How many options one word such as `-rf` may hold. No program has more flags than this.
pub const MAX_CLUSTER: usize = 32;

/// The cost of a character that is parsed on its own.
pub const CHARACTER: usize = 32;
/// The cost of a word, or of a piece of one, on top of its text.
pub const WORD: usize = 64;
/// The cost of a command, on top of its words.
pub const COMMAND: usize = 320;
/// The cost of an option, which is looked up in its program's list.
const OPTION: usize = 256;

/// The cost of telling the options among `args` apart.
pub fn of_options(args: &[Word]) -> usize {
    let lookups = |arg: &Word| match arg.text().as_bytes() {
        [b'-', b'-', ..] => 3,
        [b'-', letters @ ..] => letters.len().min(MAX_CLUSTER),
        _ => 0,
    };
    OPTION * args.iter().map(lookups).sum::<usize>()
}

/// The work left for one line, in rough bytes. All that is scanned or built is paid for, so
/// nothing that a line repeats (loops, functions, variables, scripts in scripts) can multiply it.
pub struct Budget(usize);

impl Default for Budget {
    fn default() -> Self {
        Self(12 << 20)
    }
}

impl Budget {
    pub fn spend(&mut self, cost: usize) -> Result<(), ReadError> {
        self.0 = self.0.checked_sub(cost).ok_or(ReadError::TooLong)?;
        Ok(())
    }
}
