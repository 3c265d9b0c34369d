//! From entry files to every module that they import.

use std::{collections::BTreeMap, path::Path};

use modhost_policy::{FileError, parse_json};
use modhost_protocol::script::{Module, Program};

use crate::{
    files::{self, Files},
    plugin::Named,
    strip::{Flaw, Stripped, strip},
};

/// The modules that the interpreter supplies.
const BUILT_IN: [&str; 2] = ["claude-code", "claude-code/testing"];

/// Those of the files that a mod can import, in the order in which they are tried.
pub const EXTENSIONS: [&str; 10] = [
    "ts", "tsx", "js", "jsx", "mts", "mjs", "cts", "cjs", "json", "d.ts",
];

/// The source that stands behind the name of a compiled file.
const SOURCES: [(&str, &str); 6] = [
    (".js", ".ts"),
    (".js", ".tsx"),
    (".jsx", ".tsx"),
    (".mjs", ".mts"),
    (".cjs", ".cts"),
    (".js", ".d.ts"),
];

/// Adds the module at `path`, which has been read, and all that it imports.
pub fn link(program: &mut Program, files: &mut Files, path: &str) -> Result<(), FileError> {
    let mut waiting = vec![path.to_owned()];
    while let Some(path) = waiting.pop() {
        if program.modules.contains_key(&path) {
            continue;
        }
        let Stripped {
            code,
            lines,
            imports,
        } = compile(files, &path)?;
        let mut resolved = BTreeMap::new();
        for (name, offset) in imports {
            if BUILT_IN.contains(&name.as_str()) {
                continue;
            }
            if !matches!(name.split('/').next(), Some("." | "..")) {
                return Err(files
                    .error(&path, offset, format!("a mod cannot import `{name}`"))
                    .with_cure("import its own files by a relative path, and use `$` for files, programs and the network"));
            }
            let import = Named {
                name,
                file: path.clone(),
                offset,
            };
            let target = resolve(files, &import)?;
            waiting.push(target.clone());
            resolved.insert(import.name, target);
        }
        program.modules.insert(
            path,
            Module {
                code,
                imports: resolved,
                lines,
            },
        );
    }
    Ok(())
}

/// Reads the file that a relative name stands for, and gives its path.
pub fn resolve(
    files: &mut Files,
    Named { name, file, offset }: &Named,
) -> Result<String, FileError> {
    let Some(path) = files::join(file, name) else {
        return Err(files
            .error(
                file,
                *offset,
                format!("`{name}` is outside the mod's folder"),
            )
            .with_cure("put a copy of the file in the folder"));
    };
    let source = |(compiled, source): (&str, &str)| {
        Some(format!("{}{source}", path.strip_suffix(compiled)?))
    };
    let index = if path.is_empty() {
        "index".to_owned()
    } else {
        format!("{path}/index")
    };
    let extended = |stem: &str| EXTENSIONS.map(|extension| format!("{stem}.{extension}"));
    let candidates: Vec<String> = [path.clone()]
        .into_iter()
        .chain(SOURCES.into_iter().filter_map(source))
        .chain(extended(&path))
        .chain(extended(&index))
        .collect();
    for candidate in &candidates {
        if files.read(candidate)? {
            return Ok(candidate.clone());
        }
    }
    candidates
        .iter()
        .for_each(|candidate| files.await_file(candidate));
    Err(files.error(file, *offset, format!("there is no file `{name}`")))
}

/// A module of modhost's own, such as a part of the test kit. Its relative imports name whole files.
pub fn own_module(path: &str, text: &str) -> Result<Module, FileError> {
    let flawed = |flaw: Flaw| FileError::new(Path::new(path), flaw.problem);
    let Stripped {
        code,
        lines,
        imports,
    } = strip(path, text).map_err(flawed)?;
    let relative = imports
        .into_iter()
        .filter(|(name, _)| name.starts_with('.'));
    let imports = relative.filter_map(|(name, _)| files::join(path, &name).map(|to| (name, to)));
    Ok(Module {
        imports: imports.collect(),
        code,
        lines,
    })
}

fn compile(files: &Files, path: &str) -> Result<Stripped, FileError> {
    let text = files.text(path);
    if path.ends_with(".json") {
        // This also holds it to the depth that serde_json reads.
        parse_json::<serde_json::Value>(Some(text), &files.shown(path))?;
        let code = format!("export default {text};");
        return Ok(Stripped {
            lines: (1..).take(code.lines().count()).collect(),
            imports: Vec::new(),
            code,
        });
    }
    strip(path, text).map_err(
        |Flaw {
             problem,
             offset,
             cure,
         }| {
            let error = match offset {
                Some(offset) => files.error(path, offset, problem),
                None => FileError::new(&files.shown(path), problem),
            };
            cure.into_iter().fold(error, FileError::with_cure)
        },
    )
}
