//! Fetching packed mods.

use std::{error::Error, time::Duration};

use modhost_policy::{Download, Home, Wasm, as_download_url};
use modhost_protocol::Plain;
use reqwest::redirect::Policy;

use crate::Result;

/// Takes https, or http to this machine. A redirect never leaves https.
pub async fn fetch(url: &str) -> Result<Vec<u8>> {
    let url = as_download_url(url).ok_or_else(|| format!("{url} is not an https URL"))?;
    let redirects = Policy::custom(|attempt| match attempt.url().scheme() {
        "https" => Policy::default().redirect(attempt),
        _ => attempt.error("it redirects to a URL that is not https"),
    });
    let describe = |error: reqwest::Error| {
        let error = error.without_url();
        let causes = std::iter::successors(Some(&error as &dyn Error), |error| (*error).source());
        format!("cannot fetch {url}: {}", causes.last().unwrap_or(&error))
    };
    let client = reqwest::Client::builder()
        .tls_backend_preconfigured(modhost_engine::tls_config()?)
        .redirect(redirects)
        .connect_timeout(Duration::from_secs(5))
        .read_timeout(Duration::from_secs(10))
        .timeout(Duration::from_secs(300));
    let response = client.build()?.get(&url).send().await;
    let mut response = response
        .and_then(reqwest::Response::error_for_status)
        .map_err(describe)?;
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(describe)? {
        bytes.extend_from_slice(&chunk);
        if bytes.len() > Wasm::LIMIT {
            return Err(format!(
                "{url} is larger than a mod can be ({} MiB)",
                Wasm::LIMIT >> 20
            )
            .into());
        }
    }
    Ok(bytes)
}

/// Fetches and keeps pinned mods, and says what went wrong with those that it could not.
pub async fn keep_all(downloads: &[Download], home: &Home) -> Vec<String> {
    let mut failures = Vec::new();
    for download in downloads {
        let kept = fetch(&download.url)
            .await
            .and_then(|bytes| Ok(download.keep(bytes, home)?));
        failures.extend(
            kept.err()
                .map(|error| Plain::new(&error.to_string()).into()),
        );
    }
    failures
}
