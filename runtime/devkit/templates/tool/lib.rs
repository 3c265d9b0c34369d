use modhost_sdk::prelude::*;

// This type is the tool's JSON Schema, and the model reads the comments on its fields.
#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Wanted {
    /// The file's path in the project.
    file: String,
}

register!(hooks);

fn hooks(_options: &'static ()) {
    tool("last_change", "Says who last changed a file.", last_change);
}

async fn last_change(host: Host, wanted: Wanted) -> Result<String> {
    let arguments = ["log", "-1", "--format=%an, %as: %s", "--", &wanted.file];
    host.program("git", arguments).output().await
}
