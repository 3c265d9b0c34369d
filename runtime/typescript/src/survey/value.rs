//! What an expression may be, as far as reading can tell.

use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use super::tree::Item;

/// How many texts one place may hold before it is taken to hold any.
const MOST_TEXTS: usize = 32;
const MOST_PARTS: usize = 12;
const LONGEST_TEXT: usize = 4096;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    Unknown,
    Text(Text),
    Regex(Rc<str>),
    /// An index into the heap.
    Object(usize),
    /// A function of the tree, and the frame that it closes over.
    Function(usize, usize),
    /// A path from a global, such as `Object.assign`.
    Global(Rc<str>),
    On,
    /// What `on` gave for this hook.
    Registration(usize),
    Options,
    /// A path from `$`, which is the empty one.
    Api(Rc<str>),
    /// What `$.ui.resolve` gives.
    Elements,
    Element(Rc<str>),
    /// A hook's `e`.
    Event,
    /// This hook's `next`.
    Next(usize),
    /// What `next` gave.
    Outcome,
}

/// All that a place may hold. `undefined` is none of them.
pub type Values = BTreeSet<Value>;

/// A string, of which some parts may be known only when the mod runs.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Text(pub Rc<[Part]>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Fixed(Rc<str>),
    /// The value of an option.
    Setting(Rc<str>),
    Home,
    Project,
    /// A value from outside, such as a variable's. As a path, it is not in the project.
    Foreign,
    Gap,
}

impl Text {
    pub fn of(part: Part) -> Self {
        Self(Rc::new([part]))
    }

    pub fn fixed(&self) -> Option<&str> {
        match &*self.0 {
            [] => Some(""),
            [Part::Fixed(text)] => Some(text),
            _ => None,
        }
    }

    pub fn then(&self, other: &Self) -> Self {
        let mut parts: Vec<Part> = Vec::new();
        for part in self.0.iter().chain(&*other.0) {
            match (parts.last_mut(), part) {
                (_, Part::Fixed(text)) if text.is_empty() => {}
                (Some(Part::Gap), Part::Gap) => {}
                (Some(Part::Fixed(before)), Part::Fixed(text))
                    if before.len() + text.len() <= LONGEST_TEXT =>
                {
                    *before = format!("{before}{text}").into();
                }
                _ => parts.push(part.clone()),
            }
        }
        match parts.len() > MOST_PARTS {
            true => Self::of(Part::Gap),
            false => Self(parts.into()),
        }
    }
}

impl Value {
    pub fn text(part: Part) -> Self {
        Self::Text(Text::of(part))
    }

    pub fn fixed(&self) -> Option<&str> {
        match self {
            Self::Text(text) => text.fixed(),
            _ => None,
        }
    }

    /// What it comes to within a string.
    pub fn to_text(&self) -> Text {
        match self {
            Self::Text(text) => text.clone(),
            _ => Text::of(Part::Gap),
        }
    }
}

pub fn unknown() -> Values {
    Values::from([Value::Unknown])
}

pub fn fixed(text: &str) -> Values {
    Values::from([Value::text(Part::Fixed(text.into()))])
}

/// Each text of `first`, followed by each of `second`.
pub fn join(first: &Values, second: &Values) -> Values {
    let is_many = first.len() * second.len() > MOST_TEXTS;
    let texts = |values: &Values, other: &Values| -> Vec<Text> {
        match is_many && values.len() >= other.len() {
            true => vec![Text::of(Part::Gap)],
            false => values.iter().map(Value::to_text).collect(),
        }
    };
    let (starts, ends) = (texts(first, second), texts(second, first));
    let joined = starts
        .iter()
        .flat_map(|start| ends.iter().map(|end| start.then(end)));
    joined.map(Value::Text).collect()
}

/// Adds to a place, and says whether it has grown. Once `is_late`, it takes in no more texts: a
/// loop would make new ones for ever.
pub fn add(place: &mut Values, values: &Values, is_late: bool) -> bool {
    let before = place.len();
    for value in values {
        let is_full = is_late || place.len() >= MOST_TEXTS;
        match value {
            _ if place.contains(value) => {}
            Value::Text(_) if is_full => _ = place.insert(Value::Unknown),
            _ => _ = place.insert(value.clone()),
        }
    }
    place.len() > before
}

/// An object or an array.
#[derive(Default)]
pub struct Object {
    pub fields: BTreeMap<Rc<str>, Values>,
    /// What was put under a key that could not be read, or pushed.
    pub others: Values,
    /// The objects whose fields it has too.
    pub spreads: Values,
    /// An array's items, as they are written.
    pub items: Option<Vec<Item<Values>>>,
}
