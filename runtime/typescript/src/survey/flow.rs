//! Following values through a mod, from `register` on, without running it.
//!
//! Each place gathers all that it may ever hold. A function is followed once for each call in the
//! text, so a helper's callers are told apart. The whole is gone over until no place grows.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    mem,
    rc::Rc,
};

use modhost_protocol::script::Program;

use super::{
    heap::Heap,
    tree::{Expr, Item, Pattern, Site, Tree, Var},
    value::{Part, Value, Values, add, fixed, join, unknown},
};

const PASSES_WITH_TEXTS: u32 = 6;
const MOST_PASSES: u32 = 24;
const MOST_STEPS: usize = 3_000_000;
const MOST_DEPTH: usize = 2000;

/// What the survey is told of a mod besides its code.
pub struct Given<'a> {
    pub program: &'a Program,
    /// Its folder, unless it is packed.
    pub root: Option<&'a str>,
    /// The options that hold one value, and so can stand in a grant.
    pub settings: &'a BTreeSet<String>,
    /// Whether to follow hooks and handlers that modhost never calls.
    pub follows_dead_code: bool,
}

/// One call of `on`, for one event.
pub struct Hook {
    /// `None` if it cannot be read.
    pub pattern: Option<Rc<str>>,
    pub site: Site,
    pub filter: Values,
    /// What it, or its `.catch`, returns.
    pub returns: Values,
    /// What it gives `next`.
    pub passes: Values,
}

pub struct Flow<'a> {
    pub(super) tree: &'a Tree,
    pub(super) given: &'a Given<'a>,
    pub heap: Heap,
    pub hooks: Vec<Hook>,
    /// The arguments of each call on `$`, by its name, site and frame.
    pub calls: BTreeMap<(Rc<str>, Site, usize), Vec<Values>>,
    /// Each call, element and global that is named, and where.
    pub named: BTreeSet<(Value, Site)>,
    /// Whether some hook may have been missed.
    pub is_partial: bool,
    pub(super) frames: Vec<Frame>,
    /// By function, enclosing frame, site and hook.
    pub(super) entered: HashMap<(usize, usize, Site, usize), usize>,
    pub(super) registered: HashMap<(Site, usize, Option<Rc<str>>), usize>,
    pub(super) pass: u32,
    steps: usize,
    depth: usize,
}

#[derive(Default)]
pub(super) struct Frame {
    pub function: usize,
    pub outer: Option<usize>,
    pub vars: HashMap<Var, Values>,
    pub this: Values,
    pub returns: Values,
    /// The last pass in which it ran.
    pub pass: u32,
    pub is_running: bool,
}

impl<'a> Flow<'a> {
    pub fn follow(tree: &'a Tree, given: &'a Given<'a>) -> Self {
        let modules = &given.program.modules;
        let mut flow = Self {
            tree,
            given,
            heap: Heap::default(),
            hooks: Vec::new(),
            calls: BTreeMap::new(),
            named: BTreeSet::new(),
            is_partial: false,
            frames: Vec::new(),
            entered: HashMap::new(),
            registered: HashMap::new(),
            pass: 0,
            steps: 0,
            depth: 0,
        };
        // A module's frame, and the object of its exports, have its index.
        for function in 0..modules.len() {
            flow.frames.push(Frame {
                function,
                ..Frame::default()
            });
            flow.heap.make(Site::MAX, function);
        }
        let is_entry = |(_, path): &(usize, &String)| given.program.entries.contains(path);
        let entries: Vec<_> = modules
            .keys()
            .enumerate()
            .filter(is_entry)
            .map(|(index, _)| index)
            .collect();
        loop {
            flow.pass += 1;
            flow.heap.is_late = flow.pass > PASSES_WITH_TEXTS;
            let mut is_headless = false;
            for &entry in &entries {
                let exports = flow.eval(&Expr::Exports(entry), entry);
                let register = flow.heap.field(&exports, "register");
                is_headless |= !matches!(register.first(), Some(Value::Function(..)));
                let arguments = [Value::On, Value::Options].map(|value| Values::from([value]));
                flow.call_back(&register, &arguments, (Site::MAX, 0));
            }
            if !mem::take(&mut flow.heap.has_grown) {
                // A file that was cut short may have been a guard's.
                flow.is_partial |= is_headless;
                return flow;
            }
            if flow.pass == MOST_PASSES || flow.steps > MOST_STEPS {
                flow.is_partial = true;
                return flow;
            }
        }
    }

    /// Runs a frame's body, unless this pass has.
    pub(super) fn run(&mut self, frame: usize) {
        let state = &mut self.frames[frame];
        if mem::replace(&mut state.pass, self.pass) == self.pass || state.is_running {
            return;
        }
        state.is_running = true;
        for expr in &self.tree.functions[state.function].body {
            self.eval(expr, frame);
        }
        self.frames[frame].is_running = false;
    }

    pub(super) fn eval(&mut self, expr: &Expr, frame: usize) -> Values {
        if self.steps > MOST_STEPS || self.depth > MOST_DEPTH {
            self.is_partial = true;
            return unknown();
        }
        self.depth += 1;
        let values = self.value_of(expr, frame);
        self.depth -= 1;
        self.spend(1 + values.len());
        values
    }

    /// Counts work, and says whether there may be more.
    pub(super) fn spend(&mut self, steps: usize) -> bool {
        self.steps += steps;
        self.is_partial |= self.steps > MOST_STEPS;
        self.steps <= MOST_STEPS
    }

    fn value_of(&mut self, expr: &Expr, frame: usize) -> Values {
        let one = |value| Values::from([value]);
        match expr {
            Expr::Nothing => Values::new(),
            Expr::Unknown => unknown(),
            Expr::Text(text) => one(Value::text(Part::Fixed(text.clone()))),
            Expr::Regex(source) => one(Value::Regex(source.clone())),
            Expr::Var(var) => self.var(*var, frame).clone(),
            Expr::Dollar(var) => {
                let mut values = self.var(*var, frame).clone();
                if values.remove(&Value::Unknown) {
                    values.insert(Value::Api("".into()));
                }
                values
            }
            Expr::Global(name, site) => self.name(Value::Global(name.clone()), *site),
            Expr::This => {
                let has_this = |function: usize| self.tree.functions[function].has_this;
                self.frames[self.enclosing(frame, has_this)].this.clone()
            }
            Expr::Exports(module) => {
                self.run(*module);
                one(Value::Object(*module))
            }
            Expr::Function(function) => one(Value::Function(*function, frame)),
            Expr::Join(parts) => parts
                .iter()
                .fold(fixed(""), |text, part| join(&text, &self.eval(part, frame))),
            Expr::Either(all) => all.iter().flat_map(|one| self.eval(one, frame)).collect(),
            Expr::Or(first, second) => {
                let (first, second) = (self.eval(first, frame), self.eval(second, frame));
                // These are always there.
                match [Part::Home, Part::Project]
                    .map(Value::text)
                    .iter()
                    .any(|sure| first.len() == 1 && first.contains(sure))
                {
                    true => first,
                    false => &first | &second,
                }
            }
            Expr::Last(all) => all
                .iter()
                .fold(Values::new(), |_, one| self.eval(one, frame)),
            Expr::Member(object, key, site) => {
                let (object, key) = (self.eval(object, frame), self.eval(key, frame));
                self.get(&object, &key, *site)
            }
            Expr::Call(callee, arguments, site) => self.call(callee, arguments, (*site, frame)),
            Expr::New(class, arguments, site) => self.construct(class, arguments, (*site, frame)),
            Expr::Array(items, site) => {
                let items = self.items(items, frame);
                self.heap.array(*site, frame, &items)
            }
            Expr::Object(fields, site) => {
                let object = one(Value::Object(self.heap.make(*site, frame)));
                for (key, value) in fields {
                    let (key, value) = (
                        key.as_ref().map(|key| self.eval(key, frame)),
                        self.eval(value, frame),
                    );
                    match key {
                        Some(key) => self.heap.set(&object, &key, &value),
                        None => self.heap.spread(&object, &value),
                    }
                }
                object
            }
            Expr::Assign(to, value) => {
                let values = self.eval(value, frame);
                self.bind(to, &values, frame);
                values
            }
            Expr::Return(value) => {
                let values = self.eval(value, frame);
                self.heap.has_grown |=
                    add(&mut self.frames[frame].returns, &values, self.heap.is_late);
                Values::new()
            }
        }
    }

    pub(super) fn items(&mut self, items: &[Item], frame: usize) -> Vec<Item<Values>> {
        let item = |item: &Item| Item {
            is_spread: item.is_spread,
            value: self.eval(&item.value, frame),
        };
        items.iter().map(item).collect()
    }

    /// The nearest frame, from this one outwards, of such a function; or else the module's.
    fn enclosing(&self, mut frame: usize, is_it: impl Fn(usize) -> bool) -> usize {
        while let (false, Some(outer)) =
            (is_it(self.frames[frame].function), self.frames[frame].outer)
        {
            frame = outer;
        }
        frame
    }

    fn var(&mut self, var: Var, frame: usize) -> &mut Values {
        let owner = self.enclosing(frame, |function| function == self.tree.owners[var]);
        self.frames[owner].vars.entry(var).or_default()
    }

    pub(super) fn bind(&mut self, to: &Pattern, values: &Values, frame: usize) {
        match to {
            Pattern::Ignored => {}
            Pattern::Var(var) => {
                let is_late = self.heap.is_late;
                self.heap.has_grown |= add(self.var(*var, frame), values, is_late);
            }
            Pattern::Member(object, key) => {
                let (object, key) = (self.eval(object, frame), self.eval(key, frame));
                self.heap.set(&object, &key, values);
            }
            Pattern::Spread(object) => {
                let object = self.eval(object, frame);
                self.heap.spread(&object, values);
            }
            Pattern::Default(to, default) => {
                let default = self.eval(default, frame);
                self.bind(to, &(values | &default), frame);
            }
            Pattern::Fields(fields, site) => {
                for (key, to) in fields {
                    let part = key.as_ref().map(|key| {
                        let key = self.eval(key, frame);
                        self.get(values, &key, *site)
                    });
                    self.bind(to, part.as_ref().unwrap_or(values), frame);
                }
            }
        }
    }

    pub(super) fn name(&mut self, value: Value, site: Site) -> Values {
        self.named.insert((value.clone(), site));
        Values::from([value])
    }

    pub(super) fn get(&mut self, objects: &Values, keys: &Values, site: Site) -> Values {
        let mut found = Values::new();
        for object in self.heap.with_spreads(objects) {
            for key in keys {
                let part = self.part(&object, key.fixed(), site);
                if self.spend(1 + part.len()) {
                    found.extend(part);
                }
            }
        }
        found
    }

    fn part(&mut self, object: &Value, key: Option<&str>, site: Site) -> Values {
        let one = |value| Values::from([value]);
        match (object, key) {
            (Value::Object(id), key) => self.heap.own(*id, key),
            (Value::Options, Some(name)) if self.given.settings.contains(name) => {
                one(Value::text(Part::Setting(name.into())))
            }
            (Value::Elements, Some(name)) => one(Value::Element(name.into())),
            (Value::Next(_), Some("to")) => one(object.clone()),
            (Value::Event, Some("cwd")) => one(Value::text(Part::Project)),
            (Value::Global(path), Some(name)) if !path.contains('.') => {
                one(Value::Global(format!("{path}.{name}").into()))
            }
            (Value::Api(path), Some(noun)) if path.is_empty() => one(Value::Api(noun.into())),
            (Value::Api(noun), Some("name")) if &**noun == "plugin" => {
                fixed(&self.given.program.name)
            }
            (Value::Api(noun), Some("root")) if &**noun == "plugin" => self
                .given
                .root
                .map_or_else(|| one(Value::text(Part::Foreign)), fixed),
            (Value::Api(noun), Some(verb)) if !noun.contains('.') => {
                self.name(Value::Api(format!("{noun}.{verb}").into()), site)
            }
            _ => unknown(),
        }
    }
}
