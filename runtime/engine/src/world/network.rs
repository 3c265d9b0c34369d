//! Real HTTP. A host is resolved once, and only the addresses that the grant admits are tried.

use std::{
    error::Error,
    io,
    net::SocketAddr,
    sync::{Arc, LazyLock},
};

use modhost_policy::GrantedUrl;
use reqwest::{Client, ClientBuilder, Method, redirect::Policy};
use rustls::ClientConfig;
use rustls_platform_verifier::BuilderVerifierExt;
use url::{Host, Url};

use crate::{ErrorKind, Fetch, HostError, Response};

/// TLS that trusts the system's certificates. It is made once, since reading them takes milliseconds.
pub fn tls_config() -> Result<ClientConfig, rustls::Error> {
    static TLS: LazyLock<Result<ClientConfig, rustls::Error>> = LazyLock::new(|| {
        Ok(tls_builder()?
            .with_platform_verifier()?
            .with_no_client_auth())
    });
    TLS.clone()
}

pub(super) async fn fetch(fetch: &Fetch, limit: usize) -> Result<Response, HostError> {
    let method = Method::from_bytes(fetch.method.as_bytes())
        .map_err(|_| HostError::invalid(format!("`{}` is no HTTP method", fetch.method)))?;
    let mut request = client_for(&fetch.url)
        .await?
        .request(method, fetch.url.url().clone());
    for (name, value) in &fetch.headers {
        request = request.header(name, value);
    }
    if !fetch.body.is_empty() {
        request = request.body(fetch.body.clone());
    }
    let response = request.send().await.map_err(http_error)?;
    let headers = response.headers().iter();
    let headers = headers.map(|(name, value)| {
        (
            name.to_string(),
            String::from_utf8_lossy(value.as_bytes()).into_owned(),
        )
    });
    Ok(Response {
        status: response.status().as_u16(),
        headers: headers.collect(),
        body: http_body(response, limit).await?,
    })
}

/// A response's body, unless it has more than `limit` bytes.
pub async fn http_body(
    mut response: reqwest::Response,
    limit: usize,
) -> Result<Vec<u8>, HostError> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(http_error)? {
        if body.len() + chunk.len() > limit {
            return Err(HostError::too_large("the response", limit));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

/// The start of a client for URLs with this one's scheme. It follows no redirect.
pub fn http_client(url: &Url) -> Result<ClientBuilder, HostError> {
    let tls = match url.scheme() {
        "https" => tls_config(),
        // Plain HTTP must work on a machine that has no certificates.
        _ => tls_builder().map(|tls| {
            tls.with_root_certificates(rustls::RootCertStore::empty())
                .with_no_client_auth()
        }),
    };
    let tls = tls.map_err(|error| HostError::new(ErrorKind::Tls, error.to_string()))?;
    Ok(Client::builder()
        .tls_backend_preconfigured(tls)
        .redirect(Policy::none())
        .user_agent(concat!("modhost/", env!("CARGO_PKG_VERSION"))))
}

/// A client that can reach only this URL's admitted addresses. A proxy would resolve the name
/// itself, out of the grant's sight, so none is used.
async fn client_for(granted: &GrantedUrl) -> Result<Client, HostError> {
    let url = granted.url();
    let mut builder = http_client(url)?.no_proxy();
    match url.host() {
        Some(Host::Domain(name)) => {
            builder = builder.resolve_to_addrs(name, &resolve(name, granted).await?)
        }
        Some(Host::Ipv4(address)) => granted.admits(address.into())?,
        Some(Host::Ipv6(address)) => granted.admits(address.into())?,
        None => return Err(HostError::invalid("the URL has no host")),
    }
    builder.build().map_err(http_error)
}

async fn resolve(name: &str, granted: &GrantedUrl) -> Result<Vec<SocketAddr>, HostError> {
    // RFC 6761 keeps these names for loopback, and not every resolver knows it.
    let asked = if name.ends_with(".localhost") {
        "localhost"
    } else {
        name
    };
    // Port 0 leaves the choice to the URL.
    let addresses: Vec<_> = match tokio::net::lookup_host((asked, 0)).await {
        Ok(addresses) => addresses.collect(),
        Err(error) => {
            return Err(HostError::new(
                ErrorKind::Unreachable,
                format!("{name} has no address: {error}"),
            ));
        }
    };
    for address in &addresses {
        granted.admits(address.ip())?;
    }
    Ok(addresses)
}

fn tls_builder() -> Result<rustls::ConfigBuilder<ClientConfig, rustls::WantsVerifier>, rustls::Error>
{
    #[expect(deprecated, reason = "the other provider, aws-lc, is a large C build")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()
}

/// The innermost cause says the most, and unlike reqwest's own text it holds no URL with a token.
pub fn http_error(error: reqwest::Error) -> HostError {
    let error = error.without_url();
    let mut cause: &(dyn Error + 'static) = &error;
    // `io::Error::source` skips the error that it wraps.
    while let Some(inner) = match cause.downcast_ref::<io::Error>() {
        Some(wrapper) => wrapper.get_ref().map(|inner| inner as _),
        None => cause.source(),
    } {
        cause = inner;
    }
    let kind = if cause.is::<rustls::Error>() {
        ErrorKind::Tls
    } else if error.is_builder() {
        ErrorKind::Invalid
    } else if error.is_connect() {
        ErrorKind::Unreachable
    } else {
        ErrorKind::Failed
    };
    HostError::new(kind, cause.to_string())
}
