//! One file of TypeScript or JSX, as plain JavaScript.

use std::path::Path;

use oxc::{
    allocator::Allocator,
    ast::ast::{Program, Statement},
    codegen::{Codegen, CodegenOptions, CommentOptions},
    diagnostics::Diagnostics,
    parser::Parser,
    semantic::SemanticBuilder,
    span::SourceType,
    transformer::{JsxOptions, JsxRuntime, TransformOptions, Transformer, TypeScriptOptions},
};

use crate::nesting;

/// The functions that JSX becomes calls of.
pub const FACTORY: &str = "h";
const FRAGMENT: &str = "Fragment";

pub struct Stripped {
    pub code: String,
    /// For each line of `code`, the line that it came from.
    pub lines: Vec<u32>,
    /// What it imports at run time, and where it says so.
    pub imports: Vec<(String, usize)>,
}

/// What is wrong with a file.
#[derive(Debug)]
pub struct Flaw {
    pub problem: String,
    pub offset: Option<usize>,
    pub cure: Option<String>,
}

impl Flaw {
    pub fn new(problem: impl Into<String>, cure: &str) -> Self {
        Self {
            problem: problem.into(),
            offset: None,
            cure: Some(cure.to_owned()),
        }
    }

    fn first_of(diagnostics: &Diagnostics) -> Result<(), Self> {
        diagnostics.errors().next().map_or(Ok(()), |error| {
            let offsets = error.labels.iter().map(|label| label.offset() as usize);
            Err(Self {
                problem: error.message.to_string(),
                // The others are where a bracket opened, or a name was first declared.
                offset: offsets.max(),
                cure: error.help.as_ref().map(ToString::to_string),
            })
        })
    }
}

pub fn strip(path: &str, text: &str) -> Result<Stripped, Flaw> {
    let kind = SourceType::from_path(path).map_err(|_| {
        Flaw::new(
            "a mod cannot import this kind of file",
            "import TypeScript, JavaScript or JSON",
        )
    })?;
    let kind = kind.with_module(true).with_jsx(kind.is_javascript());
    let (path, owned) = (path.to_owned(), text.to_owned());
    nesting::with_stack_for(text, move || transform(Path::new(&path), &owned, kind))?
}

fn transform(path: &Path, text: &str, kind: SourceType) -> Result<Stripped, Flaw> {
    let allocator = Allocator::default();
    let parsed = Parser::new(&allocator, text, kind).parse();
    Flaw::first_of(&parsed.diagnostics)?;
    let mut program = parsed.program;
    nesting::check(&program)?;

    let semantic = SemanticBuilder::new_compiler().with_enum_eval(true);
    let checked = semantic.with_check_syntax_error(true).build(&program);
    Flaw::first_of(&checked.diagnostics)?;
    let scoping = checked.semantic.into_scoping();
    let transformed =
        Transformer::new(&allocator, path, &options()).build_with_scoping(scoping, &mut program);
    Flaw::first_of(&transformed.diagnostics)?;
    let imports = take_imports(&mut program);

    let printing = CodegenOptions {
        comments: CommentOptions::disabled(),
        source_map_path: Some(path.to_owned()),
        indent_width: 0,
        ..CodegenOptions::default()
    };
    let printed = Codegen::new().with_options(printing).build(&program);
    let mut lines = Vec::new();
    for token in printed.map.iter().flat_map(|map| map.get_tokens()) {
        let line = token.get_dst_line() as usize;
        if line >= lines.len() {
            // Lines with no token of their own are the rest of a template literal.
            let before = lines.last().copied().unwrap_or(0);
            let source = token.get_src_line() + 1;
            lines.extend(
                (before + 1..)
                    .map(|next| next.min(source))
                    .take(line - lines.len()),
            );
            lines.push(source);
        }
    }
    lines.resize(
        printed.code.lines().count(),
        lines.last().copied().unwrap_or(1),
    );
    Ok(Stripped {
        code: printed.code,
        lines,
        imports,
    })
}

fn options() -> TransformOptions {
    TransformOptions {
        typescript: TypeScriptOptions {
            jsx_pragma: FACTORY.into(),
            jsx_pragma_frag: FRAGMENT.into(),
            ..TypeScriptOptions::default()
        },
        jsx: JsxOptions {
            jsx_plugin: true,
            runtime: JsxRuntime::Classic,
            pragma: Some(FACTORY.to_owned()),
            pragma_frag: Some(FRAGMENT.to_owned()),
            ..JsxOptions::disable()
        },
        ..TransformOptions::default()
    }
}

/// It drops `with { type: "json" }`, since a JSON file has become a module like the rest.
fn take_imports(program: &mut Program<'_>) -> Vec<(String, usize)> {
    let mut imports = Vec::new();
    for statement in program.body.iter_mut() {
        let source = match statement {
            Statement::ImportDeclaration(import) => {
                import.with_clause = None;
                &import.source
            }
            Statement::ExportFromDeclaration(export) => {
                export.with_clause = None;
                &export.source
            }
            Statement::ExportAllDeclaration(export) => &export.source,
            _ => continue,
        };
        imports.push((source.value.to_string(), source.span.start as usize));
    }
    imports
}
