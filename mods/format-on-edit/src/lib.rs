//! An example observer: it runs rustfmt on each Rust file that the model edits.

use modhost_sdk::prelude::*;

register!(hooks);

fn hooks(_options: &'static ()) {
    let edits = Filter::tools(["Edit", "Write"]).glob("files", "*.rs");
    on(ToolCall, edits, async |host, call, next| {
        let files = call.files.clone();
        let outcome = next.run(call).await?;
        if outcome.result()?.is_ok() {
            for file in files.iter().filter(|file| file.ends_with(".rs")) {
                let rustfmt = host.program("rustfmt", ["--edition", "2024", file]);
                if let Err(error) = rustfmt.timeout(Duration::from_secs(10)).output().await {
                    host.toast(format!("Not formatted: {error}"))?;
                }
            }
        }
        Ok(outcome)
    });
}
