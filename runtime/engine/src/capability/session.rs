//! Where the mod runs.

use crate::{sandbox::Instance, wit::session};

impl session::Host for Instance {
    fn id(&mut self) -> String {
        self.gate.session.id.clone()
    }

    fn agent(&mut self) -> String {
        self.gate.session.agent.clone()
    }

    fn cwd(&mut self) -> String {
        self.gate.session.cwd.to_string_lossy().into_owned()
    }

    fn project(&mut self) -> String {
        self.gate
            .session
            .scope
            .project()
            .root()
            .to_string_lossy()
            .into_owned()
    }
}
