//! An sshd on loopback that belongs to one test, with keys and settings of its own.

use std::{
    fs::{self, File},
    net::TcpListener,
    process::Child,
    thread::sleep,
    time::Duration,
};

use crate::support::{Run, Scratch};

pub struct Sshd(Child);

impl Sshd {
    /// Also puts an `ssh` on the scratch PATH that reads nothing of this machine's. It reaches the
    /// server as `vps`, and as `locked` with no key, where only a password would do.
    pub fn start(scratch: &Scratch) -> Self {
        let root = scratch.root.display();
        for key in ["host_key", "key"] {
            let make = [
                "-q",
                "-t",
                "ed25519",
                "-N",
                "",
                "-f",
                &format!("{root}/{key}"),
            ];
            scratch.program("ssh-keygen").args(make).run().exits(0);
        }
        let port = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .port();
        let server = format!(
            "ListenAddress 127.0.0.1:{port}\nHostKey {root}/host_key\nPidFile none\n\
             AuthorizedKeysFile {root}/key.pub\nStrictModes no\nPermitUserRC no\n\
             PermitRootLogin yes\nSetEnv HOME={root}/home PATH={root}/bin:/usr/bin:/bin\n"
        );
        let client = format!(
            "Host locked\nPubkeyAuthentication no\nHost *\nHostName 127.0.0.1\nPort {port}\n\
             IdentityFile {root}/key\nIdentitiesOnly yes\nIdentityAgent none\nHostKeyAlias test\n\
             UserKnownHostsFile {root}/known_hosts\nGlobalKnownHostsFile /dev/null\n"
        );
        scratch.write("../sshd_config", server);
        scratch.write("../ssh_config", client);
        scratch.write(
            "../known_hosts",
            format!("test {}", scratch.read("../host_key.pub")),
        );
        let wrapper = format!("#!/bin/sh\nexec /usr/bin/ssh -F '{root}/ssh_config' \"$@\"\n");
        scratch.write("../bin/ssh", wrapper);

        // Only as root does sshd need this folder, which its service would have made.
        fs::create_dir_all("/run/sshd").ok();
        let mut sshd = scratch.program("/usr/sbin/sshd");
        sshd.args(["-D", "-e", "-f", &format!("{root}/sshd_config")]);
        sshd.stderr(File::create(scratch.root.join("sshd.log")).unwrap());
        let mut server = Self(sshd.spawn().expect("sshd is installed"));
        while !scratch.read("../sshd.log").contains("Server listening") {
            let has_ended = server.0.try_wait().unwrap().is_some();
            assert!(!has_ended, "{}", scratch.read("../sshd.log"));
            sleep(Duration::from_millis(5));
        }
        server
    }
}

impl Drop for Sshd {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}
