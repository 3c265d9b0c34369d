//! The part of lowering that gives values names: patterns, assignments, imports and exports.

use oxc::{
    ast::ast::{
        self, AssignmentOperator, BindingPattern, Expression,
        ImportDeclarationSpecifier as Imported, Statement,
    },
    ast_visit::Visit,
};

use super::{
    lower::Lowering,
    tree::{Expr, Pattern},
};

impl Lowering<'_> {
    pub fn binding(&mut self, pattern: &BindingPattern<'_>) -> Pattern {
        match pattern {
            BindingPattern::BindingIdentifier(name) => Pattern::Var(self.declare(name)),
            BindingPattern::AssignmentPattern(default) => {
                let pattern = self.binding(&default.left);
                self.or_else(pattern, Some(&default.right))
            }
            BindingPattern::ObjectPattern(object) => {
                let field = |field: &ast::BindingProperty<'_>| {
                    (Some(self.key(&field.key)), self.binding(&field.value))
                };
                let mut fields: Vec<_> = object.properties.iter().map(field).collect();
                fields.extend(
                    object
                        .rest
                        .iter()
                        .map(|rest| (None, self.binding(&rest.argument))),
                );
                Pattern::Fields(fields, self.site(object.span))
            }
            BindingPattern::ArrayPattern(array) => {
                let mut fields = Vec::new();
                for (index, item) in array.elements.iter().enumerate() {
                    fields
                        .extend(item.iter().map(|item| {
                            (Some(Expr::text(&index.to_string())), self.binding(item))
                        }));
                }
                if let Some(rest) = &array.rest {
                    let rest = self.binding(&rest.argument);
                    self.body.push(Expr::assign(rest, Expr::Unknown));
                }
                Pattern::Fields(fields, self.site(array.span))
            }
        }
    }

    pub fn or_else(&mut self, pattern: Pattern, default: Option<&Expression<'_>>) -> Pattern {
        match default {
            Some(default) => Pattern::Default(Box::new(pattern), self.fallback(default)),
            None => pattern,
        }
    }

    pub fn place(&mut self, target: &ast::SimpleAssignmentTarget<'_>) -> Pattern {
        match (target, target.as_member_expression()) {
            (ast::SimpleAssignmentTarget::AssignmentTargetIdentifier(name), _) => {
                self.find(name).map_or(Pattern::Ignored, Pattern::Var)
            }
            (_, Some(member)) => {
                let (object, key) = self.halves(member);
                Pattern::Member(object, key)
            }
            _ => Pattern::Ignored,
        }
    }

    pub fn assignment(&mut self, node: &ast::AssignmentExpression<'_>) -> Expr {
        let value = self.fallback(&node.right);
        let value = match node.operator == AssignmentOperator::Assign || node.operator.is_logical()
        {
            true => value,
            false => Expr::Last(vec![value, Expr::Unknown]),
        };
        Expr::assign(self.target(&node.left), value)
    }

    fn target(&mut self, target: &ast::AssignmentTarget<'_>) -> Pattern {
        struct Names<'l, 't>(&'l mut Lowering<'t>);
        impl<'a> Visit<'a> for Names<'_, '_> {
            fn visit_identifier_reference(&mut self, name: &ast::IdentifierReference<'a>) {
                let to = self.0.find(name).map_or(Pattern::Ignored, Pattern::Var);
                self.0.body.push(Expr::assign(to, Expr::Unknown));
            }
        }
        match target.as_simple_assignment_target() {
            Some(simple) => self.place(simple),
            None => {
                Names(self).visit_assignment_target(target);
                Pattern::Ignored
            }
        }
    }

    /// A loop that gives `item` a name.
    pub fn each(&mut self, left: &ast::ForStatementLeft<'_>, item: Expr, body: &Statement<'_>) {
        let to = match left {
            ast::ForStatementLeft::VariableDeclaration(all) => {
                all.declarations.first().map(|one| self.binding(&one.id))
            }
            other => other
                .as_assignment_target()
                .map(|target| self.target(target)),
        };
        self.body
            .push(Expr::assign(to.unwrap_or(Pattern::Ignored), item));
        self.visit_statement(body);
    }

    pub fn top_level(&mut self, program: &ast::Program<'_>) {
        let mut exports = Vec::new();
        for statement in &program.body {
            self.statement(statement, &mut exports);
        }
        for (name, value) in exports {
            let own = Expr::Exports(self.index);
            let to = match name {
                Some(name) => Pattern::Member(own, Expr::text(&name)),
                None => Pattern::Spread(own),
            };
            self.body.push(Expr::assign(to, value));
        }
    }

    fn statement(&mut self, statement: &Statement<'_>, exports: &mut Vec<(Option<String>, Expr)>) {
        match statement {
            Statement::ImportDeclaration(import) => {
                for specifier in import.specifiers.iter().flatten() {
                    let (local, name) = match specifier {
                        Imported::ImportSpecifier(one) => {
                            (&one.local, Some(one.imported.name().to_string()))
                        }
                        Imported::ImportDefaultSpecifier(one) => {
                            (&one.local, Some("default".to_owned()))
                        }
                        Imported::ImportNamespaceSpecifier(all) => (&all.local, None),
                    };
                    let (to, value) = (
                        Pattern::Var(self.declare(local)),
                        self.import(&import.source, name.as_deref()),
                    );
                    self.body.insert(0, Expr::assign(to, value));
                }
            }
            Statement::ExportFromDeclaration(export) => {
                for one in &export.specifiers {
                    let value = self.import(&export.source, Some(&one.local.name()));
                    exports.push((Some(one.exported.name().to_string()), value));
                }
            }
            Statement::ExportAllDeclaration(export) => {
                let name = export.exported.as_ref().map(|name| name.name().to_string());
                exports.push((name, self.import(&export.source, None)));
            }
            Statement::ExportNamedDeclaration(export) => {
                for one in &export.specifiers {
                    if let ast::ModuleExportName::IdentifierReference(local) = &one.local {
                        exports.push((Some(one.exported.name().to_string()), self.name(local)));
                    }
                }
            }
            Statement::ExportDeclaration(export) => {
                self.visit_declaration(&export.declaration);
                let names = match &export.declaration {
                    ast::Declaration::VariableDeclaration(all) => all
                        .declarations
                        .iter()
                        .flat_map(|one| one.id.get_binding_identifiers())
                        .collect(),
                    other => Vec::from_iter(other.id()),
                };
                exports.extend(
                    names
                        .iter()
                        .map(|name| (Some(name.name.to_string()), Expr::Var(self.declare(name)))),
                );
            }
            Statement::ExportDefaultDeclaration(export) => {
                let (name, value) = match &export.declaration {
                    ast::ExportDefaultDeclarationKind::FunctionDeclaration(function) => {
                        (function.id.as_ref(), self.plain_function(function))
                    }
                    ast::ExportDefaultDeclarationKind::ClassDeclaration(class) => {
                        (class.id.as_ref(), self.class(class))
                    }
                    other => (
                        None,
                        other
                            .as_expression()
                            .map_or(Expr::Nothing, |value| self.expr(value)),
                    ),
                };
                let to = name.map_or(Pattern::Ignored, |name| Pattern::Var(self.declare(name)));
                exports.push((Some("default".to_owned()), Expr::assign(to, value)));
            }
            other => self.visit_statement(other),
        }
    }

    /// One of a module's exports, or all of them.
    fn import(&mut self, source: &ast::StringLiteral<'_>, name: Option<&str>) -> Expr {
        let path = self.module.imports.get(source.value.as_str());
        let index = self
            .program
            .modules
            .keys()
            .position(|other| Some(other) == path);
        let site = self.site(source.span);
        let module = index.map_or_else(
            || Expr::Global(source.value.as_str().into(), site),
            Expr::Exports,
        );
        match name {
            Some(name) => Expr::Member(Box::new(module), Box::new(Expr::text(name)), site),
            None => module,
        }
    }
}
