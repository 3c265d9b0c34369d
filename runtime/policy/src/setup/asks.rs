//! The project layer: which of a project's tables are in effect, and which await a decision.

use crate::config::{self, Table};
use crate::project::CONFIG;
use crate::trust::{self, Decided, Decision};
use crate::{FileError, Layer, Scope, Standing, TomlFile};

pub(super) struct Asks {
    pub standing: Standing,
    pub in_effect: Vec<Table>,
    /// Whose copy `in_effect` is from; `None` under `--trust`, or if nothing is in effect.
    pub trusted: Option<Decided>,
    /// Whether the config differs from that copy.
    pub is_edited: bool,
    pub undecided: Vec<Table>,
}

impl Asks {
    pub fn read(scope: &Scope, assume_trust: bool) -> Result<Self, FileError> {
        if assume_trust && let Some(tables) = trust::current_tables(scope)? {
            return Ok(Self {
                in_effect: tables,
                ..Self::nothing(Standing::Trusted)
            });
        }
        let decided = Decided::about(scope)?;
        let asks = match decided.as_ref().map(|decided| &decided.decision) {
            Some(Decision::Trusted(_)) => {
                return Self::nothing(Standing::Trusted).holding(decided, scope);
            }
            Some(Decision::Declined(names)) => {
                let mut tables = trust::current_tables(scope)
                    .ok()
                    .flatten()
                    .unwrap_or_default();
                tables.retain(|table| !names.contains(&table.name));
                Self::awaiting(tables, Standing::Declined)
            }
            None => Self::awaiting(
                trust::current_tables(scope)?.unwrap_or_default(),
                Standing::NoConfig,
            ),
        };
        asks.holding(Decided::around(scope)?, scope)
    }

    fn nothing(standing: Standing) -> Self {
        Self {
            standing,
            in_effect: Vec::new(),
            trusted: None,
            is_edited: false,
            undecided: Vec::new(),
        }
    }

    fn awaiting(undecided: Vec<Table>, otherwise: Standing) -> Self {
        let standing = if undecided.is_empty() {
            otherwise
        } else {
            Standing::Undecided
        };
        Self {
            undecided,
            ..Self::nothing(standing)
        }
    }

    fn holding(mut self, decided: Option<Decided>, scope: &Scope) -> Result<Self, FileError> {
        if let Some(Decided {
            root,
            decision: Decision::Trusted(kept),
            ..
        }) = &decided
        {
            let copy = TomlFile::new(kept.config(), &root.join(CONFIG))?;
            self.in_effect = config::parse(&copy, Layer::Project, root, scope)?;
            let current = trust::current_config(root, scope);
            self.is_edited =
                !current.is_ok_and(|file| file.as_ref().map_or("", TomlFile::text) == copy.text());
            if self.standing == Standing::NoConfig {
                self.standing = Standing::Trusted;
            }
        }
        self.trusted = decided;
        Ok(self)
    }
}
