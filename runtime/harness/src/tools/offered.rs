//! The tools that mods offer.

use async_trait::async_trait;
use modhost_engine::Cleared;
use modhost_protocol::ToolCall;

use super::{Nature, Output, Spec, Tool};
use crate::Agent;

pub(crate) struct Offered {
    spec: Spec,
    tool: modhost_engine::Tool,
}

impl Offered {
    pub fn new(tool: modhost_engine::Tool) -> Self {
        let spec = Spec::new(
            tool.name(),
            tool.description(),
            tool.schema(),
            Nature::Granted,
        );
        Self { spec, tool }
    }
}

#[async_trait]
impl Tool for Offered {
    fn spec(&self) -> &Spec {
        &self.spec
    }

    async fn run(&self, call: Cleared<ToolCall>, _: &Agent) -> Output {
        self.tool.run(call).await.into()
    }
}
