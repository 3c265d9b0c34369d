//! A PostgreSQL server that belongs to one test. It listens only on a socket in its own folder.

use std::{
    fs,
    os::unix::{
        fs::{MetadataExt, chown},
        process::CommandExt,
    },
    path::PathBuf,
    process::Command,
};

use tempfile::TempDir;

use crate::support::Run;

/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65534;

pub struct Postgres {
    folder: TempDir,
}

impl Postgres {
    pub const PORT: u16 = 5544;

    /// The database `postgres` has the schema of the cases. Only `reader` needs a password.
    pub fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        if folder.path().metadata().unwrap().uid() == 0 {
            chown(&folder, Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let server = Self { folder };
        let init = "-D data -U postgres -E UTF8 --no-locale --no-sync -A trust";
        server
            .program("initdb")
            .args(init.split(' '))
            .run()
            .exits(0);
        let logins = "local all reader scram-sha-256\nlocal all all trust\n";
        fs::write(server.folder.path().join("data/pg_hba.conf"), logins).unwrap();
        let (socket, port) = (server.socket(), Self::PORT);
        let settings =
            format!("-k '{socket}' -p {port} -c listen_addresses= -c fsync=off -c timezone=UTC");
        let start = ["-D", "data", "-l", "log", "-o", &settings, "start"];
        server.program("pg_ctl").args(start).run().exits(0);
        server.sql(include_str!("../../mods/prod-query/tests/schema.sql"));
        server
    }

    pub fn socket(&self) -> &str {
        self.folder.path().to_str().unwrap()
    }

    /// One of the server's programs, which connects as the superuser.
    pub fn program(&self, name: &str) -> Command {
        let versions = fs::read_dir("/usr/lib/postgresql").expect("PostgreSQL is installed");
        let folders = versions.map(|version| version.unwrap().path().join("bin"));
        let bin: PathBuf = folders
            .filter(|bin| bin.join("initdb").exists())
            .max()
            .unwrap();
        let owner = self.folder.path().metadata().unwrap();
        let mut command = Command::new(bin.join(name));
        command
            .uid(owner.uid())
            .gid(owner.gid())
            .current_dir(&self.folder);
        command
            .env_clear()
            .env("HOME", self.socket())
            .env("PGHOST", self.socket());
        command
            .env("PGPORT", Self::PORT.to_string())
            .env("PGUSER", "postgres");
        command
    }

    #[track_caller]
    pub fn sql(&self, script: &str) -> String {
        let mut psql = self.program("psql");
        psql.args(["-XAtq", "-v", "ON_ERROR_STOP=1"])
            .feed(script)
            .exits(0)
            .stdout
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        let stop = ["-D", "data", "-m", "immediate", "stop"];
        self.program("pg_ctl").args(stop).run();
    }
}
