//! Programs, servers, files and variables, as the script has them.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    time::SystemTime,
};

use async_trait::async_trait;
use modhost_engine::{Exit, Fetch, FolderEntry, HostError, Metadata, Response, World};
use modhost_policy::{GrantedPath, GrantedProgram, GrantedVariable};

use super::Stage;
use crate::{
    nowhere,
    testing::{
        expect::{Request, Run},
        format::quoted,
        replies::{File, Mishap},
        shorthand::Shorthand,
    },
};

#[async_trait]
impl World for Stage {
    fn now(&self) -> SystemTime {
        self.began.0 + self.began.1.elapsed()
    }

    fn variable(&self, variable: &GrantedVariable) -> Option<String> {
        let (script, name) = (self.script.lock(), variable.name());
        if !script.variables.contains_key(name) {
            self.unscripted(format!("env.{name} = \"\"  # or false, for not set"));
        }
        script.variables.get(name)?.clone()
    }

    async fn run(
        &self,
        program: &GrantedProgram,
        stdin: Vec<u8>,
        limit: usize,
    ) -> Result<Exit, HostError> {
        let (line, folder) = (
            program.asked().join(" "),
            nowhere::as_typed(program.folder()),
        );
        let reply = self
            .script
            .lock()
            .programs
            .next(&[&line, &format!("cd {folder} && {line}")]);
        let reply =
            reply.ok_or_else(|| self.unscripted(format!("run.{} = \"\"", quoted(&line))))?;
        self.seen().runs.push(Run {
            line,
            stdin: text(&stdin),
            folder,
        });
        reply.takes.pass().await;
        Mishap::strike(reply.fail, program.name()).await?;
        Ok(Exit {
            code: Some(reply.exit),
            stdout: within(limit, "its output", reply.stdout)?,
            stderr: within(limit, "its output", reply.stderr)?,
        })
    }

    async fn fetch(&self, fetch: &Fetch, limit: usize) -> Result<Response, HostError> {
        let url = fetch.url.url().as_str();
        let line = format!("{} {url}", fetch.method);
        let reply = self.script.lock().servers.next(&[url, &line]);
        let reply =
            reply.ok_or_else(|| self.unscripted(format!("http.{} = 200", quoted(&line))))?;
        let (body, headers) = (text(&fetch.body), fetch.headers.iter().cloned().collect());
        self.seen().requests.push(Request {
            line,
            body,
            headers,
        });
        reply.takes.pass().await;
        Mishap::strike(reply.fail, url).await?;
        let headers = reply.headers.into_iter();
        Ok(Response {
            status: reply.status.unwrap_or(200),
            headers: headers
                .map(|(name, value)| (name.to_lowercase(), value))
                .collect(),
            body: within(limit, "the response", reply.body)?,
        })
    }

    async fn read(&self, path: GrantedPath, limit: usize) -> Result<Vec<u8>, HostError> {
        let file = self.file(&path.full())?;
        Mishap::strike(file.fail, &path.full().to_string_lossy()).await?;
        within(limit, "the file", file.text)
    }

    async fn stat(&self, path: GrantedPath) -> Result<Metadata, HostError> {
        let path = path.full();
        let is_within = |(inner, file): (&PathBuf, &File)| {
            *inner != path && inner.starts_with(&path) && file.fail != Some(Mishap::NotFound)
        };
        let is_folder = self.script.lock().files.iter().any(is_within);
        let mut size = 0;
        if !is_folder {
            let file = self.file(&path)?;
            Mishap::strike(file.fail, &path.to_string_lossy()).await?;
            size = file.text.len() as u64;
        }
        Ok(Metadata {
            is_file: !is_folder,
            is_folder,
            is_link: false,
            size,
            modified_ms: 0,
            real_path: path.to_string_lossy().into_owned(),
        })
    }

    async fn write(&self, path: GrantedPath, contents: Vec<u8>) -> Result<(), HostError> {
        let (path, contents) = (path.full(), text(&contents));
        let mishap = self
            .file(&path)?
            .fail
            .filter(|mishap| *mishap != Mishap::NotFound);
        Mishap::strike(mishap, &path.to_string_lossy()).await?;
        self.seen()
            .files
            .insert(nowhere::as_typed(&path), contents.clone());
        self.script
            .lock()
            .files
            .insert(path, File::from_text(contents));
        Ok(())
    }

    async fn list(&self, folder: GrantedPath) -> Result<Vec<FolderEntry>, HostError> {
        let folder = folder.full();
        let mut found = BTreeMap::new();
        for (path, file) in &self.script.lock().files {
            let mut parts = path.strip_prefix(&folder).into_iter().flatten();
            if let Some(name) = parts.next().filter(|_| file.fail != Some(Mishap::NotFound)) {
                found.insert(name.to_string_lossy().into_owned(), parts.next().is_some());
            }
        }
        if found.is_empty() {
            Mishap::strike(self.file(&folder)?.fail, &folder.to_string_lossy()).await?;
        }
        Ok(found
            .into_iter()
            .map(|(name, is_folder)| FolderEntry { name, is_folder })
            .collect())
    }
}

impl Stage {
    fn file(&self, path: &Path) -> Result<File, HostError> {
        let file = self.script.lock().files.get(path).cloned();
        let key = quoted(&nowhere::as_typed(path));
        file.ok_or_else(|| {
            self.unscripted(format!("files.{key} = \"\"  # or false, for no such file"))
        })
    }
}

fn within(limit: usize, what: &str, text: String) -> Result<Vec<u8>, HostError> {
    if text.len() > limit {
        return Err(HostError::too_large(what, limit));
    }
    Ok(text.into_bytes())
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
