//! HTTP requests.

use std::{borrow::Cow, time::Duration};

use serde::{Serialize, de::DeserializeOwned};

use super::milliseconds;
use crate::{Error, Host, Result, wit::http};

impl Host {
    /// A GET request. Needs the URL's origin under `http` in the manifest.
    ///
    /// ```no_run
    /// # use modhost_sdk::prelude::*;
    /// # async fn example(host: Host) -> Result<()> {
    /// let health = host.get("https://shop.example/api/health");
    /// let is_up = health.timeout(Duration::from_secs(5)).send().await?.succeeded();
    /// # Ok(()) }
    /// ```
    pub fn get(self, url: impl Into<String>) -> Request {
        self.request("GET", url)
    }

    /// A request with any method.
    pub fn request(self, method: &str, url: impl Into<String>) -> Request {
        Request(http::Request {
            method: method.to_owned(),
            url: url.into(),
            headers: Vec::new(),
            body: Vec::new(),
            timeout_ms: None,
        })
    }
}

/// A request that has not been sent yet.
#[derive(Clone, Debug)]
#[must_use = "a request does nothing until it is sent"]
pub struct Request(http::Request);

impl Request {
    /// Adds a header. A redirect to another origin drops it.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.0.headers.push((name.into(), value.into()));
        self
    }

    /// Sets the body.
    pub fn body(mut self, body: impl Into<Vec<u8>>) -> Self {
        self.0.body = body.into();
        self
    }

    /// Sets a JSON body.
    pub fn json(self, body: &impl Serialize) -> Result<Self> {
        let body = serde_json::to_vec(body)?;
        Ok(self.header("content-type", "application/json").body(body))
    }

    /// Gives up after this long, redirects included.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.0.timeout_ms = Some(milliseconds(timeout));
        self
    }

    /// Sends it. A status such as 404 is no error here.
    pub async fn send(self) -> Result<Response> {
        http::fetch(self.0)
            .await
            .map(Response)
            .map_err(Error::from_host)
    }
}

/// A whole response.
#[derive(Clone, Debug)]
pub struct Response(http::Response);

impl Response {
    /// The status code.
    pub fn status(&self) -> u16 {
        self.0.status
    }

    /// Whether the status is 2xx.
    pub fn succeeded(&self) -> bool {
        (200..300).contains(&self.0.status)
    }

    /// The first header of this name.
    pub fn header(&self, name: &str) -> Option<&str> {
        let mut headers = self.0.headers.iter();
        let found = headers.find(|(other, _)| other.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.as_str())
    }

    /// The body, as it was.
    pub fn bytes(&self) -> &[u8] {
        &self.0.body
    }

    /// The body, as text.
    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.0.body)
    }

    /// The body, as JSON.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        Ok(serde_json::from_slice(&self.0.body)?)
    }
}
