//! A whole `plugin test` process.

pub async fn run() {
    crate::author::compare_command("test", "plugin test, three cases, built mod", 1.0 / 4.0);
}
