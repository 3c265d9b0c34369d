//! Following a call: of the mod's own functions, or of the API.

use std::rc::Rc;

use modhost_protocol::script::{ELEMENTS, SITE, Standing};

use super::{
    flow::{Flow, Frame, Hook},
    heap::ids,
    tree::{Expr, Item, Site},
    value::{Part, Value, Values, add, unknown},
};

/// A call's site, and the frame in which it is made.
pub(super) type At = (Site, usize);

pub(super) fn nth(arguments: &[Values], index: usize) -> Values {
    arguments.get(index).cloned().unwrap_or_default()
}

impl Flow<'_> {
    pub(super) fn call(&mut self, callee: &Expr, arguments: &[Item], at: At) -> Values {
        let Expr::Member(receiver, key, site) = callee else {
            let (callees, items) = (self.eval(callee, at.1), self.items(arguments, at.1));
            return self.apply(&callees, &Values::new(), &items, at);
        };
        let (receivers, keys) = (self.eval(receiver, at.1), self.eval(key, at.1));
        let items = self.items(arguments, at.1);
        let method = keys
            .first()
            .filter(|_| keys.len() == 1)
            .and_then(Value::fixed);
        if let Some(result) = method.and_then(|method| self.promise(&receivers, method, &items, at))
        {
            return result;
        }
        let mut result = Values::new();
        for receiver in receivers {
            let known = method.and_then(|method| self.method(&receiver, method, &items, at));
            result.extend(known.unwrap_or_else(|| {
                let this = Values::from([receiver]);
                let callees = self.get(&this, &keys, *site);
                self.apply(&callees, &this, &items, at)
            }));
        }
        result
    }

    pub(super) fn construct(&mut self, class: &Expr, arguments: &[Item], at: At) -> Values {
        let (classes, items) = (self.eval(class, at.1), self.items(arguments, at.1));
        let arguments = self.positions(&items);
        let mut made = Values::new();
        for class in classes {
            let this = Values::from([class.clone()]);
            made.extend(match &class {
                Value::Object(_) => {
                    let constructor = self.heap.field(&this, "constructor");
                    self.apply(&constructor, &this, &items, at);
                    this
                }
                Value::Global(name) if &**name == "URL" => {
                    arguments.last().cloned().unwrap_or_default()
                }
                Value::Global(name) if &**name == "RegExp" => {
                    let sources = nth(&arguments, 0);
                    let regex = |source: &Value| {
                        source
                            .fixed()
                            .map_or(Value::Unknown, |source| Value::Regex(source.into()))
                    };
                    sources.iter().map(regex).collect()
                }
                _ => self.escape(&arguments, at),
            });
        }
        made
    }

    /// What each argument may be.
    pub(super) fn positions(&self, items: &[Item<Values>]) -> Vec<Values> {
        if items.iter().all(|item| !item.is_spread) {
            return items.iter().map(|item| item.value.clone()).collect();
        }
        /// How many arguments a list of unknown length is taken to fill.
        const FILLED: usize = 3;
        let mut positions: Vec<Values> = Vec::new();
        for mut form in self.heap.forms(items) {
            form.items
                .extend(vec![unknown(); FILLED * usize::from(form.is_open)]);
            positions.resize(positions.len().max(form.items.len()), Values::new());
            positions
                .iter_mut()
                .zip(form.items)
                .for_each(|(all, values)| all.extend(values));
        }
        positions
    }

    pub(super) fn apply(
        &mut self,
        callees: &Values,
        this: &Values,
        items: &[Item<Values>],
        at: At,
    ) -> Values {
        let arguments = self.positions(items);
        let mut result = Values::new();
        for callee in callees {
            result.extend(match callee {
                Value::Function(function, outer) => {
                    self.enter((*function, *outer, at.0, 0), this, items)
                }
                Value::On => self.hook(&arguments, at),
                Value::Next(hook) => {
                    self.heap.has_grown |=
                        add(&mut self.hooks[*hook].passes, &nth(&arguments, 0), false);
                    Values::from([Value::Outcome])
                }
                Value::Api(name) => self.api(name, &arguments, at),
                Value::Element(_) => {
                    self.draw(&Values::from([callee.clone()]), &nth(&arguments, 0), at)
                }
                Value::Global(name) => self.global(name, &arguments, at),
                _ => self.escape(&arguments, at),
            });
        }
        result
    }

    /// Calls the mod's functions among `callees`. The calls of one site are told apart by a number.
    pub(super) fn call_back(
        &mut self,
        callees: &Values,
        arguments: &[Values],
        (site, number): (Site, usize),
    ) -> Values {
        let items: Vec<_> = arguments
            .iter()
            .map(|value| Item {
                is_spread: false,
                value: value.clone(),
            })
            .collect();
        let mut result = Values::new();
        for callee in callees {
            result.extend(match callee {
                Value::Function(function, outer) => {
                    self.enter((*function, *outer, site, number), &Values::new(), &items)
                }
                _ => unknown(),
            });
        }
        result
    }

    fn enter(
        &mut self,
        key: (usize, usize, Site, usize),
        this: &Values,
        items: &[Item<Values>],
    ) -> Values {
        if !self.spend(1) {
            return unknown();
        }
        let frame = *self.entered.entry(key).or_insert_with(|| {
            self.frames.push(Frame {
                function: key.0,
                outer: Some(key.1),
                ..Frame::default()
            });
            self.frames.len() - 1
        });
        let had_grown = std::mem::take(&mut self.heap.has_grown);
        self.heap.has_grown = add(&mut self.frames[frame].this, this, false);
        let (function, arguments) = (&self.tree.functions[key.0], self.positions(items));
        for (index, parameter) in function.parameters.iter().enumerate() {
            self.bind(parameter, &nth(&arguments, index), frame);
        }
        if let Some((site, parameter)) = &function.rest {
            let (named, rest) = items.split_at(function.parameters.len().min(items.len()));
            let rest = match named.iter().any(|item| item.is_spread) {
                true => unknown(),
                false => self.heap.array(*site, frame, rest),
            };
            self.bind(parameter, &rest, frame);
        }
        if self.heap.has_grown {
            self.frames[frame].pass = 0;
        }
        self.heap.has_grown |= had_grown;
        self.run(frame);
        self.frames[frame].returns.clone()
    }

    /// Code that cannot be followed may call any function that it is given.
    pub(super) fn escape(&mut self, arguments: &[Values], at: At) -> Values {
        let mut given: Values = arguments.iter().flatten().cloned().collect();
        let fields: Vec<_> = ids(&given).flat_map(|id| self.heap.own(id, None)).collect();
        given.extend(fields);
        self.is_partial |= given.contains(&Value::On);
        self.call_back(&given, &[unknown(), unknown(), unknown()], (at.0, 0));
        unknown()
    }

    fn hook(&mut self, arguments: &[Values], at: At) -> Values {
        let mut registrations = Values::new();
        let filter = if arguments.len() > 2 {
            nth(arguments, 1)
        } else {
            Values::new()
        };
        for pattern in nth(arguments, 0) {
            let pattern: Option<Rc<str>> = pattern.fixed().map(Rc::from);
            let index = *self
                .registered
                .entry((at.0, at.1, pattern.clone()))
                .or_insert_with(|| {
                    let (filter, returns, passes) = Default::default();
                    self.hooks.push(Hook {
                        pattern,
                        site: at.0,
                        filter,
                        returns,
                        passes,
                    });
                    self.hooks.len() - 1
                });
            self.heap.has_grown |= add(&mut self.hooks[index].filter, &filter, false);
            self.handle(index, &arguments.last().cloned().unwrap_or_default(), at.0);
            registrations.insert(Value::Registration(index));
        }
        registrations
    }

    pub(super) fn handle(&mut self, index: usize, handlers: &Values, site: Site) {
        let hook = &self.hooks[index];
        let is_dead = match hook.pattern.as_deref() {
            Some("ui.render") => !self.may_draw_band(hook),
            pattern => pattern.is_some_and(|pattern| Standing::of(pattern) == Standing::Lacking),
        };
        if !is_dead || self.given.follows_dead_code {
            let arguments = [Value::Api("".into()), Value::Event, Value::Next(index)]
                .map(|value| Values::from([value]));
            let returns = self.call_back(handlers, &arguments, (site, index));
            self.heap.has_grown |= add(&mut self.hooks[index].returns, &returns, false);
        }
    }

    /// What a hook's filter lets a field be. With no filter on it, that is empty.
    pub fn filtered(&self, hook: &Hook, field: &str) -> Values {
        self.heap.flattened(&self.heap.field(&hook.filter, field))
    }

    pub fn may_draw_band(&self, hook: &Hook) -> bool {
        let sites = self.filtered(hook, "component");
        sites.is_empty()
            || sites
                .iter()
                .any(|site| site.fixed().is_none_or(|site| site == SITE))
    }

    fn api(&mut self, name: &Rc<str>, arguments: &[Values], at: At) -> Values {
        let known = self.calls.entry((name.clone(), at.0, at.1)).or_default();
        known.resize(known.len().max(arguments.len()), Values::new());
        for (all, values) in known.iter_mut().zip(arguments) {
            add(all, values, false);
        }
        let variable = |name: &Value| match name.fixed() {
            Some("HOME") => Some(Value::text(Part::Home)),
            // Of Windows, where modhost does not run.
            Some("USERPROFILE" | "APPDATA" | "LOCALAPPDATA") => None,
            _ => Some(Value::text(Part::Foreign)),
        };
        match &**name {
            "ui.resolve" => Values::from([Value::Elements]),
            "session.cwd" | "session.root" => Values::from([Value::text(Part::Project)]),
            "env.get" => nth(arguments, 0).iter().filter_map(variable).collect(),
            _ => self.escape(arguments, at),
        }
    }

    pub(super) fn draw(&mut self, kinds: &Values, props: &Values, at: At) -> Values {
        for kind in kinds {
            if let Value::Element(name) = kind {
                self.name(kind.clone(), at.0);
                if self.given.follows_dead_code && !ELEMENTS.contains(&&**name) {
                    self.escape(std::slice::from_ref(props), at);
                }
            }
        }
        self.call_back(kinds, std::slice::from_ref(props), (at.0, 0));
        unknown()
    }
}
