//! How full the window is, and how full it may get.

use std::sync::Arc;

use crate::{Agent, Message, Usage, context::tokens, tools::Tool};

/// Room for the longest reply, or for a summary.
const RESERVE: usize = 33_000;

/// How full a model's window is, in tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    /// About how many the next request would take.
    pub used: usize,
    /// How many the model takes.
    pub size: usize,
}

/// What an agent has learnt of its window since the last summary.
#[derive(Clone, Copy, Default)]
pub(crate) struct Gauge {
    /// By how much the server's last count was above the estimate.
    underestimate: usize,
    /// No room is made until this many are used.
    pub(super) not_before: usize,
}

impl Agent {
    /// How full its window is.
    pub fn window(&self) -> Window {
        Window {
            used: self.used(&self.offered_tools()),
            size: self.window_size(),
        }
    }

    pub(crate) fn window_size(&self) -> usize {
        self.harness().models.window(&self.working_model())
    }

    /// Takes the server's count of the request that it has just answered.
    pub(crate) fn calibrate(&self, offered: &[Arc<dyn Tool>], usage: Usage) {
        let counted =
            usage.input_tokens + usage.cache_creation_input_tokens + usage.cache_read_input_tokens;
        let underestimate = (counted as usize).saturating_sub(self.estimate(offered));
        self.gauge.lock().underestimate = underestimate;
    }

    pub(super) fn used(&self, offered: &[Arc<dyn Tool>]) -> usize {
        self.estimate(offered) + self.gauge.lock().underestimate
    }

    fn estimate(&self, offered: &[Arc<dyn Tool>]) -> usize {
        let specs = offered.iter().map(|tool| tool.spec());
        let texts = specs.flat_map(|spec| [&spec.name, &spec.description, spec.schema.get()]);
        let fixed: usize = texts
            .chain([self.profile().system.as_str()])
            .map(tokens::estimate)
            .sum();
        fixed
            + self
                .conversation()
                .messages()
                .iter()
                .map(Message::tokens)
                .sum::<usize>()
    }

    /// Past this many tokens, room is made.
    pub(super) fn limit(&self) -> usize {
        let (environment, size) = (&self.harness().environment, self.window_size());
        let size = size.min(
            environment
                .number("CLAUDE_CODE_AUTO_COMPACT_WINDOW", size)
                .max(100_000),
        );
        let percent = environment.number("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", 100_usize);
        (size - RESERVE.min(size / 5)).min(size / 100 * percent.clamp(1, 100))
    }

    pub(super) fn compacts_unasked(&self) -> bool {
        let harness = self.harness();
        let is_off = |switch: &str| harness.settings.is_variable_on(switch);
        !(is_off("DISABLE_COMPACT") || is_off("DISABLE_AUTO_COMPACT"))
            && harness.settings.first(|file| file.auto_compact_enabled) != Some(false)
    }
}
