//! The outside world. Each request comes as a type that only a check of the grants can make.

mod files;
mod network;
mod programs;

use std::time::SystemTime;

use async_trait::async_trait;
use jiff::tz::TimeZone;
use modhost_policy::{GrantedPath, GrantedProgram, GrantedUrl, GrantedVariable};
pub use network::{http_body, http_client, http_error, tls_config};

use crate::{ErrorKind, Exit, FolderEntry, HostError, Metadata, Response};

/// One HTTP exchange.
#[derive(Clone)]
pub struct Fetch {
    /// In upper case.
    pub method: String,
    /// Where it goes.
    pub url: GrantedUrl,
    /// Names, in lower case, and values.
    pub headers: Vec<(String, String)>,
    /// The body, or nothing.
    pub body: Vec<u8>,
}

/// The outside world, real or scripted. What a method is left to do by default, it refuses.
///
/// The engine enforces timeouts by dropping a future, which must end the work. `limit` is the most
/// bytes that may come back.
#[async_trait]
pub trait World: Send + Sync {
    /// The time.
    fn now(&self) -> SystemTime {
        SystemTime::now()
    }

    /// The person's time zone.
    fn time_zone(&self) -> TimeZone {
        TimeZone::UTC
    }

    /// An environment variable.
    fn variable(&self, _variable: &GrantedVariable) -> Option<String> {
        None
    }

    /// Runs a program to its end.
    async fn run(
        &self,
        _program: &GrantedProgram,
        _stdin: Vec<u8>,
        _limit: usize,
    ) -> Result<Exit, HostError> {
        Err(shut())
    }

    /// Makes one exchange, and follows no redirect.
    async fn fetch(&self, _fetch: &Fetch, _limit: usize) -> Result<Response, HostError> {
        Err(shut())
    }

    /// Reads a file.
    async fn read(&self, _file: GrantedPath, _limit: usize) -> Result<Vec<u8>, HostError> {
        Err(shut())
    }

    /// Describes a file or folder.
    async fn stat(&self, _path: GrantedPath) -> Result<Metadata, HostError> {
        Err(shut())
    }

    /// Replaces a file.
    async fn write(&self, _file: GrantedPath, _contents: Vec<u8>) -> Result<(), HostError> {
        Err(shut())
    }

    /// Lists a folder.
    async fn list(&self, _folder: GrantedPath) -> Result<Vec<FolderEntry>, HostError> {
        Err(shut())
    }
}

fn shut() -> HostError {
    HostError::new(ErrorKind::Unreachable, "the outside world is shut here")
}

/// A world in which nothing can be reached.
pub struct ShutWorld;

impl World for ShutWorld {}

/// This machine and its network.
pub struct RealWorld;

#[async_trait]
impl World for RealWorld {
    fn time_zone(&self) -> TimeZone {
        TimeZone::system()
    }

    fn variable(&self, variable: &GrantedVariable) -> Option<String> {
        std::env::var(variable.name()).ok()
    }

    async fn run(
        &self,
        program: &GrantedProgram,
        stdin: Vec<u8>,
        limit: usize,
    ) -> Result<Exit, HostError> {
        programs::run(program, &stdin, limit)
            .await
            .map_err(|error| HostError::io(program.name(), &error))
    }

    async fn fetch(&self, fetch: &Fetch, limit: usize) -> Result<Response, HostError> {
        network::fetch(fetch, limit).await
    }

    async fn read(&self, file: GrantedPath, limit: usize) -> Result<Vec<u8>, HostError> {
        files::off_thread(file, move |file| files::read(file, limit)).await
    }

    async fn stat(&self, path: GrantedPath) -> Result<Metadata, HostError> {
        files::off_thread(path, files::stat).await
    }

    async fn write(&self, file: GrantedPath, contents: Vec<u8>) -> Result<(), HostError> {
        files::off_thread(file, move |file| files::write(file, &contents)).await
    }

    async fn list(&self, folder: GrantedPath) -> Result<Vec<FolderEntry>, HostError> {
        files::off_thread(folder, files::list).await
    }
}

/// What was read, having been allowed one byte more than the limit.
fn within(limit: usize, what: &str, bytes: Vec<u8>) -> std::io::Result<Vec<u8>> {
    if bytes.len() > limit {
        let problem = HostError::too_large(what, limit).message;
        return Err(std::io::Error::new(
            std::io::ErrorKind::FileTooLarge,
            problem,
        ));
    }
    Ok(bytes)
}
