//! Notes and counters.

use modhost_protocol::Plain;
use serde_json::Value;

use crate::{
    Record,
    fault::{MESSAGE_LIMIT, clip},
    sandbox::Instance,
    wit::log,
};

const NAME_LIMIT: usize = 100;

impl log::Host for Instance {
    fn note(&mut self, text: String) {
        self.gate.note(&text);
    }

    fn fault(&mut self, text: String) {
        self.gate.complain("fault", &clip(&text, MESSAGE_LIMIT));
    }

    fn count(&mut self, name: String, detail: Option<String>) {
        if !self.gate.log_lines.take() {
            return;
        }
        let name = &Plain::line(&clip(&name, NAME_LIMIT));
        let parse = |json: String| serde_json::from_str::<Value>(&clip(&json, MESSAGE_LIMIT));
        let detail = detail.map(parse).transpose().unwrap_or_else(|_| {
            self.gate.complain(
                "count",
                &format!("counted {name} with a detail that is too long, or not JSON"),
            );
            None
        });
        self.gate.record(Record::Count {
            name,
            detail: detail.as_ref(),
        });
    }
}
