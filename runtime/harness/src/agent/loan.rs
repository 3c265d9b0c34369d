//! What skills and a subagent's file add to an agent, or take from it.

use std::{mem, path::PathBuf, sync::Arc};

use modhost_policy::Breadth;
use parking_lot::{Mutex, MutexGuard};

use super::Agent;
use crate::{Permissions, hooks::Hook, permissions::Rule};

/// The rules and the model last until the turn ends, and the rest as long as the agent.
#[derive(Clone, Default)]
pub(crate) struct Loan {
    pub allow: Vec<Rule>,
    pub deny: Vec<Rule>,
    pub model: Option<String>,
    pub readable: Vec<PathBuf>,
    pub hooks: Vec<Arc<Hook>>,
}

/// A loan that is taken back when this is dropped, unless it is kept.
pub(crate) struct Lent<'a> {
    agent: &'a Agent,
    before: Option<Loan>,
}

impl Lent<'_> {
    pub fn keep(mut self) {
        self.before = None;
    }
}

impl Drop for Lent<'_> {
    fn drop(&mut self) {
        if let Some(before) = self.before.take() {
            *self.agent.loan() = before;
        }
    }
}

impl Agent {
    /// The same agent, with permissions of its own in place of the session's.
    pub(crate) fn equipped(self, permissions: Permissions, loan: Loan) -> Self {
        Self {
            permissions: Arc::new(permissions),
            loan: Mutex::new(loan),
            ..self
        }
    }

    /// What it may do now.
    pub fn permissions(&self) -> Arc<Permissions> {
        let (mut permissions, loan) = (Arc::clone(&self.permissions), self.loan());
        if loan.allow.len() + loan.deny.len() + loan.readable.len() > 0 {
            let permissions = Arc::make_mut(&mut permissions);
            let allow = permissions.with_copies(&loan.allow, Breadth::Narrow);
            let deny = permissions.with_copies(&loan.deny, Breadth::Wide);
            permissions.add_rules(&allow, &deny);
            permissions.add_readable(&loan.readable);
        }
        permissions
    }

    pub(crate) fn working_model(&self) -> String {
        let lent = self.loan().model.clone();
        lent.unwrap_or_else(|| self.model_name())
    }

    /// Do not hold it over an `await`.
    pub(crate) fn loan(&self) -> MutexGuard<'_, Loan> {
        self.loan.lock()
    }

    pub(crate) fn lend(&self, more: Loan) -> Lent<'_> {
        let mut loan = self.loan();
        let before = Some(loan.clone());
        loan.allow.extend(more.allow);
        loan.deny.extend(more.deny);
        loan.model = more.model.or(loan.model.take());
        loan.readable.extend(more.readable);
        loan.hooks.extend(more.hooks);
        Lent {
            agent: self,
            before,
        }
    }

    /// Takes back what was lent for one turn.
    pub(crate) fn end_loan(&self) {
        let mut loan = self.loan();
        *loan = Loan {
            readable: mem::take(&mut loan.readable),
            hooks: mem::take(&mut loan.hooks),
            ..Loan::default()
        };
    }
}
