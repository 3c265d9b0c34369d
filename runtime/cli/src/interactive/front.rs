//! What the harness has to show and ask.

use std::{collections::BTreeMap, path::PathBuf};

use async_trait::async_trait;
use modhost_harness::{
    Answer, Block, Called, Compaction, Event, Frontend, Message, Person, Request, Role, Subject,
    Usage, tools::Question,
};
use modhost_protocol::ToolCall;
use modhost_tui::{
    Activity, Call, Entry, Handle, Level, Outcome, Part, Text, Update,
    dialogs::{Approval, Interview, Permission},
    quantity,
};
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::calls;

/// How many of an earlier session's messages are shown again.
const MOST_REPLAYED: usize = 200;

/// One session's front end.
pub struct Front {
    ui: Handle,
    project: PathBuf,
    /// What every agent of the session has spent.
    pub spent: Mutex<Usage>,
    /// Told when the footer is out of date.
    pub stale: Notify,
    /// By a call's id, what the person said with their no.
    declined: Mutex<BTreeMap<String, Option<String>>>,
    /// Those at work, by id.
    subagents: Mutex<BTreeMap<String, Subagent>>,
}

struct Subagent {
    activity: Activity,
    calls: usize,
    is_background: bool,
}

impl Front {
    pub fn new(ui: Handle, project: PathBuf) -> Self {
        Self {
            ui,
            project,
            spent: Mutex::default(),
            stale: Notify::new(),
            declined: Mutex::default(),
            subagents: Mutex::default(),
        }
    }

    pub fn called(&self, called: &Called, is_whole: bool) {
        self.ui.send(Update::Ended(called.call.id.clone()));
        self.ui.add(Entry::Call(Call {
            is_whole,
            ..self.describe(called)
        }));
    }

    fn describe(&self, called: &Called) -> Call {
        let call = calls::ended(called, &self.project);
        match self.declined.lock().remove(&called.call.id) {
            None => call,
            Some(words) => Call {
                outcome: Outcome::Stopped,
                output: words.map_or("You said no.".to_owned(), |words| {
                    format!("You said no: {words}")
                }),
                ..call
            },
        }
    }

    /// Shows an earlier conversation.
    pub fn replay(&self, messages: &[Message]) {
        let mut asked = BTreeMap::new();
        for message in &messages[messages.len().saturating_sub(MOST_REPLAYED)..] {
            for block in message.content() {
                match (block, block.spoken(), message.role()) {
                    (_, Some(text), Role::User) => self.ui.add(Entry::Prompt(text.to_owned())),
                    (_, Some(text), Role::Assistant) => {
                        self.ui.send(Update::Words(text.to_owned()));
                        self.ui.send(Update::WordsEnd);
                    }
                    (Block::ToolUse(call), ..) => drop(asked.insert(&call.id, call)),
                    (
                        Block::ToolResult {
                            tool_use_id,
                            content,
                            is_error,
                        },
                        ..,
                    ) => {
                        let Some(call) = asked.remove(tool_use_id) else {
                            continue;
                        };
                        let call = ToolCall::new(&call.name, call.input.clone(), "");
                        self.ui.add(Entry::Call(Call {
                            subject: calls::subject(&call, &self.project),
                            tool: call.tool,
                            outcome: if *is_error {
                                Outcome::Failed
                            } else {
                                Outcome::Ok
                            },
                            output: Block::text_of(content),
                            ..Call::default()
                        }));
                    }
                    _ => {}
                }
            }
        }
    }

    fn of_main(&self, event: Event) {
        match event {
            Event::Text(words) => {
                self.ui.send(Update::Busy("Working"));
                self.ui.send(Update::Words(words));
            }
            Event::Thinking(_) => self.ui.send(Update::Busy("Thinking")),
            Event::Retrying { why, wait } => {
                self.ui.send(Update::WordsVoid);
                self.ui.note(
                    Level::Warning,
                    format!("{why}; the answer starts again in {wait:.1?}"),
                );
            }
            Event::Replied { .. } => {
                self.ui.send(Update::WordsEnd);
                self.ui.send(Update::Busy("Working"));
            }
            // The subagent that it starts has a line of its own.
            Event::Running(call) if call.tool == "Agent" => {}
            Event::SubagentStarted { .. } | Event::SubagentEnded { .. } => {}
            Event::Compaction(step) => self.compaction(step),
            Event::Running(call) => self.ui.send(Update::Running(Activity {
                subject: calls::subject(&call, &self.project),
                id: call.id,
                name: call.tool,
                progress: None,
            })),
            Event::Called(called) => self.called(&called, false),
            Event::Notice(text) => self.ui.note(Level::Warning, text),
        }
    }

    fn compaction(&self, step: Compaction) {
        let (what, before, after) = match step {
            Compaction::Summarising => return self.ui.send(Update::Busy("Compacting")),
            Compaction::Failed(why) => {
                return self.ui.note(
                    Level::Warning,
                    format!("The conversation was not compacted: {why}"),
                );
            }
            Compaction::Trimmed { before, after } => {
                ("Tools' output was cut to make room", before, after)
            }
            Compaction::Summarised { before, after } => {
                ("A summary replaced the earlier conversation", before, after)
            }
        };
        let [before, after] = [before, after].map(|tokens| quantity(tokens as u64));
        self.ui.note(
            Level::Plain,
            format!("{what}: from {before} tokens to {after}."),
        );
    }

    /// A subagent has a line of progress. Only its refusals and its edits go to the scrollback.
    fn of_subagent(&self, id: &str, event: Event) {
        let kind = self.kind_of(id);
        match event {
            Event::SubagentStarted {
                kind,
                description,
                is_background,
            } => {
                let activity = Activity {
                    id: id.to_owned(),
                    name: kind,
                    subject: description,
                    progress: None,
                };
                self.ui.send(Update::Running(activity.clone()));
                let subagent = Subagent {
                    activity,
                    calls: 0,
                    is_background,
                };
                self.subagents.lock().insert(id.to_owned(), subagent);
            }
            Event::SubagentEnded { failure, usage } => {
                self.ui.send(Update::Ended(id.to_owned()));
                // For one in the foreground, the call that began it ends now.
                if let Some(ended) = self
                    .subagents
                    .lock()
                    .remove(id)
                    .filter(|one| one.is_background)
                {
                    let done = format!(
                        "calls: {}, tokens written: {}",
                        ended.calls,
                        quantity(usage.output_tokens)
                    );
                    self.ui.add(Entry::Call(Call {
                        tool: kind,
                        subject: ended.activity.subject,
                        outcome: if failure.is_some() {
                            Outcome::Failed
                        } else {
                            Outcome::Ok
                        },
                        output: failure.unwrap_or(done),
                        ..Call::default()
                    }));
                }
            }
            Event::Running(call) => {
                if let Some(Subagent {
                    activity,
                    calls: count,
                    ..
                }) = self.subagents.lock().get_mut(id)
                {
                    *count += 1;
                    let subject = calls::subject(&call, &self.project);
                    activity.progress = Some(format!("call {count}: {} {subject}", call.tool));
                    self.ui.send(Update::Running(activity.clone()));
                }
            }
            Event::Called(called) => {
                let call = self.describe(&called);
                if called.refusal.is_some() || !call.diff.is_empty() {
                    let tool = format!("{kind} › {}", call.tool);
                    self.ui.add(Entry::Call(Call { tool, ..call }));
                }
            }
            Event::Notice(text) => self.ui.note(Level::Warning, format!("{kind}: {text}")),
            _ => {}
        }
    }

    fn kind_of(&self, subagent: &str) -> String {
        let subagents = self.subagents.lock();
        let known = subagents.get(subagent);
        known.map_or("A subagent".to_owned(), |one| one.activity.name.clone())
    }
}

impl Frontend for Front {
    fn show(&self, subagent: Option<&str>, event: Event) {
        if let Event::Replied { usage, .. } = &event {
            *self.spent.lock() += *usage;
        }
        if !matches!(event, Event::Text(_) | Event::Thinking(_)) {
            self.stale.notify_one();
        }
        match subagent {
            None => self.of_main(event),
            Some(id) => self.of_subagent(id, event),
        }
    }

    fn person(&self) -> Option<&dyn Person> {
        Some(self)
    }
}

#[async_trait]
impl Person for Front {
    async fn approve(&self, request: Request<'_>) -> Answer {
        let (title, mut subject) = match request.subject {
            Subject::Call(call) => calls::proposed(call, &self.project),
            Subject::Input(text) => ("Send this?".to_owned(), vec![Part::Exact(text.into())]),
        };
        if let Subject::Call(ToolCall {
            subagent: Some(id), ..
        }) = request.subject
        {
            subject.insert(
                0,
                Part::line(Text::dim(format!("{} wants this:", self.kind_of(id)))),
            );
        }
        let permission = Permission {
            title,
            subject,
            questions: request.questions.to_vec(),
            always: request.keep.map(ToString::to_string),
        };
        match self.ui.ask(permission).await {
            Approval::Once => Answer::Once,
            Approval::Always => Answer::Always,
            Approval::No(words) => {
                if let Subject::Call(call) = request.subject {
                    self.declined.lock().insert(call.id.clone(), words.clone());
                }
                Answer::No(words)
            }
        }
    }

    async fn answer(&self, questions: &[Question]) -> Option<Vec<String>> {
        let mut answers = Vec::new();
        for asked in questions {
            let options = asked.options.iter();
            let interview = Interview {
                text: asked.question.clone(),
                options: options
                    .map(|one| (one.label.clone(), one.description.clone()))
                    .collect(),
                takes_several: asked.multi_select,
            };
            answers.push(self.ui.ask(interview).await?);
        }
        Some(answers)
    }
}
