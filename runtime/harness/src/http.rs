//! What every use of HTTP here shares.

use std::time::Duration;

use reqwest::{Client, ClientBuilder, Response};
use url::Url;

pub(crate) fn parse(text: &str) -> Result<Url, String> {
    let url = Url::parse(text).ok();
    url.filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or_else(|| format!("`{text}` is no URL that begins with http:// or https://"))
}

/// Whether a URL names this machine, which no proxy can reach.
pub(crate) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(url::Host::Domain(name)) => name == "localhost",
        Some(url::Host::Ipv4(address)) => address.is_loopback(),
        Some(url::Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// A client for URLs like this one. It follows no redirect, so headers go nowhere else.
pub(crate) fn client(
    url: &Url,
    adjust: impl FnOnce(ClientBuilder) -> ClientBuilder,
) -> Result<Client, String> {
    let mut builder = modhost_engine::http_client(url).map_err(|error| error.message)?;
    if is_loopback(url) {
        builder = builder.no_proxy();
    }
    let builder = builder.connect_timeout(Duration::from_secs(30));
    adjust(builder).build().map_err(explain)
}

pub(crate) async fn body(response: Response, limit: usize) -> Result<Vec<u8>, String> {
    let body = modhost_engine::http_body(response, limit).await;
    body.map_err(|error| error.message)
}

pub(crate) fn explain(error: reqwest::Error) -> String {
    modhost_engine::http_error(error).message
}
