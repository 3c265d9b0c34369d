//! Sending a request until it is answered whole.

use std::{
    future::ready,
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use bytes::Bytes;
use futures::StreamExt;
use jiff::{Timestamp, fmt::rfc2822::DateTimeParser};
use modhost_policy::Api;
use reqwest::{Response, header::RETRY_AFTER};
use serde_json::value::RawValue;
use sse_stream::SseByteStream;

use super::{Decoder, ModelError, Reply, anthropic, catalog::Server, openai};
use crate::{Block, Event, http};

const FIRST_WAIT: Duration = Duration::from_millis(500);
const LONGEST_BACKOFF: Duration = Duration::from_secs(32);
/// A server that asks for more than this has a quota to wait out, which is the person's choice.
const LONGEST_WAIT: Duration = Duration::from_secs(600);
/// Many times the longest answer, even at a few hundred bytes of stream for each token.
const LONGEST_STREAM: usize = 128 << 20;

/// A request that is ready to send.
pub struct Request {
    server: Arc<Server>,
    body: Bytes,
}

impl Request {
    pub(super) fn new(server: Arc<Server>, body: Box<RawValue>) -> Self {
        let body = String::from(Box::<str>::from(body)).into();
        Self { server, body }
    }

    /// Sends it, again and again if the trouble may pass. `show` gets the words as they come, but
    /// nothing of a reply is given back until all of it has come.
    pub async fn send(&self, show: impl Fn(Event) + Sync) -> Result<Reply, ModelError> {
        let mut retries = 0;
        loop {
            let error = match self.send_once(&show).await {
                Ok(reply) => return Ok(reply),
                Err(error) => error,
            };
            let ModelError::Passing { message, wait } = &error else {
                return Err(error);
            };
            let wait = wait.unwrap_or_else(|| backoff(retries));
            if retries >= self.server.tuning.retries || wait > LONGEST_WAIT {
                return Err(error);
            }
            let why = message.clone();
            show(Event::Retrying { why, wait });
            tokio::time::sleep(wait).await;
            retries += 1;
        }
    }

    async fn send_once(&self, show: &(impl Fn(Event) + Sync)) -> Result<Reply, ModelError> {
        let server = &self.server;
        let post = || {
            server
                .client
                .post(server.url.clone())
                .body(self.body.clone())
                .send()
        };
        let sent = match post().await {
            // llama.cpp closes a connection just after a stream, when it may be in use again already.
            Err(error) if !error.is_connect() && !error.is_timeout() => post().await,
            sent => sent,
        };
        let response = sent.map_err(|error| {
            let origin = server.url.origin().ascii_serialization();
            ModelError::passing(format!("{origin}: {}", http::explain(error)))
        })?;
        if !response.status().is_success() {
            let (status, wait) = (response.status().as_u16(), retry_after(&response));
            let body = http::body(response, 64 << 10).await.unwrap_or_default();
            let (body, key) = (String::from_utf8_lossy(&body), &server.key_variable);
            return Err(ModelError::of_status(status, &body, wait, key));
        }
        decode(server.api, response.bytes_stream(), show).await
    }
}

pub(super) async fn decode<E: std::error::Error + Send + Sync + 'static>(
    api: Api,
    bytes: impl futures::Stream<Item = Result<Bytes, E>>,
    show: &(impl Fn(Event) + Sync),
) -> Result<Reply, ModelError> {
    let mut decoder: Box<dyn Decoder> = match api {
        Api::Anthropic => Box::<anthropic::Stream>::default(),
        Api::OpenAi => Box::<openai::Stream>::default(),
    };
    let received = AtomicUsize::new(0);
    let is_too_long = || received.load(Ordering::Relaxed) > LONGEST_STREAM;
    let bytes = bytes.take_while(|piece| {
        received.fetch_add(piece.as_ref().map_or(0, Bytes::len), Ordering::Relaxed);
        ready(!is_too_long())
    });
    let mut events = pin!(SseByteStream::new(bytes));
    while let Some(Ok(event)) = events.next().await {
        if let Some(data) = event.data.filter(|data| !data.is_empty()) {
            decoder.take(&data)?.into_iter().for_each(show);
        }
    }
    if is_too_long() {
        return Err(ModelError::Endless(LONGEST_STREAM >> 20));
    }
    let cut = || ModelError::passing("its stream ended before its answer did");
    let mut reply = decoder.finish().ok_or_else(cut)?;
    let is_blank = |block: &Block| matches!(block, Block::Text { text } if text.trim().is_empty());
    reply.content.retain(|block| !is_blank(block));
    // Anthropic's API takes back no message that ends in thinking.
    let is_thinking = |block: &mut Block| matches!(block, Block::Verbatim(fields) if fields["type"] == "thinking");
    while reply.content.pop_if(is_thinking).is_some() {}
    if reply.is_cut_short
        && let Some(Block::ToolUse(call)) = reply.content.last_mut()
    {
        call.flaw = Some("Your reply hit its length limit here. Use smaller steps.".to_owned());
    }
    Ok(reply)
}

/// Doubles each time, less up to a quarter, so that clients that failed together part ways.
fn backoff(retries: u32) -> Duration {
    let chance = f64::from(Timestamp::now().subsec_microsecond() % 1000) / 1000.0;
    let wait = FIRST_WAIT.saturating_mul(2_u32.saturating_pow(retries));
    wait.min(LONGEST_BACKOFF).mul_f64(1.0 - chance / 4.0)
}

/// The header holds seconds or a date.
fn retry_after(response: &Response) -> Option<Duration> {
    let text = response.headers().get(RETRY_AFTER)?.to_str().ok()?;
    let seconds = text.parse().ok().or_else(|| {
        let then = DateTimeParser::new().parse_timestamp(text).ok()?;
        Some(then.duration_since(Timestamp::now()).as_secs_f64())
    })?;
    Duration::try_from_secs_f64(seconds.max(0.0)).ok()
}
