//! Shows production's health in the status line, and follows a push through its workflows.
//!
//! `radar` polls, and `deploy` follows pushes. What they find is judged by `health`, `disk` and
//! `deploy`'s own files, and drawn by `view`. All state is in the store, so a reload loses none.

mod deploy;
mod disk;
mod health;
mod radar;
mod view;

use std::collections::BTreeMap;

use disk::Disk;
use health::Project;
use modhost_sdk::prelude::*;
use serde::Deserialize;

#[derive(Deserialize)]
struct Options {
    projects: BTreeMap<String, Project>,
    disk: Option<Disk>,
}

register!(hooks);

fn hooks(options: &'static Options) {
    on(
        SessionStart,
        Filter::any(),
        async move |host, _event, _next| {
            // The session does not wait for any of this.
            host.after(Duration::ZERO, async move |host| {
                radar::start(host, options).await?;
                deploy::resume(host, options).await
            })?;
            Ok(pass())
        },
    );

    let may_push = Filter::shell().regex("input.command", "push");
    on(ToolCall, may_push, async move |host, call, next| {
        let line = deploy::Line::read(call.commands(), |folder| call.locate(folder));
        if !line.pushes() {
            return Ok(pass());
        }
        let began_ms = host.now_ms();
        let outcome = next.run(call).await?;
        for sent in line.sent(&outcome.result()?.text) {
            deploy::watch(host, options, sent, began_ms).await?;
        }
        Ok(outcome)
    });
}
