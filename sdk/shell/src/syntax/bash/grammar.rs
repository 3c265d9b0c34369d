//! Parses the outline of a statement with rable, and puts its commands back.

use std::rc::Rc;

use rable::{ListOperator, NodeKind};

use super::MISMATCH;
use crate::Link;
use crate::syntax::{Node, Part, Parts, Result, Simple, bare};

pub fn parse(outline: &str, commands: Vec<Simple>) -> Result<Node> {
    let nodes = rable::parse(outline, false).map_err(|_| MISMATCH)?;
    let [node] = nodes.as_slice() else {
        return Err(MISMATCH);
    };
    let mut lifted = Lifted(commands.into_iter().map(Some).collect());
    let node = lifted.node(node)?;
    // A command that found no place in the tree would go unseen.
    if lifted.0.iter().all(Option::is_none) {
        Ok(node)
    } else {
        Err(MISMATCH)
    }
}

struct Lifted(Vec<Option<Simple>>);

impl Lifted {
    fn named(&mut self, name: &str) -> Result<Simple> {
        let index = name
            .strip_prefix('c')
            .and_then(|number| number.parse::<usize>().ok());
        index
            .and_then(|index| self.0.get_mut(index)?.take())
            .ok_or(MISMATCH)
    }

    fn word(&mut self, word: &rable::Node) -> Result<Simple> {
        match &word.kind {
            NodeKind::Word { value, .. } => self.named(value),
            _ => Err(MISMATCH),
        }
    }

    fn boxed(&mut self, node: &rable::Node) -> Result<Box<Node>> {
        self.node(node).map(Box::new)
    }

    fn node(&mut self, node: &rable::Node) -> Result<Node> {
        let (block, redirects) = match &node.kind {
            NodeKind::Command {
                words, redirects, ..
            } => match (words.as_slice(), redirects.as_slice()) {
                ([word], []) => return self.word(word).map(Node::Simple),
                _ => return Err(MISMATCH),
            },
            NodeKind::List { .. } => return self.list(node),
            NodeKind::Pipeline { commands, .. } => {
                return commands
                    .iter()
                    .map(|node| self.node(node))
                    .collect::<Result<_>>()
                    .map(Node::Pipeline);
            }
            NodeKind::Function { name, body } => {
                let name = first_name(&self.named(name)?.words);
                return Ok(Node::Function {
                    name,
                    body: Rc::new(self.node(body)?),
                });
            }
            NodeKind::Subshell { body, redirects } => {
                (Node::Subshell(self.boxed(body)?), redirects)
            }
            NodeKind::BraceGroup { body, redirects } => (self.node(body)?, redirects),
            NodeKind::If {
                condition,
                then_body,
                else_body,
                redirects,
            } => {
                let mut steps = vec![self.node(condition)?];
                for branch in [then_body].into_iter().chain(else_body) {
                    steps.push(Node::Maybe(self.boxed(branch)?));
                }
                (Node::Sequence(steps), redirects)
            }
            NodeKind::While {
                condition,
                body,
                redirects,
            }
            | NodeKind::Until {
                condition,
                body,
                redirects,
            } => {
                let steps = vec![self.node(condition)?, self.node(body)?];
                (Node::Loop(Box::new(Node::Sequence(steps))), redirects)
            }
            NodeKind::For {
                var,
                body,
                redirects,
                ..
            } => {
                let heading = self.named(var)?.words;
                let name = first_name(&heading);
                let values = heading.into_iter().skip(1).collect();
                (
                    Node::For {
                        name,
                        values,
                        body: self.boxed(body)?,
                    },
                    redirects,
                )
            }
            NodeKind::Case {
                word,
                patterns,
                redirects,
            } => (self.case(word, patterns)?, redirects),
            _ => return Err(MISMATCH),
        };
        match redirects.first().map(|redirect| &redirect.kind) {
            None => Ok(block),
            Some(NodeKind::Redirect { target, .. }) => Ok(Node::Redirected(
                Box::new(block),
                self.word(target)?.redirects,
            )),
            Some(_) => Err(MISMATCH),
        }
    }

    fn case(&mut self, word: &rable::Node, arms: &[rable::CasePattern]) -> Result<Node> {
        let mut compared = self.word(word)?.words;
        let mut branches = Vec::new();
        for arm in arms {
            for pattern in &arm.patterns {
                compared.extend(self.word(pattern)?.words);
            }
            if let Some(body) = &arm.body {
                branches.push(Node::Maybe(self.boxed(body)?));
            }
        }
        let compared = Part::computed(compared.into_iter().flatten().collect());
        branches.insert(0, Node::Values(vec![vec![compared]]));
        Ok(Node::Sequence(branches))
    }

    /// rable nests a list to the left, one level for each operator. This lays it flat.
    fn list(&mut self, list: &rable::Node) -> Result<Node> {
        enum Step<'a> {
            Node(&'a rable::Node),
            Operator(ListOperator),
        }
        let mut steps = vec![Step::Node(list)];
        let mut statements = Vec::new();
        let mut link = None;
        while let Some(step) = steps.pop() {
            match step {
                Step::Node(rable::Node {
                    kind: NodeKind::List { items },
                    ..
                }) => {
                    for item in items.iter().rev() {
                        steps.extend(item.operator.map(Step::Operator));
                        steps.push(Step::Node(&item.command));
                    }
                }
                Step::Node(node) => {
                    let node = self.node(node)?;
                    let statement = match link.take() {
                        Some(link) => statements
                            .pop()
                            .map(|left: Node| left.chain(link, node))
                            .ok_or(MISMATCH)?,
                        None => node,
                    };
                    statements.push(statement);
                }
                Step::Operator(ListOperator::And) => link = Some(Link::And),
                Step::Operator(ListOperator::Or) => link = Some(Link::Or),
                Step::Operator(ListOperator::Semi) => {}
                Step::Operator(ListOperator::Background) => {
                    let job = statements.pop().ok_or(MISMATCH)?;
                    statements.push(Node::Background(Box::new(job)));
                }
            }
        }
        Ok(Node::Sequence(statements))
    }
}

fn first_name(words: &[Parts]) -> String {
    words
        .first()
        .and_then(|word| bare(word))
        .unwrap_or_default()
        .to_owned()
}
