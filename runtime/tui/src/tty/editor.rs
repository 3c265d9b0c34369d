//! The person's own editor.

use std::{env, fs, io, path::Path, process::Command};

pub fn edit_file(file: &Path) -> io::Result<()> {
    let mut named = ["VISUAL", "EDITOR"]
        .into_iter()
        .filter_map(|name| env::var(name).ok());
    let editor = named.find(|editor| !editor.is_empty());
    let editor = editor.as_deref().unwrap_or("vi");
    file.parent().map_or(Ok(()), fs::create_dir_all)?;
    // As git reads it: the variable is a command line, and the file is one more argument.
    let line = format!("{editor} \"$1\"");
    let status = Command::new("/bin/sh")
        .args(["-c", &line, "sh"])
        .arg(file)
        .status()?;
    match status.success() {
        true => Ok(()),
        false => Err(io::Error::other(format!(
            "`{editor}` ended with {status}; set EDITOR to yours"
        ))),
    }
}

pub fn edit_text(text: &str) -> io::Result<String> {
    let file = tempfile::Builder::new().suffix(".md").tempfile()?;
    fs::write(&file, text)?;
    edit_file(file.path())?;
    let edited = String::from_utf8_lossy(&fs::read(&file)?).into_owned();
    Ok(edited.trim_start_matches('\u{feff}').trim_end().to_owned())
}
