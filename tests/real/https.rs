//! Mods by https URL, from a real TLS server on loopback.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Stdio},
};

use serde_json::json;

use crate::support::{Puppet, Run, Scratch, assert_has};

/// Serves the project's files, with a certificate that only `certificate.pem` there vouches for.
struct TlsServer {
    url: String,
    process: Child,
}

impl TlsServer {
    fn start(scratch: &Scratch) -> Self {
        let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out certificate.pem \
            -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
        scratch
            .program("openssl")
            .args(request.split_whitespace())
            .run()
            .exits(0);
        let serve = "s_server -WWW -accept 127.0.0.1:0 -key key.pem -cert certificate.pem";
        let mut command = scratch.program("openssl");
        let mut process = command
            .args(serve.split(' '))
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(process.stdout.as_mut().unwrap())
            .lines()
            .map(Result::unwrap);
        let url = lines
            .find_map(|line| Some(format!("https://{}", line.strip_prefix("ACCEPT ")?)))
            .unwrap();
        Self { url, process }
    }
}

impl Drop for TlsServer {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

#[test]
fn a_mod_is_added_by_https_only_from_a_server_with_a_good_certificate() {
    let scratch = Scratch::new();
    let folder = Puppet::guard("shared").save(&scratch, "source");
    scratch.modhost(&["plugin", "pack", &folder]).run().exits(0);
    let server = TlsServer::start(&scratch);
    let add = [
        "plugin",
        "add",
        "--yes",
        &format!("{}/shared.wasm", server.url),
    ];

    assert_has(&scratch.modhost(&add).run().exits(2).stderr, "certificate");
    scratch
        .modhost(&add)
        .env("SSL_CERT_FILE", "certificate.pem")
        .run()
        .exits(0);

    drop(server);
    let call = json!({"input": {"command": "ls", "shared": [{"deny": "No."}]}});
    assert_eq!(scratch.verdict(&[], call), "deny shared/scripted");
}
