//! Tools that mods offer the model.

use std::sync::Arc;

use boon::{Compiler, SchemaIndex, Schemas, SchemeUrlLoader};
use modhost_protocol::{Status, ToolCall, ToolResult};
use serde_json::Value;

use super::offer::Offer;
use crate::{
    Cleared, HostError, Mod,
    sandbox::{Instance, Sandbox},
    wit::tool,
};

const SCHEMA_LIMIT: usize = 64 << 10;

impl tool::Host for Instance {
    fn register(
        &mut self,
        name: String,
        description: String,
        schema: String,
        handler: u32,
    ) -> Result<(), HostError> {
        self.gate.spec.grants.tool(&name)?;
        let schema = InputSchema::parse(&schema).map_err(|problem| {
            HostError::invalid(format!("the schema of the tool `{name}` {problem}"))
        })?;
        self.gate.tools.add(name, &description, schema, handler)
    }
}

pub(super) struct InputSchema {
    json: Value,
    compiled: (Schemas, SchemaIndex),
}

impl InputSchema {
    fn parse(text: &str) -> Result<Self, String> {
        if text.len() > SCHEMA_LIMIT {
            return Err(format!("is longer than {SCHEMA_LIMIT} bytes"));
        }
        let json: Value =
            serde_json::from_str(text).map_err(|error| format!("is not JSON: {error}"))?;
        if json["type"] != "object" {
            return Err("must have the type `object`: take the input as a struct".to_owned());
        }
        let (mut compiler, mut schemas) = (Compiler::new(), Schemas::new());
        // The default loader would read any file that a `$ref` names.
        compiler.use_loader(Box::new(SchemeUrlLoader::new()));
        let invalid = |error: boon::CompileError| format!("is invalid: {error:#}");
        compiler
            .add_resource("urn:input", json.clone())
            .map_err(invalid)?;
        let index = compiler
            .compile("urn:input", &mut schemas)
            .map_err(invalid)?;
        Ok(Self {
            json,
            compiled: (schemas, index),
        })
    }

    fn check(&self, input: &Value) -> Result<(), String> {
        let (schemas, index) = &self.compiled;
        schemas.validate(input, *index).map_err(|error| {
            let causes: Vec<_> = error
                .causes
                .iter()
                .map(|cause| format!("{cause:#}"))
                .collect();
            format!(
                "The input does not fit the tool's schema: {}",
                causes.join("; ")
            )
        })
    }
}

/// A tool that a mod offers.
#[derive(Clone)]
pub struct Tool {
    owner: Arc<Mod>,
    offer: Arc<Offer<InputSchema>>,
}

impl Tool {
    pub(crate) fn offered_by(owner: &Arc<Mod>, sandbox: &Sandbox) -> Vec<Self> {
        let offers = sandbox.gate.tools.all().into_iter();
        offers
            .map(|offer| Self {
                owner: Arc::clone(owner),
                offer,
            })
            .collect()
    }

    /// Its name, which is also `tool` in its calls.
    pub fn name(&self) -> &str {
        &self.offer.name
    }

    /// What the model is told about it.
    pub fn description(&self) -> &str {
        &self.offer.description
    }

    /// The JSON Schema of its input.
    pub fn schema(&self) -> &Value {
        &self.offer.detail.json
    }

    /// Runs it. Only the bottom of the chain has a cleared call, so the guards apply to it.
    pub async fn run(&self, call: Cleared<ToolCall>) -> ToolResult {
        let answer = async {
            self.offer.detail.check(&call.input)?;
            self.offer.run(&self.owner, "tool", &call.input).await
        };
        answer.await.map_or_else(
            |error| ToolResult::new(Status::Failed, error),
            ToolResult::ok,
        )
    }
}
