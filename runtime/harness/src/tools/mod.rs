//! What the model can do. The built-in tools have Claude Code's names and inputs.

mod ask;
mod bash;
mod files;
mod mcp;
mod offered;
mod placeholders;
mod read;
mod sandbox;
mod search;
mod tasks;
mod web_fetch;
mod write;

use std::sync::Arc;

pub use ask::{Choice, Question};
use async_trait::async_trait;
pub(crate) use files::Seen;
pub(crate) use mcp::ServerPattern;
pub use mcp::{McpConfig, McpServers};
use modhost_engine::Cleared;
use modhost_protocol::{Status, ToolCall, ToolResult};
pub(crate) use offered::Offered;
pub(crate) use sandbox::{Sandbox, SandboxSettings};
use schemars::{JsonSchema, generate::SchemaSettings};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, value::RawValue};

use crate::{Agent, Image};

/// Something that the model can call.
#[async_trait]
pub trait Tool: Send + Sync {
    /// What the model is told about it.
    fn spec(&self) -> &Spec;

    /// What rules, hooks and mods know it by. The model may have been given a shorter name.
    fn name(&self) -> &str {
        &self.spec().name
    }

    /// Says what is wrong with an input, before anyone is asked to approve it.
    fn check(&self, _input: &Value) -> Result<(), String> {
        Ok(())
    }

    /// What one call does to the world, if that depends on its input.
    fn nature_of(&self, _input: &Value, _agent: &Agent) -> Nature {
        self.spec().nature
    }

    /// Runs it. Only the end of the one path has a cleared call. Dropping the future must stop it.
    async fn run(&self, call: Cleared<ToolCall>, agent: &Agent) -> Output;

    /// What the model reads for a result in this tool's own shape, which a hook may supply.
    fn describe(&self, details: &Value) -> Option<String> {
        details.as_str().map(str::to_owned)
    }
}

/// A tool, as the model and the permissions know it.
#[derive(Debug)]
pub struct Spec {
    /// Such as `Bash`.
    pub name: String,
    /// When and how to use it.
    pub description: String,
    /// The JSON Schema of its input.
    pub schema: Box<RawValue>,
    /// What it does to the world.
    pub nature: Nature,
}

impl Spec {
    /// A spec from its parts.
    pub fn new(name: &str, description: &str, schema: &impl Serialize, nature: Nature) -> Self {
        Self {
            name: name.to_owned(),
            description: description.to_owned(),
            schema: serde_json::value::to_raw_value(schema).expect("a schema is JSON"),
            nature,
        }
    }
}

/// What a tool does to the world.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nature {
    /// It changes nothing, and needs approval only for the paths that it names.
    Reads,
    /// It changes nothing, but reaches outside, and so needs approval.
    Fetches,
    /// It changes only the session, and needs no approval.
    Organises,
    /// It is a mod's, and needs no approval: the mod's grants bound what it does.
    Granted,
    /// It needs no approval: it starts a subagent, whose own calls are judged.
    Delegates,
    /// It may change anything.
    Acts,
}

impl Nature {
    /// Whether calls may run side by side.
    pub fn may_overlap(self) -> bool {
        matches!(self, Self::Reads | Self::Fetches | Self::Delegates)
    }
}

/// What a tool gives back.
#[derive(Clone, Debug, Default)]
pub struct Output {
    /// What mods and the model read.
    pub result: ToolResult,
    /// Pictures for the model.
    pub images: Vec<Image>,
    /// The result in the shape that hooks expect of this tool.
    pub details: Value,
}

impl Output {
    /// A success.
    pub fn ok(text: impl Into<String>, details: Value) -> Self {
        Self {
            details,
            ..ToolResult::ok(text).into()
        }
    }

    /// A failure, in words for the model.
    pub fn failed(text: impl Into<String>) -> Self {
        ToolResult::new(Status::Failed, text).into()
    }
}

impl From<ToolResult> for Output {
    fn from(result: ToolResult) -> Self {
        Self {
            result,
            ..Self::default()
        }
    }
}

/// A tool whose input is a type. The comments on the type's fields are what the model reads.
pub trait Builtin: Send + Sync + Sized + 'static {
    /// Its name.
    const NAME: &str;
    /// When and how to use it.
    const DESCRIPTION: &str;
    /// What it does to the world.
    const NATURE: Nature;
    /// Where its own shape of result has the words that the model reads, as JSON pointers.
    const TEXT_AT: &[&str] = &[];
    /// What it takes.
    type Input: DeserializeOwned + JsonSchema + Send;

    /// What one call does to the world, if that depends on its input.
    fn nature_of(_input: &Value, _agent: &Agent) -> Nature {
        Self::NATURE
    }

    /// Runs it. An error is a failed call, in words for the model.
    fn run(
        &self,
        input: Self::Input,
        agent: &Agent,
    ) -> impl Future<Output = Result<Output, String>> + Send;

    /// It, for an agent's list of tools.
    fn into_tool(self) -> Arc<dyn Tool> {
        let settings = SchemaSettings::draft2020_12().with(|settings| {
            settings.inline_subschemas = true;
            settings.meta_schema = None;
        });
        let mut schema = settings
            .into_generator()
            .into_root_schema_for::<Self::Input>();
        schema.remove("title");
        schema
            .ensure_object()
            .entry("properties")
            .or_insert(serde_json::json!({}));
        let spec = Spec::new(Self::NAME, Self::DESCRIPTION, &schema, Self::NATURE);
        let fields = schema.get("properties").and_then(Value::as_object);
        let is_scalar =
            |kind: &Value| matches!(kind.as_str(), Some("integer" | "number" | "boolean"));
        let scalars = fields
            .into_iter()
            .flatten()
            .filter(|(_, field)| is_scalar(&field["type"]) || is_scalar(&field["type"][0]));
        Arc::new(Typed {
            tool: self,
            spec,
            scalars: scalars.map(|(name, _)| name.clone()).collect(),
        })
    }
}

struct Typed<T> {
    tool: T,
    spec: Spec,
    /// The fields that take a number or a boolean, which models sometimes put in quotes.
    scalars: Vec<String>,
}

impl<T: Builtin> Typed<T> {
    fn parse(&self, input: &Value) -> Result<T::Input, String> {
        let mut input = input.clone();
        for name in &self.scalars {
            if let Some(Ok(scalar)) = input[name].as_str().map(str::parse) {
                input[name] = scalar;
            }
        }
        T::Input::deserialize(input)
            .map_err(|error| format!("The input does not fit {}: {error}.", T::NAME))
    }
}

#[async_trait]
impl<T: Builtin> Tool for Typed<T> {
    fn spec(&self) -> &Spec {
        &self.spec
    }

    fn check(&self, input: &Value) -> Result<(), String> {
        self.parse(input).map(drop)
    }

    fn nature_of(&self, input: &Value, agent: &Agent) -> Nature {
        T::nature_of(input, agent)
    }

    async fn run(&self, call: Cleared<ToolCall>, agent: &Agent) -> Output {
        let run = async { self.tool.run(self.parse(&call.input)?, agent).await };
        run.await.unwrap_or_else(Output::failed)
    }

    fn describe(&self, details: &Value) -> Option<String> {
        let parts = T::TEXT_AT
            .iter()
            .filter_map(|at| details.pointer(at)?.as_str());
        let parts: Vec<_> = parts.chain(details.as_str()).collect();
        (!parts.is_empty()).then(|| parts.join("\n").trim_end().to_owned())
    }
}

/// Read, Glob and Grep.
pub fn readers() -> Vec<Arc<dyn Tool>> {
    vec![
        read::Read.into_tool(),
        search::Glob.into_tool(),
        search::Grep.into_tool(),
    ]
}

/// Every built-in tool.
pub fn builtins() -> Vec<Arc<dyn Tool>> {
    let mut tools = vec![bash::Bash.into_tool()];
    tools.extend(readers());
    tools.extend([
        write::Edit.into_tool(),
        write::Write.into_tool(),
        web_fetch::WebFetch.into_tool(),
        ask::AskUserQuestion.into_tool(),
        crate::subagents::AgentTool.into_tool(),
        crate::skills::SkillTool.into_tool(),
    ]);
    tools.extend(tasks::tools());
    tools
}
