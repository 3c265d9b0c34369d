//! From oxc's syntax tree to a [`Tree`].

use std::mem;

use modhost_protocol::script::{self, Module};
use oxc::{
    allocator::Allocator,
    ast::ast::{self, Expression, LogicalOperator},
    ast_visit::{Visit, walk},
    parser::Parser,
    semantic::{ScopeFlags, Scoping, SemanticBuilder},
    span::{GetSpan, SourceType, Span},
};

use super::tree::{Expr, Function, Item, Pattern, Site, Tree, Var};

pub fn lower(program: &script::Program) -> Tree {
    let mut tree = Tree::default();
    tree.functions
        .resize_with(program.modules.len(), Function::default);
    for (index, module) in program.modules.values().enumerate() {
        let allocator = Allocator::default();
        let parsed = Parser::new(&allocator, &module.code, SourceType::mjs()).parse();
        let scoping = SemanticBuilder::new()
            .build(&parsed.program)
            .semantic
            .into_scoping();
        let first_var = tree.owners.len();
        tree.owners.resize(first_var + scoping.symbols_len(), index);
        let mut lowering = Lowering {
            tree: &mut tree,
            program,
            module,
            index,
            line_ends: module
                .code
                .match_indices('\n')
                .map(|(end, _)| end)
                .collect(),
            scoping,
            first_var,
            function: index,
            body: Vec::new(),
        };
        lowering.top_level(&parsed.program);
        let body = lowering.body;
        tree.functions[index].body = body;
    }
    tree
}

/// As a visitor, it adds to `body` whatever it finds beneath a node.
pub(super) struct Lowering<'t> {
    tree: &'t mut Tree,
    pub program: &'t script::Program,
    pub module: &'t Module,
    pub index: usize,
    line_ends: Vec<usize>,
    scoping: Scoping,
    first_var: Var,
    function: usize,
    pub body: Vec<Expr>,
}

impl Lowering<'_> {
    pub fn site(&mut self, span: Span) -> Site {
        let line = self
            .line_ends
            .partition_point(|end| *end < span.start as usize);
        let line = self.module.lines.get(line).copied().unwrap_or(1);
        self.tree.places.push((self.index, line));
        self.tree.places.len() - 1
    }

    pub fn declare(&mut self, name: &ast::BindingIdentifier<'_>) -> Var {
        let var = self.first_var + name.symbol_id().index();
        self.tree.owners[var] = self.function;
        var
    }

    pub fn find(&self, name: &ast::IdentifierReference<'_>) -> Option<Var> {
        let symbol = self
            .scoping
            .get_reference(name.reference_id.get()?)
            .symbol_id()?;
        Some(self.first_var + symbol.index())
    }

    fn within(&mut self, visit: impl FnOnce(&mut Self)) -> Vec<Expr> {
        let outer = mem::take(&mut self.body);
        visit(self);
        mem::replace(&mut self.body, outer)
    }

    pub fn expr(&mut self, node: &Expression<'_>) -> Expr {
        if let Some(member) = node.as_member_expression() {
            return self.member(member);
        }
        match node {
            Expression::NullLiteral(_) => Expr::Nothing,
            Expression::StringLiteral(text) => Expr::text(&text.value),
            Expression::NumericLiteral(number) => Expr::text(&number.value.to_string()),
            Expression::RegExpLiteral(regex) => {
                Expr::Regex(regex.regex.pattern.text.as_str().into())
            }
            Expression::ThisExpression(_) => Expr::This,
            Expression::Identifier(name) => self.name(name),
            Expression::TemplateLiteral(template) => {
                let mut parts = Vec::new();
                for (index, text) in template.quasis.iter().enumerate() {
                    parts.push(Expr::text(text.value.cooked.as_deref().unwrap_or_default()));
                    parts.extend(template.expressions.get(index).map(|part| self.expr(part)));
                }
                Expr::Join(parts)
            }
            Expression::BinaryExpression(sum) if sum.operator == ast::BinaryOperator::Addition => {
                Expr::Join(vec![self.expr(&sum.left), self.expr(&sum.right)])
            }
            Expression::LogicalExpression(logic) if logic.operator == LogicalOperator::And => {
                Expr::Last(vec![self.expr(&logic.left), self.expr(&logic.right)])
            }
            Expression::LogicalExpression(logic) => Expr::Or(
                Box::new(self.expr(&logic.left)),
                Box::new(self.fallback(&logic.right)),
            ),
            Expression::ConditionalExpression(choice) => {
                let either = [&choice.consequent, &choice.alternate].map(|one| self.expr(one));
                Expr::Last(vec![self.expr(&choice.test), Expr::Either(either.into())])
            }
            Expression::SequenceExpression(all) => {
                Expr::Last(all.expressions.iter().map(|one| self.expr(one)).collect())
            }
            Expression::ParenthesizedExpression(inner) => self.expr(&inner.expression),
            Expression::AwaitExpression(inner) => self.expr(&inner.argument),
            Expression::ChainExpression(chain) => match &chain.expression {
                ast::ChainElement::CallExpression(call) => self.call(call),
                other => other
                    .as_member_expression()
                    .map_or(Expr::Unknown, |member| self.member(member)),
            },
            Expression::CallExpression(call) => self.call(call),
            Expression::NewExpression(new) => Expr::New(
                Box::new(self.expr(&new.callee)),
                self.arguments(&new.arguments),
                self.site(new.span),
            ),
            Expression::ImportExpression(import) => {
                Expr::Global("import()".into(), self.site(import.span))
            }
            Expression::AssignmentExpression(assignment) => self.assignment(assignment),
            Expression::UpdateExpression(update) => {
                Expr::assign(self.place(&update.argument), Expr::Unknown)
            }
            Expression::ArrayExpression(array) => {
                let item = |element: &ast::ArrayExpressionElement<'_>| match element {
                    ast::ArrayExpressionElement::SpreadElement(spread) => {
                        self.item(true, Some(&spread.argument))
                    }
                    other => self.item(false, other.as_expression()),
                };
                Expr::Array(
                    array.elements.iter().map(item).collect(),
                    self.site(array.span),
                )
            }
            Expression::ObjectExpression(object) => {
                let field = |property: &ast::ObjectPropertyKind<'_>| match property {
                    ast::ObjectPropertyKind::SpreadProperty(spread) => {
                        (None, self.expr(&spread.argument))
                    }
                    ast::ObjectPropertyKind::ObjectProperty(field) => {
                        (Some(self.key(&field.key)), self.expr(&field.value))
                    }
                };
                Expr::Object(
                    object.properties.iter().map(field).collect(),
                    self.site(object.span),
                )
            }
            Expression::FunctionExpression(function) => self.plain_function(function),
            Expression::ArrowFunctionExpression(arrow) => {
                self.function(&arrow.params, false, |this| match arrow.get_expression() {
                    Some(value) => this.give(value),
                    None => this.visit_arrow_function_body(&arrow.body),
                })
            }
            Expression::ClassExpression(class) => self.class(class),
            // To ask whether a global is there is not to use it.
            Expression::UnaryExpression(test)
                if test.operator.is_typeof() && test.argument.is_identifier_reference() =>
            {
                Expr::Unknown
            }
            other => {
                let mut parts = self.within(|this| walk::walk_expression(this, other));
                parts.push(Expr::Unknown);
                Expr::Last(parts)
            }
        }
    }

    /// An empty string that stands in until there is a value would only make up paths such as `/name`.
    pub fn fallback(&mut self, node: &Expression<'_>) -> Expr {
        match node.is_specific_string_literal("") {
            true => Expr::Nothing,
            false => self.expr(node),
        }
    }

    pub fn name(&mut self, name: &ast::IdentifierReference<'_>) -> Expr {
        match (self.find(name), name.name.as_str()) {
            (Some(var), "$") => Expr::Dollar(var),
            (Some(var), _) => Expr::Var(var),
            (None, "undefined") => Expr::Nothing,
            (None, global) => Expr::Global(global.into(), self.site(name.span)),
        }
    }

    pub fn key(&mut self, key: &ast::PropertyKey<'_>) -> Expr {
        match key.as_expression() {
            Some(computed) => self.expr(computed),
            None => Expr::text(&key.name().unwrap_or_default()),
        }
    }

    /// The object and the key.
    pub fn halves(&mut self, member: &ast::MemberExpression<'_>) -> (Expr, Expr) {
        let key = match member {
            ast::MemberExpression::ComputedMemberExpression(computed) => {
                self.expr(&computed.expression)
            }
            ast::MemberExpression::StaticMemberExpression(named) => {
                Expr::text(&named.property.name)
            }
            ast::MemberExpression::PrivateFieldExpression(private) => {
                Expr::text(&private.field.name)
            }
        };
        (self.expr(member.object()), key)
    }

    fn member(&mut self, member: &ast::MemberExpression<'_>) -> Expr {
        let (object, key) = self.halves(member);
        Expr::Member(Box::new(object), Box::new(key), self.site(member.span()))
    }

    fn call(&mut self, call: &ast::CallExpression<'_>) -> Expr {
        Expr::Call(
            Box::new(self.expr(&call.callee)),
            self.arguments(&call.arguments),
            self.site(call.span),
        )
    }

    fn arguments(&mut self, arguments: &[ast::Argument<'_>]) -> Vec<Item> {
        let item = |argument: &ast::Argument<'_>| match argument {
            ast::Argument::SpreadElement(spread) => self.item(true, Some(&spread.argument)),
            other => self.item(false, other.as_expression()),
        };
        arguments.iter().map(item).collect()
    }

    fn item(&mut self, is_spread: bool, value: Option<&Expression<'_>>) -> Item {
        let value = value.map_or(Expr::Nothing, |value| self.expr(value));
        Item { is_spread, value }
    }

    fn give(&mut self, value: &Expression<'_>) {
        let value = self.expr(value);
        self.body.push(Expr::Return(Box::new(value)));
    }

    pub fn plain_function(&mut self, function: &ast::Function<'_>) -> Expr {
        self.function(&function.params, true, |this| {
            function
                .body
                .iter()
                .for_each(|body| this.visit_function_body(body));
        })
    }

    fn function(
        &mut self,
        parameters: &ast::FormalParameters<'_>,
        has_this: bool,
        body: impl FnOnce(&mut Self),
    ) -> Expr {
        let index = self.tree.functions.len();
        self.tree.functions.push(Function::default());
        let outer = mem::replace(&mut self.function, index);
        let parameter = |parameter: &ast::FormalParameter<'_>| {
            let pattern = self.binding(&parameter.pattern);
            self.or_else(pattern, parameter.initializer.as_deref())
        };
        let function = Function {
            parameters: parameters.items.iter().map(parameter).collect(),
            rest: parameters
                .rest
                .as_ref()
                .map(|rest| (self.site(rest.span), self.binding(&rest.rest.argument))),
            body: self.within(body),
            has_this,
        };
        self.tree.functions[index] = function;
        self.function = outer;
        Expr::Function(index)
    }

    pub fn class(&mut self, class: &ast::Class<'_>) -> Expr {
        let mut fields = Vec::from_iter(
            class
                .heritage_expression()
                .map(|parent| (None, self.expr(parent))),
        );
        for element in &class.body.body {
            let value = match element {
                ast::ClassElement::MethodDefinition(method) => self.plain_function(&method.value),
                ast::ClassElement::PropertyDefinition(field) => {
                    self.item(false, field.value.as_ref()).value
                }
                _ => continue,
            };
            fields.push((element.property_key().map(|key| self.key(key)), value));
        }
        Expr::Object(fields, self.site(class.span))
    }
}

impl<'a> Visit<'a> for Lowering<'_> {
    fn visit_expression(&mut self, node: &Expression<'a>) {
        let lowered = self.expr(node);
        self.body.push(lowered);
    }

    fn visit_return_statement(&mut self, node: &ast::ReturnStatement<'a>) {
        node.argument.iter().for_each(|value| self.give(value));
    }

    fn visit_variable_declarator(&mut self, node: &ast::VariableDeclarator<'a>) {
        let value = node
            .init
            .as_ref()
            .map_or(Expr::Nothing, |value| self.fallback(value));
        let to = self.binding(&node.id);
        self.body.push(Expr::assign(to, value));
    }

    fn visit_for_of_statement(&mut self, node: &ast::ForOfStatement<'a>) {
        let list = self.expr(&node.right);
        let item = Expr::Member(
            Box::new(list),
            Box::new(Expr::Unknown),
            self.site(node.span),
        );
        self.each(&node.left, item, &node.body);
    }

    fn visit_for_in_statement(&mut self, node: &ast::ForInStatement<'a>) {
        self.visit_expression(&node.right);
        self.each(&node.left, Expr::Unknown, &node.body);
    }

    fn visit_catch_parameter(&mut self, node: &ast::CatchParameter<'a>) {
        let to = self.binding(&node.pattern);
        self.body.push(Expr::assign(to, Expr::Unknown));
    }

    /// A declaration, which is hoisted.
    fn visit_function(&mut self, node: &ast::Function<'a>, _: ScopeFlags) {
        let to = node
            .id
            .as_ref()
            .map_or(Pattern::Ignored, |name| Pattern::Var(self.declare(name)));
        let function = self.plain_function(node);
        self.body.insert(0, Expr::assign(to, function));
    }

    fn visit_class(&mut self, node: &ast::Class<'a>) {
        let to = node
            .id
            .as_ref()
            .map_or(Pattern::Ignored, |name| Pattern::Var(self.declare(name)));
        let class = self.class(node);
        self.body.push(Expr::assign(to, class));
    }
}
