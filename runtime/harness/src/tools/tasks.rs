//! The session's task list, which is kept beside its transcript.

use std::{collections::BTreeMap, fmt, path::PathBuf, sync::Arc};

use modhost_classic_hooks::HookEvent;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Builtin, Nature, Output, Tool, files};
use crate::Agent;

const VERSION: u32 = 1;

/// Held from loading the list to saving it, since agents share it.
type Turns = Arc<tokio::sync::Mutex<()>>;

pub(super) fn tools() -> [Arc<dyn Tool>; 3] {
    let turns = Turns::default();
    [
        TaskCreate(turns.clone()).into_tool(),
        TaskUpdate(turns).into_tool(),
        TaskList.into_tool(),
    ]
}

#[derive(Serialize, Deserialize)]
struct List {
    version: u32,
    /// By number. One that is deleted stays, so that its number is not given again.
    tasks: BTreeMap<usize, Task>,
}

#[derive(Serialize, Deserialize)]
struct Task {
    subject: String,
    description: String,
    status: Status,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Status {
    Pending,
    InProgress,
    Completed,
    Deleted,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl List {
    fn file(agent: &Agent) -> PathBuf {
        agent.harness().transcript().with_extension("tasks.json")
    }

    fn load(agent: &Agent) -> Result<Self, String> {
        let Some(bytes) = files::load(&Self::file(agent))? else {
            let (version, tasks) = (VERSION, BTreeMap::new());
            return Ok(Self { version, tasks });
        };
        let list = serde_json::from_slice(&bytes).ok();
        list.filter(|list: &Self| list.version == VERSION)
            .ok_or_else(|| "The task list is damaged, or from a newer modhost.".to_owned())
    }

    fn save(&self, agent: &Agent) -> Result<(), String> {
        files::save(&Self::file(agent), &json!(self).to_string())
    }
}

struct TaskCreate(Turns);

#[derive(Deserialize, JsonSchema)]
struct CreateInput {
    /// What is to be done, in a few words.
    subject: String,
    /// What you will need to know to do it.
    #[serde(default)]
    description: String,
}

impl Builtin for TaskCreate {
    const NAME: &str = "TaskCreate";
    const DESCRIPTION: &str = "Adds a task to your list. Keep a list for work of several steps.";
    const NATURE: Nature = Nature::Organises;
    type Input = CreateInput;

    async fn run(&self, input: CreateInput, agent: &Agent) -> Result<Output, String> {
        let _turn = self.0.lock().await;
        let mut list = List::load(agent)?;
        let id = list.tasks.len() + 1;
        let event = HookEvent::TaskCreated {
            task_id: id.to_string(),
            task_subject: input.subject.clone(),
            task_description: input.description.clone(),
        };
        if let Some(reason) = agent.fire(event).await.block {
            return Err(format!("A hook refused this task: {reason}"));
        }
        let details = json!({ "task": { "id": id.to_string(), "subject": input.subject } });
        let task = Task {
            subject: input.subject,
            description: input.description,
            status: Status::Pending,
        };
        list.tasks.insert(id, task);
        list.save(agent)?;
        Ok(Output::ok(format!("Made task {id}."), details))
    }
}

struct TaskUpdate(Turns);

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct UpdateInput {
    /// The task's number.
    task_id: String,
    status: Option<Status>,
    subject: Option<String>,
    description: Option<String>,
}

impl Builtin for TaskUpdate {
    const NAME: &str = "TaskUpdate";
    const DESCRIPTION: &str =
        "Changes a task. Mark it when you begin it, and when it is truly done.";
    const NATURE: Nature = Nature::Organises;
    type Input = UpdateInput;

    async fn run(&self, input: UpdateInput, agent: &Agent) -> Result<Output, String> {
        let _turn = self.0.lock().await;
        let (mut list, id) = (List::load(agent)?, input.task_id);
        let task = id.parse().ok().and_then(|id| list.tasks.get_mut(&id));
        let task = task.ok_or_else(|| format!("There is no task {id}."))?;
        task.status = input.status.unwrap_or(task.status);
        if let Some(subject) = input.subject {
            task.subject = subject;
        }
        if let Some(description) = input.description {
            task.description = description;
        }
        let text = format!("Task {id} is {}: {}", task.status, task.subject);
        list.save(agent)?;
        Ok(Output::ok(text, json!({ "success": true, "taskId": id })))
    }
}

struct TaskList;

#[derive(Deserialize, JsonSchema)]
struct NoInput {}

impl Builtin for TaskList {
    const NAME: &str = "TaskList";
    const DESCRIPTION: &str = "Gives your tasks, each with its status and description.";
    const NATURE: Nature = Nature::Reads;
    type Input = NoInput;

    async fn run(&self, _: NoInput, agent: &Agent) -> Result<Output, String> {
        let (mut lines, mut tasks) = (Vec::new(), Vec::new());
        for (id, task) in List::load(agent)?.tasks {
            let Task {
                subject,
                description,
                status,
            } = task;
            if status != Status::Deleted {
                lines.push(
                    format!("{id}. [{status}] {subject}\n{description}")
                        .trim_end()
                        .to_owned(),
                );
                tasks.push(json!({ "id": id.to_string(), "subject": subject, "status": status }));
            }
        }
        let text = if lines.is_empty() {
            "There are no tasks.".to_owned()
        } else {
            lines.join("\n")
        };
        Ok(Output::ok(text, json!({ "tasks": tasks })))
    }
}
