//! A tool's result is text on the host. In the format it is that text, and a record of the tool's.

use modhost_protocol::{Status, ToolCall, ToolResult};
use serde_json::{Value, json};

pub fn has_failed(result: &ToolResult) -> bool {
    result.status != Status::Ok
}

/// What `next` gives. The record has those fields of the tool's own that can be known here.
pub fn shown(call: &ToolCall, result: &ToolResult) -> Value {
    let (input, text) = (&call.input, &result.text);
    if has_failed(result) {
        return json!({"ref": 0, "result": text, "text": text, "isError": true});
    }
    let path = &input["file_path"];
    let record = match call.tool.as_str() {
        "Bash" | "PowerShell" => json!({"stdout": text, "stderr": "", "interrupted": false}),
        "Read" => json!({"type": "text", "file": {
            "filePath": path, "content": text, "numLines": text.lines().count(),
            "startLine": input["offset"].as_u64().unwrap_or(1),
        }}),
        "Edit" => json!({
            "filePath": path, "oldString": input["old_string"], "newString": input["new_string"],
            "replaceAll": input["replace_all"] == true, "structuredPatch": [],
        }),
        "Write" => json!({"filePath": path, "content": input["content"], "structuredPatch": []}),
        _ => json!(text),
    };
    json!({"ref": 0, "result": record, "text": text})
}

/// What the model reads of a record.
pub fn text(record: &Value) -> String {
    let texts = |parts: &[&Value]| {
        let texts = parts.iter().filter_map(|part| part.as_str());
        let texts: Vec<_> = texts.filter(|text| !text.is_empty()).collect();
        texts.join("\n")
    };
    let blocks = record.get("content").unwrap_or(record).as_array();
    let is_text = |block: &Value| block["type"] == "text" && block["text"].is_string();
    match (record, blocks) {
        (Value::Null, _) => String::new(),
        (Value::String(text), _) => text.clone(),
        (_, Some(blocks)) if !blocks.is_empty() && blocks.iter().all(is_text) => texts(
            &blocks
                .iter()
                .map(|block| &block["text"])
                .collect::<Vec<_>>(),
        ),
        _ if record["stdout"].is_string() && record["interrupted"].is_boolean() => {
            texts(&[&record["stdout"], &record["stderr"]])
        }
        _ if record["type"] == "text" && record["file"]["content"].is_string() => {
            texts(&[&record["file"]["content"]])
        }
        _ => record.to_string(),
    }
}

/// The result of a hook that answers in the tool's place.
pub fn supplied(returned: &Value) -> ToolResult {
    let status = match returned["isError"] == true {
        true => Status::Failed,
        false => Status::Ok,
    };
    match (&returned["result"], returned["text"].as_str()) {
        (Value::Null, Some(text)) => ToolResult::new(status, text),
        (record, _) => ToolResult::new(status, text(record)),
    }
}

/// What takes the real result's place, if the hooks returned another than they were shown.
pub fn changed(real: &ToolResult, shown: &Value, returned: &Value) -> Option<ToolResult> {
    let record = &returned["result"];
    // The record of an edit repeats the call's input, and the model never reads it.
    let is_read = record.get("structuredPatch").is_none();
    let mut result = real.clone();
    if is_read && *record != shown["result"] {
        result.text = text(record);
    } else if let Some(text) = returned["text"].as_str() {
        text.clone_into(&mut result.text);
    }
    if returned["isError"] == true && !has_failed(real) {
        result.status = Status::Failed;
    }
    (result != *real).then_some(result)
}
