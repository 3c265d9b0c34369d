//! HTTP requests. The world makes one exchange at a time, so each redirect meets the grants here.

use wasmtime::component::Accessor;

use super::{Gate, Imports, open_gate, weight};
use crate::{ErrorKind, Fetch, HostError, Response, sandbox::Instance, wit::http};

const MOST_REDIRECTS: usize = 10;

/// Headers that would send a request elsewhere than its URL says, or split it in two.
const HOST_SETS: [&str; 5] = [
    "host",
    "content-length",
    "transfer-encoding",
    "connection",
    "upgrade",
];

/// Any other header may be a credential, so no other follows a redirect to another origin.
const HARMLESS: [&str; 4] = ["accept", "accept-language", "content-type", "user-agent"];

impl http::Host for Instance {}

impl<T> http::HostWithStore<T> for Imports {
    async fn fetch(
        store: &Accessor<T, Self>,
        request: http::Request,
    ) -> Result<Response, HostError> {
        let http::Request {
            method,
            url,
            mut headers,
            body,
            timeout_ms,
        } = request;
        let texts = headers
            .iter()
            .flat_map(|(name, value)| [name, value])
            .chain([&method, &url]);
        let (gate, _held) = open_gate(store, weight(texts) + body.len())?;
        let url = gate.spec.grants.url(&url)?;
        gate.fits("the request", body.len())?;
        let method = method.to_ascii_uppercase();
        if method == "CONNECT" {
            return Err(HostError::invalid("a mod cannot open a tunnel"));
        }
        for (name, _) in &mut headers {
            name.make_ascii_lowercase();
            if HOST_SETS.contains(&name.as_str()) {
                return Err(HostError::invalid(format!(
                    "a mod cannot set the header `{name}`"
                )));
            }
        }
        if !matches!(method.as_str(), "GET" | "HEAD") {
            gate.deny_in_shadow(|| {
                format!(
                    "sent {method} to {}",
                    url.url().origin().ascii_serialization()
                )
            })?;
        }
        let fetch = Fetch {
            method,
            url,
            headers,
            body,
        };
        gate.limited("the request", timeout_ms, follow_redirects(&gate, fetch))
            .await
    }
}

async fn follow_redirects(gate: &Gate, mut fetch: Fetch) -> Result<Response, HostError> {
    for _ in 0..=MOST_REDIRECTS {
        let response = gate
            .services
            .world
            .fetch(&fetch, gate.spec.manifest.limits.payload)
            .await?;
        let location = response.headers.iter().find(|(name, _)| name == "location");
        let (301 | 302 | 303 | 307 | 308, Some((_, location))) = (response.status, location) else {
            return Ok(response);
        };
        let target = fetch.url.url().join(location).map_err(|error| {
            HostError::new(
                ErrorKind::Failed,
                format!("the server redirected to no URL: {error}"),
            )
        })?;
        let target = gate.spec.grants.url(target.as_str()).map_err(|refusal| {
            HostError::new(
                ErrorKind::NotGranted,
                format!("the server redirected, and {refusal}"),
            )
        })?;
        if target.url().origin() != fetch.url.url().origin() {
            fetch
                .headers
                .retain(|(name, _)| HARMLESS.contains(&name.as_str()));
        }
        let becomes_get = match response.status {
            301 | 302 => fetch.method == "POST",
            303 => fetch.method != "HEAD",
            _ => false,
        };
        if becomes_get {
            fetch.method = "GET".to_owned();
            fetch.body.clear();
            fetch.headers.retain(|(name, _)| name != "content-type");
        }
        fetch.url = target;
    }
    let problem = format!("the server redirected more than {MOST_REDIRECTS} times");
    Err(HostError::new(ErrorKind::Failed, problem))
}
