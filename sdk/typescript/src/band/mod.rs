//! `ui.render` above the prompt, drawn as the mod's band whenever it may have changed.

mod layout;

use std::cell::{Cell, RefCell};

use boa_engine::JsResult;
use modhost_protocol::script::SITE;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    call,
    events::{self, Flow},
    hooks::fits,
    js::{self, Fields},
    running::running,
    wit::ui,
};

pub const SURFACE: &str = "terminal";

/// The host does not know the screen of every agent, so this is what a mod is told.
pub const COLUMNS: u32 = 80;
const ROWS: u32 = 12;

/// The pause after a drawing that was out of date before it was done.
const REST_MS: u64 = 100;

thread_local! {
    static IS_STALE: Cell<bool> = const { Cell::new(false) };
    static IS_DRAWING: Cell<bool> = const { Cell::new(false) };
    static SHOWN: RefCell<Value> = RefCell::new(nothing());
}

fn nothing() -> Value {
    json!({"type": "engine", "ref": 0})
}

/// Whether the mod has a hook for the band. One on `*` only listens.
pub fn is_drawn() -> JsResult<bool> {
    js::with(|cx| {
        for hook in Flow::hooks("ui.render").filter(|hook| hook.pattern.starts_with("ui.")) {
            let wanted = hook.matcher.field("component", cx)?;
            if wanted.is_undefined() || fits(&wanted, &js::string(SITE), cx)? {
                return Ok(true);
            }
        }
        Ok(false)
    })
}

pub fn invalidate() {
    IS_STALE.set(true);
    if !IS_DRAWING.replace(true) {
        js::spawn(async {
            if let Err(error) = draw_until_fresh().await {
                js::report("drawing its band", error);
            }
            IS_DRAWING.set(false);
        });
    }
}

async fn draw_until_fresh() -> JsResult<()> {
    while is_drawn()? {
        js::idle().await;
        IS_STALE.set(false);
        let drawn = draw().await;
        // What a hook drew before it began to fail is no longer true.
        show(drawn.as_ref().unwrap_or(&nothing()))?;
        drawn?;
        if !IS_STALE.get() {
            break;
        }
        call::lease(REST_MS).await?;
    }
    Ok(())
}

async fn draw() -> JsResult<Value> {
    let event = json!({
        "surface": SURFACE, "component": SITE, "requestId": SITE, "plugin": running().name,
        "viewport": {"columns": COLUMNS, "rows": ROWS * 2},
        "props": {
            "hasSurvey": false, "isCollapsed": false, "isWorking": events::is_working(),
            "maxRows": ROWS, "bodyColumns": COLUMNS, "scroll": {"offset": 0, "bodyRows": ROWS},
            "view": {},
        },
    });
    let flow = Flow::new(0, "ui.render");
    let tree = flow.raise("ui.render", event.into(), async |_| Ok(nothing().into()));
    Ok(Value::clone(&*tree.await?))
}

fn show(tree: &Value) -> JsResult<()> {
    if SHOWN.with_borrow(|shown| shown != tree) {
        let lines = layout::Node::deserialize(tree).map_err(js::error)?.lines();
        ui::band(ui::Tone::Plain, &lines.map_err(js::error)?)?;
        SHOWN.set(tree.clone());
    }
    Ok(())
}
