//! The mod's modules, and our own under `lib/`.

use std::{
    cell::{OnceCell, RefCell},
    collections::BTreeMap,
    path::Path,
    rc::Rc,
};

use boa_engine::{
    Context, JsError, JsObject, JsResult, JsValue, Module, NativeFunction, Source,
    builtins::promise::PromiseState,
    module::{ModuleLoader, ModuleRequest, Referrer},
};
use modhost_protocol::script;

use super::{Fields, call, error, settled, with};
use crate::native;

/// How the path of a module that is not the mod's begins. Errors pass over these.
const OURS: &str = "modhost:";

/// None imports anything, so that each can be loaded in the middle of other code.
const LIBRARIES: [(&str, &str); 8] = [
    ("abort", include_str!("../../lib/abort.js")),
    ("bytes", include_str!("../../lib/bytes.js")),
    ("dates", include_str!("../../lib/dates.js")),
    ("elements", include_str!("../../lib/elements.js")),
    ("numbers", include_str!("../../lib/numbers.js")),
    ("query", include_str!("../../lib/query.js")),
    ("state", include_str!("../../lib/state.js")),
    ("words", include_str!("../../lib/words.js")),
];

thread_local! {
    static SOURCES: OnceCell<BTreeMap<String, script::Module>> = const { OnceCell::new() };
    static LOADED: RefCell<BTreeMap<String, Module>> = RefCell::default();
}

pub(super) struct Loader;

pub(super) fn loader(sources: BTreeMap<String, script::Module>) -> Rc<Loader> {
    SOURCES.with(|kept| {
        kept.get_or_init(|| sources);
    });
    Rc::new(Loader)
}

impl ModuleLoader for Loader {
    async fn load_imported_module(
        self: Rc<Self>,
        referrer: Referrer,
        request: ModuleRequest,
        cx: &RefCell<&mut Context>,
    ) -> JsResult<Module> {
        let name = request.specifier().to_std_string_lossy();
        let from = referrer.path().and_then(Path::to_str).unwrap_or_default();
        let path = match name.as_str() {
            "claude-code" => format!("{OURS}state"),
            _ => source(from, |from| from.imports.get(&name).cloned()).unwrap_or(name),
        };
        parsed(&path, &mut cx.borrow_mut())
    }

    fn init_import_meta(self: Rc<Self>, meta: &JsObject, module: &Module, cx: &mut Context) {
        let path = module.path().and_then(Path::to_str).unwrap_or_default();
        if path.starts_with(OURS) {
            let meta = JsValue::from(meta.clone());
            let given = native::natives(cx).and_then(|natives| meta.put("native", natives, cx));
            given.expect("a new object takes a field");
        }
    }
}

fn source<T>(path: &str, read: impl FnOnce(&script::Module) -> Option<T>) -> Option<T> {
    SOURCES.with(|sources| read(sources.get()?.get(path)?))
}

/// The line of one of the mod's files from which a line of its compiled code came.
pub(super) fn source_line(path: &str, line: u32) -> Option<u32> {
    let index = (line as usize).checked_sub(1)?;
    source(path, |module| module.lines.get(index).copied()).filter(|_| !path.starts_with(OURS))
}

fn parsed(path: &str, cx: &mut Context) -> JsResult<Module> {
    if let Some(module) = LOADED.with_borrow(|loaded| loaded.get(path).cloned()) {
        return Ok(module);
    }
    let mut parse = |code: &str| {
        let source = Source::from_bytes(code).with_path(Path::new(path));
        Module::parse(source, None, cx)
    };
    let is_named = |(name, _): &(&str, &str)| path.strip_prefix(OURS) == Some(*name);
    let module = source(path, |module| Some(parse(&module.code)))
        .or_else(|| Some(parse(LIBRARIES.into_iter().find(is_named)?.1)))
        .ok_or_else(|| error(format!("`{path}` cannot be imported here")))?
        .map_err(|problem| error(format!("{path} cannot be compiled: {problem}")))?;
    LOADED.with_borrow_mut(|loaded| loaded.insert(path.to_owned(), module.clone()));
    Ok(module)
}

/// Evaluates a module and all that it imports, and gives its exports.
pub async fn import(path: &str) -> JsResult<JsValue> {
    let module = with(|cx| parsed(path, cx))?;
    settled(with(|cx| module.load_link_evaluate(cx)).into()).await?;
    Ok(with(|cx| module.namespace(cx)).into())
}

/// Makes the next import of each of the mod's modules evaluate it anew.
pub fn forget_modules() {
    LOADED.with_borrow_mut(|loaded| loaded.retain(|path, _| path.starts_with(OURS)));
}

/// An export of a file under `lib/`.
pub fn library(name: &str, export: &str, cx: &mut Context) -> JsResult<JsValue> {
    let path = format!("{OURS}{name}");
    let is_new = LOADED.with_borrow(|loaded| !loaded.contains_key(&path));
    let module = parsed(&path, cx)?;
    if is_new {
        module.load(cx);
        link_in_a_frame(&module, cx)?;
        if let PromiseState::Rejected(reason) = module.evaluate(cx)?.state() {
            return Err(JsError::from_opaque(reason));
        }
    }
    JsValue::from(module.namespace(cx)).field(export, cx)
}

/// Linking leaves values on Boa's stack, among the arguments of any call that is being put together.
/// A JavaScript function drops them when it returns.
fn link_in_a_frame(module: &Module, cx: &mut Context) -> JsResult<()> {
    let link = NativeFunction::from_copy_closure_with_captures(
        |_, _, module: &Module, cx| module.link(cx).map(JsValue::from),
        module.clone(),
    );
    let link = JsValue::from(link.to_js_function(cx.realm()));
    let frame = cx.eval(Source::from_bytes("work => { work() }"))?;
    call(&frame.to_object(cx)?, &[link], cx).map(drop)
}
