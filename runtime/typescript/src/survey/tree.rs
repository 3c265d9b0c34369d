//! JavaScript with all but the flow of values left out: no order, no conditions and no loops.

use std::rc::Rc;

/// A variable, numbered across the whole program.
pub type Var = usize;

/// An index into [`Tree::places`]. Each call and each literal has its own.
pub type Site = usize;

/// All of a mod's modules.
#[derive(Default)]
pub struct Tree {
    /// The top level of each module comes first, in the order of their paths.
    pub functions: Vec<Function>,
    /// The function that declares each variable.
    pub owners: Vec<usize>,
    /// The module and the line of each site.
    pub places: Vec<(usize, u32)>,
}

#[derive(Default)]
pub struct Function {
    pub parameters: Vec<Pattern>,
    pub rest: Option<(Site, Pattern)>,
    pub body: Vec<Expr>,
    /// An arrow function has none of its own.
    pub has_this: bool,
}

pub enum Expr {
    /// `undefined`, and whatever else stands for "not yet".
    Nothing,
    Unknown,
    /// A string or a number.
    Text(Rc<str>),
    Regex(Rc<str>),
    Var(Var),
    /// A variable named `$`, which is the API even where it cannot be traced to a hook.
    Dollar(Var),
    Global(Rc<str>, Site),
    This,
    /// What a module exports.
    Exports(usize),
    Function(usize),
    Join(Vec<Expr>),
    Either(Vec<Expr>),
    /// A value, and what stands in if there is none.
    Or(Box<Expr>, Box<Expr>),
    /// The value of the last, once all have run.
    Last(Vec<Expr>),
    Member(Box<Expr>, Box<Expr>, Site),
    Call(Box<Expr>, Vec<Item>, Site),
    New(Box<Expr>, Vec<Item>, Site),
    Array(Vec<Item>, Site),
    /// Its keys, where `None` is a spread, and their values. A class is one object with its instances.
    Object(Vec<(Option<Expr>, Expr)>, Site),
    Assign(Box<Pattern>, Box<Expr>),
    Return(Box<Expr>),
}

/// An argument, or an item of an array.
pub struct Item<T = Expr> {
    pub is_spread: bool,
    pub value: T,
}

pub enum Pattern {
    Ignored,
    Var(Var),
    Member(Expr, Expr),
    /// Takes in all that the value has, as `export *` does.
    Spread(Expr),
    /// Each key, where `None` is the rest, and where its value goes.
    Fields(Vec<(Option<Expr>, Pattern)>, Site),
    Default(Box<Pattern>, Expr),
}

impl Expr {
    pub fn text(text: &str) -> Self {
        Self::Text(text.into())
    }

    pub fn assign(to: Pattern, value: Self) -> Self {
        Self::Assign(Box::new(to), Box::new(value))
    }
}
