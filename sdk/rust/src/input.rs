//! An event on its way through a hook.

use std::{
    cell::OnceCell,
    ops::{Deref, DerefMut},
};

use modhost_protocol::ToolCall;
use modhost_shell::Folder;

use crate::{Result, events::Hookable, export::Delivery};

/// The event that a hook got. Use it as the event itself.
///
/// It is parsed on first use, so a hook that only passes it on pays nothing for its size. To
/// rewrite the event, change it and give it to [`Next::run`](crate::Next::run).
pub struct Input<E> {
    delivery: Delivery,
    event: OnceCell<E>,
    changed: bool,
}

impl<E: Hookable> Input<E> {
    pub(crate) fn new(delivery: Delivery) -> Self {
        Self {
            delivery,
            event: OnceCell::new(),
            changed: false,
        }
    }

    /// The event's name, such as `tool.call`.
    pub fn name(&self) -> &str {
        &self.delivery.event
    }

    /// The event as JSON, if the hook may have changed it.
    pub(crate) fn into_rewritten(self) -> Result<Option<String>> {
        let json = self.changed.then(|| serde_json::to_string(&*self));
        Ok(json.transpose()?)
    }
}

impl Input<ToolCall> {
    /// The folder of one of this call's commands, as [`Program::folder`](crate::Program::folder)
    /// takes it. None if it is known only at run time.
    ///
    /// ```no_run
    /// # use modhost_sdk::prelude::*;
    /// on(ToolCall, Filter::shell(), async |host, call, _next| {
    ///     for folder in call.commands().filter_map(|command| call.locate(&command.folder)) {
    ///         host.note(folder);
    ///     }
    ///     Ok(pass())
    /// });
    /// ```
    pub fn locate(&self, folder: &Folder) -> Option<String> {
        match folder {
            Folder::Start => Some(self.cwd.clone()),
            Folder::Path(path) if path.starts_with('/') => Some(path.to_string()),
            Folder::Path(path) => Some(format!("{}/{path}", self.cwd)),
            Folder::Home(path) => Some(format!("~/{path}")),
            Folder::Unknown => None,
        }
    }
}

impl<E: Hookable> Deref for Input<E> {
    type Target = E;

    fn deref(&self) -> &E {
        self.event.get_or_init(|| {
            serde_json::from_str(&self.delivery.input).expect("the host sends the event it names")
        })
    }
}

impl<E: Hookable> DerefMut for Input<E> {
    fn deref_mut(&mut self) -> &mut E {
        let _parsed: &E = self;
        self.changed = true;
        self.event.get_mut().expect("it was just parsed")
    }
}
