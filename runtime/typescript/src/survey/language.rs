//! Following values through the language's own functions.

use super::{
    calls::{At, nth},
    flow::Flow,
    tree::Item,
    value::{Value, Values, fixed, join, unknown},
};
use crate::strip::FACTORY;

impl Flow<'_> {
    pub(super) fn global(&mut self, name: &str, arguments: &[Values], at: At) -> Values {
        let first = nth(arguments, 0);
        match name {
            FACTORY => self.draw(&first, &nth(arguments, 1), at),
            "String" | "Object.freeze" | "Promise.resolve" | "Promise.all" | "structuredClone" => {
                first
            }
            "Promise.race" | "Promise.any" => self.heap.flattened(&first),
            "Object.assign" => {
                arguments
                    .iter()
                    .skip(1)
                    .for_each(|more| self.heap.spread(&first, more));
                first
            }
            "Object.values" => {
                let values = self.get(&first, &unknown(), at.0);
                self.heap.bag(at.0, at.1, &values)
            }
            "Object.entries" | "Object.keys" => {
                let all = self.heap.with_spreads(&first);
                let keys = |value: &Value| match value {
                    Value::Object(id) if self.heap.objects[*id].others.is_empty() => {
                        self.heap.objects[*id]
                            .fields
                            .keys()
                            .flat_map(|key| fixed(key))
                            .collect()
                    }
                    _ => unknown(),
                };
                let mut each: Values = all.iter().flat_map(keys).collect();
                if name == "Object.entries" {
                    let pair = [each, self.get(&first, &unknown(), at.0)];
                    // No frame has this number, so the pair is not the list of pairs.
                    each = self.heap.array(
                        at.0,
                        !at.1,
                        &pair.map(|value| Item {
                            is_spread: false,
                            value,
                        }),
                    );
                }
                self.heap.bag(at.0, at.1, &each)
            }
            _ => self.escape(arguments, at),
        }
    }

    /// A promise stands for its value, and one of nothing still calls back.
    pub(super) fn promise(
        &mut self,
        values: &Values,
        name: &str,
        items: &[Item<Values>],
        at: At,
    ) -> Option<Values> {
        let arguments = self.positions(items);
        let (first, site) = (nth(&arguments, 0), (at.0, 0));
        let (fulfilled, rejected) = match name {
            "catch"
                if values
                    .iter()
                    .any(|value| matches!(value, Value::Registration(_))) =>
            {
                for value in values {
                    if let Value::Registration(hook) = value {
                        self.handle(*hook, &first, at.0);
                    }
                }
                return Some(values.clone());
            }
            "catch" => (values.clone(), first),
            "then" => (
                self.call_back(&first, std::slice::from_ref(values), site),
                nth(&arguments, 1),
            ),
            "finally" => {
                self.call_back(&first, &[], site);
                return Some(values.clone());
            }
            _ => return None,
        };
        Some(&fulfilled | &self.call_back(&rejected, &[unknown()], site))
    }

    /// The methods of functions, strings and arrays that keep hold of a value.
    pub(super) fn method(
        &mut self,
        receiver: &Value,
        name: &str,
        items: &[Item<Values>],
        at: At,
    ) -> Option<Values> {
        let (this, arguments) = (Values::from([receiver.clone()]), self.positions(items));
        let first = nth(&arguments, 0);
        Some(match (receiver, name) {
            (Value::Function(..) | Value::On | Value::Api(_), "bind") if items.len() < 2 => this,
            (Value::Function(..) | Value::On, "call") => {
                self.apply(&this, &first, items.get(1..)?, at)
            }
            (Value::Text(_), "trim" | "trimEnd" | "trimStart" | "toString") => this,
            // Such as trimming a slash from a folder.
            (Value::Text(text), "replace" | "replaceAll")
                if text.fixed().is_none_or(|text| text.starts_with('~')) =>
            {
                this
            }
            (Value::Object(id), _) if self.heap.objects[*id].items.is_some() => {
                self.list(*id, name, items, at)
            }
            _ => return None,
        })
    }

    fn list(&mut self, id: usize, name: &str, items: &[Item<Values>], at: At) -> Values {
        let (this, each) = (Values::from([Value::Object(id)]), self.heap.own(id, None));
        let arguments = self.positions(items);
        let visit = |flow: &mut Self| {
            flow.call_back(
                &nth(&arguments, 0),
                &[each.clone(), unknown(), this.clone()],
                (at.0, 0),
            )
        };
        match name {
            "push" | "unshift" => {
                arguments
                    .iter()
                    .for_each(|more| self.heap.set(&this, &unknown(), more));
                unknown()
            }
            "concat" => {
                let item = |value: Values| Item {
                    is_spread: value.iter().any(|one| matches!(one, Value::Object(_))),
                    value,
                };
                let all: Vec<_> = [this].into_iter().chain(arguments).map(item).collect();
                self.heap.array(at.0, at.1, &all)
            }
            "join" => {
                let forms = self.heap.forms(&[Item {
                    is_spread: true,
                    value: this,
                }]);
                let between = arguments.first().cloned().unwrap_or_else(|| fixed(","));
                let texts = forms.into_iter().map(|form| match form.is_open {
                    true => unknown(),
                    false => form
                        .items
                        .into_iter()
                        .reduce(|text, item| join(&join(&text, &between), &item))
                        .unwrap_or_else(|| fixed("")),
                });
                texts.flatten().collect()
            }
            "map" | "flatMap" => {
                let mapped = visit(self);
                let mapped = if name == "map" {
                    mapped
                } else {
                    self.heap.flattened(&mapped)
                };
                self.heap.bag(at.0, at.1, &mapped)
            }
            "filter" | "slice" | "sort" | "toSorted" | "reverse" => {
                visit(self);
                self.heap.bag(at.0, at.1, &each)
            }
            "find" | "findLast" | "at" | "pop" | "shift" => {
                visit(self);
                each
            }
            "forEach" | "some" | "every" | "findIndex" => {
                visit(self);
                unknown()
            }
            _ => self.escape(&arguments, at),
        }
    }
}
