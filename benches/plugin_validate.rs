//! A whole `plugin validate` process.

pub async fn run() {
    crate::author::compare_command("validate", "plugin validate, built mod", 1.0 / 20.0);
}
