//! A mod whose one hook only passes each call on: the floor for benchmarks.

use modhost_sdk::prelude::*;

register!(hooks);

fn hooks(_options: &'static ()) {
    on(ToolCall, Filter::any(), async |_host, call, next| {
        next.run(call).await
    });
}
