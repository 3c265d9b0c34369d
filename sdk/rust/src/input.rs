//! An event on its way through a hook.

use std::{
    cell::OnceCell,
    ops::{Deref, DerefMut},
};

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
